// Steps of the Collatz sequence, 200 at most: a loop and a branch that both diverge.
kernel void collatz(global uint *values) {
  uint n = values[get_global_id(0)], steps = 0;
  for (; n > 1 && steps < 200; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
  values[get_global_id(0)] = steps;
}
