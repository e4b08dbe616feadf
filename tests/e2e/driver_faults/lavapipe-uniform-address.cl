// lavapipe 26.2 crashes: it loads from the null pointer.
kernel void test(global int *p) {
  global int *null = *(global int *global *)(p + 6);
  p[0] = null ? *null : 7;
}
