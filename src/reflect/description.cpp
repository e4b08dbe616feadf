// A description's text for people.
#include "reflect/description.h"

#include <fmt/format.h>

#include <bit>
#include <iterator>

#include "support/bits.h"

namespace spirula::reflect {
namespace {

std::string placeOf(const Argument& argument) {
  std::string text;
  const auto out = std::back_inserter(text);
  if (argument.set) fmt::format_to(out, ", set {}", *argument.set);
  if (argument.binding) fmt::format_to(out, ", binding {}", *argument.binding);
  if (argument.location) fmt::format_to(out, ", location {}", *argument.location);
  if (argument.offset) fmt::format_to(out, ", offset {}", *argument.offset);
  if (argument.size) fmt::format_to(out, ", size {}", *argument.size);
  if (argument.descriptors) {
    text += *argument.descriptors == 0 ? ", any number of descriptors"
                                       : fmt::format(", {} descriptors", *argument.descriptors);
  }
  if (argument.lengthSpecId) {
    fmt::format_to(out, ", length from specialization constant {}", *argument.lengthSpecId);
  }
  if (const auto& image = argument.image) {
    fmt::format_to(out, ", {}{}{}, {}, {} texels", spec::nameOf(image->dim),
                   image->isArrayed ? " array" : "", image->isStorage ? ", storage" : "",
                   nameOf(image->access), texelNameOf(argument));
  }
  const ArgumentTraits& traits = argument.traits;
  if (traits.isAddress) text += ", as its 64-bit address";
  if (!traits.addressOffsets.empty()) {
    fmt::format_to(out, ", with addresses at bytes {}", fmt::join(traits.addressOffsets, ", "));
  }
  if (traits.isImplicit) text += ", sized by the launch";
  if (argument.isReadOnly) text += ", read-only";
  if (const auto& from = argument.derivation) {
    fmt::format_to(out, "; the {} of argument {}", nameOf(from->kind), from->position);
    if (from->kind <= Derivation::Kind::Stride) {
      fmt::format_to(out, " in dimension {}", from->dimension);
    }
  }
  return text;
}

// A block of one member at its start says nothing that the member does not.
bool isWrapper(const Type& type) {
  return type.members.size() == 1 && type.members[0].offset == 0 && type.members[0].name.empty();
}

void appendArgument(const Types& types, const Argument& argument, std::string& text) {
  std::string type = "?";
  if (argument.type != kNoType) {
    const Type& whole = types[argument.type];
    const Type& data = isWrapper(whole) ? types[whole.members[0].type] : whole;
    type = printable(data.spelling);
    if (data.kind == TypeKind::Array) type += fmt::format(" with stride {}", data.stride);
  }
  fmt::format_to(std::back_inserter(text), "  {:>2}  {}{}{} ({}{})\n",
                 argument.position ? std::to_string(*argument.position) : "",
                 printable(argument.name), argument.name.empty() ? "" : ": ", type,
                 nameOf(argument.kind), placeOf(argument));
}

void appendEntryPoint(const Types& types, const EntryPoint& entry, std::string& text) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "\nentry point {} ({})\n", printable(entry.name), entry.model);
  if (entry.workgroup) {
    std::string_view separator = "  workgroup size: ";
    for (const WorkgroupAxis& axis : *entry.workgroup) {
      fmt::format_to(out, "{}{}", separator, axis.size);
      if (axis.specId) fmt::format_to(out, " (specialization constant {})", *axis.specId);
      separator = ", ";
    }
    text += '\n';
  }
  if (entry.subgroupSize) fmt::format_to(out, "  subgroup size: {}\n", *entry.subgroupSize);
  if (entry.needsFullSubgroups) text += "  subgroups must be full, for cooperative matrices\n";
  for (const auto& [what, widths] :
       {std::pair{"signed zeros, infinities and NaNs", entry.specialsPreserved},
        std::pair{"denormals", entry.denormalsPreserved}}) {
    if (widths == 0) continue;
    fmt::format_to(out, "  preserves {} of f{}\n", what, fmt::join(widthsIn(widths), ", f"));
  }
  if (entry.workgroupBytes != 0) {
    fmt::format_to(out, "  workgroup memory: {} bytes\n", entry.workgroupBytes);
  }
  for (const Argument& argument : entry.arguments) appendArgument(types, argument, text);
}

