# The `llvm-spirv` command, in a folder of its own so that it shadows the translator only on request.

file(GLOB llvm_spirv_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/llvm_spirv/*.cpp)
add_executable(llvm-spirv ${llvm_spirv_sources} ${PROJECT_SOURCE_DIR}/src/cli/command.cpp ${PROJECT_SOURCE_DIR}/src/cli/heap.cpp)
target_link_libraries(llvm-spirv PRIVATE spirula_driver)
set_target_properties(llvm-spirv PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/compat)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/llvm_spirv/main.cpp PROPERTIES
  COMPILE_DEFINITIONS SPIRULA_VERSION="${PROJECT_VERSION}")
if(SPIRULA_STATIC)
  target_link_options(llvm-spirv PRIVATE -static)
endif()
