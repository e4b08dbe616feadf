# Running kernels. The drivers are loaded by a program of its own, because a static program cannot
# load them. It opens their loaders at run time, so the build needs only the headers.

file(GLOB spirula_run_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/run/*.cpp)
add_library(spirula_run STATIC ${spirula_run_sources})
target_link_libraries(spirula_run PUBLIC spirula_core)
# By name, so that a static program gets the archives.
find_path(SPIRULA_PNG_HEADERS png.h REQUIRED)
target_include_directories(spirula_run SYSTEM PRIVATE ${SPIRULA_PNG_HEADERS})
target_link_libraries(spirula_run PRIVATE png z)
file(RELATIVE_PATH spirula_libexec_from_lib /${CMAKE_INSTALL_LIBDIR} /libexec/spirula)
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/run/launcher.cpp PROPERTY COMPILE_DEFINITIONS
  SPIRULA_LIBEXEC_FROM_LIB="${spirula_libexec_from_lib}")

file(GLOB spirula_host_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/host/*.cpp)
add_library(spirula_host STATIC ${spirula_host_sources})
target_link_libraries(spirula_host PUBLIC spirula_run spirula_driver)

find_path(SPIRULA_VULKAN_HEADERS vulkan/vulkan_core.h)
find_path(SPIRULA_OPENCL_HEADERS CL/cl.h)
if(SPIRULA_VULKAN_HEADERS AND SPIRULA_OPENCL_HEADERS)
  file(GLOB spirula_device_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/run/device/*.cpp)
  add_library(spirula_devices STATIC ${spirula_device_sources})
  target_include_directories(spirula_devices SYSTEM PRIVATE
    ${SPIRULA_VULKAN_HEADERS} ${SPIRULA_OPENCL_HEADERS})
  target_link_libraries(spirula_devices PUBLIC spirula_run PRIVATE ${CMAKE_DL_LIBS})
  file(GLOB spirula_server_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/run/server/*.cpp)
  add_executable(spirula-launcher ${spirula_server_sources})
  target_link_libraries(spirula-launcher PRIVATE spirula_devices)
  target_link_options(spirula-launcher PRIVATE LINKER:--as-needed)
else()
  message(STATUS "Without the Vulkan and OpenCL headers, `spirula run` cannot run kernels")
endif()
