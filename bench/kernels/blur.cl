// The sum of each 5 x 5 window.
kernel void blur(global const float *in, global float *out) {
  int row = get_global_id(0) / 256, column = get_global_id(0) % 256;
  float sum = 0;
  for (int y = row; y < row + 5; ++y)
    for (int x = column; x < column + 5; ++x) sum += in[y * 260 + x];
  out[row * 256 + column] = sum;
}
