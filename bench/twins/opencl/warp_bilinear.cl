// An affine warp with bilinear weights, and zeros outside the picture.
float pixel(global const float *in, int2 size, int x, int y) {
  return x >= 0 && y >= 0 && x < size.x && y < size.y ? in[mad24(y, size.x, x)] : 0.0f;
}

kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void warp_bilinear(int2 size, constant float *m, global const float *restrict in,
                   global float *restrict out) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x < size.x && y < size.y) {
    const float u = m[0] * x + m[1] * y + m[2], v = m[3] * x + m[4] * y + m[5];
    const int left = floor(u), top = floor(v);
    const float upper = mix(pixel(in, size, left, top), pixel(in, size, left + 1, top), u - left);
    const float lower = mix(pixel(in, size, left, top + 1), pixel(in, size, left + 1, top + 1), u - left);
    out[mad24(y, size.x, x)] = mix(upper, lower, v - top);
  }
}
