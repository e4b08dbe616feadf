#include "to_llvm/text.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/raw_ostream.h>

#include "support/diagnostics.h"

namespace spirula::to_llvm {

std::string printBitcode(std::string_view bitcode, bool skipTearDown) {
  const auto check = [](llvm::Error error) {
    if (error) fail({}, "LLVM does not take this module: {}", llvm::toString(std::move(error)));
  };
  auto context = std::make_unique<llvm::LLVMContext>();
  // Reading all at once would end the process on a module with lines that does not verify.
  auto opened = llvm::getLazyBitcodeModule({bitcode, ""}, *context);
  check(opened.takeError());
  std::unique_ptr<llvm::Module> module = std::move(*opened);
  check(module->materializeMetadata());
  for (llvm::Function& function : *module) check(function.materialize());
  // The old forms of intrinsics that the reader has upgraded.
  for (llvm::Function& function : llvm::make_early_inc_range(*module)) {
    if (function.isIntrinsic() && function.materialized_use_empty()) function.eraseFromParent();
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, nullptr);
  if (skipTearDown) {
    llvm::BuryPointer(std::move(module));
    llvm::BuryPointer(std::move(context));
  }
  return text;
}

}  // namespace spirula::to_llvm
