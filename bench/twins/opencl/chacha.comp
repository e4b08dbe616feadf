#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Key { uvec4 key[4]; };
layout(binding = 1) writeonly buffer Stream { uvec4 stream[]; };
uvec4 rotate(uvec4 x, int n) { return x << n | x >> (32 - n); }
void quarters(inout uvec4 a, inout uvec4 b, inout uvec4 c, inout uvec4 d) {
  a += b; d = rotate(d ^ a, 16);
  c += d; b = rotate(b ^ c, 12);
  a += b; d = rotate(d ^ a, 8);
  c += d; b = rotate(b ^ c, 7);
}
void main() {
  uint id = gl_GlobalInvocationID.x;
  uvec4 last = uvec4(id, key[3].yzw), a = key[0], b = key[1], c = key[2], d = last;
  for (int round = 0; round < 10; ++round) {
    quarters(a, b, c, d);
    b = b.yzwx, c = c.zwxy, d = d.wxyz;
    quarters(a, b, c, d);
    b = b.wxyz, c = c.zwxy, d = d.yzwx;
  }
  stream[id * 4] = a + key[0];
  stream[id * 4 + 1] = b + key[1];
  stream[id * 4 + 2] = c + key[2];
  stream[id * 4 + 3] = d + last;
}
