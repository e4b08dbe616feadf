#version 460
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
#extension GL_EXT_nonuniform_qualifier : require
layout(location = 0) in vec4 uv;
layout(location = 1) flat in ivec3 texel;
layout(location = 0) out vec4 colour;
layout(location = 1) out uvec4 tags;
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform sampler2DArrayShadow cascades;
layout(binding = 2) uniform samplerCubeArray probes;
layout(binding = 3) uniform usampler2DMS samples;
layout(binding = 4) uniform texture3D volumes[];
layout(binding = 5) uniform sampler smoothly;
layout(binding = 6) uniform isamplerBuffer table;
layout(binding = 7) uniform sampler2DShadow spot;
layout(binding = 8, r32ui) uniform uimage2D counts;
layout(binding = 9, rgba16f) uniform image2DArray layers;
layout(binding = 10, input_attachment_index = 0) uniform subpassInput before;
layout(binding = 11) uniform sampler1D ramp;

void main() {
  const ivec2 around[4] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
  colour = texture(plain, uv.xy, 0.5) + textureProj(plain, uv.xyz) + subpassLoad(before);
  colour += textureGradOffset(plain, uv.xy, dFdx(uv.xy), dFdy(uv.xy), ivec2(1, 2));
  colour += textureGatherOffsets(plain, uv.zw, around, 1) + textureGatherOffset(plain, uv.xy, texel.xy);
  colour += textureLod(probes, uv, textureQueryLod(ramp, uv.x).y) + textureClampARB(plain, uv.xy, 2.0);
  colour += texture(sampler3D(volumes[nonuniformEXT(texel.z)], smoothly), uv.xyz);
  colour += textureGather(cascades, uv.xyz, uv.w) * texture(cascades, uv) * textureProjLod(spot, uv, 1);
  colour += texelFetchOffset(plain, texel.xy, textureQueryLevels(plain) - 1, ivec2(1, 1));
  vec4 paged;
  if (sparseTexelsResidentARB(sparseTextureARB(plain, uv.xy, paged))) colour += paged;
  if (sparseTexelsResidentARB(sparseImageLoadARB(layers, texel, paged))) colour -= paged;
  tags = texelFetch(samples, texel.xy, textureSamples(samples) - 1) + texelFetch(table, texel.x);
  tags.xy += textureSize(probes, 0).xz + imageSize(counts) + imageAtomicAdd(counts, texel.xy, 1u);
  imageStore(layers, texel, colour + imageLoad(layers, texel.yxz));
}
