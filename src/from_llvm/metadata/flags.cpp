#include "from_llvm/metadata/flags.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <bit>
#include <utility>

#include "ir/annotations.h"
#include "ir/fast_math.h"
#include "ir/types.h"

namespace spirula::from_llvm {
namespace {

namespace bitc = llvm::bitc;

constexpr std::pair<uint64_t, FPFastMathMode> kFastMathFlags[] = {
    {bitc::UnsafeAlgebra, kAllFastMath},  // Until LLVM 5, this was `fast`.
    {bitc::NoNaNs, FPFastMathMode::NotNaN},
    {bitc::NoInfs, FPFastMathMode::NotInf},
    {bitc::NoSignedZeros, FPFastMathMode::NSZ},
    {bitc::AllowReciprocal, FPFastMathMode::AllowRecip},
    {bitc::AllowContract, FPFastMathMode::AllowContract},
    {bitc::ApproxFunc, kApproximate},
    {bitc::AllowReassoc, FPFastMathMode::AllowReassoc},
};

}  // namespace

void FlagAnnotations::applyWrapFlags(Id inst, uint64_t flags) {
  const Op op = m_.opOf(inst);
  flags %= wrapLists_.size();
  if (flags == 0 || m_[inst].annotations) return;
  if (op != Op::IAdd && op != Op::ISub && op != Op::IMul && op != Op::ShiftLeftLogical) return;
  // Any other width may be computed in a wider integer, whose spare bits can overflow.
  if (const uint32_t width = bitWidth(m_, m_.typeOf(inst)); width != 32 && width != 64) return;
  Id& list = wrapLists_[flags];
  if (!list) {
    if ((flags >> bitc::OBO_NO_SIGNED_WRAP & 1) != 0) {
      list = prependAnnotation(m_, list, Op::Decorate, {Decoration::NoSignedWrap});
    }
    if ((flags >> bitc::OBO_NO_UNSIGNED_WRAP & 1) != 0) {
      list = prependAnnotation(m_, list, Op::Decorate, {Decoration::NoUnsignedWrap});
    }
  }
  m_[inst].annotations = list;
}

Id FlagAnnotations::fastMath(uint64_t flags, float maxError) {
  const uint64_t key = flags << 32 | std::bit_cast<uint32_t>(maxError);
  const auto [entry, isNew] = fastMathLists_.try_emplace(key);
  if (isNew) {
    FastMath fastMath{.maxError = maxError};
    for (const auto& [flag, mode] : kFastMathFlags) {
      if ((flags & flag) != 0) fastMath.flags |= mode;
    }
    entry->second = fastMathAnnotations(m_, fastMath);
  }
  return entry->second;
}

}  // namespace spirula::from_llvm
