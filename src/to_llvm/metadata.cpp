// What OpenCL's tools read from metadata.
#include <llvm/ADT/SmallVector.h>

#include <array>
#include <unordered_map>

#include "opencl/builtins/ir_types.h"
#include "to_llvm/translator.h"

namespace spirula::to_llvm {
namespace {

using Nodes = llvm::SmallVector<bc::MetadataOperand, 8>;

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
  explicit MetadataWriter(Translator& t) : t_(t), m_(t.m), table_(t.out.metadata) {}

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
    if (mayContract_) table_.named("opencl.enable.FP_CONTRACT");
  }

 private:
  using Items = bc::MetadataTable::Operands;

  Metadata number(uint32_t value) { return t_.number(value); }
  Metadata text(std::string_view value) { return table_.string(value); }
  void attach(bc::Global& kernel, std::string_view kind, Items items) {
    kernel.attachments.push_back({table_.kind(kind), table_.tuple(items)});
  }
  void addNamed(std::string_view name, Items items) {
    table_.named(name).push_back(table_.tuple(items));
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
    const auto found = declared_.find(fmt::format("{}.{}", kind, kernel.target->name));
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

  Metadata typeNameOf(Id parameter) {
    Id type = m_.typeOf(parameter);
    if (hasAttribute(m_, parameter, FunctionParameterAttribute::ByVal)) type = pointeeOf(m_, type);
    if (hasAttribute(m_, parameter, FunctionParameterAttribute::Zext)) {
      return text(opencl::sourceTypeName(m_, type, true));
    }
    Metadata& name = typeNames_[type];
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
      names.push_back(text(kernel.parameterNames[names.size()]));
    }
    bc::Global& target = *kernel.target;
    const Nodes baseTypes = types;
    useDeclared("kernel_arg_type", kernel, types);
    useDeclared("kernel_arg_type_qual", kernel, qualifiers);
    attach(target, "kernel_arg_addr_space", spaces);
    attach(target, "kernel_arg_access_qual", accesses);
    attach(target, "kernel_arg_type", types);
    attach(target, "kernel_arg_base_type", baseTypes);
    attach(target, "kernel_arg_type_qual", qualifiers);
    attach(target, "kernel_arg_name", names);
  }

  // The low half names the element: four integers and then three floats. The high half counts the
  // lanes.
  void addVectorHint(bc::Global& kernel, uint32_t code) {
    constexpr uint32_t kIntegers = 4, kElements = 7;
    bc::TypeTable& types = t_.out.types;
    const uint32_t element = code & 0xffff, lanes = code >> 16;
    if (element >= kElements) return;
    const Type* scalar = element < kIntegers ? types.integer(8U << element)
                                             : types.ieee(16U << (element - kIntegers));
    const Value sample = t_.out.constants.poison(lanes > 1 ? types.vector(scalar, lanes) : scalar);
    attach(kernel, "vec_type_hint", {table_.value(sample), number(scalar->isInteger() ? 1 : 0)});
  }

  void addMode(bc::Global& kernel, const Inst& inst) {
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
    case ExecutionMode::LocalSizeId: return attach(kernel, "reqd_work_group_size", values);
    case ExecutionMode::LocalSizeHint:
    case ExecutionMode::LocalSizeHintId: return attach(kernel, "work_group_size_hint", values);
    case ExecutionMode::SubgroupSize: return attach(kernel, "intel_reqd_sub_group_size", values);
    case ExecutionMode::VecTypeHint: return addVectorHint(kernel, given.parameters.front().word);
    case ExecutionMode::ContractionOff: mayContract_ = false; break;
    default: break;
    }
    const ExecutionMode literal = mode == ExecutionMode::SubgroupsPerWorkgroupId
                                      ? ExecutionMode::SubgroupsPerWorkgroup
                                      : mode;
    values.insert(values.begin(),
                  {table_.value(kernel.address), number(static_cast<uint32_t>(literal))});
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
  bc::MetadataTable& table_;
  const Inst* source_ = nullptr;
  std::unordered_map<std::string_view, std::string_view> declared_;
  IdHashMap<Metadata> typeNames_;
  bool mayContract_ = true;
};

}  // namespace

void addMetadata(Translator& t, std::span<const Kernel> kernels) { MetadataWriter(t).run(kernels); }

}  // namespace spirula::to_llvm
