/* Compiles an MLIR kernel at run time, and runs it on the first OpenCL device. */

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <spirula/spirula.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char kSource[] =
    "gpu.module @example {\n"
    "  gpu.func @square(%numbers: memref<4xi32>) kernel {\n"
    "    %i = gpu.global_id x\n"
    "    %x = memref.load %numbers[%i] : memref<4xi32>\n"
    "    %square = arith.muli %x, %x : i32\n"
    "    memref.store %square, %numbers[%i] : memref<4xi32>\n"
    "    gpu.return\n"
    "  }\n"
    "}\n";

static void require(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "OpenCL failed with status %d\n", status);
  exit(1);
}

static void run(const spirula_output* binary, int* numbers, size_t count) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  require(clGetPlatformIDs(1, &platform, NULL));
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  require(status);
  cl_program program = clCreateProgramWithIL(context, binary->data, binary->size, &status);
  require(status);
  require(clBuildProgram(program, 1, &device, "", NULL, NULL));

  const size_t bytes = count * sizeof *numbers;
  cl_kernel kernel = clCreateKernel(program, "square", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, numbers, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  require(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void*)&buffer));
  require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
  require(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, numbers, 0, NULL, NULL));
}

int main(void) {
  const char* flags[] = {"--target=opencl", "--name=square.mlir", NULL};
  spirula_result* result = spirula_compile(kSource, strlen(kSource), flags);
  const spirula_diagnostic* diagnostic;
  for (size_t i = 0; (diagnostic = spirula_result_diagnostic(result, i)); ++i) {
    fputs(diagnostic->text, stderr);
  }
  if (spirula_result_status(result) != SPIRULA_OK) return 1;

  int numbers[] = {1, 2, 3, 4};
  run(spirula_result_output(result, 0), numbers, 4);
  printf("%d %d %d %d\n", numbers[0], numbers[1], numbers[2], numbers[3]);
  spirula_result_free(result);
  return 0;
}
