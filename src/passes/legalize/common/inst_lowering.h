// What the passes over values share: a walk that replaces instructions one by one, and helper
// functions for the replacements that are too large to repeat.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "emit/formula.h"
#include "ir/fast_math.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "target/types.h"

namespace spirula::legalize {

// Whether the target has arithmetic on the scalar, or on each lane of the vector.
bool canCompute(const Module& m, const Target& target, Id type);
// Whether the type is no vector, or one of such a length.
inline bool staysWhole(const Module& m, const Target& target, Id type) {
  return !isVector(m, type) || hasVectorLength(target, laneCount(m, type));
}
// The operation of an OpenCL.std instruction.
std::optional<ClOp> openClOpOf(const Module& m, const Inst& inst);
// The untyped pointer to the same address.
Id untypedPointer(Builder& b, Id pointer);

class InstLowering : public Rewriter {
 public:
  InstLowering(Module& module, const Target& lowerFor) : Rewriter(module), target(lowerFor) {}
  InstLowering(const InstLowering&) = delete;
  InstLowering& operator=(const InstLowering&) = delete;
  virtual ~InstLowering() = default;

  const Target& target;
  Formula f{*this};  // Its expressions live while one instruction is lowered.
  bool preservesDenormals = false;
  bool avoidsHalfLibrary = true;  // For OpenCL.

  // Lowers every function, the helpers made on the way included.
  void run();

  bool canCompute(Id type) const { return legalize::canCompute(m, target, type); }
  // The type of the first operand.
  Id operandType(const Inst& inst) const { return m.typeOf(view::Unary{inst}.value); }

  using HelperBody = FunctionRef<Expr(ListRef<Expr> params)>;
  // Calls a function that is made once for each name, result type and first parameter type. It is
  // lowered like any other, so its body may be pre-legal.
  Expr callHelper(std::string_view name, Id resultType, ListRef<Expr> arguments, HelperBody body);
  // The same for each lane, with a helper that takes and returns scalars.
  Expr callForLanes(std::string_view name, Id resultType, ListRef<Expr> arguments, HelperBody body);

  // For one lane of one argument. Instructions of a block that need the same result share the call.
  Expr callOnceInBlock(std::string_view name, Id resultType, Expr argument, uint32_t lane,
                       HelperBody body);

  // Emits what is left of `value` with these freedoms. All else that a pass emits is strict.
  Id emitWith(FastMath freedoms, Expr value);

  // The same instruction on f32, in place of its narrower floats, with the result rounded back.
  Id computeInSingle(const Inst& inst);

 protected:
  // After this, `wants` is asked only about what the mask passes, and perhaps all that is
  // decorated.
  void watchOnly(const OpcodeMask& ops, bool andAnnotated = false) {
    watched_ = &ops;
    watchesAnnotated_ = andAnnotated;
  }
  // A quick test of whether `lower` may have something to do.
  virtual bool wants(Id inst) = 0;
  // As the visitor of `Rewriter::rewrite`. What it emits is lowered in turn, unless it makes
  // blocks, so it may express an instruction by others that are nearer to what the target has.
  virtual Id lower(Id inst) = 0;
  virtual void beforeFunction(Function& /*function*/) {}
  virtual void afterFunction() {}

 private:
  static constexpr OpcodeMask kAllOps{[](Op) { return true; }};

  bool hasWork(Id id) {
    const bool isWatched = watched_->passes(m.opOf(id)) || (watchesAnnotated_ && m[id].annotations);
    return isWatched && wants(id);
  }
  Id visit(Id inst);
  bool wantsAnyOf(const Function& function);
  Id annotationsFor(FastMath freedoms);

  const OpcodeMask* watched_ = &kAllOps;
  bool watchesAnnotated_ = false;
  std::map<std::tuple<std::string, Id, Id>, Id> helpers_;
  std::map<std::pair<FPFastMathMode, uint32_t>, Id> freedoms_;
  std::vector<Id> pending_;  // A stack of what was emitted and is yet to be lowered.
  Id sharingBlock_;
  std::map<std::tuple<std::string, Id, uint32_t>, Id> sharedCalls_;
};

}  // namespace spirula::legalize
