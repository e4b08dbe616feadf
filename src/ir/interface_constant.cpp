#include "ir/interface_constant.h"

#include <algorithm>
#include <cstring>

#include "ir/constants.h"
#include "ir/types.h"

namespace spirula {
namespace {

constexpr uint32_t kMagic = 0x46495053;  // "SPIF"
// An instruction has at most 65,535 words, so a longer record goes on in another constant.
constexpr size_t kMaxWords = 60000;
constexpr size_t kBytesPerField = 1024;

// Each is written as its number, the count of its words, and those.
enum class Field : uint32_t {
  IndexBits = 1,
  PreservesDenormals = 2,
  WorkDimSpecId = 3,
  Kernel = 4,  // The fields after it are of the kernel with this name.
  SubgroupSize = 5,
  Argument = 6,
  ExtraArgument = 7,
  BindingsArePositions = 8,
  LaunchConstant = 9,
  Resource = 10,
  Bytes = 11,
  PrintfFormat = 12,
  Constructor = 13,
};

// The bits of an argument's traits.
constexpr uint32_t kAddress = 1, kToReadOnly = 2, kToFloats = 4, kImplicit = 8;

using Words = std::span<const Operand>;

template <typename Enum>
bool isUpTo(Operand word, Enum last) {
  return word.word <= static_cast<uint32_t>(last);
}

template <typename T>
std::vector<T> valuesOf(std::map<uint32_t, T>& items) {
  std::vector<T> values;
  values.reserve(items.size());
  for (auto& [key, value] : items) values.push_back(std::move(value));
  return values;
}

std::vector<uint32_t> numbersOf(Words words) {
  std::vector<uint32_t> numbers;
  numbers.reserve(words.size());
  for (const Operand word : words) numbers.push_back(word.word);
  return numbers;
}

// The constants of a record may come in any order.
class Decoder {
 public:
  void decode(Words words) {
    kernel_ = nullptr;
    while (words.size() >= 2 && words[1].word <= words.size() - 2) {
      const Words payload = words.subspan(2, words[1].word);
      readField(static_cast<Field>(words[0].word), payload);
      words = words.subspan(2 + payload.size());
    }
  }

  InterfaceConstant finish() {
    for (const auto& [place, bytes] : bytes_) {
      const auto [binding, offset] = place;
      const auto found = resources_.find(binding);
      if (found == resources_.end() || offset >= found->second.size) continue;
      std::string& all = found->second.bytes;
      const size_t count = std::min<size_t>(bytes.size(), found->second.size - offset);
      all.resize(std::max(all.size(), offset + count));
      all.replace(offset, count, bytes, 0, count);
    }
    content_.program = {valuesOf(resources_), valuesOf(formats_), valuesOf(constructors_)};
    return std::move(content_);
  }

 private:
  void readField(Field field, Words words) {
    const auto has = [&](size_t count) { return words.size() >= count; };
    HostChoices& choices = content_.choices;
    switch (field) {
    case Field::IndexBits:
      if (has(1)) choices.indexBits = words[0].word;
      break;
    case Field::PreservesDenormals: choices.preservesDenormals = true; break;
    case Field::WorkDimSpecId:
      if (has(1)) choices.workDimSpecId = words[0].word;
      break;
    case Field::BindingsArePositions: content_.areBindingsPositions = true; break;
    case Field::Kernel: kernel_ = &content_.kernels[std::string(readString(words))]; break;
    case Field::SubgroupSize:
      if (kernel_ != nullptr && has(1)) kernel_->subgroupSize = words[0].word;
      break;
    case Field::Argument:
    case Field::ExtraArgument:
      if (kernel_ != nullptr && has(4)) readArgument(field, words);
      break;
    case Field::LaunchConstant:
      if (has(3) && isUpTo(words[0], LaunchConstant::Kind::EnqueuedWorkgroupSize) &&
          words[1].word < 3) {
        choices.launchConstants.push_back(
            {static_cast<LaunchConstant::Kind>(words[0].word), words[1].word, words[2].word});
      }
      break;
    case Field::Resource:
      if (has(4) && isUpTo(words[1], Resource::Kind::Printf)) readResource(words);
      break;
    case Field::Bytes:
      if (!has(2)) break;
      bytes_[{words[0].word, words[1].word}].assign(reinterpret_cast<const char*>(words.data() + 2),
                                                    words.subspan(2).size_bytes());
      break;
    case Field::PrintfFormat:
      if (!has(2) || words[1].word > words.size() - 2) break;
      formats_[words[0].word] = {std::string(readString(words.subspan(2 + words[1].word))),
                                 numbersOf(words.subspan(2, words[1].word))};
      break;
    case Field::Constructor:
      if (has(1)) constructors_[words[0].word] = readString(words.subspan(1));
      break;
    }
  }

