// Once it has inlined the function, spirv-opt takes -25 for the larger. SwiftShader runs spirv-opt.
__attribute__((noinline)) int lesser(int x, int y) { return min(x, y); }
kernel void test(global int *p) { p[0] = lesser(-25, 127); }
