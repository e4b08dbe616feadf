# The bridges to LLVM IR. LLVM is linked statically, archive by archive: the shared library, which
# Debian's CMake targets name, costs 15 to 40 ms at each start.

find_path(SPIRULA_LLVM_ROOT lib/libLLVMBitstreamReader.a
          HINTS /usr/lib/llvm-22 DOC "Where LLVM 22 and MLIR 22 are installed" REQUIRED)

# An interface library for LLVM's headers and the named archives, in any order.
function(spirula_llvm_archives name)
  list(APPEND ARGN LLVMSupport LLVMDemangle)
  list(TRANSFORM ARGN REPLACE "(.+)" "${SPIRULA_LLVM_ROOT}/lib/lib\\1.a" OUTPUT_VARIABLE archives)
  list(JOIN archives "," group)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE ${SPIRULA_LLVM_ROOT}/include)
  target_link_libraries(${name} INTERFACE "$<LINK_GROUP:RESCAN,${group}>")
  # By name, so that a static program gets the archives and the library the shared objects.
  target_link_libraries(${name} INTERFACE z zstd)
endfunction()

spirula_llvm_archives(spirula_llvm_ir
  LLVMAsmParser LLVMBitReader LLVMBitWriter LLVMBitstreamReader LLVMCore LLVMMC LLVMProfileData
  LLVMBinaryFormat LLVMRemarks LLVMTargetParser LLVMDebugInfoDWARFLowLevel)

spirula_layers(spirula_llvm from_llvm to_llvm)
target_link_libraries(spirula_llvm PUBLIC spirula_core PRIVATE spirula_llvm_ir)
# Only LLVM refers to src/from_llvm/text/no_summaries.cpp, and its archives come too late to fetch it.
target_link_options(spirula_llvm INTERFACE LINKER:--undefined=_ZN4llvm21ForceSummaryEdgesColdE)
