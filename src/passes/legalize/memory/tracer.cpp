// Walks the module to build the graph of origins. A pointer that is stored, put in a struct or
// turned into an integer "escapes" to one node for its function, which feeds every pointer that the
// function gets back from one of those. A called function that takes pointers lets none escape and
// gets none back, which the inliner has seen to.
#include "passes/legalize/memory/pointer_trace.h"

#include <algorithm>
#include <set>

#include "ir/interface_variables.h"
#include "ir/kernel_interface.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/common/numbers_only.h"
#include "passes/legalize/memory/addresses.h"
#include "passes/legalize/memory/atomics.h"
#include "passes/legalize/memory/bulk.h"
#include "passes/legalize/memory/origin_graph.h"
#include "passes/legalize/memory/pointer_uses.h"

namespace spirula::legalize {
namespace {

constexpr std::string_view kFromInteger = "this pointer is made from a plain integer";

class Tracer : OriginGraph {
 public:
  Tracer(Module& module, const Target& target, PointerTypeMap& types, const ParameterRules& rules)
      : OriginGraph(module, rules), target_(target), types_(types), layout_(module) {}

  PointerTrace run() {
    escapes_ = kModuleEscapes;
    const auto hasAddresses = [&](const Function& each) { return usesAddresses(m_, each.id); };
    if (std::ranges::any_of(m_.functions, hasAddresses)) addDeviceMemory();
    for (const Id global : m_.globals) addObject(global);
    escapeHostVariables();
    for (const Id global : m_.globals) traceInitializer(global);
    IdSet kernels;
    for (const Id entry : m_.entryPoints) kernels.insert(view::EntryPoint{m_[entry]}.function);
    addCallees();
    for (const Function& function : m_.functions) {
      traceFunction(function, kernels.contains(function.id));
    }
    propagate();
    // With 32-bit addresses, the low bits are all that there is.
    if (m_.addressingModel == AddressingModel::Physical64) markObserved();
    for (const Recovered& each : recovered_) checkRecovered(each);
    uses_.finish();
    trace_.recoversPointers = !recovered_.empty();
    return std::move(trace_);
  }

 private:
  struct Recovered {
    Id pointer, function;
  };

  void derive(Id pointer, Derivation derivation) {
    trace_.derivationIndices[pointer] = static_cast<uint32_t>(trace_.derivations.size());
    trace_.derivations.push_back(derivation);
  }

  void addObject(const Object& object) {
    const uint32_t origin = addOrigin();
    trace_.origins[origin].objects.insert(static_cast<ObjectIndex>(trace_.objects.size()));
    trace_.origins[origin].isObject = true;
    trace_.objects.push_back(object);
    derive(object.variable, {origin});
  }

  void addObject(Id variable) {
    if (m_.opOf(variable) != Op::UntypedVariableKHR) return;
    const StorageClass storage = view::Variable{m_[variable]}.storage;
    addObject({variable, storage, isHostVisible(storage),
               hasDecoration(m_, variable, Decoration::Constant)});
  }

  void addParameter(Id param) {
    if (passesPointersByValue(m_, param)) {
      needAddresses(function_, m_[param].loc ? param : function_, "an argument holds a pointer");
    }
    if (!isUntypedPointer(m_, m_.typeOf(param))) return;
    const StorageClass storage = storageOf(m_, m_.typeOf(param));
    // What is passed by value becomes a buffer too.
    const bool isLocal = storage == StorageClass::Workgroup;
    addObject({param,
               isLocal || storage == StorageClass::Function ? storage : StorageClass::StorageBuffer,
               !isLocal});
  }

  void addCalleeParameter(Id param) {
    if (rules_.standIns.contains(param)) {
      addObject({param, StorageClass::Function, false});
    } else if (rules_.areObjects) {
      addObject({param, StorageClass::Generic, false});
    } else {
      derive(param, {addOrigin()});
    }
  }

  // A call may come before its callee.
  void addCallees() {
    for (const Function& function : m_.functions) {
      if (!callees_.contains(function.id)) continue;
      for (const Id param : function.params) {
        if (isUntypedPointer(m_, m_.typeOf(param))) addCalleeParameter(param);
      }
    }
  }

  // It is the first object, and its offsets are the addresses.
  void addDeviceMemory() {
    trace_.objects.push_back({{}, StorageClass::PhysicalStorageBuffer, true});
    trace_.origins[kDeviceOrigin] = {.mayBeAddress = true, .unit = 1};
    trace_.origins[kDeviceOrigin].objects.insert(0);
    nodes_[kLaunchEscapes].edges.push_back({kModuleEscapes, 1});
  }

