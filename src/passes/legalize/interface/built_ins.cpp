// Work-item queries as loads of built-in variables. A shader lacks some, and computes them.
#include <algorithm>
#include <array>
#include <utility>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/common/take_over.h"
#include "passes/legalize/interface/prologue.h"
#include "passes/legalize/interface/steps.h"

namespace spirula::legalize {
namespace {

uint32_t componentCount(BuiltIn builtIn) {
  switch (builtIn) {
  case BuiltIn::NumWorkgroups:
  case BuiltIn::WorkgroupSize:
  case BuiltIn::WorkgroupId:
  case BuiltIn::LocalInvocationId:
  case BuiltIn::GlobalInvocationId:
  case BuiltIn::GlobalSize:
  case BuiltIn::EnqueuedWorkgroupSize:
  case BuiltIn::GlobalOffset: return 3;
  case BuiltIn::SubgroupEqMask:
  case BuiltIn::SubgroupGeMask:
  case BuiltIn::SubgroupGtMask:
  case BuiltIn::SubgroupLeMask:
  case BuiltIn::SubgroupLtMask: return 4;
  default: return 1;
  }
}

// What a dimension past the third gives: one for a size, and zero for a position.
int64_t valueBeyond(BuiltIn builtIn) {
  const bool isSize = builtIn == BuiltIn::NumWorkgroups || builtIn == BuiltIn::WorkgroupSize ||
                      builtIn == BuiltIn::GlobalSize || builtIn == BuiltIn::EnqueuedWorkgroupSize;
  return isSize ? 1 : 0;
}

// The value from the host that corrects what a dispatch says.
std::optional<LaunchConstant::Kind> launchKindOf(BuiltIn builtIn, const LaunchForms& forms) {
  using Kind = LaunchConstant::Kind;
  if (!forms.hasRegions) {
    const bool isShifted =
        builtIn == BuiltIn::GlobalOffset || builtIn == BuiltIn::GlobalInvocationId;
    return forms.hasOffset && isShifted ? std::optional(Kind::GlobalOffset) : std::nullopt;
  }
  switch (builtIn) {
  case BuiltIn::GlobalOffset: return Kind::GlobalOffset;
  case BuiltIn::GlobalInvocationId: return Kind::FirstGlobalId;
  case BuiltIn::WorkgroupId: return Kind::FirstGroupId;
  case BuiltIn::NumWorkgroups: return Kind::GroupCount;
  case BuiltIn::GlobalSize: return Kind::GlobalSize;
  case BuiltIn::EnqueuedWorkgroupSize: return Kind::EnqueuedWorkgroupSize;
  default: return std::nullopt;
  }
}

// The workgroup sizes of a module's shaders, as constants of type vector<3xi32>.
class WorkgroupSizes {
 public:
  WorkgroupSizes(Module& module, const Target& target, const std::vector<Kernel>& kernels,
                 SpecIds used)
      : m_(module), kernels_(kernels), type_(vectorType(module, intType(module, 32), 3)) {
    for (const Kernel& kernel : kernels) {
      if (!kernel.record->hasFixedWorkgroup()) continue;
      std::vector<Id> parts;
      for (const WorkgroupAxis& axis : *kernel.record->workgroup) {
        parts.push_back(u32Constant(m_, axis.size));
      }
      sizes_[kernel.function->id] = compositeConstant(m_, type_, parts);
    }
    const auto open = std::find_if(kernels.begin(), kernels.end(), [&](const Kernel& kernel) {
      return !sizes_.contains(kernel.function->id);
    });
    if (open != kernels.end()) specialize(target, *open, used);
    common_ = commonSize();
  }

  // None if the function may serve kernels of different sizes.
  Id constantIn(const Function& function) const {
    return common_ ? common_ : sizes_.get(function.id);
  }

  // For such a function: a private variable, which `storeSizes` has each kernel set.
  Id variable() {
    if (!variable_) variable_ = addPrivateVariable(m_, type_);
    return variable_;
  }

  void storeSizes(Builder& b) {
    if (!variable_) return;
    for (const Kernel& kernel : kernels_) {
      Function& function = *kernel.function;
      emitPrologue(b, function, [&] { b.store(variable_, sizes_.get(function.id)); });
    }
  }

