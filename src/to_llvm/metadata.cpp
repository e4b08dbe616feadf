// What OpenCL's tools read from metadata, and source lines.
#include <llvm/IR/DIBuilder.h>

#include <unordered_map>

#include "ir/operand_walk.h"
#include "ir/rewriter.h"
#include "opencl/builtins/ir_types.h"
#include "to_llvm/translator.h"

namespace spirula::to_llvm {
namespace {

using Nodes = llvm::SmallVector<llvm::Metadata*, 8>;

bool hasAttribute(const Module& m, Id parameter, FunctionParameterAttribute attribute) {
  for (Id each = m[parameter].annotations; each; each = m[each].annotations) {
    if (m.opOf(each) != Op::Decorate) continue;
    const view::AnyDecorate annotation{m[each]};
    if (annotation.decoration == Decoration::FuncParamAttr &&
        annotation.value<FunctionParameterAttribute>() == attribute) {
      return true;
    }
  }
  return false;
}

// Each item ends with a comma, and a template's arguments have commas of their own.
std::vector<std::string_view> splitList(std::string_view list) {
  std::vector<std::string_view> items;
  int depth = 0;
  for (size_t start = 0, at = 0; at < list.size(); ++at) {
    depth += list[at] == '<' ? 1 : list[at] == '>' ? -1 : 0;
    if (list[at] != ',' || depth != 0) continue;
    items.push_back(list.substr(start, at - start));
    start = at + 1;
  }
  return items;
}

class MetadataWriter {
 public:
  explicit MetadataWriter(Translator& t) : t_(t), m_(t.m) {}

  void run(std::span<const Kernel> kernels) {
    for (const Id global : m_.globals) noteGlobal(m_[global]);
    IdHashMap<std::vector<const Inst*>> modes;
    for (const Id mode : m_.executionModes)
      modes[view::Mode{m_[mode]}.function].push_back(&m_[mode]);
    for (const Kernel& kernel : kernels) {
      addArguments(kernel);
      for (const Inst* mode : modes[kernel.function->id]) addMode(*kernel.target, *mode);
    }
    addVersions();
    if (mayContract_) t_.out.getOrInsertNamedMetadata("opencl.enable.FP_CONTRACT");
  }

 private:
  llvm::Metadata* number(uint64_t value) {
    return llvm::ConstantAsMetadata::get(t_.builder.getInt32(value));
  }
  llvm::Metadata* text(std::string_view value) { return llvm::MDString::get(t_.context, value); }
  llvm::MDNode* tuple(llvm::ArrayRef<llvm::Metadata*> items) {
    return llvm::MDNode::get(t_.context, items);
  }
  void addNamed(std::string_view name, llvm::ArrayRef<llvm::Metadata*> items) {
    t_.out.getOrInsertNamedMetadata(name)->addOperand(tuple(items));
  }

  // A compiler can keep the source's own words in strings, such as "kernel_arg_type.k.uint*,S,".
  void noteGlobal(const Inst& inst) {
    if (inst.op == Op::Source && !source_) source_ = &inst;
    if (inst.op != Op::String) return;
    const std::string_view string = view::Text{inst}.text;
    if (!string.starts_with("kernel_arg_type")) return;
    const size_t end = string.find('.', string.find('.') + 1);
    if (end != std::string_view::npos) declared_[string.substr(0, end)] = string.substr(end + 1);
  }

  void useDeclared(std::string_view kind, const Kernel& kernel, Nodes& nodes) {
    if (declared_.empty()) return;
    const auto found =
        declared_.find(fmt::format("{}.{}", kind, std::string_view(kernel.target->getName())));
    if (found == declared_.end()) return;
    const std::vector<std::string_view> items = splitList(found->second);
    if (items.size() != nodes.size()) return;
    for (size_t index = 0; index < items.size(); ++index) nodes[index] = text(items[index]);
  }

  unsigned spaceOf(Id type) const {
    const Op op = m_.opOf(type);
    if (op == Op::TypeImage || op == Op::TypePipe)
      return addressSpaceOf(StorageClass::CrossWorkgroup);
    return isPointer(m_, type) ? addressSpaceOf(storageOf(m_, type)) : 0;
  }

  std::string_view accessOf(Id type) const {
    constexpr std::array<std::string_view, 3> kNames{"read_only", "write_only", "read_write"};
    if (m_.opOf(type) == Op::TypePipe)
      return kNames[static_cast<size_t>(view::PipeType{m_[type]}.access)];
    if (m_.opOf(type) != Op::TypeImage) return "none";
    return kNames[static_cast<size_t>(opencl::imageOf(m_, type).access)];
  }

