// Intel's runtime cannot link this, also when the Khronos translator has made the module.
__attribute__((noinline)) void add(volatile atomic_int *p) {
  atomic_fetch_add_explicit(p, 1, memory_order_relaxed, memory_scope_device);
}
kernel void test(global atomic_int *p) { add(p); }
