#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Rgba { uint rgba[]; };
layout(binding = 1) writeonly buffer Yuva { uint yuva[]; };
uint channel(ivec3 rgb, ivec3 weights, int offset) {
  ivec3 terms = rgb * weights;
  return uint(clamp(((terms.x + terms.y + terms.z + 128) >> 8) + offset, 0, 255));
}
void main() {
  uint word = rgba[gl_GlobalInvocationID.x];
  ivec3 rgb = ivec3(uvec3(word, word >> 8, word >> 16) & 255);
  yuva[gl_GlobalInvocationID.x] = channel(rgb, ivec3(66, 129, 25), 16) |
                                  channel(rgb, ivec3(-38, -74, 112), 128) << 8 |
                                  channel(rgb, ivec3(112, -94, -18), 128) << 16 | word & 0xff000000;
}
