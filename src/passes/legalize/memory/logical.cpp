// An access through a pointer with a tag is a switch over its objects. A function takes a pointer
// as its index and its tag, and any local variable behind it as a further argument.
#include "passes/legalize/memory/logical.h"

#include <algorithm>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/common/numbers_only.h"
#include "passes/legalize/common/take_over.h"
#include "passes/legalize/memory/atomics.h"
#include "passes/legalize/memory/bulk.h"
#include "passes/legalize/memory/logical_accesses.h"
#include "passes/legalize/memory/logical_values.h"

namespace spirula::legalize {
namespace {

bool mayRelateAddresses(Op op) {
  return op == Op::ISub || op == Op::IEqual || op == Op::INotEqual || op == Op::ULessThan ||
         op == Op::ULessThanEqual || op == Op::UGreaterThan || op == Op::UGreaterThanEqual;
}

class PointerResolver : PointerValues {
 public:
  PointerResolver(Module& module, const Target& target) : PointerValues(module, target) {}

  // Says whether any access goes to a device address.
  bool run() {
    defineObjects();
    for (Function& function : m.functions) defineSignature(function);
    for (Function& function : m.functions) {
      if (function.blocks.empty()) continue;
      preparePhis(function);
      rewrite(function, [&](Id id) { return concerns(m[id]); }, [&](Id id) { return visit(id); });
      fillPhis();
      removeDecoration(m, function.id, Decoration::AliasedPointer);
    }
    return places_.hasAccessedDevice();
  }

 private:
  // What one predecessor gives to the phi of a pointer.
  struct Incoming {
    Id phi;
    uint32_t position;
    Value value{};
  };

  bool concerns(const Inst& inst) const {
    if (!handlesOnlyNumbers(m, inst) || hasConstantExpressions_) return true;
    if (inst.op == Op::Branch || inst.op == Op::BranchConditional || inst.op == Op::Switch)
      return !incoming_.empty();
    return hasAddresses_ && mayRelateAddresses(inst.op);
  }

  Id retype(Id id) {
    m[id].type = types_.map(m.typeOf(id));
    return id;
  }

  void defineObjects() {
    const std::vector<ObjectIndex> models = joinPassedObjects(trace_, calls_);
    ShapeChooser chooser(m, target_, types_);
    shapes_.reserve(trace_.objects.size());
    initializers_.reserve(trace_.objects.size());
    for (ObjectIndex index = 0; index < trace_.objects.size(); ++index) {
      const Object& object = trace_.objects[index];
      const bool isVariable = object.variable && !isStandIn(object.variable);
      loc = m[object.variable].loc;
      shapes_.push_back(isVariable && models[index] == index ? chooser.choose(object)
                                                             : Shape{object.storage});
      const Id initializer = isVariable ? initializerOf(m, object.variable) : Id{};
      initializers_.push_back(initializer ? plainValue(initializer) : Id{});
    }
    VariableDefiner definer(m, target_);
    for (ObjectIndex index = 0; index < trace_.objects.size(); ++index) {
      if (models[index] != index) shapes_[index] = shapes_[models[index]];
      if (const Id variable = trace_.objects[index].variable; !variable) {
        places_.isDeviceCoherent = VariableUses(m).ordersBuffers();
      } else if (!isStandIn(variable)) {
        definer.define(variable, shapes_[index], initializers_[index]);
      }
    }
    for (const auto [standIn, variable] : calls_.passed) {
      m[standIn].type = m.typeOf(trace_.objects[models[trace_.objectOf(variable)]].variable);
    }
  }

  bool isStandIn(Id value) const { return calls_.rules.standIns.contains(value); }

  void defineSignature(Function& function) {
    retype(function.id);
    std::vector<Id> params;
    const auto add = [&](Id type, Id pointer) {
      return params.emplace_back(m.create(Op::FunctionParameter, type, {}, m[pointer].loc));
    };
    bool takesPointer = false;
    for (const Id param : function.params) {
      if (!isTraced(param) || isStandIn(param)) {
        params.push_back(retype(param));
        continue;
      }
      takesPointer = true;
      const Origin& origin = trace_.originOf(param);
      if (origin.unit != 0) valueOf(param).index = add(intType(m, indexWidth(param)), param);
      if (origin.needsTag()) valueOf(param).tag = add(word_, param);
    }
    std::swap(params, function.params);
    if (takesPointer) oldParameters_[function.id] = std::move(params);
    updateFunctionType(m, function);
  }