  void readArgument(Field field, Words words) {
    const ArgumentPlace place{static_cast<ArgumentPlace::Kind>(words[0].word), words[1].word,
                              words[2].word};
    const uint32_t position = words[3].word;
    if (field == Field::Argument) {
      kernel_->arguments[place] = {.position = position, .traits = traitsOf(words.subspan(4))};
    } else if (words.size() >= 6 && isUpTo(words[4], Derivation::Kind::ChannelType)) {
      const auto kind = static_cast<Derivation::Kind>(words[4].word);
      kernel_->arguments[place] = {.derivation = Derivation{kind, position, words[5].word}};
    }
  }

  static ArgumentTraits traitsOf(Words words) {
    if (words.size() < 3 || words[2].word > words.size() - 3) return {};
    const auto has = [&](uint32_t bit) { return (words[0].word & bit) != 0; };
    return {has(kAddress),
            has(kToReadOnly),
            words[1].word,
            has(kToFloats),
            numbersOf(words.subspan(3, words[2].word)),
            has(kImplicit)};
  }

  void readResource(Words words) {
    Resource resource{.kind = static_cast<Resource::Kind>(words[1].word),
                      .name = std::string(readString(words.subspan(4))),
                      .size = words[2].word,
                      .binding = words[0].word};
    if (resource.kind == Resource::Kind::Sampler) {
      resource.samplerBits = words[3].word;
    } else {
      resource.isExternallyInitialized = (words[3].word & 1) != 0;
    }
    resources_[words[0].word] = std::move(resource);
  }

  InterfaceConstant content_;
  RecordedKernel* kernel_ = nullptr;
  std::map<uint32_t, Resource> resources_;
  std::map<std::pair<uint32_t, uint32_t>, std::string> bytes_;  // By binding and offset.
  std::map<uint32_t, PrintfFormat> formats_;
  std::map<uint32_t, std::string> constructors_;
};

class Encoder {
 public:
  explicit Encoder(Module& m) : m_(m) {}

  void encode(const InterfaceConstant& content) {
    const HostChoices& choices = content.choices;
    if (choices.indexBits) add(Field::IndexBits, {*choices.indexBits});
    if (choices.preservesDenormals) add(Field::PreservesDenormals, {});
    if (choices.workDimSpecId) add(Field::WorkDimSpecId, {*choices.workDimSpecId});
    if (content.areBindingsPositions) add(Field::BindingsArePositions, {});
    for (const LaunchConstant& constant : choices.launchConstants) {
      add(Field::LaunchConstant, {constant.kind, constant.axis, constant.specId});
    }
    encodeProgram(content.program);
    for (const auto& [name, kernel] : content.kernels) encodeKernel(name, kernel);
    flush();
  }

 private:
  void encodeProgram(const ProgramResources& program) {
    for (const Resource& resource : program.resources) {
      const uint32_t settings = resource.samplerBits | (resource.isExternallyInitialized ? 1 : 0);
      addWithText(Field::Resource, {resource.binding, resource.kind, resource.size, settings},
                  resource.name);
      encodeBytes(resource);
    }
    for (uint32_t index = 0; index < program.printfFormats.size(); ++index) {
      const auto& [text, sizes] = program.printfFormats[index];
      std::vector<Operand> words{index, static_cast<uint32_t>(sizes.size())};
      words.insert(words.end(), sizes.begin(), sizes.end());
      addWithText(Field::PrintfFormat, std::move(words), text);
    }
    for (uint32_t index = 0; index < program.constructors.size(); ++index) {
      addWithText(Field::Constructor, {index}, program.constructors[index]);
    }
  }

  void encodeBytes(const Resource& resource) {
    for (size_t offset = 0; offset < resource.bytes.size(); offset += kBytesPerField) {
      std::string_view part = std::string_view(resource.bytes).substr(offset, kBytesPerField);
      part = part.substr(0, part.find_last_not_of('\0') + 1);
      if (part.empty()) continue;
      std::vector<Operand> words{resource.binding, static_cast<uint32_t>(offset)};
      words.resize(2 + ceilDiv(part.size(), 4));
      std::memcpy(static_cast<void*>(&words[2]), part.data(), part.size());
      add(Field::Bytes, words);
    }
  }

