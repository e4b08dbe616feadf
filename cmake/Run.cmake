# Running kernels. The drivers are loaded by a program of its own, because a static program cannot
# load them. It opens their loaders at run time, so the build needs only the headers.

file(GLOB spirula_run_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/run/*.cpp)
add_library(spirula_run STATIC ${spirula_run_sources})
target_link_libraries(spirula_run PUBLIC spirula_core)

find_path(SPIRULA_VULKAN_HEADERS vulkan/vulkan_core.h)
find_path(SPIRULA_OPENCL_HEADERS CL/cl.h)
if(SPIRULA_VULKAN_HEADERS AND SPIRULA_OPENCL_HEADERS)
  file(GLOB spirula_launcher_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/run/launcher/*.cpp)
  add_executable(spirula-launcher ${spirula_launcher_sources})
  target_include_directories(spirula-launcher SYSTEM PRIVATE
    ${SPIRULA_VULKAN_HEADERS} ${SPIRULA_OPENCL_HEADERS})
  target_link_libraries(spirula-launcher PRIVATE spirula_run ${CMAKE_DL_LIBS})
else()
  message(STATUS "Without the Vulkan and OpenCL headers, `spirula run` cannot run kernels")
endif()
