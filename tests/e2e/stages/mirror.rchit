#version 460
#extension GL_EXT_ray_tracing : require
layout(binding = 0) uniform accelerationStructureEXT scene;
hitAttributeEXT vec3 normal;
layout(location = 0) rayPayloadInEXT vec4 light;

void main() {
  vec3 at = gl_WorldRayOriginEXT + gl_HitTEXT * gl_WorldRayDirectionEXT;
  vec3 away = reflect(gl_WorldRayDirectionEXT, gl_ObjectToWorldEXT * vec4(normal, 0));
  traceRayEXT(scene, 0, 0xff, gl_InstanceID, 1, 0, at, 0.01, away, 50.0, 0);
  light.rgb *= gl_WorldToObjectEXT[3];
}
