#include "passes/legalize/interface/program_memory.h"

#include <algorithm>

#include "ir/interface_resources.h"
#include "ir/interface_variables.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/interface/prologue.h"
#include "passes/legalize/memory/addresses.h"
#include "passes/legalize/memory/object_shape.h"
#include "passes/legalize/memory/pieces.h"
#include "passes/legalize/memory/pointer_trace.h"
#include "support/limits.h"

namespace spirula::legalize {
namespace {

// Once a host must provide anything, it provides the constant tables of this size too.
constexpr uint32_t kLargeBytes = 4096;

struct SamplerView {
  view::Of<Op::ConstantSampler> inst;
  uint32_t addressing = inst->word(0), isNormalized = inst->word(1), filter = inst->word(2);

  uint32_t openClBits() const { return isNormalized | addressing << 1 | 0x10U << filter; }
};

bool isProgramScope(const Module& m, Id global) {
  if (m.opOf(global) != Op::UntypedVariableKHR) return false;
  const StorageClass storage = view::Variable{m[global]}.storage;
  return (storage == StorageClass::CrossWorkgroup || storage == StorageClass::UniformConstant) &&
         !hasDecoration(m, global, Decoration::Binding) &&
         linkageOf(m, global) != LinkageType::Import;
}

class VariableMover {
 public:
  VariableMover(Module& m, const PassContext& context)
      : m_(m),
        target_(context.target),
        layout_(m),
        largeBytes_(context.options.constantBufferBytes),
        hasAddresses_(std::ranges::any_of(
            m.functions, [&](const Function& each) { return usesAddresses(m, each.id); })) {}

  void run() {
    std::vector<Id> variables;
    std::ranges::copy_if(m_.globals, std::back_inserter(variables),
                         [&](Id global) { return isProgramScope(m_, global); });
    if (variables.empty()) return;
    for (const Id variable : variables) {
      if (isExternallyInitialized(m_, variable)) reach(variable);
    }
    if (std::ranges::any_of(variables, [&](Id each) { return mayNeedHost(each); })) studyUses();
    if (largeBytes_ == 0 && (!pending_.empty() || ResourceRecorder(m_).hasResources())) {
      largeBytes_ = kLargeBytes;
    }
    for (const Id variable : variables) {
      if (largeBytes_ != 0 && sizeOf(variable) >= largeBytes_) reach(variable);
    }
    if (pending_.empty()) return;
    while (!pending_.empty()) {
      const Id variable = pending_.back();
      pending_.pop_back();
      reach(initializerOf(m_, variable));
    }
    ResourceRecorder recorder(m_);
    std::vector<Id> moved;
    for (const Id variable : variables) {
      if (!reached_.contains(variable)) continue;
      bindings_[variable] = recorder.bind(variable);
      markHostVariable(m_, variable);
      moved.push_back(variable);
    }
    for (const Id variable : moved) recorder.add(describe(variable));
    for (const Id variable : moved) {
      const Inst& inst = m_[variable];
      m_.define(variable, inst.op, inst.type,
                {view::Variable{inst}.storage, dataTypeOf(m_, variable)});
    }
    recorder.finish();
  }

 private:
  uint64_t sizeOf(Id variable) { return layout_.sizeOf(dataTypeOf(m_, variable)); }

  bool isWritable(Id variable) const {
    return view::Variable{m_[variable]}.storage == StorageClass::CrossWorkgroup &&
           !hasDecoration(m_, variable, Decoration::Constant);
  }

  bool mayNeedHost(Id variable) {
    return hasAddresses_ || isWritable(variable) || sizeOf(variable) > limits::kConstantParts;
  }

  void studyUses() {
    PointerTypeMap types(m_, [&](Id) { return sizeType(m_); });
    const PointerTrace trace = tracePointers(m_, target_, types);
    ShapeChooser shapes(m_, target_, types);
    const auto isTooLong = [&](const Object& object) {
      const uint64_t size = sizeOf(object.variable);
      return size > limits::kConstantParts &&
             m_.opOf(initializerOf(m_, object.variable)) != Op::ConstantNull &&
             size > uint64_t{shapes.choose(object).stride} * limits::kConstantParts;
    };
    for (const Object& object : trace.objects) {
      const Id variable = object.variable;
      if (!isProgramScope(m_, variable)) continue;
      // Another launch may find the address in a buffer, and do anything with it.
      const bool escapes = hasAddresses_ && trace.derivationOf(variable).isObserved;
      if (isWritable(variable) && (object.firstWrite || escapes)) written_.insert(variable);
      if (escapes || written_.contains(variable) || isTooLong(object)) reach(variable);
    }
  }

  // Notes the variables whose addresses a constant holds.
  void reach(Id value) {
    const Op op = m_.opOf(value);
    if ((!isVariableOp(op) && !isSpecConstantOp(op)) || !reached_.insert(value)) return;
    if (isVariableOp(op)) return pending_.push_back(value);
    m_.forEachId(m_[value], [&](Id part) { reach(part); });
  }

