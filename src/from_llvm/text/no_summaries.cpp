// LLVM's bitcode writer names these for link-time summaries and symbol tables, which we never ask
// for. LLVM's own definitions would bring in its analyses and its assemblers, whose static
// constructors take a quarter of the command's start.
#include <llvm/Analysis/MemoryProfileInfo.h>
#include <llvm/IR/ModuleSummaryIndex.h>
#include <llvm/Object/IRSymtab.h>

namespace llvm {

// NOLINTNEXTLINE: the name and the type are LLVM's.
FunctionSummary::ForceSummaryHotnessType ForceSummaryEdgesCold = FunctionSummary::FSHT_None;

bool memprof::metadataIncludesAllContextSizeInfo() { return false; }
bool memprof::metadataMayIncludeContextSizeInfo() { return false; }

Error irsymtab::build(ArrayRef<Module*>, SmallVector<char, 0>&, StringTableBuilder&,
                      BumpPtrAllocator&) {
  return createStringError("this build writes no symbol table");
}

}  // namespace llvm
