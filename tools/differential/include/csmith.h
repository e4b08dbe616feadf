// Stands in for csmith's own header, which needs a C library. The program's `main` becomes a
// function that sums up its variables, for the kernel or for the host's `main`.
#include <float.h>
#include <limits.h>
#include <stdint.h>

float fabsf(float);
double fabs(double);
void* memcpy(void*, const void*, __SIZE_TYPE__);

#define STATIC static
#define FUNC_NAME(name) (safe_##name)
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#include "/usr/include/csmith/safe_math.h"

static uint32_t crc32_context;
static void mix(uint64_t value) {
  crc32_context = (crc32_context * 33 ^ (uint32_t)value) * 33 + (uint32_t)(value >> 32);
}

int program(void);
uint32_t checksum(void) {
  program();
  return crc32_context;
}

#ifndef __SPIR__
int printf(const char*, ...);
int main(void) { printf("%u\n", checksum()); }
#endif

#define main program
#define transparent_crc(value, name, prints) mix(value)
#define printf(...) 0
#define platform_main_begin()
#define platform_main_end(checksum, prints)
#define crc32_gentab()
