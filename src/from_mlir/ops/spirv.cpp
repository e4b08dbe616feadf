// Ops of the spirv dialect in a kernel, and the casts that connect them to the other dialects.
#include <algorithm>
#include <utility>

#include "from_mlir/input/spirv_text.h"
#include "from_mlir/lowering/spirv_symbols.h"
#include "from_mlir/memrefs/access.h"
#include "from_mlir/ops/rules.h"
#include "ir/views.h"
#include "target/layout.h"

namespace spirula::from_mlir {
namespace {

// Copies the instructions of one op from the module that they were parsed into.
class Importer {
 public:
  explicit Importer(Lowering& l) : l_(l), spirv_(l.module.input.spirv), from_(spirv_.parsed()) {}

  Id run(Operation op) {
    const Attr number = op.attr(SpirvText::kNumber);
    const SpirvText::ParsedOp* parsed =
        number ? spirv_.find(static_cast<size_t>(number.integer())) : nullptr;
    if (!parsed || parsed->operands.size() != op.operandCount() ||
        op.resultCount() != (parsed->result ? 1 : 0)) {
      fail(l_.loc, "'{}' can stand in a kernel only as text, and without regions", op.name());
    }
    for (size_t i = 0; i < op.operandCount(); ++i) copies_[parsed->operands[i]] = l_.operand(op, i);
    for (const Id inst : parsed->insts) {
      if (isTerminator(from_.opOf(inst)))
        fail(l_.loc, "'{}' cannot end a block of a kernel", op.name());
      const Id copy = copyInst(inst);
      copies_[inst] = copy;
    }
    return parsed->result ? valueOf(parsed->result) : Id{};
  }

 private:
  Id valueOf(Id id) {
    const Id copy = copies_.get(id);
    return copy ? copy : importInto(l_.m, from_, id);
  }

  // A bool in memory is a byte.
  Id variable(Id id) {
    const Id data = valueOf(dataTypeOf(from_, id));
    const Id pointer =
        l_.localVariable(isBool(l_.m, data) ? withScalar(l_.m, data, intType(l_.m, 8)) : data);
    if (const Id initializer = initializerOf(from_, id)) l_.store(pointer, valueOf(initializer));
    return pointer;
  }

  Id accessChain(const Inst& inst) {
    Layout layout(from_);
    const view::AccessChain chain{inst};
    Id pointer = valueOf(chain.base), type = pointeeOf(from_, from_.typeOf(chain.base));
    size_t next = 0;
    if (inst.op == Op::PtrAccessChain || inst.op == Op::InBoundsPtrAccessChain) {
      pointer = l_.offsetPointer(pointer, valueOf(chain.indices[next++].id()),
                                 static_cast<uint32_t>(layout.sizeOf(type)));
    }
    for (; next < chain.indices.size(); ++next) {
      const Id index = valueOf(chain.indices[next].id());
      const bool isStruct = from_.opOf(type) == Op::TypeStruct;
      const std::optional<uint64_t> member = isStruct ? constantBits(l_.m, index) : 0;
      const Id part = member ? partType(from_, type, *member) : Id{};
      if (!part)
        fail(l_.loc, "index {} does not name a part of {}", next + 1, describeType(from_, type));
      pointer =
          isStruct ? l_.offsetPointer(pointer, static_cast<int64_t>(layout.offsetOf(type, *member)))
                   : l_.offsetPointer(pointer, index, static_cast<uint32_t>(layout.strideOf(type)));
      type = part;
    }
    return pointer;
  }

  Id copyInst(Id id) {
    const Inst& inst = from_[id];
    switch (inst.op) {
    case Op::Variable: return variable(id);
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::PtrAccessChain:
    case Op::InBoundsPtrAccessChain: return accessChain(inst);
    default: break;
    }
    const Id type = inst.type ? valueOf(inst.type) : Id{};
    std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
    from_.forEachIdPosition(inst, [&](uint32_t at) { operands[at] = valueOf(inst.id(at)); });
    if (inst.op == Op::Bitcast) return l_.bitcast(operands[view::Unary::kValue].id(), type);
    if (inst.op == Op::ShiftLeftLogical || inst.op == Op::ShiftRightLogical ||
        inst.op == Op::ShiftRightArithmetic) {
      Operand& amount = operands[view::Binary::kRight];
      amount = l_.intCast(amount.id(), type);
    }
    return l_.emit(inst.op, type, operands);
  }

  Lowering& l_;
  SpirvText& spirv_;
  Module& from_;
  IdHashMap<Id> copies_;
};

Id embedded(Lowering& l, Operation op) {
  if (!op.attr("symbol")) return Importer(l).run(op);
  const Operation definition = l.module.symbol(op.attr("symbol").string(), l.loc);
  const Id value = referToSpirvSymbol(l, definition);
  if (op.resultCount() != 1 || l.typeOf(value) != l.valueType(op))
    fail(l.loc, "this is not the symbol's type");
  return value;
}

// Whether two memrefs differ at most in their memory space and the signs of their elements.
bool describeAlike(const TypeInfo& from, const TypeInfo& to) {
  return from.kind == to.kind && from.contents->value == to.contents->value &&
         from.contents->storedBits == to.contents->storedBits && from.isRanked == to.isRanked &&
         from.shape == to.shape && from.strides == to.strides && from.offset == to.offset;
}

Id conversionCast(Lowering& l, Operation op) {
  if (op.operandCount() != 1 || op.resultCount() != 1)
    fail(l.loc, "a cast must have one operand and one result");
  const TypeInfo &from = l.operandType(op), &to = l.resultType(op);
  const Lowered source = l.lookUp(op.operand(0));
  if (source.memref && to.value == l.typeOf(source.memref->pointer)) {
    return addressOf(l, {source.memref->element, source.memref->pointer, source.memref->offset});
  }
  if (to.value && from.value == to.value) return source.id;
  if (source.memref && describeAlike(from, to)) {
    MemRef view = *source.memref;
    view.element = to.contents;
    return l.bindMemRef(op, std::move(view));
  }
  const auto isInteger = [](const TypeInfo& type) { return type.kind == TypeKind::Integer; };
  if ((from.kind == TypeKind::Index && isInteger(to)) ||
      (isInteger(from) && to.kind == TypeKind::Index)) {
    return l.intCast(source.id, to.value, Sign::Signed);
  }
  fail(l.loc, "'{}' and '{}' are not the same type in SPIR-V", from.source.text(),
       to.source.text());
}

constexpr OpRule kRules[] = {
    {"spirv.*", embedded,
     "Those without regions or successors, but for calls. A `spirv.GlobalVariable` has no binding"},
    {"builtin.unrealized_conversion_cast", conversionCast,
     "Between types that convert alike, from a memref to a `!spirv.ptr`, and between `index` and "
     "integers"},
};

}  // namespace

Rules spirvRules() { return kRules; }

}  // namespace spirula::from_mlir
