// A pointer becomes up to two integers: an index, which counts the varying part of its offset, and
// a tag, which says which object it points into if that is not known. An access through a pointer
// with a tag is a switch over the objects. Where a pointer must be one value (in memory, in a
// struct, as an integer), it is an address: the tag above the offset in bytes. Device memory is one
// more object, with null's tag of zero, so its offsets are the device's own addresses. A function
// takes a pointer as its two integers, and any local variable behind it as a further argument.
#include "passes/legalize/memory/logical.h"

#include <algorithm>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/memory/addresses.h"
#include "passes/legalize/memory/atomics.h"
#include "passes/legalize/memory/bulk.h"
#include "passes/legalize/memory/logical_accesses.h"
#include "passes/legalize/memory/shared_accesses.h"
#include "passes/legalize/memory/specialize.h"

namespace spirula::legalize {
namespace {

// A 32-bit address leaves the offset room for the largest buffer that every device allows.
constexpr uint32_t kNarrowOffsetBits = 27;

Op signedComparison(Op op) {
  switch (op) {
  case Op::ULessThan: return Op::SLessThan;
  case Op::ULessThanEqual: return Op::SLessThanEqual;
  case Op::UGreaterThan: return Op::SGreaterThan;
  case Op::UGreaterThanEqual: return Op::SGreaterThanEqual;
  default: return op;
  }
}

class PointerResolver : public Rewriter {
 public:
  PointerResolver(Module& module, const Target& target)
      : Rewriter(module),
        target_(target),
        word_(intType(module, 32)),
        addressType_(sizeType(module)),
        layout_(module),
        types_(module, [this](Id) { return addressType_; }),
        calls_(specializeCalls(module, target, types_)),
        trace_(traceForAccesses()),
        tags_(trace_.objects.size()),
        values_(trace_.derivations.size()) {}

  // Says whether any access goes to a device address.
  bool run() {
    if (!trace_.addressNeeds.empty()) {
      fail(trace_.addressNeeds[0].loc, "{}, which logical addressing cannot express",
           trace_.addressNeeds[0].reason);
    }
    tagHostVariables();
    defineObjects();
    for (Function& function : m.functions) defineSignature(function);
    for (Function& function : m.functions) {
      if (function.blocks.empty()) continue;
      preparePhis(function);
      const bool mayUseAddresses = m.mayHave(Op::SpecConstantOp) || m.mayHave(Op::ConvertPtrToU);
      rewrite(function, [&](Id id) {
        return mayUseAddresses || !computesNumber(m.opOf(id)) ? visit(id) : id;
      });
      fillPhis();
      removeDecoration(m, function.id, Decoration::AliasedPointer);
    }
    return places_.hasAccessedDevice();
  }

 private:
  // What a pointer is at run time. Either may be none.
  struct Value {
    Id index, tag;
  };

  // What one predecessor gives to the phi of a pointer.
  struct Incoming {
    Id phi;
    uint32_t position;
    Value value{};
  };

  Id retype(Id id) {
    m[id].type = types_.map(m.typeOf(id));
    return id;
  }

  PointerTrace traceForAccesses() {
    PointerTrace trace = tracePointers(m, target_, types_, calls_.rules);
    if (!trace.addressNeeds.empty() || !shareAccesses(m, trace)) return trace;
    return tracePointers(m, target_, types_, calls_.rules);
  }

  void tagHostVariables() {
    for (ObjectIndex index = 0; index < trace_.objects.size() && addressType_ != word_; ++index) {
      const std::optional<uint32_t> binding = hostBindingOf(m, trace_.objects[index].variable);
      if (binding && *binding < kTagCount / 2) tags_[index] = kFirstTag + *binding;
    }
  }

