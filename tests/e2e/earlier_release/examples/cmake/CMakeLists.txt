# Compiles a kernel at build time, with the installed spirula or else one that it fetches:
#
#   cmake -S . -B build -DSPIRULA_REPOSITORY=URL
cmake_minimum_required(VERSION 3.25)
project(kernels C CXX)

if(SPIRULA_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(spirula GIT_REPOSITORY ${SPIRULA_REPOSITORY} GIT_TAG HEAD)
  FetchContent_MakeAvailable(spirula)
else()
  find_package(spirula REQUIRED)
endif()

spirula_add_kernel(scale SOURCE scale.cl TARGET vulkan)

add_custom_target(run COMMAND spirula::cli run ${scale_SPV} zeros:4xi32 --local 4 DEPENDS scale)
