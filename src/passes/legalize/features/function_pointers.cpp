// Where all of a program is in the module, a function's address can be a small number, and a call
// through a pointer a switch over the functions that it may mean: those of its type whose address
// is taken.
//
// By type alone, a virtual method that calls another like it would seem to recurse. So a function
// that stands only in C++'s virtual tables is a target only of the virtual calls for its slot.
#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "analysis/call_graph.h"
#include "ir/declaration_views.h"
#include "ir/rewriter.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {
namespace {

// The lowest bit of a pointer to a method says whether that is virtual.
constexpr uint32_t kNumberStep = 4;
constexpr int64_t kAnySlot = -1;

Inst operationAt(const Module& m, Id value) {
  return m.opOf(value) == Op::SpecConstantOp ? view::operationOf(m[value]) : m[value];
}

Id withoutCasts(const Module& m, Id pointer) {
  for (;;) {
    const Inst inst = operationAt(m, pointer);
    const bool isCast = inst.op == Op::Bitcast || inst.op == Op::PtrCastToGeneric ||
                        inst.op == Op::GenericCastToPtr;
    if (!isCast) return pointer;
    pointer = view::Unary{inst}.value;
  }
}

struct Place {
  Id base;
  int64_t offset = 0;
};

// With all constant offsets taken off.
Place placeOf(const Module& m, Id pointer) {
  Place place{withoutCasts(m, pointer)};
  while (operationAt(m, place.base).op == Op::PtrOffset) {
    const view::PtrOffset step{m[place.base]};
    const std::optional<int64_t> index = constantSigned(m, step.index);
    if (!index || *index != static_cast<int16_t>(*index)) break;
    place = {withoutCasts(m, step.base), place.offset + *index * step.stride};
  }
  return place;
}

// Another module could neither call a number of ours, nor know which to give us.
bool isWholeProgram(Module& m) {
  const auto hasCodeSpace = [&](Id type) {
    return isPointer(m, type) && storageOf(m, type) == StorageClass::CodeSectionINTEL;
  };
  if (m.entryPoints.empty() || std::ranges::any_of(m.types(), hasCodeSpace)) return false;
  CallGraph graph(m, CallGraph::Roots::EntryPoints);
  return std::ranges::none_of(m.functions, [&](const Function& function) {
    const auto passesPointer = [&](Id value) { return holdsPointer(m, m.typeOf(value)); };
    return function.blocks.empty() && graph.find(function.id)->callCount != 0 &&
           (passesPointer(function.id) || std::ranges::any_of(function.params, passesPointer));
  });
}

class FunctionNumbering {
 public:
  FunctionNumbering(Module& m, const PassContext& context)
      : m_(m), context_(context), b_(m), word_(intType(m, 32)) {}

  void run() {
    findAddressPoints();
    for (const Id global : m_.globals) numberInitializer(global);
    for (size_t index = 0, count = m_.functions.size(); index < count; ++index) {
      if (context_.target.isShader) traceCalledPointers(m_.functions[index]);
      b_.rewrite(m_.functions[index], [&](Id id) { return visit(id); });
    }
    for (const Dispatcher& dispatcher : dispatchers_) define(dispatcher);
  }

  // Whether the function is one that a call through a pointer has become.
  bool isDispatcher(Id function) const {
    return std::ranges::any_of(
        dispatchers_, [&](const Dispatcher& each) { return each.function->id == function; });
  }

 private:
  struct Callee {
    uint32_t number = 0;
    bool isLoose = false;       // Its address is also outside of virtual tables.
    std::set<int64_t> slots{};  // In bytes from where an object points into a table.
  };
  // Takes a function's number, and then its arguments.
  struct Dispatcher {
    Function* function;
    Id type;
    int64_t slot;
  };

