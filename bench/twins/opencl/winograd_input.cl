// The input transform of a 3 by 3 convolution on 4 by 4 tiles.
constant float BASIS[4][4] = {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}};

kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void winograd_input(int tiles, global const float *restrict in, global float *restrict out) {
  const int id = get_global_id(0);
  float tile[4][4], half_done[4][4];
  for (int i = 0; i < 16; ++i) tile[i / 4][i % 4] = in[id * 16 + i];
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) {
      half_done[i][j] = 0.0f;
      for (int k = 0; k < 4; ++k) half_done[i][j] += BASIS[i][k] * tile[k][j];
    }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) {
      float sum = 0.0f;
      for (int k = 0; k < 4; ++k) sum += half_done[i][k] * BASIS[j][k];
      out[(4 * i + j) * tiles + id] = sum;
    }
}
