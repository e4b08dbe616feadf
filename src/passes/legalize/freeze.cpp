#include "passes/legalize/freeze.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>
#include <vector>

#include "emit/expand.h"
#include "ir/fast_math.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/annotation_filter.h"

namespace spirula::legalize {
namespace {

constexpr uint32_t kUndefinedLane = ~0U;

bool isShift(Op op) {
  return op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical ||
         op == Op::ShiftRightArithmetic;
}

// Finds the instructions that frozen values are computed from: through operands, calls, and the
// memory along which a driver could forward a value.
class Sources {
 public:
  explicit Sources(Module& m) : m_(m) {
    for (Function& function : m.functions) {
      forEachInst(m, function, [&](Id id, const Inst& inst) {
        if (inst.op == Op::Freeze) add({id, &function});
      });
    }
    while (!pending_.empty()) {
      const Site site = pending_.back();
      pending_.pop_back();
      follow(site);
    }
  }

  // Among them are the writes, calls and returns that pass a value on, and local variables.
  bool contains(Id id) const { return members_.contains(id); }
  // Also a call that passes one of them, whatever becomes of its result.
  bool takesOperands(Id id) const { return contains(id) || passers_.contains(id); }
  bool touches(const Function& function) const { return touched_.contains(function.id); }

 private:
  struct Site {
    Id id;
    Function* function;
  };
  using Sites = std::vector<Site>;
  // The writes to one storage class, and its variables, whose first values count as writes.
  struct Memory {
    Sites all, toUnknown;
  };

  void add(Site site) {
    if (!members_.insert(site.id)) return;
    touched_.insert(site.function->id);
    pending_.push_back(site);
  }

  // A variable's address is defined, whatever it holds. Constants are mended where they are used.
  void addValue(Site site) {
    const Op op = m_.opOf(site.id);
    if (m_.typeOf(site.id) && !isVariableOp(op) && !isConstantOp(op) && op != Op::Undef) add(site);
  }

  void addAll(Sites& sites) {
    for (const Site site : std::exchange(sites, {})) add(site);
  }

  void follow(Site site) {
    const Inst& inst = m_[site.id];
    switch (inst.op) {
    case Op::UntypedVariableKHR: return;
    case Op::FunctionParameter: return followParameter(site);
    case Op::FunctionCall: return followResult(site);
    case Op::Load:
    case Op::AtomicLoad: return followRead(view::Access{inst}.pointer);
    case Op::Store: return addValue({view::Store{inst}.value, site.function});
    case Op::CopyMemorySized:
    case Op::MoveMemory: return followRead(view::BulkMemory{inst}.source);
    default: m_.forEachId(inst, [&](Id operand) { addValue({operand, site.function}); });
    }
  }

  void followParameter(Site parameter) {
    index();
    const std::vector<Id>& params = parameter.function->params;
    const size_t position = std::ranges::find(params, parameter.id) - params.begin();
    for (const Site call : callsOf_[parameter.function->id]) {
      addValue({view::Call{m_[call.id]}.arguments[position].id(), call.function});
      touched_.insert(call.function->id);
      passers_.insert(call.id);
    }
  }

  void followResult(Site call) {
    index();
    addAll(returnsOf_[view::Call{m_[call.id]}.callee]);
  }

  // A driver forwards only between accesses that it can trace to one object. All other memory
  // holds plain bits.
  void followRead(Id pointer) {
    index();
    const Id base = baseOf(pointer);
    const StorageClass storage = storageOf(m_, m_.typeOf(base));
    if (isObject(base)) addAll(writesTo_[base]);
    for (auto& [each, memory] : memories_) {
      if (each != storage && each != StorageClass::Generic && storage != StorageClass::Generic) {
        continue;
      }
      addAll(isObject(base) ? memory.toUnknown : memory.all);
    }
  }

  bool isObject(Id base) const { return isVariableOp(m_.opOf(base)) || arguments_.contains(base); }

