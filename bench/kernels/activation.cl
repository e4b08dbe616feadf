kernel void activation(global float *x) {
  float a = x[get_global_id(0)];
  x[get_global_id(0)] = fmax(tanh(a), a / (1 + exp(a)));
}
