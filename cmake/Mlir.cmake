# The bridge from MLIR, with only the dialects that kernels use and what those refer to.

spirula_llvm_archives(spirula_mlir_ir
  MLIRParser MLIRAsmParser MLIRBytecodeReader MLIRBytecodeOpInterface MLIRIR MLIRSupport
  MLIRAffineDialect MLIRArithDialect MLIRComplexDialect MLIRControlFlowDialect MLIRFuncDialect
  MLIRGPUDialect MLIRIndexDialect MLIRMathDialect MLIRMemRefDialect MLIRSCFDialect
  MLIRTensorDialect MLIRUBDialect MLIRVectorDialect MLIRDLTIDialect
  MLIRAnalysis MLIRTransformUtils MLIRArithUtils MLIRDialect MLIRDialectUtils MLIRPresburger
  MLIRCallInterfaces MLIRCastInterfaces MLIRControlFlowInterfaces MLIRDataLayoutInterfaces
  MLIRDestinationStyleOpInterface MLIRFunctionInterfaces MLIRIndexingMapOpInterface
  MLIRInferIntRangeCommon MLIRInferIntRangeInterface MLIRInferStridedMetadataInterface
  MLIRInferTypeOpInterface MLIRLoopLikeInterface MLIRMaskableOpInterface MLIRMaskingOpInterface
  MLIRMemOpInterfaces MLIRMemorySlotInterfaces MLIRParallelCombiningOpInterface
  MLIRShapedOpInterfaces MLIRSideEffectInterfaces MLIRValueBoundsOpInterface MLIRVectorInterfaces
  MLIRViewLikeInterface)

spirula_layers(spirula_mlir from_mlir tricks/mlir)
target_link_libraries(spirula_mlir PUBLIC spirula_core PRIVATE spirula_mlir_ir)

# MLIR has no hooks for what src/tricks/mlir does faster, so the linker redirects these calls.
foreach(symbol
    _ZN4llvm22PrettyStackTraceFormatC1EPKcz
    _ZNK4llvm9StringRef11getAsDoubleERdb
    _ZN4mlir5Lexer24getEncodedSourceLocationEN4llvm5SMLocE)
  target_link_options(spirula_mlir INTERFACE
    LINKER:--wrap=${symbol},--undefined=__wrap_${symbol},--undefined=${symbol})
endforeach()