 private:
  // The one size of all kernels that have any, or none.
  Id commonSize() const {
    Id common;
    for (const Kernel& kernel : kernels_) {
      const Id size = sizes_.get(kernel.function->id);
      if (size && common && size != common) return {};
      if (size) common = size;
    }
    return common;
  }

  // The WorkgroupSize built-in works everywhere, but overrides the size of every kernel.
  void specialize(const Target& target, const Kernel& open, SpecIds used) {
    const Loc loc = m_[open.function->id].loc;
    const std::string_view name = open.record->name;
    if (!used.empty() && used[0] < kFirstFreeSpecId) {
      fail(loc,
           "'{}' takes its workgroup size from specialization constants 0, 1 and 2, but the module "
           "has its own constant {}; give the kernel a size, or renumber the constant",
           name, used[0]);
    }
    const bool hasModeWithIds = target.maxVersion >= spirvVersion(6);
    const bool isForAll = sizes_.empty() || !hasModeWithIds;
    const Id defaults = isForAll ? commonSize() : Id{};
    if (isForAll && !sizes_.empty() && !defaults) {
      fail(loc,
           "'{}' leaves its workgroup size open beside kernels of several fixed sizes, which {} "
           "cannot express; give it a size, or use vulkan1.3",
           name, target.name);
    }
    std::array<Id, 3> parts;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const uint64_t value = defaults ? *constantBits(m_, constantPart(m_, defaults, axis)) : 1;
      parts[axis] = m_.create(Op::SpecConstant, intType(m_, 32), {static_cast<uint32_t>(value)});
      decorate(m_, parts[axis], Decoration::SpecId, {axis});
    }
    const Id size = m_.create(Op::SpecConstantComposite, type_, {parts[0], parts[1], parts[2]});
    if (isForAll) {
      decorate(m_, size, Decoration::BuiltIn, {BuiltIn::WorkgroupSize});
      m_.globals.push_back(size);
    }
    for (const Kernel& kernel : kernels_) {
      const Id function = kernel.function->id;
      if (sizes_.contains(function)) continue;
      sizes_[function] = size;
      if (isForAll) continue;
      m_.executionModes.push_back(
          m_.create(Op::ExecutionModeId, {},
                    {function, ExecutionMode::LocalSizeId, parts[0], parts[1], parts[2]}));
    }
  }

  Module& m_;
  const std::vector<Kernel>& kernels_;
  Id type_;
  IdHashMap<Id> sizes_;
  Id common_, variable_;
};

class BuiltInLowering : public Builder {
 public:
  // `sizes` is null for OpenCL.
  BuiltInLowering(Module& module, const Target& target, WorkgroupSizes* sizes, LaunchForms forms)
      : Builder(module),
        target_(target),
        sizes_(sizes),
        forms_(forms),
        word_(intType(module, 32)) {}

  // Few blocks have a query, so this touches no other.
  void run(Function& function) {
    enter(function);
    const size_t replaced = replacements_.size();
    const auto isQuery = [&](Id id) { return m.opOf(id) == Op::ReadBuiltIn; };
    for (size_t index = 0; index < function.blocks.size(); ++index) {
      std::vector<Id>& insts = function.blocks[index].insts;
      if (std::none_of(insts.begin(), insts.end(), isQuery)) continue;
      resumeBlock(index);
      pending_.assign(insts.begin(), insts.end());
      insts.clear();
      for (const Id id : pending_) {
        if (isQuery(id)) {
          replaceQuery(id);
        } else {
          append(id);
        }
      }
    }
    if (replacements_.size() != replaced) replacements_.apply(m, function);
  }

  const LaunchValues& launchValues() const { return launch_; }

  // All invocations are active at the start of a kernel, so a ballot there counts them.
  void storeSubgroupSizes(const std::vector<Kernel>& kernels) {
    if (!subgroupSize_) return;
    const Id scope = u32Constant(m, static_cast<uint32_t>(Scope::Subgroup));
    for (const Kernel& kernel : kernels) {
      emitPrologue(*this, *kernel.function, [&] {
        const Id type = vectorType(m, word_, 4);
        const Id active = emit(Op::GroupNonUniformBallot, type, {scope, boolConstant(m, true)});
        store(subgroupSize_, emit(Op::GroupNonUniformBallotBitCount, word_,
                                  {scope, GroupOperation::Reduce, active}));
      });
    }
  }