  // Their first bytes may point to one another, and are the host's to write.
  void escapeHostVariables() {
    const auto isProvided = [&](Id global) {
      return m_.opOf(global) == Op::UntypedVariableKHR && hostBindingOf(m_, global);
    };
    const auto holdsPointers = [&](Id global) {
      return isProvided(global) && types_.changes(dataTypeOf(m_, global));
    };
    if (std::ranges::none_of(m_.globals, holdsPointers)) return;
    for (const Id global : m_.globals) {
      if (isProvided(global)) flow(global, kModuleEscapes);
    }
  }

  void needAddresses(Id function, Id subject, std::string_view reason) {
    if (!usesAddresses(m_, function))
      trace_.addressNeeds.push_back({function, m_[subject].loc, reason});
  }

  void traceInitializer(Id variable) {
    if (m_.opOf(variable) != Op::UntypedVariableKHR) return;
    current_ = variable;
    if (const Id initializer = initializerOf(m_, variable)) escapeParts(initializer);
  }

  [[noreturn]] void refuse(std::string_view what) const {
    fail(m_[current_].loc, "{}, which the logical addressing of {} cannot express", what,
         target_.name);
  }

  bool isTraced(Id value) const { return trace_.derivationIndices.get(value) != 0; }

  // Constants are traced when they are first used.
  Derivation derivationOf(Id pointer) {
    if (!isTraced(pointer)) {
      const Inst& inst = m_[pointer];
      if (inst.op == Op::ConstantNull || inst.op == Op::Undef) {
        derive(pointer, {inst.op == Op::Undef ? kUndefinedOrigin : kNullOrigin});
      } else if (inst.op != Op::SpecConstantOp ||
                 !traceArithmetic(pointer, view::SpecConstantOp{inst}.op,
                                  view::SpecConstantOp{inst}.operands) ||
                 trace_.derivationOf(pointer).stride != 0) {
        refuse("this pointer does not come from a variable or a kernel's argument");
      }
    }
    return trace_.derivationOf(pointer);
  }

  bool traceArithmetic(Id id, Op op, Operands operands) {
    if (op != Op::PtrOffset && op != Op::PtrCastToGeneric && op != Op::GenericCastToPtr &&
        op != Op::CopyObject && op != Op::Bitcast) {
      return false;
    }
    if (op != Op::PtrOffset && !isUntypedPointer(m_, m_.typeOf(operands[0].id()))) return false;
    Derivation derivation = derivationOf(operands[0].id());
    if (op == Op::PtrOffset) {
      const view::PtrOffset offset{m_[id]};
      if (const std::optional<int64_t> step = fixedStep(m_, offset.index, offset.stride)) {
        derivation.constant += *step;
      } else {
        derivation.stride = std::gcd(derivation.stride, uint64_t{offset.stride});
        derivation.mayBeFar |= !offset.inBounds || isFixedConstant(m_, offset.index);
      }
      derivation.mayStepOut |= !offset.inBounds || derivation.mayBeFar;
    }
    derive(id, derivation);
    return true;
  }

  void flow(Id pointer, uint32_t to, Id call = {}) {
    const Derivation from = derivationOf(pointer);
    nodes_[from.origin].edges.push_back(
        {to, std::gcd(from.stride, magnitude(from.constant)), from.mayStepOut, call});
  }

  bool isCallee() const { return callees_.contains(function_); }

  void escapeParts(Id value) {
    const Inst& inst = m_[value];
    if (isUntypedPointer(m_, inst.type)) {
      observed_.push_back(value);
      if (isCallee() && escapes_ != kModuleEscapes) {
        derivationOf(value);
        return;
      }
      flow(value, escapes_);
      if (escapes_ != kModuleEscapes && lastEscapes_ != escapes_) ++escapingFunctions_;
      lastEscapes_ = escapes_;
    } else if (inst.op == Op::SpecConstantComposite || inst.op == Op::SpecConstantOp ||
               (inst.op == Op::ConstantComposite && types_.changes(inst.type))) {
      if (seen_.insert(value)) m_.forEachId(inst, [&](Id part) { escapeConstant(part); });
    }
  }

  // A constant may be shared by functions, and is walked only once.
  void escapeConstant(Id constant) {
    const uint32_t own = std::exchange(escapes_, kModuleEscapes);
    escapeParts(constant);
    escapes_ = own;
  }