  llvm::Metadata* typeNameOf(Id parameter) {
    Id type = m_.typeOf(parameter);
    if (hasAttribute(m_, parameter, FunctionParameterAttribute::ByVal)) type = pointeeOf(m_, type);
    if (hasAttribute(m_, parameter, FunctionParameterAttribute::Zext)) {
      return text(opencl::sourceTypeName(m_, type, true));
    }
    llvm::Metadata*& name = typeNames_[type];
    if (!name) name = text(opencl::sourceTypeName(m_, type));
    return name;
  }

  std::string qualifiersOf(Id parameter) const {
    const Id type = m_.typeOf(parameter);
    if (m_.opOf(type) == Op::TypePipe) return "pipe";
    std::string words;
    if (hasAttribute(m_, parameter, FunctionParameterAttribute::NoAlias)) words += " restrict";
    if (isPointer(m_, type) && storageOf(m_, type) == StorageClass::UniformConstant)
      words += " const";
    if (hasDecoration(m_, parameter, Decoration::Volatile)) words += " volatile";
    return words.empty() ? words : words.substr(1);
  }

  void addArguments(const Kernel& kernel) {
    Nodes spaces, accesses, types, qualifiers, names;
    for (const Id parameter : kernel.function->params) {
      spaces.push_back(number(spaceOf(m_.typeOf(parameter))));
      accesses.push_back(text(accessOf(m_.typeOf(parameter))));
      types.push_back(typeNameOf(parameter));
      qualifiers.push_back(text(qualifiersOf(parameter)));
      names.push_back(text(kernel.target->getArg(names.size())->getName()));
    }
    llvm::Function& target = *kernel.target;
    target.setMetadata("kernel_arg_addr_space", tuple(spaces));
    target.setMetadata("kernel_arg_access_qual", tuple(accesses));
    llvm::MDNode* baseTypes = tuple(types);
    useDeclared("kernel_arg_type", kernel, types);
    useDeclared("kernel_arg_type_qual", kernel, qualifiers);
    target.setMetadata("kernel_arg_type", tuple(types));
    target.setMetadata("kernel_arg_base_type", baseTypes);
    target.setMetadata("kernel_arg_type_qual", tuple(qualifiers));
    target.setMetadata("kernel_arg_name", tuple(names));
  }

  // The low half names the element, and the high half counts the lanes.
  llvm::MDNode* vectorHint(uint32_t code) {
    llvm::IRBuilder<>& b = t_.builder;
    const std::array<llvm::Type*, 7> elements{b.getInt8Ty(),  b.getInt16Ty(), b.getInt32Ty(),
                                              b.getInt64Ty(), b.getHalfTy(),  b.getFloatTy(),
                                              b.getDoubleTy()};
    if ((code & 0xffff) >= elements.size()) return nullptr;
    llvm::Type* element = elements[code & 0xffff];
    llvm::Type* type = code >> 16 > 1 ? llvm::FixedVectorType::get(element, code >> 16) : element;
    return tuple({llvm::ConstantAsMetadata::get(llvm::PoisonValue::get(type)),
                  number(element->isIntegerTy() ? 1 : 0)});
  }

  void addMode(llvm::Function& kernel, const Inst& inst) {
    const view::Mode given{inst};
    const ExecutionMode mode = given.mode;
    if (mode == ExecutionMode::FPFastMathDefault) return;  // It only allows more than is assumed.
    Nodes values;
    for (const Operand operand : given.parameters) {
      values.push_back(
          number(inst.op == Op::ExecutionModeId ? t_.integer(operand.id()) : operand.word));
    }
    switch (mode) {
    case ExecutionMode::LocalSize:
    case ExecutionMode::LocalSizeId:
      return kernel.setMetadata("reqd_work_group_size", tuple(values));
    case ExecutionMode::LocalSizeHint:
    case ExecutionMode::LocalSizeHintId:
      return kernel.setMetadata("work_group_size_hint", tuple(values));
    case ExecutionMode::SubgroupSize:
      return kernel.setMetadata("intel_reqd_sub_group_size", tuple(values));
    case ExecutionMode::VecTypeHint:
      return kernel.setMetadata("vec_type_hint", vectorHint(given.parameters.front().word));
    case ExecutionMode::ContractionOff: mayContract_ = false; break;
    default: break;
    }
    const ExecutionMode literal = mode == ExecutionMode::SubgroupsPerWorkgroupId
                                      ? ExecutionMode::SubgroupsPerWorkgroup
                                      : mode;
    values.insert(values.begin(),
                  {llvm::ConstantAsMetadata::get(&kernel), number(static_cast<uint32_t>(literal))});
    addNamed("spirv.ExecutionMode", values);
  }