  void findAddressPoints() {
    for (Id id{1}; id.raw < m_.bound(); ++id.raw) {
      if (operationAt(m_, id).op != Op::PtrOffset) continue;
      const Place place = placeOf(m_, id);
      if (isVariableOp(m_.opOf(place.base)) && nameOf(m_, place.base).starts_with("_ZTV")) {
        addressPoints_[place.base].insert(place.offset);
      }
    }
  }

  Callee& calleeOf(Id function) {
    Callee& callee = callees_[function];
    if (callee.number != 0) return callee;
    callee.number = kNumberStep * static_cast<uint32_t>(callees_.size());
    calleesByType_[view::Function{m_[function]}.type].push_back(function);
    return callee;
  }

  // A shader makes no pointer from an integer, but keeps any offset from null.
  Id pointerFor(uint64_t bits, Id type) {
    const Id number = bitsConstant(m_, sizeType(m_), bits);
    if (!context_.target.isShader) {
      return m_.intern(Op::SpecConstantOp, type, {Op::ConvertUToPtr, number});
    }
    return m_.intern(Op::SpecConstantOp, type,
                     {Op::PtrOffset, nullConstant(m_, type), number, 1U, 0U});
  }

  // None unless the value is a function's address, as an untyped pointer.
  Id addressedFunction(Id value) const {
    return isUntypedPointer(m_, m_.typeOf(value)) ? functionAt(m_, value) : Id{};
  }

  Id withOperands(Id constant, FunctionRef<Id(Id)> map) {
    const Inst& inst = m_[constant];
    std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
    m_.forEachIdPosition(inst, [&](size_t index) { operands[index] = map(inst.id(index)); });
    return std::ranges::equal(operands, inst.operands()) ? constant
                                                         : m_.intern(inst.op, inst.type, operands);
  }

  // This recurses only as deep as constants nest.
  Id numbered(Id value) {
    if (const Id function = addressedFunction(value)) {
      Callee& callee = calleeOf(function);
      callee.isLoose = true;
      return pointerFor(callee.number, m_.typeOf(value));
    }
    if (!isSpecConstantOp(m_.opOf(value))) return value;
    if (const Id known = constants_.get(value)) return known;
    const Id result = withOperands(value, [&](Id part) { return numbered(part); });
    return constants_[value] = result;
  }

  // A table is a struct of arrays of pointers. `offset` moves past the part.
  Id numberedTable(Id part, const std::set<int64_t>& points, int64_t& offset) {
    const Id type = m_.typeOf(part);
    if (m_.opOf(part) == Op::SpecConstantComposite) {
      return withOperands(part, [&](Id each) { return numberedTable(each, points, offset); });
    }
    const int64_t start = offset;
    const uint64_t count = isArray(m_, type) ? partCount(m_, type).value_or(0) : 1;
    offset += static_cast<int64_t>(count * bitWidth(m_, sizeType(m_)) / 8);
    // The distance to a base class is spelt as a pointer too.
    if (const Inst cast = operationAt(m_, part); cast.op == Op::ConvertUToPtr) {
      if (const auto bits = constantBits(m_, view::Unary{cast}.value))
        return pointerFor(*bits, type);
    }
    const Id function = addressedFunction(part);
    if (!function) return numbered(part);
    Callee& callee = calleeOf(function);
    for (const int64_t point : points) callee.slots.insert(start - point);
    return pointerFor(callee.number, type);
  }

  void numberInitializer(Id global) {
    const Id initializer = isVariableOp(m_.opOf(global)) ? initializerOf(m_, global) : Id{};
    if (!initializer) return;
    const std::set<int64_t>* points = addressPoints_.find(global);
    int64_t offset = 0;
    m_[global].operands().back() =
        points != nullptr ? numberedTable(initializer, *points, offset) : numbered(initializer);
  }

