#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Count { int tiles; };
layout(binding = 1) readonly buffer Source { mat4 source[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
void main() {
  int id = int(gl_GlobalInvocationID.x);
  mat4 t = source[id], rows = mat4(t[0] - t[2], t[1] + t[2], t[2] - t[1], t[1] - t[3]);
  for (int i = 0; i < 4; ++i) {
    vec4 r = rows[i], done = vec4(r.x - r.z, r.y + r.z, r.z - r.y, r.y - r.w);
    for (int j = 0; j < 4; ++j) result[(4 * i + j) * tiles + id] = done[j];
  }
}
