// SwiftShader rounds twice, and so ends one float too low.
kernel void test(global int *p) { p[1] = as_int((float)(0x81000081u + p[6])); }
