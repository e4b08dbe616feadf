#include "reflect/clspv_reader.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "ir/constants.h"
#include "ir/interface_clspv.h"
#include "ir/types.h"
#include "ir/views.h"
#include "reflect/clspv_arguments.h"
#include "support/numbers.h"

namespace spirula::reflect {
namespace {

// Far more than any module has of arguments, formats or bytes of push constants.
constexpr uint32_t kLargestIndex = 1 << 20;

bool isReflection(const Module& m, Id id) {
  if (m.opOf(id) != Op::ExtInst) return false;
  const spec::ExtSetSpec* set = extSetOf(m, m[id]);
  return set == &spec::of(ExtSet::ClspvReflection);
}

// Hands out the operands of one instruction, in order.
class Fields {
 public:
  Fields(const Module& m, Id id) : m_(m), inst_(m[id]), rest_(view::ExtInst{inst_}.arguments) {}

  ClspvOp op() const { return static_cast<ClspvOp>(view::ExtInst{inst_}.number); }
  bool isAtEnd() const { return rest_.empty(); }

  Id id() {
    require(!isAtEnd(), "lacks an operand");
    const Id next = rest_.front().id();
    rest_ = rest_.subspan(1);
    return next;
  }

  uint32_t number() {
    const std::optional<uint64_t> bits = constantBits(m_, id());
    require(bits && *bits <= UINT32_MAX, "needs a 32-bit constant");
    return static_cast<uint32_t>(bits.value_or(0));
  }

  uint32_t index() {
    const uint32_t value = number();
    require(value <= kLargestIndex, "has a number that is too large");
    return value;
  }

  std::string_view text() {
    const Inst& string = m_[id()];
    require(string.op == Op::String, "needs an OpString");
    return readString(string.operands());
  }

  std::string bytes() {
    const std::string_view digits = text();
    std::string result;
    for (size_t at = 0; at < digits.size(); at += 2) {
      const std::optional<uint8_t> byte = parseNumber<uint8_t>(digits.substr(at, 2), 16);
      require(byte && at + 1 < digits.size(), "needs pairs of hexadecimal digits");
      result += static_cast<char>(byte.value_or(0));
    }
    return result;
  }

  void require(bool holds, std::string_view problem) const {
    if (holds) return;
    fail(inst_.loc, "instruction {} of clspv's reflection {}", view::ExtInst{inst_}.number,
         problem);
  }

 private:
  const Module& m_;
  const Inst& inst_;
  std::span<const Operand> rest_;
};

class Reader {
 public:
  Reader(const Module& m, TypeTable& types, Description& description)
      : m_(m), types_(types), description_(description), choices_(description.choices) {
    choices_ = {.preservesDenormals = choices_.preservesDenormals, .isForClspvHost = true};
    description.program = {};
    for (EntryPoint& entry : description.entryPoints) entries_[entry.name] = &entry;
  }

  void read(Id id) {
    Fields fields(m_, id);
    switch (fields.op()) {
      using enum ClspvOp;
    case Kernel: return readKernel(id, fields);
    case PropertyRequiredWorkgroupSize: return readWorkgroupSize(fields);
    case SpecConstantWorkDim: choices_.workDimSpecId = fields.number(); return;
    case SpecConstantSubgroupMaxSize: choices_.subgroupSizeSpecId = fields.number(); return;
    case SpecConstantGlobalOffset:
      for (uint32_t axis = 0; axis < 3; ++axis) {
        choices_.launchConstants.push_back(
            {LaunchConstant::Kind::GlobalOffset, axis, fields.number()});
      }
      return;
    case PrintfInfo: return readFormat(fields);
    case ProgramScopeVariablePointerRelocation: relocations_.push_back(id); return;
    default:
      readArgument(fields);
      readExtraArgument(fields);
      readLaunchValue(fields);
      readResource(fields);
    }
  }

  void finish() {
    for (const auto& [entry, guessed] : guessed_) {
      std::ranges::sort(entry->arguments, {}, [](const Argument& each) {
        return std::tuple(!each.position, each.position, each.offset, each.holder);
      });
    }
    for (const Id id : relocations_) readRelocation({m_, id});
  }

