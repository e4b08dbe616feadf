// The freedoms of a float operation. One without any means what IEEE 754 and OpenCL say.
//
// Until the pass `float-controls`, they are an FPFastMathMode decoration whose bits are LLVM's
// flags one by one, and an FPMaxErrorDecorationINTEL for `!fpmath`.
#pragma once

#include "ir/module.h"

namespace spirula {

// Alone, this bit stands for `afn`, and implies no other.
inline constexpr FPFastMathMode kApproximate = FPFastMathMode::Fast;

// LLVM's `fast`.
inline constexpr FPFastMathMode kAllFastMath = FPFastMathMode::NotNaN | FPFastMathMode::NotInf |
                                               FPFastMathMode::NSZ | FPFastMathMode::AllowRecip |
                                               FPFastMathMode::AllowContract |
                                               FPFastMathMode::AllowReassoc | kApproximate;

struct FastMath {
  FPFastMathMode flags = FPFastMathMode::None;
  float maxError = 0;  // In ULP; zero for the operation's own bound.

  bool allows(FPFastMathMode wanted) const { return (flags & wanted) == wanted; }
  // Clang puts OpenCL's own bound on each division and root, which so allows nothing more.
  bool allowsMoreErrorThan(float ulps) const { return allows(kApproximate) || maxError > ulps; }
};

// Whether it computes with floats, as against moving them.
bool takesFastMath(const Module& m, const Inst& inst);
// A list of annotations that instructions may share; none for a strict operation.
Id fastMathAnnotations(Module& m, FastMath fastMath);
FastMath fastMathIn(const Module& m, Id annotations);
inline FastMath fastMathOf(const Module& m, const Inst& inst) {
  return fastMathIn(m, inst.annotations);
}
inline FastMath fastMathOf(const Module& m, Id inst) { return fastMathOf(m, m[inst]); }

}  // namespace spirula