void appendResource(const Resource& resource, std::string& text) {
  constexpr size_t kBytesShown = 16;
  const auto out = std::back_inserter(text);
  text += resource.pushOffset ? fmt::format("  address pushed at {}", *resource.pushOffset)
                              : fmt::format("  set {}, binding {}", resource.set, resource.binding);
  fmt::format_to(out, ": {}{}{}{}", resource.isUniformBuffer ? "uniform " : "",
                 nameOf(resource.kind),
                 resource.name.empty() || resource.kind == Resource::Kind::Printf ? "" : " ",
                 resource.kind == Resource::Kind::Printf ? "" : printable(resource.name));
  if (resource.kind == Resource::Kind::Sampler) {
    const SamplerSettings sampler = samplerSettingsOf(resource.samplerBits);
    fmt::format_to(out, ", {} coordinates, addressing {}, filter {}\n",
                   sampler.isNormalized ? "normalized" : "unnormalized", sampler.addressing,
                   sampler.filter);
    return;
  }
  fmt::format_to(out, " of {} bytes, ", resource.size);
  text +=
      resource.bytes.empty() ? "zeros" : "starting " + toHex(resource.bytes.substr(0, kBytesShown));
  text += resource.isExternallyInitialized ? ", which the host may set\n" : "\n";
}

void appendProgram(const ProgramResources& program, std::string& text) {
  const auto out = std::back_inserter(text);
  if (!program.resources.empty()) text += "\nthe host provides\n";
  for (const Resource& resource : program.resources) appendResource(resource, text);
  if (!program.printfFormats.empty()) text += "\nprintf formats\n";
  for (size_t index = 0; index < program.printfFormats.size(); ++index) {
    fmt::format_to(out, "  {:>2}  \"{}\"\n", index, printable(program.printfFormats[index].text));
  }
  if (!program.constructors.empty()) text += "\nconstructors, to launch first\n";
  for (const std::string& name : program.constructors)
    fmt::format_to(out, "  {}\n", printable(name));
}

void appendStructs(const Description& description, std::string& text) {
  const Types& types = description.types;
  std::vector<bool> isDrawn(types.size(), true);
  for (const EntryPoint& entry : description.entryPoints) {
    for (const Argument& argument : entry.arguments) {
      if (argument.type != kNoType && isWrapper(types[argument.type])) {
        isDrawn[argument.type] = false;
      }
    }
  }
  for (TypeIndex index = 0; index < types.size(); ++index) {
    if (types[index].kind == TypeKind::Struct && isDrawn[index]) {
      text += '\n' + drawStruct(types, index);
    }
  }
}

}  // namespace