  void recover(Id pointer) {
    if (isCallee()) refuse("a function that takes pointers gets another from memory or an integer");
    const uint32_t origin = addOrigin();
    trace_.origins[origin].mayBeNull = true;
    trace_.origins[origin].unit = 1;
    nodes_[origin].admits = storageOf(m_, m_.typeOf(pointer));
    nodes_[escapes_].edges.push_back({origin, 1});
    if (usesAddresses(m_, function_)) nodes_[kDeviceOrigin].edges.push_back({origin, 1});
    derive(pointer, {origin});
    recovered_.push_back({pointer, function_});
  }

  void traceFunction(const Function& function, bool isKernel) {
    function_ = function.id;
    escapes_ = functionEscapes_.emplace_back(addOrigin());
    if (usesAddresses(m_, function_)) nodes_[escapes_].edges.push_back({kLaunchEscapes, 1});
    if (!isCallee()) {
      for (const Id param : function.params) addParameter(param);
    }
    nodes_[kModuleEscapes].edges.push_back({escapes_, 1});
    if (!isKernel) nodes_[escapes_].edges.push_back({kModuleEscapes, 1});
    for (const Id variable : function.variables) addObject(variable);
    for (const Id variable : function.variables) traceInitializer(variable);
    const bool mayUseAddresses = m_.mayHave(Op::SpecConstantOp);
    const size_t firstRecovered = recovered_.size();
    phis_.clear();
    const auto wants = [&](Id id) {
      return mayUseAddresses || kMayHandlePointers.passes(m_.opOf(id));
    };
    forEachWanted(m_, function, wants, [&](Id id, const Inst& inst) {
      if (mayUseAddresses || !handlesOnlyNumbers(m_, inst)) visit(current_ = id);
    });
    for (const Id phi : phis_) {
      const view::Phi incoming{m_[current_ = phi]};
      for (uint32_t index = 0; index < incoming.count; ++index) {
        flow(incoming.value(index), trace_.derivationOf(phi).origin);
      }
    }
    if (!isKernel && recovered_.size() > firstRecovered) {
      ownEscapes_[recovered_[firstRecovered].pointer] = lastEscapes_ == escapes_ ? 1 : 0;
    }
  }

  void use(Id pointer, Access::Kind kind, Id type, uint64_t size, uint32_t alignment) {
    if (!isTraced(pointer)) {
      if (!isUntypedPointer(m_, m_.typeOf(pointer))) return;
      derivationOf(pointer);
    }
    const Op op = m_.opOf(current_);
    const bool writes =
        kind != Access::Kind::Load && op != Op::AtomicLoad && op != Op::CooperativeMatrixLoadKHR;
    uses_.add({pointer, function_, {current_, kind, type, size, {}}, alignment, writes});
  }

  void useValue(const Inst& inst, Access::Kind kind) {
    if (rules_.areObjects && isCallee()) return;
    const Id type = accessedType(m_, inst);
    use(view::Access{inst}.pointer, kind, type, accessSize(m_, layout_, type),
        promisedAlignment(m_, layout_, inst));
  }

  void visit(Id id) {
    const Inst& inst = m_[id];
    if (isUntypedPointer(m_, inst.type)) {
      definePointer(id);
      return;
    }
    switch (inst.op) {
    case Op::Load: useValue(inst, Access::Kind::Load); break;
    case Op::Store:
      useValue(inst, Access::Kind::Store);
      escapeParts(view::Store{inst}.value);
      break;
    case Op::CopyMemorySized:
    case Op::MoveMemory:
    case Op::FillMemory: {
      const view::BulkMemory bulk{inst};
      const uint64_t size = constantBits(m_, bulk.size).value_or(0);
      const uint32_t alignment = promisedAlignment(m_, layout_, inst);
      use(bulk.target, Access::Kind::Store, {}, size, alignment);
      if (inst.op != Op::FillMemory) use(bulk.source, Access::Kind::Load, {}, size, alignment);
      break;
    }
    case Op::FunctionCall: visitCall(id); break;
    case Op::PtrEqual:
    case Op::PtrNotEqual: visitEquality({inst}); break;
    case Op::GenericPtrMemSemantics: derivationOf(view::Unary{inst}.value); break;
    case Op::LifetimeStart:
    case Op::LifetimeStop: break;
    case Op::ConvertPtrToU:
    case Op::CompositeConstruct:
    case Op::CompositeInsert: m_.forEachId(inst, [&](Id operand) { escapeParts(operand); }); break;
    default:
      if (isAtomicOp(inst.op)) {
        visitAtomic(inst);
      } else if (!pointeeOf(m_, inst.type) || !traceArithmetic(id, inst.op, inst.operands())) {
        m_.forEachId(inst, [&](Id operand) { visitOperand(inst, operand); });
      }
    }
  }