  void encodeKernel(std::string_view name, const RecordedKernel& kernel) {
    kernel_.clear();
    addWithText(Field::Kernel, {}, name);
    appendString(kernel_, name);
    if (kernel.subgroupSize) add(Field::SubgroupSize, {*kernel.subgroupSize});
    for (const auto& [place, role] : kernel.arguments) {
      if (const auto& from = role.derivation) {
        add(Field::ExtraArgument,
            {place.kind, place.first, place.second, from->position, from->kind, from->dimension});
      } else if (role.position) {
        std::vector<Operand> words{place.kind, place.first, place.second, *role.position};
        if (role.traits != ArgumentTraits{}) appendTraits(words, role.traits);
        add(Field::Argument, words);
      }
    }
  }

  static void appendTraits(std::vector<Operand>& words, const ArgumentTraits& traits) {
    const uint32_t bits =
        (traits.isAddress ? kAddress : 0) | (traits.pointsToReadOnly ? kToReadOnly : 0) |
        (traits.pointsToFloats ? kToFloats : 0) | (traits.isImplicit ? kImplicit : 0);
    const std::vector<uint32_t>& offsets = traits.addressOffsets;
    words.insert(words.end(), {bits, traits.pointeeBits, static_cast<uint32_t>(offsets.size())});
    words.insert(words.end(), offsets.begin(), offsets.end());
  }

  void addWithText(Field field, std::vector<Operand> words, std::string_view text) {
    appendString(words, text);
    add(field, words);
  }

  void add(Field field, Operands payload) {
    if (words_.size() + payload.size() > kMaxWords) {
      flush();
      if (!kernel_.empty()) append(Field::Kernel, kernel_);
    }
    append(field, payload);
  }

  void append(Field field, Operands payload) {
    words_.insert(words_.end(), {field, static_cast<uint32_t>(payload.size())});
    words_.insert(words_.end(), payload.begin(), payload.end());
  }

  void flush() {
    if (words_.empty()) return;
    std::vector<Operand> parts{u32Constant(m_, kMagic)};
    for (const Operand word : words_) parts.emplace_back(u32Constant(m_, word.word));
    const Id type = arrayType(m_, intType(m_, 32), parts.size());
    m_.globals.push_back(m_.create(Op::SpecConstantComposite, type, parts));
    words_.clear();
  }

  Module& m_;
  std::vector<Operand> words_;
  std::vector<Operand> kernel_;  // The name of the one whose fields these are.
};

}  // namespace

std::optional<ArgumentPlace> placeOfVariable(const KernelArgument& argument) {
  using enum ArgumentPlace::Kind;
  if (argument.binding) return {{Descriptor, argument.set.value_or(0), *argument.binding}};
  if (argument.offset) return {{PushConstant, static_cast<uint32_t>(*argument.offset)}};
  if (argument.lengthSpecId) return {{SizedLocal, *argument.lengthSpecId}};
  if (argument.kind == ArgumentKind::LocalMemory && argument.position) {
    return {{FixedLocal, *argument.position}};
  }
  return std::nullopt;
}

bool isInterfaceConstant(const Module& m, Id id) {
  const Inst& inst = m[id];
  return inst.op == Op::SpecConstantComposite && inst.size != 0 &&
         constantBits(m, inst.operands().front().id()) == kMagic;
}

InterfaceConstant readInterfaceConstant(const Module& m, Ids globals) {
  if (!m.mayHave(Op::SpecConstantComposite)) return {};
  Decoder decoder;
  for (const Id id : globals) {
    if (!isInterfaceConstant(m, id)) continue;
    std::vector<Operand> words;
    for (const Operand part : m[id].operands()) {
      words.emplace_back(static_cast<uint32_t>(constantBits(m, part.id()).value_or(0)));
    }
    decoder.decode(std::span(words).subspan(1));
  }
  return decoder.finish();
}

void writeInterfaceConstant(Module& m, const InterfaceConstant& content) {
  std::erase_if(m.globals, [&](Id id) { return isInterfaceConstant(m, id); });
  Encoder(m).encode(content);
}

}  // namespace spirula
