// A colour matrix and a tone curve from a table, which is extrapolated above 1.
float lookup(global const float *curve, float value, float slope) {
  if (value < 0.0f) return 0.0f;
  if (value >= 1.0f) return curve[255] + slope * (value - 1.0f);
  return curve[(int)(value * 255.0f)];
}

kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void tone_curve(constant float *matrix, global const float *restrict curve, float slope,
                global float4 *restrict pixels) {
  const size_t at = get_global_id(0);
  const float4 pixel = pixels[at];
  const float in[3] = {pixel.x, pixel.y, pixel.z};
  float out[3];
  for (int row = 0; row < 3; ++row) {
    out[row] = 0.0f;
    for (int i = 0; i < 3; ++i) out[row] += matrix[3 * row + i] * in[i];
    out[row] = lookup(curve, out[row], slope);
  }
  pixels[at] = (float4)(out[0], out[1], out[2], pixel.w);
}
