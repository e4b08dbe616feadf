// The functions of C's library, and of C++'s and Rust's runtimes, that a device can have. No other
// module is there to supply them, so a call by name counts as an intrinsic.
#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "emit/expand.h"
#include "from_llvm/functions/memory.h"
#include "from_llvm/intrinsics/intrinsics.h"

namespace spirula::from_llvm {

namespace {

// C's names for doubles, where LLVM has an intrinsic of the same name and meaning.
constexpr std::string_view kLikeIntrinsics[] = {
    "acos",  "acosh",  "asin",    "asinh", "atan",  "atan2",     "atanh", "ceil",  "copysign",
    "cos",   "cosh",   "erf",     "erfc",  "exp",   "exp10",     "exp2",  "expm1", "fabs",
    "floor", "fma",    "hypot",   "ldexp", "log",   "log10",     "log1p", "log2",  "llrint",
    "lrint", "lround", "llround", "pow",   "rint",  "nearbyint", "round", "rsqrt", "roundeven",
    "sin",   "sinh",   "sqrt",    "tan",   "trunc", "tanh"};

Id exponentOf(const IntrinsicCall& call) {
  Builder& b = call.b;
  return b.intCast(b.extInst(ClOp::ilogb, intType(b.m, 32), {call[0]}), call.type, Sign::Signed);
}

Id scale(const IntrinsicCall& call) {
  expectType(call.b.m, call[1], intType(call.b.m, 32));
  return call.b.extInst(ClOp::ldexp, call.type, {call[0], call[1]});
}

// The last argument points to the second result, which is an `int` but for `modf`.
Id withPointer(const IntrinsicCall& call) {
  Builder& b = call.b;
  const ClOp op = call.detailAs<ClOp>();
  const Id second = op == ClOp::modf ? call.type : intType(b.m, 32);
  const Id slot = b.localVariable(second);
  std::vector<Operand> operands(call.arguments.begin(), call.arguments.end());
  operands.back() = b.typedPointer(slot, second);
  const Id first = b.extInst(op, call.type, operands);
  b.store(call.arguments.back(), b.load(second, slot));
  return first;
}

Id sineAndCosine(const IntrinsicCall& call) {
  Builder& b = call.b;
  b.store(call[1], b.extInst(ClOp::sin, b.m.typeOf(call[0]), {call[0]}));
  b.store(call[2], b.extInst(ClOp::cos, b.m.typeOf(call[0]), {call[0]}));
  return {};
}

constexpr Intrinsic kMath[] = {
    {"cbrt", "f:f", callOpenCl, ClOp::cbrt},
    {"cospi", "f:f", callOpenCl, ClOp::cospi},
    {"fdim", "f:ff", callOpenCl, ClOp::fdim},
    {"fmax", "f:ff", callOpenCl, ClOp::fmax},
    {"fmin", "f:ff", callOpenCl, ClOp::fmin},
    {"fmod", "f:ff", callOpenCl, ClOp::fmod},
    {"frexp", "f:fp", withPointer, ClOp::frexp},
    {"ilogb", "n:f", exponentOf},
    {"lgamma", "f:f", callOpenCl, ClOp::lgamma},
    {"logb", "f:f", callOpenCl, ClOp::logb},
    {"modf", "f:fp", withPointer, ClOp::modf},
    {"nextafter", "f:ff", callOpenCl, ClOp::nextafter},
    {"remainder", "f:ff", callOpenCl, ClOp::remainder},
    {"remquo", "f:ffp", withPointer, ClOp::remquo},
    {"scalbn", "f:fn", scale},
    {"sincos", "?:fpp", sineAndCosine},
    {"sinpi", "f:f", callOpenCl, ClOp::sinpi},
    {"tgamma", "f:f", callOpenCl, ClOp::tgamma},
};

Id absolute(const IntrinsicCall& call) { return expand::intAbs(call.b, call[0]); }

Id sizeAt(const IntrinsicCall& call, size_t index) {
  return call.b.intCast(call[index], sizeType(call.b.m));
}

Id copy(const IntrinsicCall& call) {
  copyBytes(call.b, call.detailAs<Op>(), call[0], {}, call[1], {}, sizeAt(call, 2));
  return call[0];
}

Id fill(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id byte = b.intCast(call[1], intType(b.m, 8));
  b.emit(Op::FillMemory, {}, {call[0], byte, sizeAt(call, 2), MemoryAccess::Aligned, 1U});
  return call[0];
}

Id byteAt(Builder& b, Id pointer, Id index) {
  return b.intCast(b.load(intType(b.m, 8), b.offsetPointer(pointer, index, 1), 1),
                   intType(b.m, 32));
}

Id compareBytes(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id size = sizeAt(call, 2), same = u32Constant(b.m, 0);
  const auto firstDifference = [&] {
    return b.doWhile({same, nullConstant(b.m, sizeType(b.m))}, [&](std::vector<Id>& carried) {
      const Id left = byteAt(b, call[0], carried[1]), right = byteAt(b, call[1], carried[1]);
      carried = {b.binary(Op::ISub, left, right), b.binary(Op::IAdd, carried[1], 1)};
      const Id hasMore = b.compare(Op::INotEqual, carried[1], size);
      return b.binary(Op::BitwiseAnd, hasMore, b.compare(Op::IEqual, left, right));
    })[0];
  };
  const Id order =
      b.ifThenElse(b.compare(Op::INotEqual, size, 0), firstDifference, [&] { return same; });
  return b.intCast(order, call.type, Sign::Signed);
}

Id stringLength(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id end = b.doWhile({nullConstant(b.m, sizeType(b.m))}, [&](std::vector<Id>& carried) {
    const Id byte = byteAt(b, call[0], carried[0]);
    carried[0] = b.binary(Op::IAdd, carried[0], 1);
    return b.compare(Op::INotEqual, byte, 0);
  })[0];
  return b.intCast(b.binary(Op::ISub, end, 1), call.type);
}

Id dropExitHandler(const IntrinsicCall& call) {
  call.context.diagnostics.warning(call.b.loc,
                                   "a device never exits, so this destructor never runs");
  return nullConstant(call.b.m, call.type);
}

Id refuseThrow(const IntrinsicCall&) {
  refuse("SPIR-V has no exceptions, so nothing can be thrown");
}

constexpr Intrinsic kTrap{"abort", "?:*", lowerTrap};
constexpr Intrinsic kRelease{"free", "?:*", [](const IntrinsicCall&) { return Id{}; }};

constexpr Intrinsic kOthers[] = {
    kTrap,
    {"__assert_fail", "?:____", lowerTrap},
    {"__assertfail", "?:_____", lowerTrap},
    {"__cxa_allocate_exception", "?:*", refuseThrow},
    {"__cxa_atexit", "n:*", dropExitHandler},
    {"__cxa_deleted_virtual", "?:", lowerTrap},
    {"__cxa_pure_virtual", "?:", lowerTrap},
    {"__cxa_rethrow", "?:*", refuseThrow},
    {"__cxa_throw", "?:*", refuseThrow},
    {"_ZSt9terminatev", "?:", lowerTrap},
    {"abs", "i:i", absolute},
    {"bcmp", "n:ppn", compareBytes},
    {"labs", "i:i", absolute},
    {"llabs", "i:i", absolute},
    {"memcmp", "n:ppn", compareBytes},
    {"memcpy", "p:ppn", copy, Op::CopyMemorySized},
    {"memmove", "p:ppn", copy, Op::MoveMemory},
    {"memset", "p:pnn", fill},
    {"strlen", "n:p", stringLength},
};

bool removePrefix(std::string_view& name, std::string_view prefix) {
  if (!name.starts_with(prefix)) return false;
  name.remove_prefix(prefix.size());
  return true;
}

const Intrinsic* findMath(Module& m, std::string_view stem, const Signature& signature) {
  if (std::ranges::find(kLikeIntrinsics, stem) != std::end(kLikeIntrinsics)) {
    return findIntrinsic(m, stem, signature);
  }
  return findByName(m, kMath, stem, signature);
}

// `sin` and `sinf`, also after libdevice's prefixes, and ROCm's `__ocml_sin_f32`.
const Intrinsic* findMathByAnyName(Module& m, std::string_view name, const Signature& signature) {
  const Id type = signature.parameters.empty() ? Id{} : signature.parameters[0];
  if (m.opOf(type) != Op::TypeFloat) return nullptr;
  if (removePrefix(name, "__ocml_")) {
    removePrefix(name, "native_");
    return findMath(m, name.substr(0, name.rfind("_f")), signature);
  }
  if (removePrefix(name, "__nv_")) removePrefix(name, "fast_");
  if (type == floatType(m, 64)) return findMath(m, name, signature);
  if (type != floatType(m, 32) || !name.ends_with('f')) return nullptr;
  return findMath(m, name.substr(0, name.size() - 1), signature);
}

// All of Rust's own functions that never return are panics. Those of `core::panicking` count even
// with a body, which would only format a message for nobody.
bool isRustPanic(const Bitcode& bitcode, const Symbol& symbol) {
  const std::string_view name = symbol.name;
  if (!bitcode.attributes[symbol.attributes].ofFunction().noReturn) return false;
  const auto isIn = [&](std::string_view path) {
    return name.starts_with("_R") ? name.find(path) != std::string_view::npos
                                  : name.starts_with("_ZN") && name.substr(3).starts_with(path);
  };
  return symbol.isDefined ? isIn("4core9panicking") : isIn("4core") || isIn("5alloc");
}

// A virtual destructor names `operator delete` even in a program that has no heap.
bool isReleaseWithoutHeap(const Bitcode& bitcode, std::string_view name) {
  if (name != "free" && !name.starts_with("_ZdlPv") && !name.starts_with("_ZdlPU")) return false;
  const auto allocates = [](const Symbol& symbol) {
    return symbol.name.ends_with("alloc") || symbol.name.starts_with("_Znw");
  };
  return std::ranges::any_of(bitcode.symbols, &Symbol::isKernel) &&
         std::ranges::none_of(bitcode.symbols, allocates);
}

}  // namespace

const Intrinsic* findLibraryFunction(Context& context, const Symbol& symbol) {
  if (isRustPanic(context.bitcode, symbol)) return &kTrap;
  if (symbol.isDefined) return nullptr;
  if (isReleaseWithoutHeap(context.bitcode, symbol.name)) return &kRelease;
  const Signature& signature = context.types.signature(symbol.type);
  if (const Intrinsic* found = findByName(context.m, kOthers, symbol.name, signature)) return found;
  if (symbol.name.starts_with("__ockl_")) {
    return findByName(context.m, warpIntrinsics(), symbol.name, signature);
  }
  return findMathByAnyName(context.m, symbol.name, signature);
}

}  // namespace spirula::from_llvm
