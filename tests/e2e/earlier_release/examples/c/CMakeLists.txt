cmake_minimum_required(VERSION 3.25)
project(run_on_opencl C)

find_package(spirula REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(run_on_opencl run_on_opencl.c)
target_link_libraries(run_on_opencl PRIVATE spirula::spirula OpenCL::OpenCL)
