#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Width { int width; };
layout(binding = 1) readonly buffer Height { int height; };
layout(binding = 2) readonly buffer Source { float source[]; };
layout(binding = 3) writeonly buffer Result { float result[]; };
void order(inout float low, inout float high) {
  float least = min(low, high);
  high = max(low, high);
  low = least;
}
void main() {
  int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
  if (x >= width || y >= height) return;
  float window[9];
  for (int i = 0; i < 9; ++i)
    window[i] = source[clamp(y + i / 3 - 1, 0, height - 1) * width + clamp(x + i % 3 - 1, 0, width - 1)];
  for (int i = 0; i < 5; ++i)
    for (int j = i + 1; j < 9; ++j) order(window[i], window[j]);
  result[y * width + x] = window[4];
}
