#version 460
#extension GL_EXT_ray_query : require
layout(early_fragment_tests) in;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) in vec3 at;
layout(location = 0) out vec4 shade;

void main() {
  rayQueryEXT query;
  rayQueryInitializeEXT(query, scene, 0, 0xff, at, 0.01, vec3(0, 1, 0), 20.0);
  while (rayQueryProceedEXT(query)) {
    if (rayQueryGetIntersectionTypeEXT(query, false) == 0) rayQueryConfirmIntersectionEXT(query);
    else if (rayQueryGetIntersectionCandidateAABBOpaqueEXT(query)) rayQueryTerminateEXT(query);
    else rayQueryGenerateIntersectionEXT(query, rayQueryGetRayTMinEXT(query) + 1);
  }
  shade.xyz = rayQueryGetIntersectionObjectToWorldEXT(query, true) * vec4(rayQueryGetWorldRayOriginEXT(query), 1);
  shade.xy += rayQueryGetIntersectionBarycentricsEXT(query, true) * rayQueryGetIntersectionTEXT(query, true);
  shade.w = rayQueryGetIntersectionFrontFaceEXT(query, true) ? rayQueryGetIntersectionInstanceIdEXT(query, true) : 0;
}
