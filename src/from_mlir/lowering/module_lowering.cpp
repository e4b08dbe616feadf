#include "from_mlir/lowering/module_lowering.h"

#include "from_mlir/lowering/functions.h"
#include "from_mlir/lowering/signature.h"
#include "from_mlir/ops/rules.h"
#include "from_mlir/upstream/pipelines.h"
#include "ir/fast_math.h"
#include "ir/kernel_interface.h"

namespace spirula::from_mlir {
namespace {

bool isFunction(Operation op) { return op.name() == "gpu.func" || op.name() == "func.func"; }

}  // namespace

bool isKernel(Operation op) {
  return isFunction(op) && (op.attr("gpu.kernel") || op.attr("spirv.entry_point_abi"));
}

ModuleLowering::ModuleLowering(Module& module, uint32_t indexBits, const Input& shared)
    : m(module), input(shared), types(module, indexBits, shared.spirv) {
  m.addressingModel = AddressingModel::Physical64;
  m.memoryModel = MemoryModel::OpenCL;
}

void ModuleLowering::run(Operation container) {
  std::vector<Operation> kernels, exports;
  for (Operation op = container.region().first(); op; op = op.next()) {
    if (const Attr name = op.attr("sym_name")) symbols_.emplace(name.string(), op);
    if (isKernel(op)) {
      kernels.push_back(op);
    } else if (isFunction(op) && op.region() && op.attr("sym_visibility").string() != "private") {
      exports.push_back(op);
    }
  }
  if (kernels.empty() && exports.empty()) {
    fail(input.locations.of(container), "this module has no kernel; mark a 'gpu.func' as 'kernel'");
  }

  // An error ends one function, so that the others still get theirs.
  Diagnostics& diagnostics = input.diagnostics;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (Failure& failure) {
      diagnostics.report(Severity::Error, failure.loc, std::move(failure.message));
    }
  };
  for (const Operation kernel : kernels) {
    attempt([&] {
      lowerKernel(*this, kernel);
      if (input.options.recordSignatures) recordSignature(*this, kernel);
    });
  }
  if (kernels.empty()) {
    for (const Operation function : exports) attempt([&] { exportFunction(function); });
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t i = 0; i < instances_.size(); ++i) {
    const Instance& instance = instances_[i];
    if (instance.source.region())
      attempt([&] { lowerFunction(*this, instance.source, *instance.function); });
  }
  diagnostics.abandonOnError();
  dropUnneededParams(m, layoutParams);
  if (!kernels.empty()) recordIndexBits(m, bitWidth(m, types.indexType()));
}

Operation ModuleLowering::symbol(std::string_view name, Loc loc) const {
  const auto found = symbols_.find(name);
  if (found == symbols_.end()) fail(loc, "'@{}' is not defined in this module", name);
  return found->second;
}

const OpRule& ModuleLowering::ruleFor(Operation op, Loc loc) {
  const OpRule*& rule = rules_[op.kind()];
  if (!rule) rule = findRule(op.name());
  if (!rule) fail(loc, "{}", unsupportedOpMessage(op.name()));
  if (!rule->lower) fail(loc, "'{}' is not supported in a kernel: {}", op.name(), rule->note);
  return *rule;
}

Id ModuleLowering::fastMathFor(int64_t flags) {
  using enum FPFastMathMode;
  // In the order of their bits in `arith::FastMathFlags`.
  static constexpr FPFastMathMode kFlags[] = {AllowReassoc, NotNaN,        NotInf,      NSZ,
                                              AllowRecip,   AllowContract, kApproximate};
  const size_t bits = static_cast<size_t>(flags) % fastMath_.size();
  if (bits == 0 || fastMath_[bits]) return fastMath_[bits];
  FastMath freedoms;
  for (size_t bit = 0; bit < std::size(kFlags); ++bit) {
    if (bits >> bit & 1) freedoms.flags = freedoms.flags | kFlags[bit];
  }
  return fastMath_[bits] = fastMathAnnotations(m, freedoms);
}

Function& ModuleLowering::callee(Operation source, const std::vector<StorageClass>& storage,
                                 Loc loc) {
  const std::string_view name = source.attr("sym_name").string();
  if (!isFunction(source)) fail(loc, "'@{}' is not a function", name);
  Instance*& instance = instanceOf_[{source.raw(), storage}];
  if (!instance) {
    instance = &instances_.emplace_back(Instance{source, &declareFunction(*this, source, storage)});
    if (!source.region()) setLinkage(m, instance->function->id, name, LinkageType::Import);
  }
  return *instance->function;
}

void ModuleLowering::exportFunction(Operation source) {
  const Loc loc = input.locations.of(source);
  std::vector<StorageClass> storage;
  for (const Type argument : source.attr("function_type").type().facts().inputs) {
    const TypeInfo& type = types.convert(argument, loc);
    if (type.isBuffer())
      storage.push_back(types.storageOf(type, StorageClass::CrossWorkgroup, loc));
  }
  const Id function = callee(source, storage, loc).id;
  setLinkage(m, function, source.attr("sym_name").string(), LinkageType::Export);
}

}  // namespace spirula::from_mlir
