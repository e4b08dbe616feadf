#include "from_mlir/lowering/functions.h"

#include <algorithm>

#include "analysis/cfg.h"
#include "from_mlir/input/characters.h"
#include "from_mlir/lowering/join.h"
#include "from_mlir/memrefs/access.h"
#include "from_mlir/memrefs/descriptors.h"
#include "ir/views.h"

namespace spirula::from_mlir {
namespace {

TypeFacts signatureOf(Operation source) { return source.attr("function_type").type().facts(); }

// The numbers in a `#spirv` attribute, from `key` to the next `closer`.
std::vector<int64_t> numbersIn(Attr attr, std::string_view key, char closer) {
  std::string_view text = attr.string();
  const size_t start = text.find(key);
  if (start == std::string_view::npos) return {};
  text = text.substr(start + key.size());
  text = text.substr(0, text.find(closer));
  std::vector<int64_t> numbers;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!isDigit(text[at])) continue;
    int64_t number = 0;
    for (; at < text.size() && isDigit(text[at]); ++at) {
      number = std::min<int64_t>(number * 10 + (text[at] - '0'), INT32_MAX);
    }
    numbers.push_back(number);
  }
  return numbers;
}

std::vector<int64_t> workgroupSizeOf(Operation kernel, Loc loc) {
  std::vector<int64_t> size =
      numbersIn(kernel.attr("spirv.entry_point_abi"), "workgroup_size", ']');
  for (const char* name : {"known_block_size", "gpu.known_block_size"}) {
    const std::vector<int64_t> known = kernel.attr(name).integers();
    if (size.empty()) size = known;
  }
  if (size.empty()) return size;
  if (size.size() > 3 || std::ranges::min(size) < 1) {
    fail(loc, "a workgroup size is up to three positive numbers");
  }
  size.resize(3, 1);
  return size;
}

// Several results travel as a struct.
Id resultTypeFor(Module& m, Ids fields) {
  if (fields.empty()) return voidType(m);
  return fields.size() == 1 ? fields[0] : structType(m, fields);
}

void hintPointee(Lowering& l, Id param, const TypeInfo& type) {
  const std::optional<uint64_t> count = staticSpan(type);
  const Units units = unitsFor(l.m, *type.contents, count.value_or(1));
  const Id array =
      count ? arrayType(l.m, units.type, units.length) : runtimeArrayType(l.m, units.type);
  annotate(l.m, param, Op::PointeeHint, {array});
}

void nameArgument(Lowering& l, Id id, Value argument) {
  const std::string_view name = l.module.input.locations.argumentName(argument);
  if (!name.empty()) setName(l.m, id, name);
}

void lowerReturn(Lowering& l, Operation op, const std::vector<Type>& results) {
  const bool isReturn = op.name() == "gpu.return" || op.name() == "func.return";
  if (!isReturn || op.operandCount() != results.size()) {
    fail(l.loc, "'{}' cannot end a block of this function", op.name());
  }
  std::vector<Id> fields, types;
  for (size_t i = 0; i < results.size(); ++i) {
    const Lowered value = l.lookUp(op.operand(i));
    if (value.memref && value.memref->allocation &&
        storageOf(l.m, l.typeOf(value.memref->allocation)) == StorageClass::Function) {
      fail(l.loc, "a function cannot return memory that it allocates; pass the memory in");
    }
    appendFields(l, l.operandType(op, i), value, fields);
  }
  if (fields.empty()) {
    l.emit(Op::Return, {}, {});
    return;
  }
  for (const Id field : fields) types.push_back(l.typeOf(field));
  const Id type = resultTypeFor(l.m, types);
  const std::vector<Block>& blocks = l.function().blocks;
  Inst& function = l.m[l.function().id];
  if (function.type != type) {
    const auto returns = [&](const Block& block) {
      return !block.insts.empty() && l.m.opOf(block.terminator()) == Op::ReturnValue;
    };
    if (std::ranges::any_of(blocks, returns)) {
      fail(l.loc, "each return of a function must give a memref in the same kind of memory");
    }
    function.type = type;
  }
  l.emit(Op::ReturnValue, {}, {fields.size() == 1 ? fields[0] : l.construct(type, fields)});
}