 private:
  static constexpr uint32_t kWhole = ~0U;

  void replaceQuery(Id query) {
    loc = m[query].loc;
    line = m[query].line;
    const Id result = lower(m[query]);
    if (!takeOver(*this, query, result)) replacements_.add(query, result);
  }

  Id lower(const Inst& inst) {
    const view::ReadBuiltIn query{inst};
    const BuiltIn builtIn = query.builtIn;
    const Id component = query.component;
    if (!component) return intCast(read(builtIn, kWhole), inst.type);
    const uint32_t count = componentCount(builtIn);
    const Id beyond = intConstant(m, inst.type, valueBeyond(builtIn));
    if (const std::optional<uint64_t> known = constantBits(m, component)) {
      if (*known >= count) return beyond;
      return intCast(read(builtIn, static_cast<uint32_t>(*known)), inst.type);
    }
    Id result = beyond;
    for (uint32_t index = 0; index < count; ++index) {
      const Id value = intCast(read(builtIn, index), inst.type);
      result = select(compare(Op::IEqual, component, index), value, result);
    }
    return result;
  }

  Id part(Id value, uint32_t component) {
    if (component == kWhole || !isVector(m, m.typeOf(value))) return value;
    const Inst& inst = m[value];
    return inst.op == Op::SpecConstantComposite ? inst.operands()[component].id()
                                                : extract(value, component);
  }

  Id read(BuiltIn builtIn, uint32_t component) {
    if (!sizes_) return part(loadVariable(builtIn), component);
    const std::optional<LaunchConstant::Kind> kind = launchKindOf(builtIn, forms_);
    if (!kind) return readInDispatch(builtIn, component);
    if (component != kWhole) return readInLaunch(builtIn, component, *kind);
    std::vector<Id> parts(3);
    for (uint32_t axis = 0; axis < 3; ++axis) parts[axis] = readInLaunch(builtIn, axis, *kind);
    return construct(vectorType(m, word_, 3), parts);
  }

  // A launch with a smaller last workgroup takes a dispatch for each size of workgroup.
  Id readInLaunch(BuiltIn builtIn, uint32_t axis, LaunchConstant::Kind kind) {
    Id& given = launch_.byAxis[{kind, axis}];
    if (!given) {
      constexpr std::string_view kNames[] = {"global_offset",  "first_global_id",
                                             "first_group_id", "group_count",
                                             "global_size",    "enqueued_local_size"};
      given = m.create(Op::SpecConstant, word_, {0U}, loc);
      setName(m, given, fmt::format("{}.{}", kNames[static_cast<size_t>(kind)], "xyz"[axis]));
    }
    if (builtIn == BuiltIn::GlobalOffset) return given;
    if (builtIn == BuiltIn::GlobalInvocationId || builtIn == BuiltIn::WorkgroupId) {
      return binary(Op::IAdd, readInDispatch(builtIn, axis), given);
    }
    if (!forms_.mayBeLeftOut) return given;
    const Id own = readInDispatch(builtIn, axis);
    return select(compare(Op::IEqual, given, 0), own, given);
  }

  Id readInDispatch(BuiltIn builtIn, uint32_t component) {
    switch (builtIn) {
    case BuiltIn::WorkgroupSize:
    case BuiltIn::EnqueuedWorkgroupSize: {
      const Id known = sizes_->constantIn(function());
      return part(known ? known : load(vectorType(m, word_, 3), sizes_->variable()), component);
    }
    case BuiltIn::GlobalSize: {
      const Id groups = readInDispatch(BuiltIn::NumWorkgroups, component);
      return binary(Op::IMul, groups, read(BuiltIn::WorkgroupSize, component));
    }
    case BuiltIn::GlobalOffset: return part(nullConstant(m, vectorType(m, word_, 3)), component);
    case BuiltIn::WorkDim: return readWorkDim();
    case BuiltIn::GlobalLinearId: {
      const auto position = [&](uint32_t axis) {
        const Id id = read(BuiltIn::GlobalInvocationId, axis);
        return forms_.hasOffset ? binary(Op::ISub, id, read(BuiltIn::GlobalOffset, axis)) : id;
      };
      Id result = position(2);
      for (const uint32_t axis : {1U, 0U}) {
        const Id scaled = binary(Op::IMul, result, read(BuiltIn::GlobalSize, axis));
        result = binary(Op::IAdd, scaled, position(axis));
      }
      return result;
    }
    case BuiltIn::SubgroupSize: return readSubgroupSize();
    case BuiltIn::SubgroupMaxSize: return loadVariable(BuiltIn::SubgroupSize);
    case BuiltIn::NumEnqueuedSubgroups: return read(BuiltIn::NumSubgroups, component);
    default: return part(loadVariable(builtIn), component);
    }
  }

