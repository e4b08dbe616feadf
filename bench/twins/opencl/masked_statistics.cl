// The sums over one sparse row, without the pixels that are masked or hold a dummy value.
kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void masked_statistics(global const int *restrict starts, global const int *restrict indices,
                       global const float *restrict pixels, global const int *restrict mask,
                       float dummy, global float4 *restrict sums) {
  const int row = get_global_id(0);
  float4 sum = (float4)(0.0f, 0.0f, 0.0f, -FLT_MAX);
  for (int at = starts[row]; at < starts[row + 1]; ++at) {
    const int index = indices[at];
    if (index >= 0 && !mask[index] && pixels[index] != dummy) {
      sum.x += pixels[index];
      sum.y += pixels[index] * pixels[index];
      if (pixels[index] > sum.w) sum.w = pixels[index];
    } else {
      sum.z += 1.0f;
    }
  }
  sums[row] = sum;
}