  void preparePhis(const Function& function) {
    incoming_.clear();
    IdHashMap<Id> terminators;
    for (const Block& block : function.blocks) {
      for (size_t index = 0; m.opOf(block.insts[index]) == Op::Phi; ++index) {
        const Id phi = block.insts[index];
        if (!isTraced(phi)) continue;
        if (terminators.empty()) {
          for (const Block& other : function.blocks) terminators[other.label] = other.terminator();
        }
        for (uint32_t position = 0; position < m[phi].size; position += 2) {
          incomingAt_[terminators.get(m[phi].id(position + 1))].push_back(incoming_.size());
          incoming_.push_back({phi, position});
        }
      }
    }
  }

  // The new phis keep the old one's labels, and get their values when all blocks are done.
  void visitPhi(Id phi) {
    const Origin& origin = trace_.originOf(phi);
    Value& value = valueOf(phi);
    if (origin.unit != 0)
      value.index = emit(Op::Phi, intType(m, indexWidth(phi)), m[phi].operands());
    if (origin.needsTag()) value.tag = emit(Op::Phi, word_, m[phi].operands());
  }

  void leaveBlock(Id terminator) {
    const std::vector<size_t>* indices = incomingAt_.find(terminator);
    if (!indices) return;
    for (const size_t index : *indices) {
      Incoming& incoming = incoming_[index];
      incoming.value = convertFor(m[incoming.phi].id(incoming.position), incoming.phi);
    }
  }

  void fillPhis() {
    for (const Incoming& incoming : incoming_) {
      const Value phis = valueOf(incoming.phi);
      if (phis.index) m[phis.index].set(incoming.position, resolve(incoming.value.index));
      if (phis.tag) m[phis.tag].set(incoming.position, resolve(incoming.value.tag));
    }
  }

  // Runs `access` on each place that the pointer may stand for, and returns the result, of `type`,
  // from the one that it does stand for.
  Id atEachPlace(Id pointer, Effect effect, uint32_t alignment, Id type,
                 FunctionRef<Id(const Place&)> access) {
    const ObjectSet& all = trace_.originOf(pointer).objects;
    std::vector<ObjectIndex> writable;
    std::span objects(all.begin(), all.end());
    if (effect != Effect::Reads && all.size() > 1) {
      std::ranges::copy_if(all, std::back_inserter(writable),
                           [&](ObjectIndex object) { return !trace_.objects[object].isConstant; });
      objects = writable;
    }
    const auto accessObject = [&](ObjectIndex object) {
      return access({trace_.objects[object].variable, shapes_[object], offsetOf(pointer),
                     trace_.offsetOf(pointer).alignedTo(alignment)});
    };
    if (objects.empty()) return type ? undefValue(m, type) : Id{};
    if (objects.size() == 1) return accessObject(objects[0]);

    std::vector<Id> labels;
    std::vector<Operand> cases{valueOf(pointer).tag}, results;
    for (const ObjectIndex object : objects) {
      if (!labels.empty()) cases.insert(cases.end(), {tagOf(object), 0U});
      labels.push_back(newLabel());
      cases.emplace_back(labels.back());
    }
    if (objects.size() == 2) {
      branchIf(compare(Op::IEqual, valueOf(pointer).tag, tagOf(objects[0])), labels[0], labels[1]);
    } else {
      emit(Op::Switch, {}, cases);
    }
    const Id join = newLabel();
    for (size_t index = 0; index < objects.size(); ++index) {
      startBlock(labels[index]);
      results.emplace_back(accessObject(objects[index]));
      results.emplace_back(currentLabel());
      branch(join);
    }
    startBlock(join);
    return type ? emit(Op::Phi, type, results) : Id{};
  }

  // Nontemporal is only a hint, and would raise the version that the module needs.
  static MemoryAccess hintsOf(const Inst& inst) {
    return accessFlagsOf(inst).hints & MemoryAccess::Volatile;
  }

  // The usual access is to an element of one known object, and only gets another pointer. Says
  // whether this is one.
  bool retarget(Id id, Id type) {
    const Inst& inst = m[id];
    const Id pointer = view::Access{inst}.pointer;
    const ObjectSet& objects = trace_.originOf(pointer).objects;
    if (objects.size() != 1 || shapes_[objects[0]].element != type ||
        hintsOf(inst) != MemoryAccess::None)
      return false;
    const Id element = elementAt(*this, {trace_.objects[objects[0]].variable, shapes_[objects[0]],
                                         offsetOf(pointer), trace_.offsetOf(pointer)});
    if (!element) return false;
    const Operand operands[] = {element,
                                inst.op == Op::Store ? plainValue(view::Store{inst}.value) : Id{}};
    m.define(id, inst.op, inst.type, std::span(operands, inst.op == Op::Store ? 2 : 1));
    m[id].annotations = {};
    return true;
  }

