// On SwiftShader, all but the last invocation to leave the loop lose their last term.
kernel void test(global int *p) {
  int id = get_global_id(0), sum = 0, k = 0;
  do sum += p[4 + k];
  while (++k <= id % 4);
  if (id < 4) p[id] = sum;
}