  // A Vulkan dispatch always has three dimensions, so it is for the host to say otherwise.
  Id readWorkDim() {
    if (!forms_.hasWorkDim) return u32Constant(m, 3);
    if (!launch_.workDim) {
      launch_.workDim = m.create(Op::SpecConstant, word_, {3U}, loc);
      setName(m, launch_.workDim, "work_dim");
    }
    return launch_.workDim;
  }

  // A shader's own variable has the size of a full subgroup.
  Id readSubgroupSize() {
    if (target_.allows(Capability::GroupNonUniformBallot)) {
      if (!subgroupSize_) subgroupSize_ = addPrivateVariable(m, word_);
      return load(word_, subgroupSize_);
    }
    // Devices fill subgroups one after another.
    const Id full = loadVariable(BuiltIn::SubgroupSize);
    Id total = read(BuiltIn::WorkgroupSize, 0);
    for (const uint32_t axis : {1U, 2U}) {
      total = binary(Op::IMul, total, read(BuiltIn::WorkgroupSize, axis));
    }
    const Id before = binary(Op::IMul, loadVariable(BuiltIn::SubgroupId), full);
    const Id rest = binary(Op::ISub, total, before);
    return select(compare(Op::ULessThan, rest, full), rest, full);
  }

  Id loadVariable(BuiltIn builtIn) {
    auto found = std::find_if(variables_.begin(), variables_.end(),
                              [&](const auto& entry) { return entry.first == builtIn; });
    if (found == variables_.end()) found = variables_.emplace(found, builtIn, addVariable(builtIn));
    return load(dataTypeOf(m, found->second), found->second);
  }

  Id addVariable(BuiltIn builtIn) {
    const spec::Enumerant* known =
        spec::findEnumerant(OperandKind::BuiltIn, static_cast<uint32_t>(builtIn));
    if (!known || !target_.allows(known->availability)) {
      fail(loc, "{} has no built-in variable {}", target_.name, spec::nameOf(builtIn));
    }
    const uint32_t count = componentCount(builtIn);
    const bool isSize = count == 3 || builtIn == BuiltIn::LocalInvocationIndex ||
                        builtIn == BuiltIn::GlobalLinearId;
    const bool isWide = isSize && !sizes_ && target_.allows(Capability::Int64);
    Id type = isWide ? sizeType(m) : word_;
    if (count > 1) type = vectorType(m, type, count);
    const Id variable =
        m.create(Op::Variable, pointerType(m, type, StorageClass::Input), {StorageClass::Input});
    decorate(m, variable, Decoration::BuiltIn, {builtIn});
    m.globals.push_back(variable);
    return variable;
  }

  const Target& target_;
  WorkgroupSizes* sizes_;
  LaunchForms forms_;
  Id word_, subgroupSize_;
  LaunchValues launch_;
  std::vector<std::pair<BuiltIn, Id>> variables_;
  std::vector<Id> pending_;
  Replacements replacements_;
};

}  // namespace

LaunchValues lowerBuiltIns(Module& m, const Target& target, const std::vector<Kernel>& kernels,
                           SpecIds used, LaunchForms forms) {
  std::optional<WorkgroupSizes> sizes;
  if (target.isShader) sizes.emplace(m, target, kernels, used);
  if (!m.mayHave(Op::ReadBuiltIn)) return {};
  BuiltInLowering lowering(m, target, sizes ? &*sizes : nullptr, forms);
  for (Function& function : m.functions) lowering.run(function);
  lowering.storeSubgroupSizes(kernels);
  if (sizes) sizes->storeSizes(lowering);
  return lowering.launchValues();
}

}  // namespace spirula::legalize