  void defineObjects() {
    const std::vector<ObjectIndex> models = joinPassedObjects(trace_, calls_);
    ShapeChooser chooser(m, target_, types_);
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

  // Objects get their tags when they first need one, which keeps them few.
  uint32_t tagOf(ObjectIndex object) {
    const Id variable = trace_.objects[object].variable;
    if (!variable || tags_[object] != 0) return tags_[object];
    if (addressType_ == word_) return tags_[object] = ++tagCount_;
    return tags_[object] = kFirstTag + kTagCount / 2 + tagCount_++;
  }

  Value& valueOf(Id pointer) { return values_[trace_.derivationIndices.get(pointer)]; }
  bool isTraced(Id value) const { return trace_.derivationIndices.get(value) != 0; }

  Id tagValue(Id pointer) {
    const Origin& origin = trace_.originOf(pointer);
    if (origin.needsTag()) return valueOf(pointer).tag;
    return u32Constant(m, origin.objects.empty() ? 0 : tagOf(origin.objects[0]));
  }

  uint32_t indexWidth(Id pointer) const { return trace_.needsWholeOffset(pointer) ? 64 : 32; }

  Offset offsetOf(Id pointer) {
    return {valueOf(pointer).index, trace_.scaleOf(pointer), trace_.derivationOf(pointer).constant};
  }

  // The pointer as a value of another, whose origin has all that this one's has.
  Value convertFor(Id pointer, Id merged) {
    const Origin& origin = trace_.originOf(merged);
    return {origin.unit != 0 ? countUnits(*this, offsetOf(pointer), origin.unit, indexWidth(merged))
                             : Id{},
            origin.needsTag() ? tagValue(pointer) : Id{}};
  }

  uint32_t offsetBits() const { return addressType_ == word_ ? kNarrowOffsetBits : kOffsetBits; }

  void checkTagsFit() const {
    const uint32_t limit = addressType_ == word_ ? lowBits(32 - kNarrowOffsetBits) : kTagCount / 2;
    if (!trace_.recoversPointers || tagCount_ <= limit) return;
    fail(loc, "more than the limit of {} objects have their address kept{}", limit,
         addressType_ == word_ ? " in 32-bit pointers; compile for spir64" : "");
  }

  Id addressOf(Id pointer, Id type) {
    const uint32_t width = bitWidth(m, type) > 32 ? bitWidth(m, addressType_) : 32;
    const Id tag = tagValue(pointer);
    const Id bytes = countUnits(*this, offsetOf(pointer), 1, width);
    checkTagsFit();
    const std::optional<uint64_t> knownTag = constantBits(m, tag);
    const std::optional<uint64_t> knownBytes = constantBits(m, bytes);
    if (knownTag && knownBytes)
      return bitsConstant(m, type, (*knownTag << offsetBits()) + *knownBytes);
    if (bitWidth(m, type) <= offsetBits() && bitWidth(m, type) <= width)
      return intCast(bytes, type);
    if (knownTag == 0U) return intCast(bytes, type);
    const Id start = knownTag
                         ? bitsConstant(m, addressType_, *knownTag << offsetBits())
                         : binary(Op::ShiftLeftLogical, intCast(tag, addressType_), offsetBits());
    return intCast(binary(Op::IAdd, start, bytes), type);
  }

  void recover(Id pointer, Id address) {
    address = intCast(address, addressType_);
    if (addressType_ == word_) {
      valueOf(pointer) = {binary(Op::BitwiseAnd, address, int64_t(lowBits(offsetBits()))),
                          binary(Op::ShiftRightLogical, address, offsetBits())};
      return;
    }
    const Origin& origin = trace_.originOf(pointer);
    if (origin.mayBeAddress && !origin.needsTag()) {
      valueOf(pointer) = {address};
      return;
    }
    const Id rounded = binary(Op::IAdd, address, int64_t{1} << (kOffsetBits - 1));
    Id tag = binary(Op::ShiftRightLogical, rounded, kOffsetBits);
    if (origin.mayBeAddress) {
      const Id isTag = compare(Op::ULessThan, binary(Op::ISub, tag, kFirstTag), kTagCount);
      tag = select(isTag, tag, nullConstant(m, addressType_));
    }
    const Id index =
        indexWidth(pointer) == 32
            ? intCast(address, word_)
            : binary(Op::ISub, address, binary(Op::ShiftLeftLogical, tag, kOffsetBits));
    valueOf(pointer) = {index, intCast(tag, word_)};
  }

  // The value with addresses in place of its pointers.
  Id plainValue(Id value) {
    if (isTraced(value)) return addressOf(value, addressType_);
    if (!isGlobalValue(m, value)) return value;
    return types_.mapConstant(value, [this](Id leaf) { return plainConstant(leaf); });
  }

  Id plainConstant(Id constant) {
    if (isTraced(constant)) return addressOf(constant, addressType_);
    const Inst& inst = m[constant];
    if (inst.op != Op::SpecConstantOp) return constant;
    if (const view::SpecConstantOp operation{inst}; operation.op == Op::ConvertPtrToU) {
      return addressOf(operation.operands[0].id(), inst.type);
    }
    const Id copy = m.clone(constant);
    m.forEachIdOperand(m[copy], [&](Operand& operand) { operand = plainValue(operand.id()); });
    return m.adopt(copy);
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

  void visitOffset(Id id) {
    const view::PtrOffset offset{m[id]};
    Value value = valueOf(offset.base);
    if (!fixedStep(m, offset.index, offset.stride)) {
      const uint64_t scale = trace_.scaleOf(id), baseScale = trace_.scaleOf(offset.base);
      const auto count = [&](Id index, uint64_t stride) {
        return countUnits(*this, {index, stride, 0}, scale, indexWidth(id));
      };
      const Id step = count(plainValue(offset.index), offset.stride);
      value.index = baseScale == 0 ? step : binary(Op::IAdd, count(value.index, baseScale), step);
    }
    valueOf(id) = value;
  }

  void visitSelect(Id id) {
    const Inst& inst = m[id];
    const view::Select choice{inst};
    const Value first = convertFor(choice.ifTrue, id);
    const Value second = convertFor(choice.ifFalse, id);
    const auto choose = [&](Id left, Id right) {
      return left == right ? left : select(choice.condition, left, right);
    };
    valueOf(id) = {choose(first.index, second.index), choose(first.tag, second.tag)};
  }

  // Whether the pointer points into an object that a pointer of that storage class could.
  Id pointsInto(Id pointer, StorageClass storage) {
    const Id tag = tagValue(pointer);
    Id result = boolConstant(m, false);
    for (const ObjectIndex object : trace_.originOf(pointer).objects) {
      if (!canPointTo(storage, trace_.objects[object].storage)) continue;
      result = binary(Op::LogicalOr, result, compare(Op::IEqual, tag, tagOf(object)));
    }
    return result;
  }

  void visitCheckedCast(Id id) {
    const Id source = view::Unary{m[id]}.value;
    const Id succeeds = pointsInto(source, storageOf(m, m.typeOf(id)));
    const Value value = convertFor(source, id);
    const auto orZero = [&](Id part) {
      return part ? select(succeeds, part, nullConstant(m, m.typeOf(part))) : part;
    };
    valueOf(id) = {orZero(value.index), orZero(value.tag)};
  }

  Id visitMemorySemantics(Id pointer) {
    const auto bit = [&](StorageClass storage, MemorySemantics semantics, Id otherwise) {
      const Id condition = pointsInto(pointer, storage);
      return select(condition, u32Constant(m, static_cast<uint32_t>(semantics)), otherwise);
    };
    const Id local =
        bit(StorageClass::Workgroup, MemorySemantics::WorkgroupMemory, u32Constant(m, 0));
    return bit(StorageClass::CrossWorkgroup, MemorySemantics::CrossWorkgroupMemory, local);
  }

  // Two offsets as signed numbers of one type and one unit.
  struct Comparable {
    Id left, right;
    uint64_t unit;
  };

  // A word will do if both stay near their objects, and the unit counts any buffer's size.
  Comparable comparableOffsets(Id left, Id right) {
    const Offset first = offsetOf(left), second = offsetOf(right);
    const auto constants = static_cast<uint64_t>(std::gcd(first.constant, second.constant));
    uint64_t unit = std::max<uint64_t>(std::gcd(std::gcd(first.scale, second.scale), constants), 1);
    const auto needsAll = [&](Id pointer, const Offset& offset) {
      if (trace_.originOf(pointer).mayBeAddress) return true;
      return trace_.derivationOf(pointer).isObserved &&
             (trace_.needsWholeOffset(pointer) || offset.constant != int32_t(offset.constant) ||
              (unit == 1 && offset.scale != 0 && trace_.mayBeInBuffer(pointer)));
    };
    const uint32_t width = needsAll(left, first) || needsAll(right, second) ? 64 : 32;
    if (width == 64) unit = 1;
    return {countUnits(*this, first, unit, width), countUnits(*this, second, unit, width), unit};
  }

  Id visitEquality(const Inst& inst) {
    const view::Binary pointers{inst};
    const bool asksEqual = inst.op == Op::PtrEqual;
    const Op comparison = asksEqual ? Op::IEqual : Op::INotEqual;
    const Id leftTag = tagValue(pointers.left);
    const Id rightTag = tagValue(pointers.right);
    const bool tagsAreKnown = isFixedConstant(m, leftTag) && isFixedConstant(m, rightTag);
    if (tagsAreKnown && leftTag != rightTag) return boolConstant(m, !asksEqual);
    const auto [left, right, unit] = comparableOffsets(pointers.left, pointers.right);
    const Id offsets = compare(comparison, left, right);
    if (leftTag == rightTag) return offsets;
    return binary(asksEqual ? Op::LogicalAnd : Op::LogicalOr, offsets,
                  compare(comparison, leftTag, rightTag));
  }

  // The difference or order of two addresses in one object needs only the offsets. None otherwise.
  Id visitAddressArithmetic(const Inst& inst) {
    const view::Binary addresses{inst};
    const auto pointerOf = [&](Id address) {
      return m.opOf(address) == Op::ConvertPtrToU ? view::Unary{m[address]}.value : Id{};
    };
    const Id left = pointerOf(addresses.left), right = pointerOf(addresses.right);
    const uint32_t width = bitWidth(m, m.typeOf(addresses.left));
    if (width < 32 || !isTraced(left) || !isTraced(right)) return {};
    const Origin& origin = trace_.originOf(left);
    const Origin& other = trace_.originOf(right);
    if (origin.needsTag() || other.needsTag() || origin.objects != other.objects ||
        origin.mayBeAddress)
      return {};
    if (width < bitWidth(m, addressType_) && inst.op != Op::ISub) return {};
    const auto [first, second, unit] = comparableOffsets(left, right);
    if (inst.op != Op::ISub) return compare(signedComparison(inst.op), first, second);
    const Id units = intCast(binary(Op::ISub, first, second), inst.type, Sign::Signed);
    return unit == 1 ? units : binary(Op::IMul, units, static_cast<int64_t>(unit));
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

  [[gnu::noinline]] Id visit(Id id) {
    if (isTraced(id)) return definePointer(id);
    const Inst& inst = m[id];
    switch (inst.op) {
    case Op::Load:
      return !isTraced(view::Access{inst}.pointer) || retarget(id, inst.type) ? id : visitLoad(id);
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
    case Op::ISub:
    case Op::IEqual:
    case Op::INotEqual:
    case Op::ULessThan:
    case Op::ULessThanEqual:
    case Op::UGreaterThan:
    case Op::UGreaterThanEqual: {
      const Id result = visitAddressArithmetic(inst);
      return result ? result : visitOther(id);
    }
    case Op::Branch:
    case Op::BranchConditional:
    case Op::Switch: leaveBlock(id); return id;
    default:
      return isAtomicOp(inst.op) && isTraced(view::Access{inst}.pointer) ? visitAtomic(inst)
                                                                         : visitOther(id);
    }
  }

  const Target& target_;
  Id word_, addressType_;
  Layout layout_;
  PointerTypeMap types_;
  SpecializedCalls calls_;
  PointerTrace trace_;
  // For each object.
  std::vector<Shape> shapes_;
  std::vector<Id> initializers_;
  std::vector<uint32_t> tags_;
  uint32_t tagCount_ = 0;
  PlaceAccessor places_{*this, target_};
  std::vector<Value> values_;                 // For each derivation.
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