  Id baseOf(Id pointer) {
    Id base = pointer;
    while (const Id inner = stepToBase(base)) base = inner;
    for (Id at = pointer; at != base;) {
      const Id inner = stepToBase(at);
      bases_[std::exchange(at, inner)] = base;
    }
    return base;
  }

  Id stepToBase(Id pointer) const {
    if (const Id known = bases_.get(pointer)) return known;
    const Inst& inst = m_[pointer];
    if (inst.op == Op::PtrOffset) return view::PtrOffset{inst}.base;
    const bool isCast = inst.op == Op::Bitcast || inst.op == Op::PtrCastToGeneric ||
                        inst.op == Op::GenericCastToPtr;
    const Id source = isCast ? view::Unary{inst}.value : Id{};
    return source && isPointer(m_, m_.typeOf(source)) ? source : Id{};
  }

  // Made at the first need, which many modules never have.
  void index() {
    if (std::exchange(isIndexed_, true)) return;
    for (Function& function : m_.functions) {
      forEachInst(m_, function, [&](Id id, const Inst& inst) {
        if (inst.op == Op::FunctionCall) {
          callsOf_[view::Call{inst}.callee].push_back({id, &function});
        } else if (inst.op == Op::ReturnValue) {
          returnsOf_[function.id].push_back({id, &function});
        }
      });
    }
    for (Function& function : m_.functions) {
      if (callsOf_.contains(function.id)) continue;
      for (const Id param : function.params) arguments_.insert(param);
    }
    for (Function& function : m_.functions) {
      forEachInst(m_, function, [&](Id id, const Inst& inst) {
        if (isVariableOp(inst.op)) {
          noteWrite({id, &function}, id);
        } else if (isWrite(inst.op)) {
          noteWrite({id, &function}, view::Access{inst}.pointer);
        }
      });
    }
  }

  static bool isWrite(Op op) {
    return op == Op::Store || op == Op::AtomicStore || op == Op::CopyMemorySized ||
           op == Op::MoveMemory || op == Op::FillMemory;
  }

  void noteWrite(Site write, Id pointer) {
    const Id base = baseOf(pointer);
    Memory& memory = memories_[storageOf(m_, m_.typeOf(base))];
    memory.all.push_back(write);
    (isObject(base) ? writesTo_[base] : memory.toUnknown).push_back(write);
  }

  Module& m_;
  IdSet members_, touched_, passers_;
  Sites pending_;

  bool isIndexed_ = false;
  IdHashMap<Sites> callsOf_, returnsOf_, writesTo_;
  std::map<StorageClass, Memory> memories_;
  IdSet arguments_;  // The parameters that only a host or another module fills.
  IdHashMap<Id> bases_;
};

class Definer {
 public:
  Definer(Module& m, const Target& target)
      : m_(m), isShader_(target.isShader), sources_(m), b_(m) {}

  void run() {
    for (Function& function : m_.functions) {
      if (!sources_.touches(function)) continue;
      for (const Id variable : function.variables) {
        if (sources_.contains(variable)) initialize(variable);
      }
      b_.rewrite(function, [&](Id id) {
        if (sources_.takesOperands(id)) defineConstants(m_[id]);
        return sources_.contains(id) ? define(id) : id;
      });
    }
  }

 private:
  void initialize(Id variable) {
    const Id type = dataTypeOf(m_, variable);
    if (initializerOf(m_, variable) || !hasNull(type)) return;
    m_.define(variable, Op::UntypedVariableKHR, m_.typeOf(variable),
              {StorageClass::Function, type, nullConstant(m_, type)});
  }

  bool hasNull(Id type) const {
    if (!isAggregate(m_, type)) return bitWidth(m_, type) != 0;
    if (isArray(m_, type)) return hasNull(partType(m_, type));
    return std::ranges::all_of(m_[type].operands(),
                               [&](Operand part) { return hasNull(part.id()); });
  }

  void defineConstants(Inst& inst) {
    m_.forEachIdOperand(inst, [&](Operand& operand) { operand = withoutUndef(operand.id()); });
  }

