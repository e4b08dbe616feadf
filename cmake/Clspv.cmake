# The `clspv` command: a link to `llvm-spirv`, which goes by the name that it is started under. A
# program of its own would be one more copy of LLVM and MLIR.

file(GLOB clspv_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/clspv/*.cpp)
target_sources(llvm-spirv PRIVATE ${clspv_sources})
set(spirula_clspv ${PROJECT_BINARY_DIR}/compat/clspv)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/compat)
file(CREATE_LINK llvm-spirv ${spirula_clspv} SYMBOLIC)
