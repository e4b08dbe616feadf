# The library that mlir-runner loads to launch kernels.

set(spirula_runtime_folder ${PROJECT_SOURCE_DIR}/src/mlir_runtime)
file(GLOB spirula_runtime_sources CONFIGURE_DEPENDS ${spirula_runtime_folder}/*.cpp)
add_library(spirula_mlir_runtime SHARED ${spirula_runtime_sources})
target_link_libraries(spirula_mlir_runtime PRIVATE spirula_devices)
# It must stay loaded while its thread watches the client.
target_link_options(spirula_mlir_runtime PRIVATE LINKER:--as-needed,--exclude-libs=ALL,-z,nodelete)
add_dependencies(spirula_mlir_runtime spirula-launcher)
add_dependencies(spirula spirula_mlir_runtime)

if(SPIRULA_INSTALL)
  install(TARGETS spirula_mlir_runtime LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