  Id visitLoad(Id id) {
    const Inst& inst = m[id];
    const Id type = types_.map(inst.type);
    const Id value =
        atEachPlace(view::Load{inst}.pointer, Effect::Reads, promisedAlignment(m, layout_, inst),
                    type, [&](const Place& at) { return places_.load(at, type, hintsOf(inst)); });
    retype(id);
    if (!isTraced(id)) return value;
    recover(id, value);
    return {};
  }

  void visitStore(const Inst& inst) {
    const Id value = plainValue(view::Store{inst}.value);

    atEachPlace(view::Store{inst}.pointer, Effect::SideEffects, promisedAlignment(m, layout_, inst),
                {}, [&](const Place& place) {
                  places_.store(place, value, hintsOf(inst));
                  return Id{};
                });
  }

  bool clearsVariable(const view::BulkMemory& fill) {
    return m.opOf(fill.target) == Op::Variable &&
           !isShared(view::Variable{m[fill.target]}.storage) &&
           constantBits(m, fill.source) == 0U &&
           constantBits(m, fill.size) == layout_.sizeOf(dataTypeOf(m, fill.target));
  }

  void visitBulk(const Inst& inst) {
    const view::BulkMemory bulk{inst};
    const uint32_t alignment = promisedAlignment(m, layout_, inst);
    const Piece all{0, static_cast<uint32_t>(*constantBits(m, bulk.size)), {}};
    const auto writeFrom = [&](ByteSource source) {
      return atEachPlace(bulk.target, Effect::SideEffects, alignment, {}, [&](const Place& place) {
        storeSpans(*this, places_.spansOf(place, {&all, 1}, hintsOf(inst)), source, hintsOf(inst));
        return Id{};
      });
    };
    if (inst.op == Op::FillMemory && clearsVariable(bulk)) {
      store(bulk.target, nullConstant(m, dataTypeOf(m, bulk.target)));
      return;
    }
    if (inst.op == Op::FillMemory) {
      writeFrom([&](uint64_t, uint32_t size, Id type) {
        return repeatByte(*this, bulk.source, size, type);
      });
      return;
    }
    atEachPlace(bulk.source, Effect::Reads, alignment, {}, [&](const Place& place) {
      const Pieces pieces =
          loadSpans(*this, places_.spansOf(place, {&all, 1}, hintsOf(inst)), hintsOf(inst));
      return writeFrom([&](uint64_t offset, uint32_t size, Id type) {
        return slicePieces(*this, pieces, offset, size, type);
      });
    });
  }

  Id visitAtomic(const Inst& inst) {
    const Atomic atomic = decodeAtomic(m, inst);
    const Effect effect = memoryEffectOf(inst).written ? Effect::SideEffects : Effect::Reads;
    return atEachPlace(atomic.pointer, effect, atomicSize(m, target_, atomic, loc), inst.type,
                       [&](const Place& place) { return places_.atomic(place, atomic); });
  }

  // The callee knows a local variable by the tag of its stand-in.
  Id passedTag(Id pointer, Id tag, Operands arguments, Ids params) {
    Id result = tag;
    for (size_t index = 0; index < params.size(); ++index) {
      if (!isStandIn(params[index])) continue;
      const ObjectIndex object = trace_.objectOf(arguments[index].id());
      if (!trace_.originOf(pointer).objects.contains(object)) continue;
      const Id passed = u32Constant(m, tagOf(trace_.objectOf(params[index])));
      if (!trace_.originOf(pointer).needsTag()) return passed;
      result = select(compare(Op::IEqual, tag, tagOf(object)), passed, result);
    }
    return result;
  }

  Id visitCall(Id id) {
    const view::Call call{m[id]};
    const std::vector<Id>* params = oldParameters_.find(call.callee);
    if (!params) return visitOther(id);
    std::vector<Operand> operands{call.callee};
    for (size_t index = 0; index < params->size(); ++index) {
      const Id param = (*params)[index], argument = call.arguments[index].id();
      if (isStandIn(param)) {
        operands.emplace_back(argument);
      } else if (!isTraced(param)) {
        operands.emplace_back(plainValue(argument));
      } else {
        const auto [offset, tag] = convertFor(argument, param);
        if (offset) operands.emplace_back(offset);
        if (tag) operands.emplace_back(passedTag(argument, tag, call.arguments, *params));
      }
    }
    m.define(id, Op::FunctionCall, m.typeOf(id), operands);
    return id;
  }