  Id visit(Id id) {
    Inst& inst = m_[id];
    if (inst.op == Op::FunctionPointerCallINTEL) return lowerCall(inst);
    if (addressedFunction(id)) return numbered(id);
    if (inst.op == Op::Load && calledPointers_.contains(id)) return loadAsNumber(id);
    const Id pointee = pointeeOf(m_, inst.type);
    if (inst.op == Op::Bitcast && pointee && m_.opOf(pointee) == Op::TypeFunction) {
      return view::Unary{inst}.value;
    }
    m_.forEachIdOperand(inst, [&](Operand& operand) {
      if (isSpecConstantOp(m_.opOf(operand.id()))) operand = numbered(operand.id());
    });
    return id;
  }

  // A virtual call loads the object's table, and from that the function.
  int64_t slotOf(Id pointer) const {
    if (m_.opOf(pointer) != Op::Load) return kAnySlot;
    const Place place = placeOf(m_, view::Load{m_[pointer]}.pointer);
    return m_.opOf(place.base) == Op::Load && place.offset >= 0 ? place.offset : kAnySlot;
  }

  // A shader that may load a pointer from a buffer would need device addresses. A local variable
  // is left to promotion.
  Id loadAsNumber(Id load) {
    const Inst& inst = m_[load];
    const view::Load from{inst};
    if (isVariableOp(m_.opOf(withoutCasts(m_, from.pointer)))) return load;
    std::vector<Operand> operands{numbered(from.pointer)};
    operands.insert(operands.end(), from.access.begin(), from.access.end());
    const Id number = b_.emit(Op::Load, word_, operands);
    return b_.offsetPointer(nullConstant(m_, inst.type), number, 1, false);
  }

  void traceCalledPointers(const Function& function) {
    forEachInst(m_, function, [&](Id, const Inst& inst) {
      if (inst.op == Op::FunctionPointerCallINTEL) traceCalledPointer(view::Access{inst}.pointer);
    });
  }

  // A pointer to a method is an integer until it is called.
  void traceCalledPointer(Id pointer) {
    for (std::vector<Id> pending{pointer}; !pending.empty();) {
      const Id id = withoutCasts(m_, pending.back());
      pending.pop_back();
      const Inst& inst = m_[id];
      if (!isUntypedPointer(m_, inst.type) || !calledPointers_.insert(id)) continue;
      if (inst.op == Op::ConvertUToPtr) {
        m_.define(id, Op::PtrOffset, inst.type,
                  {nullConstant(m_, inst.type), view::Unary{inst}.value, 1U, 0U});
      } else if (inst.op == Op::Phi || inst.op == Op::Select) {
        m_.forEachId(inst, [&](Id operand) { pending.push_back(operand); });
      }
    }
  }

  Id lowerCall(const Inst& call) {
    const Id pointer = withoutCasts(m_, view::Access{call}.pointer);
    std::vector<Id> arguments, types;
    for (const Operand argument : view::Access{call}.inst.rest(1)) {
      arguments.push_back(numbered(argument.id()));
      types.push_back(m_.typeOf(argument.id()));
    }
    const Id type = functionType(m_, call.type, types);
    if (const Id callee = functionAt(m_, pointer)) {
      if (view::Function{m_[callee]}.type != type) refuseMismatchedCall(m_, call.loc, callee);
      return b_.call(callee, arguments);
    }

    const int64_t slot = slotOf(pointer);
    Id& dispatcher = dispatcherIds_[{type, slot}];
    if (!dispatcher) {
      types.insert(types.begin(), word_);
      Function& function = addFunction(m_, call.type, types, call.loc);
      dispatchers_.push_back({&function, type, slot});
      dispatcher = function.id;
    }
    // Casts between storage classes change only an address's top bits.
    arguments.insert(arguments.begin(), b_.emit(Op::ConvertPtrToU, word_, {numbered(pointer)}));
    return b_.call(dispatcher, arguments);
  }

