// PoCL 7.1 crashes when it runs this.
global int seven = 7;
int *global volatile pointer = &seven;
int *global volatile *constant fixed = &pointer;
kernel void test(global int *p) { p[0] = **fixed; }
