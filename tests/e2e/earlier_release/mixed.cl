// Each kind of argument, in an order that the bindings alone do not give.
kernel void mixed(local int *scratch, int factor, global const int *x, global int *unused, int bias,
                  global int *y) {
  scratch[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)] * factor + bias;
}

kernel void second(global int *unused, global int *y) { y[get_global_id(0)] = 7; }