// `arguments` are those of the signature; the workgroup and private memory follows them.
void lowerFunctionBody(Lowering& l, Operation source, Values arguments) {
  const SourceBlock entry = source.region();
  const size_t workgroupEnd =
      arguments.size() + static_cast<size_t>(source.attr("workgroup_attributions").integer());
  for (size_t i = arguments.size(); i < entry.argumentCount(); ++i) {
    const TypeInfo& type = l.convert(entry.argument(i).type());
    if (!type.isBuffer()) fail(l.loc, "'{}' is no memref", type.source.text());
    const StorageClass storage =
        i < workgroupEnd ? StorageClass::Workgroup : StorageClass::Function;
    const MemRef* memory = l.keep(allocate(l, type, storage));
    if (l.module.input.options.keepNames) nameArgument(l, memory->pointer, entry.argument(i));
    arguments.emplace_back(memory);
  }
  l.bindArguments(entry, arguments);
  const std::vector<Type> results = signatureOf(source).results;
  lowerGraph(l, entry, [&](Operation exit) { lowerReturn(l, exit, results); });
  updateFunctionType(l.m, l.function());
  if (l.hasUnreachableBlocks) sortBlocks(l.m, l.function());
}

Id addParam(Lowering& l, Id type) {
  l.function().params.push_back(l.m.create(Op::FunctionParameter, type, {}, l.loc));
  return l.function().params.back();
}

Id addKernelParam(Lowering& l, const TypeInfo& type, Attr attributes) {
  Id param;
  if (type.kind == TypeKind::MemRef) {
    const StorageClass storage =
        l.module.types.storageOf(type, StorageClass::CrossWorkgroup, l.loc);
    if (storage == StorageClass::Function || storage == StorageClass::Private) {
      fail(l.loc, "the host cannot pass private memory: '{}'", type.source.text());
    }
    param = addParam(l, untypedPointerType(l.m, storage));
    hintPointee(l, param, type);
    if (attributes.member("llvm.noalias")) {
      decorate(l.m, param, Decoration::FuncParamAttr, {FunctionParameterAttribute::NoAlias});
    }
  } else if (const Id stored = storedType(l.m, type)) {
    param = addParam(l, stored);
  } else {
    fail(l.loc, "the host cannot pass '{}' to a kernel; pass a memref", type.source.text());
  }
  const auto place = numbersIn(attributes.member("spirv.interface_var_abi"), "(", ')');
  if (place.size() == 2) {
    decorate(l.m, param, Decoration::DescriptorSet, {static_cast<uint32_t>(place[0])});
    decorate(l.m, param, Decoration::Binding, {static_cast<uint32_t>(place[1])});
  }
  return param;
}

// Each is passed as an `index` is.
std::vector<Id> addLayoutParams(Lowering& l, const TypeInfo& type, size_t position) {
  std::vector<Id> fields;
  for (const LayoutField field : layoutFields(type)) {
    const Id param = addParam(l, l.module.types.indexType());
    setName(l.m, param,
            derivedName({field.kind, static_cast<uint32_t>(position),
                         static_cast<uint32_t>(field.dimension)}));
    l.module.layoutParams.push_back(param);
    fields.push_back(param);
  }
  return fields;
}

Values kernelArguments(Lowering& l, Operation source) {
  const std::vector<Type> inputs = signatureOf(source).inputs;
  std::vector<Attr> attributes = source.attr("arg_attrs").elements();
  attributes.resize(inputs.size());
  const Loc kernelLoc = l.loc;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value argument = source.region().argument(i);
    const auto place = argument.origin();
    l.loc = place ? l.module.input.locations.add(*place) : kernelLoc;
    nameArgument(l, addKernelParam(l, l.convert(inputs[i]), attributes[i]), argument);
  }
  l.loc = kernelLoc;
  Values arguments;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TypeInfo& type = l.convert(inputs[i]);
    const Id param = l.function().params[i];
    if (type.isBuffer()) {
      arguments.emplace_back(l.keep(describe(l, type, param, addLayoutParams(l, type, i))));
    } else {
      arguments.emplace_back(fromStored(l, *type.scalar, param));
    }
  }
  return arguments;
}