  void define(const Dispatcher& dispatcher) {
    std::vector<Id> targets;
    std::ranges::copy_if(calleesByType_[dispatcher.type], std::back_inserter(targets), [&](Id id) {
      const Callee& callee = callees_[id];
      return callee.isLoose || dispatcher.slot == kAnySlot ||
             callee.slots.contains(dispatcher.slot);
    });
    const Function& function = *dispatcher.function;
    const Id result = m_.typeOf(function.id);
    const auto leave = [&](Id value) {
      if (m_.opOf(result) == Op::TypeVoid) return b_.emit(Op::Return, {}, {});
      return b_.emit(Op::ReturnValue, {}, {value ? value : undefValue(m_, result)});
    };
    b_.enter(*dispatcher.function);
    b_.loc = m_[function.id].loc;
    b_.line = {};
    b_.startBlock(b_.newLabel());
    if (targets.empty()) {
      context_.diagnostics.warning(
          b_.loc, "no function of this type has its address taken, so this call must never run");
      leave({});
      return;
    }
    // No other number can be called, so the first target needs no test.
    std::vector<Id> labels;
    std::vector<Operand> cases{function.params[0]};
    for (const Id target : targets) {
      if (!labels.empty()) cases.insert(cases.end(), {callees_[target].number, 0U});
      cases.emplace_back(labels.emplace_back(b_.newLabel()));
    }
    if (targets.size() == 1) {
      b_.branch(labels[0]);
    } else {
      b_.emit(Op::Switch, {}, cases);
    }
    for (size_t index = 0; index < targets.size(); ++index) {
      b_.startBlock(labels[index]);
      leave(b_.call(targets[index], std::span(function.params).subspan(1)));
    }
  }

  Module& m_;
  const PassContext& context_;
  Rewriter b_;
  Id word_;
  IdHashMap<std::set<int64_t>> addressPoints_;  // By virtual table.
  IdHashMap<Callee> callees_;
  IdHashMap<std::vector<Id>> calleesByType_;
  IdHashMap<Id> constants_;
  IdSet calledPointers_;
  std::vector<Dispatcher> dispatchers_;
  std::map<std::pair<Id, int64_t>, Id> dispatcherIds_;
};

void refuseRecursion(Module& m, const Target& target, const FunctionNumbering& numbering) {
  const CallGraph graph(m, CallGraph::Roots::EntryPoints);
  const Id call = graph.recursiveCall();
  if (!call || (target.api == Api::Universal && !target.isShader)) return;
  for (const CallGraph::Node* caller : graph.postorder()) {
    if (std::ranges::find(caller->calls, call) == caller->calls.end()) continue;
    if (numbering.isDispatcher(caller->function->id) ||
        numbering.isDispatcher(view::Call{m[call]}.callee)) {
      fail(m[call].loc,
           "this call through a pointer may lead back to itself, and {} has no recursion",
           target.name);
    }
  }
}

}  // namespace

Id functionAt(const Module& m, Id pointer) {
  const Inst& inst = m[withoutCasts(m, pointer)];
  return inst.op == Op::ConstantFunctionPointerINTEL ? view::Unary{inst}.value : Id{};
}

void lowerFunctionPointers(Module& m, const PassContext& context) {
  const Target& target = context.target;
  const bool mayHaveAny =
      m.mayHave(Op::FunctionPointerCallINTEL) || m.mayHave(Op::ConstantFunctionPointerINTEL);
  if (!mayHaveAny || kernelHas(target, Capability::FunctionPointersINTEL) || !isWholeProgram(m)) {
    return;
  }
  FunctionNumbering numbering(m, context);
  numbering.run();
  refuseFunctionAddresses(m, target);
  // Unused as they are now, these would still keep their functions alive.
  for (Id id{1}; id.raw < m.bound(); ++id.raw) {
    if (m.opOf(id) == Op::ConstantFunctionPointerINTEL) m.define(id, Op::Nop, {}, {});
  }
  refuseRecursion(m, target, numbering);
  CallGraph graph(m, CallGraph::Roots::Visible);
  std::erase_if(m.functions, [&](const Function& each) { return !graph.find(each.id)->isReached; });
}

}  // namespace spirula::legalize