  void visitCall(Id id) {
    const view::Call call{m_[id]};
    const Function* callee = callees_.get(call.callee);
    for (size_t index = 0; index < call.arguments.size(); ++index) {
      const Id argument = call.arguments[index].id();
      if (!callee || !isUntypedPointer(m_, m_.typeOf(argument))) {
        visitOperand(m_[id], argument);
      } else if (const Id param = callee->params[index];
                 rules_.areObjects || rules_.standIns.contains(param)) {
        derivationOf(argument);
      } else {
        flow(argument, trace_.derivationOf(param).origin, id);
        arguments_[param].push_back(argument);
      }
    }
  }

  // Only the tag tells whether a pointer is null.
  void visitEquality(const view::Binary& pointers) {
    const uint32_t left = derivationOf(pointers.left).origin;
    const uint32_t right = derivationOf(pointers.right).origin;
    if (left == kNullOrigin || right == kNullOrigin) return;
    observed_.insert(observed_.end(), {pointers.left, pointers.right});
  }

  void markObserved() {
    while (!observed_.empty()) {
      const Id pointer = observed_.back();
      observed_.pop_back();
      const uint32_t index = trace_.derivationIndices.get(pointer);
      if (index == 0 || std::exchange(trace_.derivations[index].isObserved, true)) continue;
      if (m_.opOf(pointer) == Op::Load) continue;
      if (const std::vector<Id>* arguments = arguments_.find(pointer))
        observed_.insert(observed_.end(), arguments->begin(), arguments->end());
      m_.forEachId(m_[pointer], [&](Id operand) { observed_.push_back(operand); });
    }
  }

  void visitAtomic(const Inst& inst) {
    const Atomic atomic = decodeAtomic(m_, inst);
    if (isPointer(m_, atomic.type)) refuse("this atomic operation works on a pointer");
    const uint32_t size = atomicSize(m_, target_, atomic, inst.loc);
    use(atomic.pointer, Access::Kind::Atomic, atomic.type, size, size);
  }

  void visitOperand(const Inst& user, Id operand) {
    const Inst& value = m_[operand];
    if (isUntypedPointer(m_, value.type)) {
      if (user.op == Op::FunctionCall) {
        refuse(fmt::format("this call passes a pointer to '{}', whose body is not known",
                           nameOf(m_, view::Call{user}.callee)));
      }
      refuse(fmt::format("this Op{} takes a pointer", spec::nameOf(user.op)));
    }
    if (value.op == Op::Bitcast && isTraced(operand)) {
      const Id pointee = pointeeOf(m_, value.type);
      const uint64_t size = accessSize(m_, layout_, pointee);
      use(operand, Access::Kind::Typed, pointee, size, commonAlignment(size, 0));
    } else if (value.op == Op::SpecConstantComposite || value.op == Op::SpecConstantOp) {
      escapeParts(operand);
    }
  }

  // A count of bytes that is a shifted value says more as that value with a stride. With 64 bits,
  // the product drops the same bits as the shift.
  void moveShiftToStride(Inst& inst) {
    const view::PtrOffset offset{inst};
    const Inst& index = m_[offset.index];
    if (offset.stride != 1 || index.op != Op::ShiftLeftLogical || bitWidth(m_, index.type) != 64)
      return;
    const view::Binary shift{index};
    if (const uint64_t amount = constantBits(m_, shift.right).value_or(64); amount < 16) {
      inst.set(offset.kIndex, shift.left);
      inst.set(offset.kStride, 1U << amount);
    }
  }

