// A matrix product in which each work-item keeps a 4 by 4 tile in registers.
kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void gemm_registers(int n, int k, global const float *restrict a, global const float *restrict b,
                    global float *restrict c) {
  const int col = get_global_id(0) * 4, row = get_global_id(1) * 4;
  float tile[4][4] = {{0}};
  for (int depth = 0; depth < k; ++depth) {
    float left[4], right[4];
    for (int i = 0; i < 4; ++i) {
      left[i] = a[(row + i) * k + depth];
      right[i] = b[depth * n + col + i];
    }
    for (int i = 0; i < 4; ++i)
      for (int j = 0; j < 4; ++j)
        tile[i][j] = mad(left[i], right[j], tile[i][j]);
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      c[(row + i) * n + col + j] = tile[i][j];
}
