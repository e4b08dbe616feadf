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

# The command, the plugin and the runtime library find one another by relative paths.
file(RELATIVE_PATH spirula_lib_from_bin /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})
file(RELATIVE_PATH spirula_bin_from_lib /${CMAKE_INSTALL_LIBDIR} /${CMAKE_INSTALL_BINDIR})
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/from_mlir/upstream/tools.cpp PROPERTY COMPILE_DEFINITIONS
  SPIRULA_LIB_FROM_BIN="${spirula_lib_from_bin}" SPIRULA_LLVM_ROOT="${SPIRULA_LLVM_ROOT}")

# The plugin takes all of MLIR from the mlir-opt that loads it. Its time goes into upstream's code,
# so optimising its own would only make the build slower.
file(GLOB spirula_plugin_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/mlir_plugin/*.cpp)
add_library(spirula_mlir_plugin MODULE ${spirula_plugin_sources}
  ${PROJECT_SOURCE_DIR}/src/from_mlir/upstream/messages.cpp)
target_include_directories(spirula_mlir_plugin SYSTEM PRIVATE ${SPIRULA_LLVM_ROOT}/include)
target_compile_definitions(spirula_mlir_plugin PRIVATE
  NDEBUG SPIRULA_VERSION="${PROJECT_VERSION}" SPIRULA_BIN_FROM_LIB="${spirula_bin_from_lib}")
# MLIR tells types apart by the addresses of their symbols.
set_target_properties(spirula_mlir_plugin PROPERTIES CXX_VISIBILITY_PRESET default)
target_compile_options(spirula_mlir_plugin PRIVATE -O0)
target_link_libraries(spirula_mlir_plugin PRIVATE spirula_core)
if(SPIRULA_INSTALL)
  install(TARGETS spirula_mlir_plugin LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
