#version 460
layout(local_size_x = 128) in;
layout(binding = 0) buffer Values { uint values[]; };
shared uint halves[2][128];
void main() {
  uint lid = gl_LocalInvocationID.x, from = 0;
  halves[0][lid] = values[gl_GlobalInvocationID.x];
  for (uint step = 1; step < 128; step <<= 1) {
    barrier();
    halves[1 - from][lid] = lid >= step ? halves[from][lid] + halves[from][lid - step] : halves[from][lid];
    from = 1 - from;
  }
  values[gl_GlobalInvocationID.x] = halves[from][lid];
}
