# The library that mlir-runner loads to launch kernels, and the program that holds the drivers for it.

set(spirula_runtime_folder ${PROJECT_SOURCE_DIR}/src/mlir_runtime)
file(GLOB spirula_runtime_sources CONFIGURE_DEPENDS ${spirula_runtime_folder}/*.cpp)
add_library(spirula_mlir_runtime SHARED ${spirula_runtime_sources})
target_link_libraries(spirula_mlir_runtime PRIVATE spirula_devices)
# It must stay loaded while its thread waits for the server.
target_link_options(spirula_mlir_runtime PRIVATE LINKER:--as-needed,--exclude-libs=ALL,-z,nodelete)
file(RELATIVE_PATH spirula_libexec_from_lib /${CMAKE_INSTALL_LIBDIR} /libexec/spirula)
set_property(SOURCE ${spirula_runtime_folder}/remote_device.cpp PROPERTY COMPILE_DEFINITIONS
  SPIRULA_LIBEXEC_FROM_LIB="${spirula_libexec_from_lib}")

add_executable(spirula-device-server
  ${spirula_runtime_folder}/server/main.cpp ${spirula_runtime_folder}/protocol.cpp)
target_link_libraries(spirula-device-server PRIVATE spirula_devices)
target_link_options(spirula-device-server PRIVATE LINKER:--as-needed)
add_dependencies(spirula_mlir_runtime spirula-device-server)
add_dependencies(spirula spirula_mlir_runtime)

if(SPIRULA_INSTALL)
  install(TARGETS spirula_mlir_runtime LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(TARGETS spirula-device-server DESTINATION libexec/spirula)
endif()