std::string_view nameOf(ArgumentKind kind) {
  constexpr std::string_view kNames[] = {
      "storage buffer", "uniform buffer", "push constant", "global pointer", "constant pointer",
      "local memory",   "value",          "image",         "sampled image",  "sampler",
      "input",          "output",         "other"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view nameOf(Derivation::Kind kind) {
  constexpr std::string_view kNames[] = {
      "size", "stride", "offset", "sampler settings", "channel order", "channel type"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view nameOf(Resource::Kind kind) {
  constexpr std::string_view kNames[] = {"variable", "constant", "sampler", "printf buffer"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view nameOf(LaunchConstant::Kind kind) {
  constexpr std::string_view kNames[] = {"global offset",  "first global id",
                                         "first group id", "group count",
                                         "global size",    "enqueued workgroup size"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view texelNameOf(const Argument& argument) {
  constexpr std::string_view kByType[] = {"", "float", "signed", "unsigned"};
  constexpr std::string_view kByUse[] = {"any", "float", "integer"};
  const ImageFacts::Texel texel = argument.image->texel;
  return texel == ImageFacts::Texel::Unknown ? kByUse[static_cast<size_t>(argument.texelUse)]
                                             : kByType[static_cast<size_t>(texel)];
}

std::string_view nameOf(AccessQualifier access) {
  if (access == AccessQualifier::ReadOnly) return "read";
  return access == AccessQualifier::WriteOnly ? "write" : "read-write";
}

SamplerSettings samplerSettingsOf(uint32_t bits) {
  constexpr std::string_view kModes[] = {"none", "clamp to edge", "clamp", "repeat",
                                         "mirrored repeat"};
  const uint32_t mode = bits >> 1 & 7;
  return {(bits & 1) != 0, kModes[mode < std::size(kModes) ? mode : 0],
          (bits & 0x20) != 0 ? "linear" : "nearest"};
}

std::string_view nameOf(DeviceNeed::Kind kind) {
  constexpr std::string_view kNames[] = {"feature", "extension", "property", "subgroup operation"};
  return kNames[static_cast<size_t>(kind)];
}

std::string formatScalar(const Type& type, uint64_t bits) {
  if (type.kind == TypeKind::Bool) return bits != 0 ? "true" : "false";
  if (type.kind == TypeKind::Float && type.width == 64) {
    return fmt::to_string(std::bit_cast<double>(bits));
  }
  if (type.kind == TypeKind::Float && type.width >= 16) {
    const FloatFormat format = type.width == 32 ? kSingle : type.isBFloat ? kBFloat16 : kHalf;
    return fmt::to_string(static_cast<float>(decodeFloat(bits, format)));
  }
  return type.isSigned ? fmt::to_string(signExtend(bits, type.width))
                       : fmt::to_string(bits & lowBits(type.width));
}

std::vector<uint32_t> widthsIn(uint32_t sum) {
  std::vector<uint32_t> widths;
  for (const uint32_t width : {16U, 32U, 64U}) {
    if ((sum & width) != 0) widths.push_back(width);
  }
  return widths;
}

std::string toHex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes)
    fmt::format_to(std::back_inserter(text), "{:02x}", static_cast<uint8_t>(byte));
  return text;
}

std::string printable(std::string_view name) {
  std::string text;
  for (const char c : name) {
    if (const auto byte = static_cast<unsigned char>(c); byte < 0x20 || byte == 0x7f) {
      text += fmt::format("\\{:02X}", byte);
    } else {
      text += c;
    }
  }
  return text;
}

std::string toText(const Description& description) {
  std::string text = fmt::format("SPIR-V {} for {}: {} addressing, {} memory model\n",
                                 description.version, description.isKernel ? "OpenCL" : "Vulkan",
                                 description.addressingModel, description.memoryModel);
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "capabilities: {}\n", fmt::join(description.capabilities, ", "));
  if (!description.extensions.empty()) {
    text += printable(fmt::format("extensions: {}", fmt::join(description.extensions, ", ")));
    text += '\n';
  }
  const HostChoices& choices = description.choices;
  if (choices.indexBits) fmt::format_to(out, "index: {} bits\n", *choices.indexBits);
  if (choices.preservesDenormals) text += "denormals: preserve\n";
  if (description.usesAddresses) text += "pointers: addresses\n";
  if (choices.workDimSpecId) {
    fmt::format_to(out, "work dimensions: specialization constant {}\n", *choices.workDimSpecId);
  }
  if (choices.subgroupSizeSpecId) {
    fmt::format_to(out, "subgroup size: specialization constant {}\n", *choices.subgroupSizeSpecId);
  }
  for (const LaunchConstant& constant : choices.launchConstants) {
    if (!constant.pushOffset) continue;  // The others are among the specialization constants.
    fmt::format_to(out, "{} along {}: push constant at {}\n", nameOf(constant.kind),
                   "xyz"[constant.axis], *constant.pushOffset);
  }
  if (!description.deviceNeeds.empty()) text += "the device needs:\n";
  for (const DeviceNeed& need : description.deviceNeeds) {
    fmt::format_to(out, "  {} {}, for {}", nameOf(need.kind), need.name, need.neededBy);
    if (need.coreSince != 0) fmt::format_to(out, " (part of Vulkan 1.{})", need.coreSince % 10);
    text += '\n';
  }
  for (const EntryPoint& entry : description.entryPoints) {
    appendEntryPoint(description.types, entry, text);
  }
  appendProgram(description.program, text);
  if (!description.specConstants.empty()) text += "\nspecialization constants\n";
  for (const SpecConstant& constant : description.specConstants) {
    const Type& type = description.types[constant.type];
    fmt::format_to(out, "  {:>2}  {}{}{} = {}\n", constant.id, printable(constant.name),
                   constant.name.empty() ? "" : ": ", type.spelling,
                   formatScalar(type, constant.defaultBits));
  }
  appendStructs(description, text);
  return text;
}

}  // namespace spirula::reflect
