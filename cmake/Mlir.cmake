# The bridge from MLIR, with only the dialects that kernels use.

spirula_llvm_archives(spirula_mlir_ir MLIRParser MLIRAsmParser MLIRIR MLIRSupport)

spirula_layers(spirula_mlir from_mlir)
target_link_libraries(spirula_mlir PUBLIC spirula_core PRIVATE spirula_mlir_ir)