void declareEntryPoint(Lowering& l, Operation source) {
  const Id function = l.function().id;
  const std::string_view name = source.attr("sym_name").string();
  if (name.find('\0') != std::string_view::npos) fail(l.loc, "a name cannot hold a zero byte");
  setName(l.m, function, name);
  l.m[addKernelEntryPoint(l.m, function, name)].loc = l.loc;
  l.workgroupSize = workgroupSizeOf(source, l.loc);
  if (!l.workgroupSize.empty()) {
    std::vector<Operand> size;
    size.reserve(l.workgroupSize.size());
    for (const int64_t extent : l.workgroupSize) size.emplace_back(static_cast<uint32_t>(extent));
    addExecutionMode(l.m, function, ExecutionMode::LocalSize, size);
  }

  const auto subgroup = numbersIn(source.attr("spirv.entry_point_abi"), "subgroup_size", ',');
  if (!subgroup.empty()) {
    if (subgroup[0] == 0) fail(l.loc, "a subgroup size is a positive number");
    addExecutionMode(l.m, function, ExecutionMode::SubgroupSize,
                     {static_cast<uint32_t>(subgroup[0])});
  }
}

}  // namespace

void lowerKernel(ModuleLowering& module, Operation source) {
  Lowering l(module);
  l.loc = module.input.locations.of(source);
  l.moveTo(source);
  if (!source.region() || !signatureOf(source).results.empty()) {
    fail(l.loc, "a kernel must have a body, and no results");
  }
  l.isInKernel = true;
  l.enter(addFunction(l.m, voidType(l.m), {}, l.loc));
  declareEntryPoint(l, source);
  l.startBlock(l.newLabel());
  lowerFunctionBody(l, source, kernelArguments(l, source));
}

Function& declareFunction(ModuleLowering& module, Operation source,
                          const std::vector<StorageClass>& storage) {
  Lowering l(module);
  l.loc = module.input.locations.of(source);
  const TypeFacts signature = signatureOf(source);
  std::vector<Id> params, results;
  size_t buffers = 0;
  for (const Type input : signature.inputs) {
    const TypeInfo& type = l.convert(input);
    appendFieldTypes(l, type, type.isBuffer() ? storage[buffers++] : StorageClass{}, params);
  }
  for (const Type result : signature.results) {
    const TypeInfo& type = l.convert(result);
    appendFieldTypes(l, type, module.types.storageOf(type, StorageClass::CrossWorkgroup, l.loc),
                     results);
  }
  Function& function = addFunction(l.m, resultTypeFor(l.m, results), params, l.loc);
  setName(l.m, function.id, source.attr("sym_name").string());
  if (source.attr("no_inline"))
    l.m[function.id].set(view::Function::kControl, FunctionControl::DontInline);

  size_t next = 0;
  for (const Type input : signature.inputs) {
    const TypeInfo& type = l.convert(input);
    if (type.isBuffer()) hintPointee(l, function.params[next], type);
    next += fieldCount(type);
  }
  return function;
}

void lowerFunction(ModuleLowering& module, Operation source, Function& function) {
  Lowering l(module);
  l.loc = l.m[function.id].loc;
  l.moveTo(source);
  l.enter(function);
  l.startBlock(l.newLabel());
  Values arguments;
  std::span<const Id> params = function.params;
  for (const Type input : signatureOf(source).inputs) {
    const TypeInfo& type = l.convert(input);
    if (module.input.options.keepNames) {
      nameArgument(l, params[0], source.region().argument(arguments.size()));
    }
    if (!linkageOf(l.m, function.id)) {
      for (size_t i = 1; i < fieldCount(type); ++i) module.layoutParams.push_back(params[i]);
    }
    arguments.push_back(takeFields(l, type, params));
  }
  lowerFunctionBody(l, source, std::move(arguments));
}

}  // namespace spirula::from_mlir
