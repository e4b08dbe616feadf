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

spirula_layers(spirula_mlir from_mlir)
target_link_libraries(spirula_mlir PUBLIC spirula_core PRIVATE spirula_mlir_ir)

# MLIR has no hooks for what llvm_shortcuts.cpp, text_locations.cpp and op_filter.cpp in
# src/from_mlir/input do faster, so the linker redirects these calls.
foreach(symbol
    _ZN4llvm22PrettyStackTraceFormatC1EPKcz
    _ZNK4llvm9StringRef11getAsDoubleERdb
    _ZN4mlir5Lexer24getEncodedSourceLocationEN4llvm5SMLocE
    _ZN4mlir13OperationName4ImplC2EN4llvm9StringRefEPNS_7DialectENS_6TypeIDENS_6detail12InterfaceMapE
    _ZN4mlir23RegisteredOperationName6insertESt10unique_ptrINS_13OperationName4ImplESt14default_deleteIS3_EEN4llvm8ArrayRefINS7_9StringRefEEE)
  target_link_options(spirula_mlir INTERFACE
    LINKER:--wrap=${symbol},--undefined=__wrap_${symbol},--undefined=${symbol})
endforeach()
