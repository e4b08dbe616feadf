# The `llvm-spirv` command, in a folder of its own so that it shadows the translator only on request.

file(GLOB llvm_spirv_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/llvm_spirv/*.cpp)
spirula_add_command(llvm-spirv ${llvm_spirv_sources})
set_target_properties(llvm-spirv PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/compat)