  void definePointer(Id id) {
    Inst& inst = m_[id];
    if (inst.op == Op::PtrOffset) moveShiftToStride(inst);
    if (traceArithmetic(id, inst.op, inst.operands())) return;
    switch (inst.op) {
    case Op::Phi:
      derive(id, {addOrigin()});
      phis_.push_back(id);
      break;
    case Op::Select:
      derive(id, {addOrigin()});
      flow(view::Select{inst}.ifTrue, trace_.derivationOf(id).origin);
      flow(view::Select{inst}.ifFalse, trace_.derivationOf(id).origin);
      break;
    case Op::GenericCastToPtrExplicit: {
      const uint32_t origin = addOrigin();
      trace_.origins[origin].mayBeNull = true;
      nodes_[origin].admits = storageOf(m_, inst.type);
      derive(id, {origin});
      flow(view::Unary{inst}.value, origin);
      break;
    }
    case Op::Load:
      useValue(inst, Access::Kind::Load);
      recover(id);
      break;
    case Op::CompositeExtract:
      escapeParts(view::CompositeExtract{inst}.composite);
      recover(id);
      break;
    case Op::ConvertUToPtr:
      if (storageOf(m_, inst.type) == StorageClass::PhysicalStorageBuffer) {
        if (!usesAddresses(m_, function_)) refuse("this is a device address");
        derive(id, {kDeviceOrigin});
        break;
      }
      if (!comesFromPointer(view::Unary{inst}.value)) needInteger({id, function_});
      recover(id);
      break;
    case Op::Undef: derive(id, {kUndefinedOrigin}); break;
    default: refuse(fmt::format("this Op{} makes a pointer", spec::nameOf(inst.op)));
    }
  }

  void needInteger(const Recovered& recovered) {
    current_ = recovered.pointer;
    if (!canPointTo(storageOf(m_, m_.typeOf(current_)), StorageClass::PhysicalStorageBuffer)) {
      refuse(kFromInteger);
    }
    needAddresses(recovered.function, current_, kFromInteger);
  }

  // Whether an address, or private memory that may hold one, has a part in the integer.
  bool comesFromPointer(Id integer) {
    IdHashMap<uint8_t> visited;
    std::vector<Id> work{integer};
    while (!work.empty()) {
      const Id id = work.back();
      work.pop_back();
      const Inst& inst = m_[id];
      if (!inst.type || std::exchange(visited[id], 1) != 0) continue;
      if (inst.op == Op::ConvertPtrToU || inst.op == Op::SpecConstantOp ||
          fromPointer_.contains(id) ||
          (inst.op == Op::Load && !isShared(storageOf(m_, m_.typeOf(view::Load{inst}.pointer))))) {
        fromPointer_.insert(integer);
        return true;
      }
      if (inst.op != Op::Load) m_.forEachId(inst, [&](Id operand) { work.push_back(operand); });
    }
    return false;
  }

  bool missesEscapedVariable(Id pointer) {
    if (escapedVariables_.empty()) {
      for (const uint32_t node : functionEscapes_) {
        const ObjectSet& objects = trace_.origins[node].objects;
        escapedVariables_.insert(objects.begin(), objects.end());
      }
    }
    const uint32_t origin = trace_.derivationOf(pointer).origin;
    return std::ranges::any_of(escapedVariables_, [&](ObjectIndex object) {
      return admits(origin, object) && !trace_.origins[origin].objects.contains(object);
    });
  }

  void checkRecovered(const Recovered& recovered) {
    const Id pointer = current_ = recovered.pointer;
    const uint8_t* own = ownEscapes_.find(pointer);
    constexpr std::string_view kFromAfar =
        "this pointer may come from another function, inside an integer or a struct";
    if (own && escapingFunctions_ > *own) {
      if (usesAddresses(m_, recovered.function) && missesEscapedVariable(pointer))
        refuse(kFromAfar);
      needAddresses(recovered.function, pointer, kFromAfar);
    }
    if (m_.opOf(pointer) == Op::ConvertUToPtr && trace_.originOf(pointer).objects.empty()) {
      needInteger(recovered);
    }
  }

  static bool isHostVisible(StorageClass storage) {
    return storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform ||
           storage == StorageClass::PushConstant;
  }

  const Target& target_;
  PointerTypeMap& types_;
  Layout layout_;
  UseRecorder uses_{m_, types_, trace_};
  std::vector<Id> phis_, observed_;
  std::vector<Recovered> recovered_;
  std::vector<uint32_t> functionEscapes_;
  std::set<ObjectIndex> escapedVariables_;
  IdHashMap<std::vector<Id>> arguments_;  // By the parameter of a callee.
  IdSet seen_, fromPointer_;
  Id function_;
  Id current_;  // The instruction that a message is about.
  uint32_t escapes_ = 0, lastEscapes_ = 0, escapingFunctions_ = 0;
  // For the first pointer that a called function recovers: 1 if pointers escape there too.
  IdHashMap<uint8_t> ownEscapes_;
};

}  // namespace

PointerTrace tracePointers(Module& m, const Target& target, PointerTypeMap& types,
                           const ParameterRules& rules) {
  return Tracer(m, target, types, rules).run();
}

}  // namespace spirula::legalize
