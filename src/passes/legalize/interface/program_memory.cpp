#include "passes/legalize/interface/program_memory.h"

#include <algorithm>
#include <iterator>
#include <vector>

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

// One variable with all as its members. Each becomes the constant address of its member.
Id mergeVariables(Module& m, Ids variables, std::string_view name) {
  std::vector<Id> types, initializers;
  for (const Id variable : variables) {
    const Id type = types.emplace_back(dataTypeOf(m, variable));
    const Id initializer = initializerOf(m, variable);
    initializers.push_back(initializer ? initializer : nullConstant(m, type));
  }
  const Id all = structType(m, types);
  const Id merged = addGlobalVariable(m, all, view::Variable{m[variables[0]]}.storage,
                                      compositeConstant(m, all, initializers), m[variables[0]].loc);
  setName(m, merged, name);
  Layout layout(m);
  for (size_t index = 0; index < variables.size(); ++index) {
    const Id variable = variables[index], type = m.typeOf(variable);
    const Id base = type == m.typeOf(merged)
                        ? merged
                        : m.create(Op::SpecConstantOp, type, {Op::Bitcast, merged});
    const Id offset = bitsConstant(m, sizeType(m), layout.offsetOf(all, index));
    m.define(variable, Op::SpecConstantOp, type, {Op::PtrOffset, base, offset, 1U, 1U});
    m[variable].annotations = {};
  }
  std::erase_if(m.globals, [&](Id global) {
    return m.opOf(global) == Op::SpecConstantOp && isPointer(m, m.typeOf(global));
  });
  return merged;
}

class VariableMover {
 public:
  VariableMover(Module& m, const PassContext& context)
      : m_(m),
        target_(context.target),
        layout_(m),
        askedBytes_(context.options.constantBufferBytes),
        isForClspv_(context.options.clspv != nullptr),
        hasAddresses_(std::ranges::any_of(
            m.functions, [&](const Function& each) { return usesAddresses(m, each.id); })) {}

  void run() {
    std::vector<Id> variables;
    std::ranges::copy_if(m_.globals, std::back_inserter(variables),
                         [&](Id global) { return isProgramScope(m_, global); });
    if (variables.empty()) return;
    choose(variables);
    std::erase_if(variables, [&](Id variable) { return !reached_.contains(variable); });
    if (variables.empty()) return;
    if (isForClspv_) variables = mergeByKind(variables);

    ResourceRecorder recorder(m_);
    for (const Id variable : variables) {
      bindings_[variable] = recorder.bind(variable);
      markHostVariable(m_, variable);
    }
    for (const Id variable : variables) recorder.add(describe(variable));
    for (const Id variable : variables) {
      const Inst& inst = m_[variable];
      m_.define(variable, inst.op, inst.type,
                {view::Variable{inst}.storage, dataTypeOf(m_, variable)});
    }
    recorder.finish();
  }

 private:
  void choose(Ids variables) {
    for (const Id variable : variables) {
      if (isExternallyInitialized(m_, variable)) reach(variable);
    }
    const bool hasHost = !isForClspv_ && ResourceRecorder(m_).hasResources();
    const auto mayMove = [&](Id variable) {
      const uint64_t size = sizeOf(variable);
      return hasAddresses_ || isWritable(variable) || size > limits::kConstantParts ||
             size >= largeBytes(hasHost || !pending_.empty());
    };
    if (std::ranges::any_of(variables, mayMove)) {
      const std::vector<Id> tables = studyUses();
      const uint64_t large = largeBytes(hasHost || !pending_.empty());
      for (const Id table : tables) {
        if (sizeOf(table) >= large) reach(table);
      }
    }
    while (!pending_.empty()) {
      const Id variable = pending_.back();
      pending_.pop_back();
      reach(initializerOf(m_, variable));
    }
  }

  uint64_t largeBytes(bool hasHost) const {
    if (askedBytes_ != 0) return askedBytes_;
    return hasHost && !isForClspv_ ? kLargeBytes : UINT64_MAX;
  }

  uint64_t sizeOf(Id variable) { return layout_.sizeOf(dataTypeOf(m_, variable)); }

  bool isWritable(Id variable) const {
    return view::Variable{m_[variable]}.storage == StorageClass::CrossWorkgroup &&
           !hasDecoration(m_, variable, Decoration::Constant);
  }

  // Reaches the variables that must move, and returns those that could.
  std::vector<Id> studyUses() {
    std::vector<Id> tables;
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
      if (!object.accesses.empty() && !isSpecConstantOp(m_.opOf(initializerOf(m_, variable)))) {
        tables.push_back(variable);
      }
    }
    return tables;
  }

  // clspv's hosts take one buffer of constants, and one of variables.
  std::vector<Id> mergeByKind(Ids variables) {
    std::vector<Id> groups[2], merged;
    for (const Id variable : variables) groups[written_.contains(variable)].push_back(variable);
    if (!groups[0].empty()) merged.push_back(mergeVariables(m_, groups[0], "constants"));
    if (!groups[1].empty()) {
      written_.insert(merged.emplace_back(mergeVariables(m_, groups[1], "variables")));
    }
    return merged;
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
  uint32_t askedBytes_;
  bool isForClspv_, hasAddresses_;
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
    // After `images`, nothing else takes a sampler.
    bool samples = false;
    forEachInst(function, [&](Id id) { samples |= m_.opOf(id) == Op::SampledImage; });
    if (!samples) return;
    Builder b(m_);
    computeInPrologue(
        b, function, [&](Id value) { return m_.opOf(value) == Op::ConstantSampler; },
        [&](Id literal) { return b.load(m_.typeOf(literal), variableFor(literal)); });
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
