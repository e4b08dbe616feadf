#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer N { int n; };
layout(binding = 1) readonly buffer K { int k; };
layout(binding = 2) readonly buffer A { float a[]; };
layout(binding = 3) readonly buffer B { vec4 b[]; };
layout(binding = 4) writeonly buffer C { vec4 c[]; };
void main() {
  int col = int(gl_GlobalInvocationID.x), row = int(gl_GlobalInvocationID.y) * 4;
  mat4 tile = mat4(0);
  for (int depth = 0; depth < k; ++depth) {
    vec4 right = b[depth * (n >> 2) + col];
    for (int i = 0; i < 4; ++i) tile[i] += a[(row + i) * k + depth] * right;
  }
  for (int i = 0; i < 4; ++i) c[(row + i) * (n >> 2) + col] = tile[i];
}
