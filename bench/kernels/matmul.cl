// c = a b for 128 x 128 matrices, in tiles of 8 x 8.
kernel void matmul(global const float *a, global const float *b, global float *c) {
  local float left[8][8], right[8][8];
  int x = get_local_id(0) % 8, y = get_local_id(0) / 8;
  int column = get_group_id(0) % 16 * 8 + x, row = get_group_id(0) / 16 * 8 + y;
  float sum = 0;
  for (int tile = 0; tile < 128; tile += 8) {
    left[y][x] = a[row * 128 + tile + x];
    right[y][x] = b[(tile + y) * 128 + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 8; ++k) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * 128 + column] = sum;
}
