#include "from_llvm/metadata/decorations.h"

#include <algorithm>
#include <array>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/types.h"
#include "opencl/mangling/prefix.h"

namespace spirula::from_llvm {

namespace {

struct LoopProperty {
  std::string_view name;  // After "llvm.loop.".
  LoopControl control;
  bool takesCount;
};

// In the order of the bits, which is that of their parameters.
constexpr LoopProperty kLoopProperties[] = {
    {"unroll.enable", LoopControl::Unroll, false},
    {"unroll.full", LoopControl::Unroll, false},
    {"unroll.disable", LoopControl::DontUnroll, false},
    {"ivdep.enable", LoopControl::DependencyInfinite, false},
    {"ivdep.safelen", LoopControl::DependencyLength, true},
    {"unroll.count", LoopControl::PartialCount, true},
    {"ii.count", LoopControl::InitiationIntervalINTEL, true},
    {"max_concurrency.count", LoopControl::MaxConcurrencyINTEL, true},
    {"intel.pipelining.enable", LoopControl::PipelineEnableINTEL, true},
    {"coalesce.count", LoopControl::LoopCoalesceINTEL, true},
    {"max_interleaving.count", LoopControl::MaxInterleavingINTEL, true},
    {"intel.speculated.iterations.count", LoopControl::SpeculatedIterationsINTEL, true},
    {"fusion.disable", LoopControl::NoFusionINTEL, false},
    {"intel.max_reinvocation_delay.count", LoopControl::MaxReinvocationDelayINTEL, true},
};

// The loop's node for each of `kLoopProperties`, if it has one.
std::array<MetadataRef, std::size(kLoopProperties)> findLoopProperties(const Metadata& metadata,
                                                                       MetadataRef loop) {
  std::array<MetadataRef, std::size(kLoopProperties)> nodes{};
  for (const MetadataRef node : metadata.tuple(loop)) {
    std::string_view name = metadata.string(metadata.element(node, 0));
    if (!opencl::consumePrefix(name, "llvm.loop.")) continue;
    for (size_t index = 0; index < nodes.size(); ++index) {
      if (kLoopProperties[index].name == name && nodes[index] == 0) nodes[index] = node;
    }
  }
  return nodes;
}

bool contradicts(LoopControl control, LoopControl added) {
  using enum LoopControl;
  const auto hasBoth = [both = control | added](LoopControl first, LoopControl second) {
    return hasBits(both, first) && hasBits(both, second);
  };
  return hasBoth(DontUnroll, Unroll | PartialCount) ||
         hasBoth(DependencyInfinite, DependencyLength);
}

bool isPlainValue(OperandKind kind, uint32_t value) {
  const auto isPlain = [&](uint32_t item) {
    const spec::Enumerant* found = spec::findEnumerant(kind, item);
    return found != nullptr && found->parameters.empty();
  };
  if (spec::of(kind).kindClass == spec::KindClass::ValueEnum) return isPlain(value);
  for (uint32_t rest = value; rest != 0; rest &= rest - 1) {
    if (!isPlain(rest & (0 - rest))) return false;
  }
  return true;
}

bool decodeParameter(const Context& context, OperandKind kind, MetadataRef node,
                     std::vector<Operand>& operands) {
  if (kind == OperandKind::LiteralString) {
    const std::string_view text = context.bitcode.metadata.string(node);
    appendString(operands, text.substr(0, text.find('\0')));
    return !text.empty();
  }
  const std::optional<int64_t> integer = context.bitcode.integer(node);
  if (!integer) return false;
  const auto word = static_cast<uint32_t>(*integer);
  switch (spec::of(kind).kindClass) {
  case spec::KindClass::Id: operands.emplace_back(u32Constant(context.m, word)); return true;
  case spec::KindClass::Literal: operands.emplace_back(word); return true;
  case spec::KindClass::Composite: return false;
  default: operands.emplace_back(word); return isPlainValue(kind, word);
  }
}

// The importer sets these itself, or they would change a type's layout or a variable's role.
// spirv-val cannot parse a module that has InitModeINTEL, which only FPGA tools read.
bool isReserved(Decoration decoration) {
  return decoration == Decoration::InitModeINTEL || decoration == Decoration::LinkageAttributes ||
         decoration == Decoration::BuiltIn || decoration == Decoration::SpecId ||
         decoration == Decoration::CPacked || decoration == Decoration::ArrayStride ||
         decoration == Decoration::Offset;
}

// Cache controls are meant to, once for each level, but spirv-val does not accept that.
bool mayRepeat(Decoration decoration) {
  return decoration == Decoration::FuncParamAttr || decoration == Decoration::UserSemantic;
}

bool isCacheControl(std::optional<int64_t> number) {
  return number == static_cast<int64_t>(Decoration::CacheControlLoadINTEL) ||
         number == static_cast<int64_t>(Decoration::CacheControlStoreINTEL);
}

// From a decoration's number and its parameters.
void applyDecoration(const Context& context, Id target, std::span<const MetadataRef> words) {
  const auto number = words.empty() ? std::nullopt : context.bitcode.integer(words[0]);
  if (!number) return;
  const auto decoration = static_cast<Decoration>(*number);
  const std::optional<std::vector<Operand>> parameters =
      decodeEnumerant(context, OperandKind::Decoration, *number, words.subspan(1));
  if (!parameters || isReserved(decoration)) return;
  if (mayRepeat(decoration) || !hasDecoration(context.m, target, decoration)) {
    decorate(context.m, target, decoration, *parameters);
  }
}

}  // namespace

std::optional<std::vector<Operand>> decodeEnumerant(const Context& context, OperandKind kind,
                                                    int64_t value,
                                                    std::span<const MetadataRef> parameters) {
  const spec::Enumerant* enumerant = spec::findEnumerant(kind, static_cast<uint32_t>(value));
  if (enumerant == nullptr) return std::nullopt;
  std::vector<Operand> operands;
  size_t next = 0;
  for (const spec::OperandSpec& parameter : enumerant->parameters) {
    if (parameter.quantifier == spec::Quantifier::One && next == parameters.size()) {
      return std::nullopt;
    }
    const size_t end = parameter.quantifier == spec::Quantifier::Many
                           ? parameters.size()
                           : std::min(next + 1, parameters.size());
    for (; next < end; ++next) {
      if (!decodeParameter(context, parameter.kind, parameters[next], operands))
        return std::nullopt;
    }
  }
  return next == parameters.size() ? std::optional(operands) : std::nullopt;
}

void applyDecorations(const Context& context, Id target, MetadataRef list) {
  const Metadata& metadata = context.bitcode.metadata;
  for (const MetadataRef item : metadata.tuple(list)) {
    applyDecoration(context, target, metadata.tuple(item));
  }
}

Id applyCacheControls(Builder& b, const Context& context, Id pointer, Id pointee, MetadataRef list,
                      std::optional<int64_t> operand) {
  Module& m = b.m;
  if (list == 0 || !isPointer(m, m.typeOf(pointer))) return pointer;
  const Id carrier = m.create(Op::Nop, {}, {}, b.loc);
  for (const MetadataRef item : context.bitcode.metadata.tuple(list)) {
    const std::span<const MetadataRef> words = context.bitcode.metadata.tuple(item);
    if (words.empty() || !isCacheControl(context.bitcode.integer(words[0]))) continue;
    if (!operand) {
      applyDecoration(context, carrier, words);
    } else if (context.bitcode.integer(words.back()) == operand) {
      applyDecoration(context, carrier, words.first(words.size() - 1));
    }
  }
  if (!m[carrier].annotations) return pointer;

  const bool isNumber = pointee && isPlainScalar(m, pointee) && !isPointer(m, pointee);
  const Id typed = b.typedPointer(pointer, isNumber ? pointee : intType(m, 8));
  m.define(carrier, Op::PtrAccessChain, m.typeOf(typed), {typed, u32Constant(m, 0)});
  return b.bitcast(b.append(carrier), m.typeOf(pointer));
}

Id loopHint(const Context& context, MetadataRef loop, Loc loc) {
  const Metadata& metadata = context.bitcode.metadata;
  LoopControl control = LoopControl::None;
  std::vector<Operand> operands(1);
  const auto nodes = findLoopProperties(metadata, loop);
  for (size_t index = 0; index < nodes.size(); ++index) {
    const LoopProperty& property = kLoopProperties[index];
    const MetadataRef node = nodes[index];
    if (node == 0) continue;
    const std::optional<int64_t> count = context.bitcode.integer(metadata.element(node, 1));
    if (property.takesCount && !count) continue;
    LoopControl added = property.control;
    if (added == LoopControl::PartialCount && count == 1) added = LoopControl::DontUnroll;
    if (contradicts(control, added)) continue;
    control |= added;
    if (property.takesCount && added == property.control) {
      operands.emplace_back(static_cast<uint32_t>(count.value_or(0)));
    }
  }
  operands[0] = control;
  return control == LoopControl::None ? Id{} : context.m.create(Op::LoopHint, {}, operands, loc);
}

}  // namespace spirula::from_llvm
