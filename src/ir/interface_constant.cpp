#include "ir/interface_constant.h"

#include "ir/constants.h"
#include "ir/types.h"

namespace spirula {
namespace {

constexpr uint32_t kMagic = 0x46495053;  // "SPIF"
// An instruction has at most 65,535 words, so a longer record goes on in another constant.
constexpr size_t kMaxWords = 60000;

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
};

bool isInterfaceConstant(const Module& m, Id id) {
  const Inst& inst = m[id];
  return inst.op == Op::SpecConstantComposite && inst.size != 0 &&
         constantBits(m, inst.operands().front().id()) == kMagic;
}

class Decoder {
 public:
  explicit Decoder(InterfaceConstant& content) : content_(content) {}

  void decode(std::span<const Operand> words) {
    while (words.size() >= 2 && words[1].word <= words.size() - 2) {
      const std::span<const Operand> payload = words.subspan(2, words[1].word);
      readField(static_cast<Field>(words[0].word), payload);
      words = words.subspan(2 + payload.size());
    }
  }

 private:
  void readField(Field field, std::span<const Operand> words) {
    if (field == Field::PreservesDenormals) content_.choices.preservesDenormals = true;
    if (field == Field::BindingsArePositions) content_.areBindingsPositions = true;
    if (words.empty()) return;
    if (field == Field::IndexBits) content_.choices.indexBits = words[0].word;
    if (field == Field::WorkDimSpecId) content_.choices.workDimSpecId = words[0].word;
    if (field == Field::Kernel) kernel_ = &content_.kernels[std::string(readString(words))];
    if (kernel_ == nullptr) return;
    if (field == Field::SubgroupSize) kernel_->subgroupSize = words[0].word;
    if (words.size() < 4) return;
    const ArgumentPlace place{static_cast<ArgumentPlace::Kind>(words[0].word), words[1].word,
                              words[2].word};
    const uint32_t position = words[3].word;
    if (field == Field::Argument) kernel_->arguments[place] = {.position = position};
    if (field == Field::ExtraArgument && words.size() >= 6 &&
        words[4].word <= static_cast<uint32_t>(Derivation::Kind::Offset)) {
      const auto kind = static_cast<Derivation::Kind>(words[4].word);
      kernel_->arguments[place] = {.derivation = Derivation{kind, position, words[5].word}};
    }
  }

  InterfaceConstant& content_;
  RecordedKernel* kernel_ = nullptr;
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
    for (const auto& [name, kernel] : content.kernels) encodeKernel(name, kernel);
    flush();
  }

 private:
  void encodeKernel(std::string_view name, const RecordedKernel& kernel) {
    std::vector<Operand> packedName;
    appendString(packedName, name);
    if (words_.size() + packedName.size() > kMaxWords) flush();
    add(Field::Kernel, packedName);
    if (kernel.subgroupSize) add(Field::SubgroupSize, {*kernel.subgroupSize});
    for (const auto& [place, role] : kernel.arguments) {
      if (words_.size() > kMaxWords) {
        flush();
        add(Field::Kernel, packedName);
      }
      if (const auto& from = role.derivation) {
        add(Field::ExtraArgument,
            {place.kind, place.first, place.second, from->position, from->kind, from->dimension});
      } else if (role.position) {
        add(Field::Argument, {place.kind, place.first, place.second, *role.position});
      }
    }
  }

  void add(Field field, Operands payload) {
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

InterfaceConstant readInterfaceConstant(const Module& m, Ids globals) {
  InterfaceConstant content;
  if (!m.mayHave(Op::SpecConstantComposite)) return content;
  for (const Id id : globals) {
    if (!isInterfaceConstant(m, id)) continue;
    std::vector<Operand> words;
    for (const Operand part : m[id].operands()) {
      words.emplace_back(static_cast<uint32_t>(constantBits(m, part.id()).value_or(0)));
    }
    Decoder(content).decode(std::span(words).subspan(1));
  }
  return content;
}

void writeInterfaceConstant(Module& m, const InterfaceConstant& content) {
  std::erase_if(m.globals, [&](Id id) { return isInterfaceConstant(m, id); });
  Encoder(m).encode(content);
}

}  // namespace spirula
