#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Starts { int starts[]; };
layout(binding = 1) readonly buffer Indices { int indices[]; };
layout(binding = 2) readonly buffer Pixels { float pixels[]; };
layout(binding = 3) readonly buffer Mask { int mask[]; };
layout(binding = 4) readonly buffer Dummy { float dummy; };
layout(binding = 5) writeonly buffer Sums { vec4 sums[]; };
void main() {
  uint row = gl_GlobalInvocationID.x;
  vec4 sum = vec4(0, 0, 0, -3.402823466e38);
  for (int at = starts[row], end = starts[row + 1]; at < end; ++at) {
    int index = indices[at];
    if (index >= 0 && mask[index] == 0 && pixels[index] != dummy) {
      float value = pixels[index];
      sum.xy += vec2(value, value * value);
      sum.w = max(sum.w, value);
    } else {
      sum.z += 1;
    }
  }
  sums[row] = sum;
}
