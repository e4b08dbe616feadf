#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Size { ivec2 size; };
layout(binding = 1) readonly buffer Matrix { float m[6]; };
layout(binding = 2) readonly buffer Source { float source[]; };
layout(binding = 3) writeonly buffer Result { float result[]; };
float pixel(int x, int y) {
  return x >= 0 && y >= 0 && x < size.x && y < size.y ? source[y * size.x + x] : 0;
}
void main() {
  int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
  if (x >= size.x || y >= size.y) return;
  float u = m[0] * x + m[1] * y + m[2], v = m[3] * x + m[4] * y + m[5];
  int left = int(floor(u)), top = int(floor(v));
  float upper = mix(pixel(left, top), pixel(left + 1, top), u - left);
  float lower = mix(pixel(left, top + 1), pixel(left + 1, top + 1), u - left);
  result[y * size.x + x] = mix(upper, lower, v - top);
}