  Id withoutUndef(Id value) {
    const Inst& inst = m_[value];
    if (inst.op == Op::Undef) return hasNull(inst.type) ? nullConstant(m_, inst.type) : value;
    if (inst.op != Op::ConstantComposite) return value;
    if (const Id known = constants_.get(value)) return known;
    std::vector<Id> parts;
    for (const Operand part : inst.operands()) parts.push_back(withoutUndef(part.id()));
    return constants_[value] = compositeConstant(m_, inst.type, parts);
  }

  Id define(Id id) {
    Inst& inst = m_[id];
    if (inst.annotations) dropPromises(id);
    if (isShift(inst.op)) limit(inst, view::Binary::kRight, bitWidth(m_, inst.type));
    switch (inst.op) {
    case Op::Freeze: return view::Unary{inst}.value;
    case Op::ConvertFToS: return saturate(id, Sign::Signed);
    case Op::ConvertFToU: return saturate(id, Sign::Unsigned);
    case Op::VectorExtractDynamic:
    case Op::VectorInsertDynamic:
      // The vector comes first, and the index last.
      limit(inst, inst.size - 1, laneCount(m_, m_.typeOf(view::Unary{inst}.value)));
      break;
    case Op::VectorShuffle:
      std::ranges::replace(inst.operands(view::VectorShuffle::kLanes), Operand(kUndefinedLane),
                           Operand(0U));
      break;
    case Op::PtrOffset:
      // A shader's addresses become plain arithmetic.
      if (!isShader_) inst.set(view::PtrOffset::kInBounds, 0U);
      break;
    default: break;
    }
    return id;
  }

  void dropPromises(Id id) {
    const FPFastMathMode flags = fastMathOf(m_, id).flags;
    const FPFastMathMode kept = flags & ~(FPFastMathMode::NotNaN | FPFastMathMode::NotInf);
    dropAnnotations(m_, id, [&](const Inst& note) {
      if (note.op != Op::Decorate) return false;
      const Decoration decoration = view::Decorate{note}.decoration;
      return decoration == Decoration::NoSignedWrap || decoration == Decoration::NoUnsignedWrap ||
             (decoration == Decoration::FPFastMathMode && kept != flags);
    });
    if (kept != flags && kept != FPFastMathMode::None) {
      decorate(m_, id, Decoration::FPFastMathMode, {kept});
    }
  }

  // Brings an integer operand below `bound`, without changing one that is.
  void limit(Inst& inst, size_t position, uint32_t bound) {
    const Id value = inst.id(position), type = m_.typeOf(value);
    const uint32_t width = bitWidth(m_, type);
    if ((width < 32 && bound > lowBits(width)) || isBelow(value, bound)) return;
    if (std::has_single_bit(bound)) {
      inst.set(position, b_.binary(Op::BitwiseAnd, value, bound - 1));
    } else {
      const Id fits = b_.compare(Op::ULessThan, value, bound);
      inst.set(position, b_.select(fits, value, nullConstant(m_, type)));
    }
  }

  bool isBelow(Id value, uint32_t bound) const {
    if (m_.opOf(value) == Op::BitwiseAnd) value = view::Binary{m_[value]}.right;
    return splatBits(m_, value).value_or(bound) < bound;
  }

  Id saturate(Id id, Sign sign) {
    if (hasDecoration(m_, id, Decoration::SaturatedConversion)) return id;
    if (!hasDecoration(m_, id, Decoration::FPRoundingMode)) {
      return expand::floatToIntSaturating(b_, view::Unary{m_[id]}.value, m_.typeOf(id), sign);
    }
    decorate(m_, id, Decoration::SaturatedConversion);
    return id;
  }

  Module& m_;
  bool isShader_;
  Sources sources_;
  Rewriter b_;
  IdHashMap<Id> constants_;
};

}  // namespace

void freeze(Module& m, const PassContext& context) {
  if (m.mayHave(Op::Freeze)) Definer(m, context.target).run();
}

}  // namespace spirula::legalize