  Resource describe(Id variable) {
    owner_ = variable;
    const uint64_t size = sizeOf(variable);
    if (size > UINT32_MAX) {
      fail(m_[variable].loc, "'{}' has {} bytes, but a buffer can have only 4 GiB",
           nameOf(m_, variable), size);
    }
    Resource resource{
        .kind = written_.contains(variable) ? Resource::Kind::Variable : Resource::Kind::Constant,
        .name = std::string(nameOf(m_, variable)),
        .size = static_cast<uint32_t>(size),
        .isExternallyInitialized = isExternallyInitialized(m_, variable),
        .binding = bindings_.get(variable)};
    const Id initializer = initializerOf(m_, variable);
    for (const Piece& piece : initializer ? splitConstant(m_, layout_, initializer) : Pieces{}) {
      const uint64_t bits = evaluate(piece.value);
      if (bits == 0) continue;
      resource.bytes.resize(std::max<size_t>(resource.bytes.size(), piece.end()));
      for (uint32_t index = 0; index < piece.size; ++index) {
        resource.bytes[piece.offset + index] = static_cast<char>(bits >> 8 * index);
      }
    }
    return resource;
  }

  uint64_t evaluate(Id scalar) const {
    const Inst& inst = m_[scalar];
    if (const std::optional<uint64_t> bits = constantBits(m_, scalar)) return *bits;
    if (inst.op == Op::ConstantNull || inst.op == Op::Undef) return 0;
    const uint32_t* binding = bindings_.find(scalar);
    if (binding != nullptr && m_.addressingModel == AddressingModel::Physical64) {
      return hostVariableAddress(*binding);
    }
    if (inst.op != Op::SpecConstantOp) refuse();
    return evaluate(view::SpecConstantOp{inst}) & lowBits(bitWidth(m_, inst.type));
  }

  uint64_t evaluate(const view::SpecConstantOp& operation) const {
    const auto operand = [&](size_t index) { return evaluate(operation.operands[index].id()); };
    switch (operation.op) {
    case Op::Bitcast:
    case Op::PtrCastToGeneric:
    case Op::GenericCastToPtr:
    case Op::ConvertPtrToU:
    case Op::ConvertUToPtr:
    case Op::UConvert: return operand(0);
    case Op::IAdd: return operand(0) + operand(1);
    case Op::ISub: return operand(0) - operand(1);
    case Op::PtrOffset: {
      using Offset = view::PtrOffset;
      const Id index = operation.operands[Offset::kIndex].id();
      const int64_t steps = signExtend(evaluate(index), bitWidth(m_, m_.typeOf(index)));
      return operand(Offset::kBase) +
             static_cast<uint64_t>(steps) * operation.operands[Offset::kStride].word;
    }
    default: refuse();
    }
  }

  [[noreturn]] void refuse() const {
    fail(m_[owner_].loc,
         "the host provides '{}' on {}, so its initializer can hold only numbers, and 64-bit "
         "pointers to other such variables",
         nameOf(m_, owner_), target_.name);
  }

  Module& m_;
  const Target& target_;
  Layout layout_;
  uint32_t largeBytes_;
  bool hasAddresses_;
  IdSet reached_, written_;
  std::vector<Id> pending_;
  IdHashMap<uint32_t> bindings_;
  Id owner_;  // Of the initializer at hand.
};

class SamplerMover {
 public:
  explicit SamplerMover(Module& m) : m_(m), recorder_(m) {}

  void run() {
    for (Function& function : m_.functions) loadSamplers(function);
    if (!variables_.empty()) recorder_.finish();
  }

 private:
  void loadSamplers(Function& function) {
    std::vector<Id> literals;
    IdHashMap<Id> values;
    forEachInst(function, [&](Id id) {
      m_.forEachIdOperand(m_[id], [&](Operand& operand) {
        if (m_.opOf(operand.id()) != Op::ConstantSampler) return;
        Id& value = values[operand.id()];
        if (!value) value = m_.reserve(m_.typeOf(literals.emplace_back(operand.id())));
        operand = value;
      });
    });
    if (literals.empty()) return;
    Builder b(m_);
    emitPrologue(b, function, [&] {
      for (const Id literal : literals) {
        takeOver(b, values.get(literal), b.load(m_.typeOf(literal), variableFor(literal)));
      }
    });
  }

  Id variableFor(Id literal) {
    if (const Id known = variables_.get(literal)) return known;
    constexpr StorageClass kStorage = StorageClass::UniformConstant;
    const Id variable =
        m_.create(Op::Variable, pointerType(m_, m_.typeOf(literal), kStorage), {kStorage});
    m_.globals.push_back(variable);
    recorder_.add(Resource{.kind = Resource::Kind::Sampler,
                           .samplerBits = SamplerView{m_[literal]}.openClBits(),
                           .binding = recorder_.bind(variable)});
    return variables_[literal] = variable;
  }

  Module& m_;
  ResourceRecorder recorder_;
  IdHashMap<Id> variables_;  // By literal.
};

}  // namespace

void programMemory(Module& m, const PassContext& context) {
  if (!context.target.isShader) return;
  if (m.mayHave(Op::ConstantSampler)) SamplerMover(m).run();
  VariableMover(m, context).run();
}

}  // namespace spirula::legalize