 private:
  void readKernel(Id id, Fields& fields) {
    fields.id();
    const auto found = entries_.find(fields.text());
    fields.require(found != entries_.end(), "names no entry point");
    EntryPoint* entry = kernels_[id] = found->second;
    guessed_.try_emplace(entry, std::exchange(entry->arguments, {}));
    for (int skipped = 0; skipped < 2 && !fields.isAtEnd(); ++skipped) fields.id();
    if (!fields.isAtEnd()) readSubgroupSize(fields.text(), *entry);
  }

  void readSubgroupSize(std::string_view attributes, EntryPoint& entry) {
    constexpr std::string_view kStart = "intel_reqd_sub_group_size(";
    const size_t at = attributes.find(kStart);
    if (at == std::string_view::npos) return;
    attributes.remove_prefix(at + kStart.size());
    entry.subgroupSize = parseNumber<uint32_t>(attributes.substr(0, attributes.find(')')));
  }

  EntryPoint& kernelOf(Fields& fields) {
    EntryPoint* entry = kernels_.get(fields.id());
    fields.require(entry != nullptr, "needs a Kernel before it");
    return *entry;
  }

  // Where constants give the size, this is what the host sets them to.
  void readWorkgroupSize(Fields& fields) {
    std::optional<WorkgroupShape>& shape = kernelOf(fields).workgroup;
    for (WorkgroupAxis& axis : shape ? *shape : shape.emplace()) axis.size = fields.number();
  }

  struct Form {
    ArgumentKind kind;
    bool isValue = false, isAddress = false;
    std::optional<ImageFacts> image{};
  };

  static std::optional<Form> formOf(ClspvOp op) {
    using enum ArgumentKind;
    const auto image = [](Dim dim, bool isStorage) {
      const auto access = isStorage ? AccessQualifier::WriteOnly : AccessQualifier::ReadOnly;
      return Form{.kind = Image,
                  .image = ImageFacts{.dim = dim, .isStorage = isStorage, .access = access}};
    };
    switch (op) {
    case ClspvOp::ArgumentStorageBuffer: return Form{StorageBuffer};
    case ClspvOp::ArgumentUniform: return Form{UniformBuffer};
    case ClspvOp::ArgumentPodStorageBuffer: return Form{StorageBuffer, true};
    case ClspvOp::ArgumentPodUniform: return Form{UniformBuffer, true};
    case ClspvOp::ArgumentPodPushConstant: return Form{PushConstant, true};
    case ClspvOp::ArgumentPointerUniform: return Form{UniformBuffer, true, true};
    case ClspvOp::ArgumentPointerPushConstant: return Form{PushConstant, true, true};
    case ClspvOp::ArgumentSampledImage: return image(Dim::Dim2D, false);
    case ClspvOp::ArgumentStorageImage: return image(Dim::Dim2D, true);
    case ClspvOp::ArgumentUniformTexelBuffer: return image(Dim::Buffer, false);
    case ClspvOp::ArgumentStorageTexelBuffer: return image(Dim::Buffer, true);
    case ClspvOp::ArgumentSampler: return Form{Sampler};
    case ClspvOp::ArgumentWorkgroup: return Form{LocalMemory};
    default: return std::nullopt;
    }
  }

  static void readPlace(Fields& fields, bool isValue, Argument& argument) {
    if (argument.kind == ArgumentKind::LocalMemory) {
      argument.lengthSpecId = fields.number();
    } else if (argument.kind != ArgumentKind::PushConstant) {
      argument.set = fields.index();
      argument.binding = fields.index();
    }
    if (isValue) argument.offset = fields.index();
    if (isValue || argument.lengthSpecId) argument.size = fields.index();
  }

  // Gives the argument its name, and returns that of its type.
  std::string_view readInfo(Fields& fields, Argument& argument) const {
    constexpr uint32_t kConstantAddress = 0x119d, kConst = 1;
    if (fields.isAtEnd()) return {};
    const Id id = fields.id();
    fields.require(isReflection(m_, id) && Fields(m_, id).op() == ClspvOp::ArgumentInfo,
                   "needs an ArgumentInfo");
    Fields info(m_, id);
    argument.name = info.text();
    const std::string_view typeName = info.isAtEnd() ? "" : info.text();
    const auto next = [&] { return info.isAtEnd() ? 0 : info.number(); };
    const uint32_t address = next();
    next();
    if (argument.traits.isAddress) {
      argument.isReadOnly = address == kConstantAddress || (next() & kConst) != 0;
    }
    return typeName;
  }

