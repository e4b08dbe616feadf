// BT.601 in fixed point, on packed bytes.
constant int WEIGHTS[3][3] = {{66, 129, 25}, {-38, -74, 112}, {112, -94, -18}};
constant int OFFSETS[3] = {16, 128, 128};

kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void rgb_to_yuv(global const uchar4 *restrict rgba, global uchar4 *restrict yuva) {
  const uchar4 in = rgba[get_global_id(0)];
  uchar out[3];
  for (int i = 0; i < 3; ++i) {
    const int sum = WEIGHTS[i][0] * in.x + WEIGHTS[i][1] * in.y + WEIGHTS[i][2] * in.z + 128;
    out[i] = convert_uchar_sat((sum >> 8) + OFFSETS[i]);
  }
  yuva[get_global_id(0)] = (uchar4)(out[0], out[1], out[2], in.w);
}
