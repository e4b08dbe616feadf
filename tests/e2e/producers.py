"""clang as the compiler of other languages than OpenCL C, without their toolkits."""

from pathlib import Path

from harness import execute, new_folder, tool, write_source

HIP = "-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib"
HIP_SPIRV = *HIP, "--offload=spirv64"
HIP_AMD = *HIP, "--offload-arch=gfx1100"
CUDA = "-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib"
SYCL = "-Xclang", "-fsycl-is-device", "--target=spirv64"
HLSL = "-x", "hlsl", "--target=spirv-unknown-vulkan1.3-compute", "-Xclang", "-hlsl-entry"
HLSL += "-Xclang", "test"

# As much of CUDA's and HIP's headers as the tests need.
PRELUDE = """#define __global__ extern "C" __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"""


def bitcode(source, flags, level=2):
    """From a path or from text."""
    folder = new_folder()
    # Debian's clang comes without this header.
    (folder / "hlsl.h").write_text("using namespace hlsl;\ntypedef unsigned uint;\n")
    if not isinstance(source, Path):
        source = write_source(PRELUDE + source if "--cuda-device-only" in flags else source, ".cpp")
    output = folder / "input.bc"
    command = tool("clang-22"), *flags, f"-O{level}", "-w", "-I", folder, "-emit-llvm", "-c"
    execute(*command, source, "-o", output)
    return output