  void readArgument(Fields& fields) {
    const std::optional<Form> form = formOf(fields.op());
    if (!form) return;
    EntryPoint& entry = kernelOf(fields);
    Argument argument{{.kind = form->kind, .position = fields.index(), .image = form->image}};
    argument.traits.isAddress = form->isAddress;
    readPlace(fields, form->isValue, argument);
    const std::string_view typeName = readInfo(fields, argument);
    ClspvArguments known(types_, guessed_.at(&entry));
    if (form->isAddress) {
      argument.type = known.scalarsOf(typeName);
    } else if (form->isValue) {
      argument.type = known.typeOfValue(argument, typeName);
      argument.isReadOnly = true;
    } else if (form->kind == ArgumentKind::LocalMemory) {
      argument.workgroupBytes = std::min(argument.size.value_or(0), entry.workgroupBytes);
    } else {
      return known.addDescriptor(std::move(argument), typeName, entry.arguments);
    }
    entry.arguments.push_back(std::move(argument));
  }

  void readExtraArgument(Fields& fields) {
    using enum ClspvOp;
    const ClspvOp op = fields.op();
    const bool isOrder = op == ImageArgumentInfoChannelOrderPushConstant ||
                         op == ImageArgumentInfoChannelOrderUniform;
    const bool isType = op == ImageArgumentInfoChannelDataTypePushConstant ||
                        op == ImageArgumentInfoChannelDataTypeUniform;
    if (!isOrder && !isType && op != NormalizedSamplerMaskPushConstant) return;
    const bool isUniform =
        op == ImageArgumentInfoChannelOrderUniform || op == ImageArgumentInfoChannelDataTypeUniform;
    EntryPoint& entry = kernelOf(fields);
    const Derivation derivation{isOrder  ? Derivation::Kind::ChannelOrder
                                : isType ? Derivation::Kind::ChannelType
                                         : Derivation::Kind::SamplerBits,
                                fields.index()};
    Argument argument{{.name = derivedName(derivation),
                       .kind = isUniform ? ArgumentKind::UniformBuffer : ArgumentKind::PushConstant,
                       .derivation = derivation,
                       .isReadOnly = true}};
    readPlace(fields, true, argument);
    argument.type = ClspvArguments(types_, {}).typeOfValue(argument, "int");
    entry.arguments.push_back(std::move(argument));
  }

  void readLaunchValue(Fields& fields) {
    for (const auto& [op, kind] : kClspvLaunchValues) {
      if (op != fields.op()) continue;
      const uint32_t offset = fields.index();
      for (uint32_t axis = 0; axis < 3; ++axis) {
        choices_.launchConstants.push_back({kind, axis, 0, offset + 4 * axis});
      }
    }
  }

  void readFormat(Fields& fields) {
    std::vector<PrintfFormat>& formats = description_.program.printfFormats;
    const uint32_t index = fields.index();
    formats.resize(std::max<size_t>(formats.size(), size_t{index} + 1));
    formats[index] = {std::string(fields.text()), {}};
    while (!fields.isAtEnd()) formats[index].argumentBytes.push_back(fields.index());
  }

  static std::optional<Resource::Kind> resourceKindOf(ClspvOp op) {
    switch (op) {
      using enum ClspvOp;
    case ConstantDataStorageBuffer:
    case ConstantDataUniform:
    case ConstantDataPointerPushConstant: return Resource::Kind::Constant;
    case ProgramScopeVariablesStorageBuffer:
    case ProgramScopeVariablePointerPushConstant: return Resource::Kind::Variable;
    case PrintfBufferStorageBuffer:
    case PrintfBufferPointerPushConstant: return Resource::Kind::Printf;
    case LiteralSampler: return Resource::Kind::Sampler;
    default: return std::nullopt;
    }
  }

