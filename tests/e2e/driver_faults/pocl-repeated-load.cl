// PoCL 7.1 loads `first` again where it is needed, by which time the array has changed.
kernel void test(global int *p) {
  local int slots[8];
  int id = get_local_id(0);
  slots[id] = id;
  barrier(CLK_LOCAL_MEM_FENCE);
  int first = slots[(id + 1) % 8];
  barrier(CLK_LOCAL_MEM_FENCE);
  slots[id] = first;
  barrier(CLK_LOCAL_MEM_FENCE);
  p[id] = slots[first % 8];
}
