#version 460
#extension GL_EXT_fragment_shader_barycentric : require
#extension GL_EXT_fragment_shading_rate : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_ARB_fragment_shader_interlock : require
#extension GL_ARB_shader_stencil_export : require
layout(pixel_interlock_ordered) in;
layout(depth_greater) out float gl_FragDepth;
struct Light { vec3 direction; float power; };
layout(location = 0) centroid in vec3 normal;
layout(location = 1) in Light light;
layout(location = 3) pervertexEXT in float heights[];
layout(location = 4) flat in dvec2 place;
in Extra { layout(location = 6) sample vec2 uv; layout(location = 5) flat int id; } extra;
layout(location = 0, index = 0) out vec4 colour;
layout(location = 0, index = 1) out vec4 blend;
layout(binding = 0) coherent buffer Totals { float totals[]; };

void main() {
  vec3 n = interpolateAtOffset(normal, gl_SamplePosition) + interpolateAtSample(normal, gl_SampleID);
  if (!gl_FrontFacing) n = -interpolateAtCentroid(normal);
  if (fwidth(extra.uv.x) > 1) demote;
  colour = vec4(reflect(light.direction, n) * light.power, heights[1] * gl_BaryCoordEXT.y);
  blend = vec4(gl_PointCoord, place) * gl_ClipDistance[0];
  beginInvocationInterlockARB();
  totals[extra.id + gl_PrimitiveID + gl_Layer] += helperInvocationEXT() ? 0 : colour.x;
  endInvocationInterlockARB();
  gl_FragDepth = gl_FragCoord.z + 0.25;
  gl_SampleMask[0] = gl_SampleMaskIn[0] & gl_ShadingRateEXT;
  gl_FragStencilRefARB = gl_ViewportIndex;
  if (blend.w < 0) discard;
}