  // For an instruction that takes a pointer with a pointee, such as a cooperative matrix load.
  Id typedOperand(Id pointer) {
    const Id pointee = pointeeOf(m, m.typeOf(pointer));
    const uint32_t alignment = commonAlignment(accessSize(m, layout_, pointee), 0);
    Id result;
    if (trace_.originOf(pointer).objects.size() == 1) {
      result = atEachPlace(pointer, Effect::Reads, alignment, {}, [&](const Place& place) {
        return place.shape.element == pointee ? elementAt(*this, place) : Id{};
      });
    }
    if (!result) {
      fail(loc, "on {}, this needs a pointer into one known array of {}", target_.name,
           describeType(m, pointee));
    }
    return result;
  }

  Id visitOther(Id id) {
    m.forEachIdOperand(m[id], [&](Operand& operand) __attribute__((always_inline)) {
      const Inst& value = m[operand.id()];
      if (isTraced(operand.id())) {
        const bool isTyped = value.op == Op::Bitcast && pointeeOf(m, value.type);
        operand = isTyped ? typedOperand(operand.id()) : plainValue(operand.id());
      } else if (value.op == Op::SpecConstantOp || types_.changes(value.type)) {
        operand = plainValue(operand.id());
      }
    });
    return retype(id);
  }

  // Returns the instruction if it stays.
  Id definePointer(Id id) {
    Inst& inst = m[id];
    switch (inst.op) {
    case Op::PtrOffset: visitOffset(id); break;
    case Op::Phi: visitPhi(id); break;
    case Op::Select: visitSelect(id); break;
    case Op::GenericCastToPtrExplicit: visitCheckedCast(id); break;
    case Op::Load: visitLoad(id); break;
    case Op::ConvertUToPtr: recover(id, plainValue(view::Unary{inst}.value)); break;
    case Op::CompositeExtract:
      inst.set(view::CompositeExtract::kComposite,
               plainValue(view::CompositeExtract{inst}.composite));
      recover(id, emit(inst.op, addressType_, inst.operands()));
      break;
    case Op::Undef: break;
    default: valueOf(id) = valueOf(view::Unary{inst}.value);
    }
    return {};
  }

  Id visit(Id id) {
    if (isTraced(id)) return definePointer(id);
    const Inst& inst = m[id];
    switch (inst.op) {
    case Op::Load:
      if (!isTraced(view::Access{inst}.pointer) || retarget(id, inst.type)) return id;
      return replaceInPlace(*this, id, [&] { return visitLoad(id); });
    case Op::Store: {
      const view::Store access{inst};
      if (!isTraced(access.pointer)) return id;
      if (m.opOf(access.value) == Op::Undef) return {};
      if (retarget(id, m.typeOf(access.value))) return id;
      visitStore(inst);
      return {};
    }
    case Op::CopyMemorySized:
    case Op::MoveMemory:
    case Op::FillMemory: visitBulk(inst); return {};
    case Op::FunctionCall: return visitCall(id);
    case Op::LifetimeStart:
    case Op::LifetimeStop: return {};
    case Op::PtrEqual:
    case Op::PtrNotEqual: return visitEquality(inst);
    case Op::ConvertPtrToU: return addressOf(view::Unary{inst}.value, inst.type);
    case Op::GenericPtrMemSemantics: return visitMemorySemantics(view::Unary{inst}.value);
    case Op::Branch:
    case Op::BranchConditional:
    case Op::Switch: leaveBlock(id); return id;
    default:
      if (isAtomicOp(inst.op) && isTraced(view::Access{inst}.pointer))
        return replaceInPlace(*this, id, [&] { return visitAtomic(inst); });
      const Id result = mayRelateAddresses(inst.op) ? visitAddressArithmetic(inst) : Id{};
      return result ? result : visitOther(id);
    }
  }

  Layout layout_{m};
  bool hasConstantExpressions_ = m.mayHave(Op::SpecConstantOp);
  bool hasAddresses_ = m.mayHave(Op::ConvertPtrToU);
  // For each object.
  std::vector<Shape> shapes_;
  std::vector<Id> initializers_;
  PlaceAccessor places_{*this, target_};
  IdHashMap<std::vector<Id>> oldParameters_;  // Of the functions that take pointers.
  std::vector<Incoming> incoming_;
  IdHashMap<std::vector<size_t>> incomingAt_;  // By the predecessor's terminator.
};

}  // namespace

void logicalPointers(Module& m, const PassContext& context) {
  const bool accessesDevice = PointerResolver(m, context.target).run();
  // Only now, since layouts were needed up to here and depend on both.
  m.addressingModel =
      accessesDevice ? AddressingModel::PhysicalStorageBuffer64 : AddressingModel::Logical;
  for (const Id type : m.types()) {
    if (hasDecoration(m, type, Decoration::CPacked)) removeDecoration(m, type, Decoration::CPacked);
  }
}

}  // namespace spirula::legalize
