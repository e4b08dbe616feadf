// The median of 3 by 3 pixels, by a partial sort of a private array.
void order(float *low, float *high) {
  const float least = *low < *high ? *low : *high;
  *high = *low < *high ? *high : *low;
  *low = least;
}

kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void median3(int width, int height, global const float *restrict in, global float *restrict out) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float window[9];
  for (int i = 0; i < 9; ++i)
    window[i] = in[clamp(y + i / 3 - 1, 0, height - 1) * width + clamp(x + i % 3 - 1, 0, width - 1)];
  for (int i = 0; i < 5; ++i)
    for (int j = i + 1; j < 9; ++j)
      order(&window[i], &window[j]);
  out[y * width + x] = window[4];
}