  void readResource(Fields& fields) {
    const ClspvOp op = fields.op();
    const std::optional<Resource::Kind> kind = resourceKindOf(op);
    if (!kind) return;
    Resource resource{.kind = *kind, .isUniformBuffer = op == ClspvOp::ConstantDataUniform};
    if (op == ClspvOp::ConstantDataPointerPushConstant ||
        op == ClspvOp::ProgramScopeVariablePointerPushConstant ||
        op == ClspvOp::PrintfBufferPointerPushConstant) {
      resource.pushOffset = fields.index();
      fields.id();
    } else {
      resource.set = fields.index();
      resource.binding = fields.index();
    }
    if (kind == Resource::Kind::Sampler) {
      resource.samplerBits = fields.number();
    } else if (kind == Resource::Kind::Printf) {
      resource.name = "printf";
      resource.size = fields.number();
    } else {
      resource.name = kind == Resource::Kind::Constant ? "constants" : "variables";
      resource.bytes = fields.bytes();
      resource.size = static_cast<uint32_t>(resource.bytes.size());
    }
    description_.program.resources.push_back(std::move(resource));
  }

  // The pointer starts as its object's offset, to which the host adds the buffer's address.
  void readRelocation(Fields fields) {
    std::vector<Resource>& resources = description_.program.resources;
    const auto holder = std::ranges::find(resources, Resource::Kind::Variable, &Resource::kind);
    const uint64_t object = fields.number(), pointer = fields.number();
    fields.require(holder != resources.end() && fields.number() == sizeof(uint64_t) &&
                       pointer + sizeof(uint64_t) <= holder->bytes.size(),
                   "needs a 64-bit pointer among the program-scope variables");
    for (size_t index = 0; index < sizeof(uint64_t); ++index) {
      holder->bytes[pointer + index] = static_cast<char>(object >> 8 * index);
    }
    const auto place = static_cast<uint32_t>(holder - resources.begin());
    description_.relocations.push_back({place, pointer, place});
  }

  const Module& m_;
  TypeTable& types_;
  Description& description_;
  HostChoices& choices_;
  std::map<std::string_view, EntryPoint*> entries_;
  IdHashMap<EntryPoint*> kernels_;
  std::map<EntryPoint*, std::vector<Argument>> guessed_;
  std::vector<Id> relocations_;
};

void addFeature(Description& description, std::string_view name, std::string_view neededBy) {
  std::vector<DeviceNeed>& needs = description.deviceNeeds;
  if (std::ranges::find(needs, name, &DeviceNeed::name) != needs.end()) return;
  needs.push_back({DeviceNeed::Kind::Feature, std::string(name), std::string(neededBy)});
}

// Such a module keeps narrow types in memory without declaring the capabilities for that.
void addUndeclaredNeeds(const Module& m, Ids globals, Description& description) {
  for (const Id type : globals) {
    const uint32_t bits = m.opOf(type) == Op::TypePointer ? bitWidth(m, pointeeOf(m, type)) : 0;
    if (bits != 8 && bits != 16) continue;
    const StorageClass storage = storageOf(m, type);
    const std::string reason = fmt::format("{}-bit types in {}", bits, spec::nameOf(storage));
    if (storage == StorageClass::StorageBuffer || storage == StorageClass::PhysicalStorageBuffer) {
      addFeature(description, fmt::format("storageBuffer{}BitAccess", bits), reason);
    } else if (storage == StorageClass::Uniform) {
      addFeature(description, fmt::format("uniformAndStorageBuffer{}BitAccess", bits), reason);
    } else if (storage == StorageClass::PushConstant) {
      addFeature(description, fmt::format("storagePushConstant{}", bits), reason);
    }
  }
  for (const EntryPoint& entry : description.entryPoints) {
    if (entry.subgroupSize) {
      addFeature(description, "subgroupSizeControl", "a required subgroup size");
    }
  }
}

}  // namespace

void readClspvReflection(const Module& m, Ids globals, TypeTable& types, Description& description) {
  if (!m.mayImportOtherSets()) return;
  std::optional<Reader> reader;
  for (const Ids list : {globals, Ids(m.trailer)}) {
    for (const Id id : list) {
      if (!isReflection(m, id)) continue;
      if (!reader) reader.emplace(m, types, description);
      reader->read(id);
    }
  }
  if (!reader) return;
  reader->finish();
  addUndeclaredNeeds(m, globals, description);
}

}  // namespace spirula::reflect
