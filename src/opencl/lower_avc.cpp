// cl_intel_device_side_avc_motion_estimation, whose instructions are named after its functions.
#include <cctype>

#include "opencl/lowering.h"

namespace spirula::opencl {
namespace {

// "ime_set_weighted_sad" is "ImeSetWeightedSad".
std::string camelCase(std::string_view name) {
  std::string result;
  bool startsWord = true;
  for (const char letter : name) {
    if (letter != '_') {
      result += startsWord ? static_cast<char>(std::toupper(static_cast<uint8_t>(letter))) : letter;
    }
    startsWord = letter == '_';
  }
  return result;
}

const spec::OpSpec* findAvcOp(std::string_view stem) {
  return spec::findOp(fmt::format("SubgroupAvc{}INTEL", stem));
}

std::string stemOf(std::string_view name) {
  // Clang's header also declares one function without the "avc_".
  if (name == "intel_sub_group_ime_ref_window_size") return "ImeRefWindowSize";
  if (!name.starts_with(kAvcRow.pattern)) return {};
  return camelCase(name.substr(kAvcRow.pattern.size()));
}

// Where an instruction's name departs from the function's. Overloads differ in their lengths.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kRespellings{{
    {"", ""},
    {"MinorShapes", "MinorShape"},
    {"BestInterDistortion", "BestInterDistortions"},
    {"SkcBilinear", "Bilinear"},
    {"StreamoutMajor", "StreamoutSingleReferenceMajor"},
    {"StreamoutMajor", "StreamoutDualReferenceMajor"},
    {"ConfigureIpe", "ConfigureIpeLuma"},
    {"ConfigureIpe", "ConfigureIpeLumaChroma"},
    {"WithMultiReference", "WithMultiReferenceInterlaced"},
}};

const spec::OpSpec* findInstruction(const std::string& stem, std::optional<size_t> operandCount) {
  for (const auto& [from, to] : kRespellings) {
    const size_t at = stem.find(from);
    if (at == std::string::npos) continue;
    const spec::OpSpec* op = findAvcOp(std::string(stem).replace(at, from.size(), to));
    if (op && operandCount.value_or(op->operands.size()) == op->operands.size()) return op;
  }
  return nullptr;
}

// The IME, REF and SIC stages have wrappers for the functions that the MCE stage has for all.
constexpr size_t kStageSize = 3;
std::string commonStemOf(const std::string& stem) { return "Mce" + stem.substr(kStageSize); }

bool isStaged(std::string_view stem) {
  return stem.starts_with("Ime") || stem.starts_with("Ref") || stem.starts_with("Sic");
}

// An image and the call's one sampler make each image operand.
std::vector<Operand> operandsOf(Lowering& call) {
  Module& m = call.m;
  std::vector<Operand> operands;
  Id sampler;
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    const Id value = call.operand(index, Parameter::Handle);
    if (m.opOf(m.typeOf(value)) == Op::TypeSampler) {
      sampler = value;
    } else {
      operands.emplace_back(value);
    }
  }
  for (Operand& operand : operands) {
    const Id type = m.typeOf(operand.id());
    if (m.opOf(type) != Op::TypeImage) continue;
    call.require(bool(sampler), "it needs a sampler");
    operand = call.b.emit(Op::VmeImageINTEL, m.intern(Op::TypeVmeImageINTEL, {}, {type}),
                          {operand, sampler});
  }
  return operands;
}

Id lowerWrapper(Lowering& call, const std::string& stem, std::vector<Operand>& operands) {
  const spec::OpSpec* common =
      isStaged(stem) ? findInstruction(commonStemOf(stem), operands.size()) : nullptr;
  call.require(common && !operands.empty(), "it has the wrong number of arguments");
  const std::string stage = stem.substr(0, kStageSize);
  const bool isSetter = stem.substr(kStageSize).starts_with("Set");
  const std::string_view object = isSetter ? "Payload" : "Result";
  const Id own = call.m.typeOf(operands.back().id());
  const Id shared =
      handleTypeOf(call.m, isSetter ? Primitive::AvcMcePayload : Primitive::AvcMceResult);
  operands.back() = call.b.emit(findAvcOp(fmt::format("{}ConvertToMce{}", stage, object))->op,
                                shared, {operands.back()});
  if (!isSetter) return call.emit(common->op, operands);
  const Id changed = call.b.emit(common->op, shared, operands);
  return call.b.emit(findAvcOp(fmt::format("MceConvertTo{}Payload", stage))->op, own, {changed});
}

}  // namespace

bool isAvcFunction(std::string_view name) {
  const std::string stem = stemOf(name);
  return !stem.empty() && (findInstruction(stem, std::nullopt) ||
                           (isStaged(stem) && findInstruction(commonStemOf(stem), std::nullopt)));
}

Id lowerAvc(Lowering& call) {
  std::vector<Operand> operands = operandsOf(call);
  const std::string stem = stemOf(call.builtin.name);
  const spec::OpSpec* op = findInstruction(stem, operands.size());
  return op ? call.emit(op->op, operands) : lowerWrapper(call, stem, operands);
}

}  // namespace spirula::opencl