  void addVersions() {
    // OpSource has OpenCL C 1.2 as 102000.
    constexpr uint32_t kMajor = 100000, kMinor = 1000;
    const bool isOld = t_.options.builtins == opencl::BuiltinNames::OpenCl12;
    uint32_t version = isOld ? kMajor + 2 * kMinor : 2 * kMajor;
    addNamed("spirv.MemoryModel", {number(static_cast<uint32_t>(m_.addressingModel)),
                                   number(static_cast<uint32_t>(m_.memoryModel))});
    if (source_) {
      const view::Source source{*source_};
      addNamed("spirv.Source",
               {number(static_cast<uint32_t>(source.language)), number(source.version)});
      const bool isOpenClC = source.language == SourceLanguage::OpenCL_C;
      if (isOpenClC && source.version >= kMajor) version = source.version;
    }
    addNamed("opencl.ocl.version", {number(version / kMajor), number(version % kMajor / kMinor)});
    const bool isSpir12 = version < 2 * kMajor;
    addNamed("opencl.spir.version", {number(isSpir12 ? 1 : 2), number(isSpir12 ? 2 : 0)});
  }

  Translator& t_;
  const Module& m_;
  const Inst* source_ = nullptr;
  std::unordered_map<std::string_view, std::string_view> declared_;
  IdHashMap<llvm::Metadata*> typeNames_;
  bool mayContract_ = true;
};

}  // namespace

void addMetadata(Translator& t, std::span<const Kernel> kernels) { MetadataWriter(t).run(kernels); }

struct Lines::State {
  explicit State(llvm::Module& out) : builder(out) {}

  llvm::DIFile* fileOf(const Module& m, Id line) {
    const Id name = view::Line{m[line]}.file;
    llvm::DIFile*& file = files[name];
    if (!file) file = builder.createFile(view::Text{m[name]}.text, "");
    return file;
  }

  llvm::DIBuilder builder;
  llvm::DICompileUnit* unit = nullptr;
  llvm::DISubprogram* function = nullptr;  // Null in a function without lines.
  IdHashMap<llvm::DIFile*> files;
  Id line;
};

Lines::Lines(Translator& t)
    : t_(t), state_(t.m.mayHave(Op::Line) ? std::make_unique<State>(t.out) : nullptr) {}

Lines::~Lines() = default;

void Lines::enter(const Function& function, llvm::Function& target) {
  if (!state_) return;
  const Module& m = t_.m;
  Id first = m[function.id].line;
  forEachInst(function, [&](Id id) { first = first ? first : m[id].line; });
  state_->function = nullptr;
  state_->line = {};
  t_.builder.SetCurrentDebugLocation({});
  if (!first) return;
  llvm::DIBuilder& builder = state_->builder;
  llvm::DIFile* file = state_->fileOf(m, first);
  if (!state_->unit) {
    state_->unit =
        builder.createCompileUnit(llvm::DISourceLanguageName(llvm::dwarf::DW_LANG_OpenCL), file,
                                  "spirula", false, "", 0, "", llvm::DICompileUnit::LineTablesOnly);
  }
  const uint32_t number = view::Line{m[first]}.line;
  state_->function =
      builder.createFunction(file, target.getName(), "", file, number,
                             builder.createSubroutineType(builder.getOrCreateTypeArray({})), number,
                             llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
  target.setSubprogram(state_->function);
  t_.builder.SetCurrentDebugLocation(llvm::DILocation::get(t_.context, 0, 0, state_->function));
}

// In a function with lines, LLVM wants one on each call, so "none" is line zero.
void Lines::moveTo(Id line) {
  if (!state_ || !state_->function || line == state_->line) return;
  state_->line = line;
  llvm::DILocalScope* scope = state_->function;
  if (line && state_->fileOf(t_.m, line) != scope->getFile()) {
    scope = state_->builder.createLexicalBlockFile(scope, state_->fileOf(t_.m, line));
  }
  t_.builder.SetCurrentDebugLocation(
      llvm::DILocation::get(t_.context, line ? view::Line{t_.m[line]}.line : 0,
                            line ? view::Line{t_.m[line]}.column : 0, scope));
}

void Lines::finish() {
  t_.builder.SetCurrentDebugLocation({});
  if (!state_ || !state_->unit) return;
  state_->builder.finalize();
  t_.out.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
}

}  // namespace spirula::to_llvm
