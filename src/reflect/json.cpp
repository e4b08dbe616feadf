// A description as JSON. Fields may be added; any other change needs a new `kFormatVersion`.
#include <nlohmann/json.hpp>

#include "reflect/description.h"

namespace spirula::reflect {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

template <typename T>
void putIfThere(Json& json, const char* key, const std::optional<T>& value) {
  if (value) json[key] = *value;
}

template <typename Items, typename Convert>
Json listOf(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json memberJson(const Member& member) {
  Json json{{"name", member.name}, {"type", member.type}, {"offset", member.offset}};
  if (member.matrixStride != 0) {
    json["matrixStride"] = member.matrixStride;
    json["rowMajor"] = member.isRowMajor;
  }
  return json;
}

Json typeJson(const Type& type) {
  constexpr const char* kKinds[] = {"bool",  "int",    "float",   "vector", "matrix",
                                    "array", "struct", "pointer", "opaque"};
  Json json{{"kind", kKinds[static_cast<size_t>(type.kind)]},
            {"name", type.spelling},
            {"size", type.size},
            {"alignment", type.alignment}};
  if (type.kind == TypeKind::Int || type.kind == TypeKind::Float) json["width"] = type.width;
  if (type.kind == TypeKind::Int) json["signed"] = type.isSigned;
  if (type.kind == TypeKind::Struct) json["members"] = listOf(type.members, memberJson);
  if (type.element == kNoType) return json;
  json["element"] = type.element;
  if (type.kind != TypeKind::Pointer) {
    json["count"] = type.count == 0 ? Json() : Json(type.count);
    json["stride"] = type.stride;
  }
  return json;
}

Json argumentJson(const Argument& argument) {
  Json json{{"name", argument.name},
            {"kind", nameOf(argument.kind)},
            {"type", argument.type == kNoType ? Json() : Json(argument.type)},
            {"readOnly", argument.isReadOnly}};
  putIfThere(json, "position", argument.position);
  putIfThere(json, "set", argument.set);
  putIfThere(json, "binding", argument.binding);
  putIfThere(json, "location", argument.location);
  putIfThere(json, "offset", argument.offset);
  putIfThere(json, "size", argument.size);
  putIfThere(json, "descriptors", argument.descriptors);
  putIfThere(json, "lengthSpecId", argument.lengthSpecId);
  if (argument.workgroupBytes != 0) json["workgroupBytes"] = argument.workgroupBytes;
  if (const auto& image = argument.image) {
    json["image"] = {{"dim", spec::nameOf(image->dim)}, {"arrayed", image->isArrayed},
                     {"depth", image->isDepth},         {"storage", image->isStorage},
                     {"access", nameOf(image->access)}, {"texel", texelNameOf(argument)}};
  }
  const ArgumentTraits& traits = argument.traits;
  if (traits.isAddress) json["address"] = true;
  if (!traits.addressOffsets.empty()) json["addressOffsets"] = traits.addressOffsets;
  if (traits.isImplicit) json["implicit"] = true;
  if (const auto& from = argument.derivation) {
    json["derivedFrom"] = {
        {"position", from->position}, {"kind", nameOf(from->kind)}, {"dimension", from->dimension}};
  }
  return json;
}

Json entryPointJson(const EntryPoint& entry) {
  Json json{{"name", entry.name}, {"model", entry.model}, {"workgroupSize", nullptr}};
  if (entry.workgroup) {
    json["workgroupSize"] =
        listOf(*entry.workgroup, [](const WorkgroupAxis& axis) { return Json(axis.size); });
    json["workgroupSpecIds"] = listOf(*entry.workgroup, [](const WorkgroupAxis& axis) {
      return axis.specId ? Json(*axis.specId) : Json();
    });
  }
  json["workgroupBytes"] = entry.workgroupBytes;
  json["pushConstantBytes"] = entry.pushConstantBytes;
  putIfThere(json, "subgroupSize", entry.subgroupSize);
  json["fullSubgroups"] = entry.needsFullSubgroups;
  json["signedZeroInfNanPreserve"] = widthsIn(entry.specialsPreserved);
  json["denormPreserve"] = widthsIn(entry.denormalsPreserved);
  json["arguments"] = listOf(entry.arguments, argumentJson);
  return json;
}

Json relocationJson(const ResourcePointer& relocation) {
  return {
      {"holder", relocation.holder}, {"offset", relocation.offset}, {"target", relocation.target}};
}

Json resourceJson(const Resource& resource) {
  Json json{{"kind", nameOf(resource.kind)}, {"name", resource.name}};
  if (resource.pushOffset) {
    json["pushOffset"] = *resource.pushOffset;
  } else {
    json["set"] = resource.set;
    json["binding"] = resource.binding;
  }
  if (resource.isUniformBuffer) json["uniform"] = true;
  if (resource.kind == Resource::Kind::Sampler) {
    const SamplerSettings sampler = samplerSettingsOf(resource.samplerBits);
    json["normalized"] = sampler.isNormalized;
    json["addressing"] = sampler.addressing;
    json["filter"] = sampler.filter;
  } else {
    json["size"] = resource.size;
    json["bytes"] = toHex(resource.bytes);
    json["externallyInitialized"] = resource.isExternallyInitialized;
  }
  return json;
}

Json formatJson(const PrintfFormat& format) {
  return {{"text", format.text}, {"argumentBytes", format.argumentBytes}};
}

Json launchConstantJson(const LaunchConstant& constant) {
  Json json{{"kind", nameOf(constant.kind)}, {"axis", constant.axis}};
  json[constant.pushOffset ? "pushOffset" : "specId"] =
      constant.pushOffset.value_or(constant.specId);
  return json;
}

Json choicesJson(const Description& description) {
  const HostChoices& choices = description.choices;
  Json json{{"denormals", choices.preservesDenormals ? "preserve" : "device"}};
  json["pointers"] = description.usesAddresses ? "addresses"
                     : description.isKernel    ? "physical"
                                               : "logical";
  putIfThere(json, "indexBits", choices.indexBits);
  putIfThere(json, "workDimSpecId", choices.workDimSpecId);
  putIfThere(json, "subgroupSizeSpecId", choices.subgroupSizeSpecId);
  if (choices.isForClspvHost) json["host"] = "clspv";
  return json;
}

Json deviceNeedJson(const DeviceNeed& need) {
  Json json{{"kind", nameOf(need.kind)}, {"name", need.name}, {"neededBy", need.neededBy}};
  if (need.coreSince != 0) json["coreSince"] = "1." + std::to_string(need.coreSince % 10);
  return json;
}

Json specConstantJson(const Types& types, const SpecConstant& constant) {
  // JSON has no infinity and no NaN, so those stay strings.
  const std::string text = formatScalar(types[constant.type], constant.defaultBits);
  const Json value = Json::parse(text, nullptr, false);
  return {{"id", constant.id},
          {"name", constant.name},
          {"type", constant.type},
          {"default", value.is_discarded() ? Json(text) : value}};
}

}  // namespace

std::string toJson(const Description& description) {
  const Json json{
      {"formatVersion", kFormatVersion},
      {"spirvVersion", description.version},
      {"api", description.isKernel ? "opencl" : "vulkan"},
      {"addressingModel", description.addressingModel},
      {"memoryModel", description.memoryModel},
      {"capabilities", description.capabilities},
      {"extensions", description.extensions},
      {"choices", choicesJson(description)},
      {"launchConstants", listOf(description.choices.launchConstants, launchConstantJson)},
      {"resources", listOf(description.program.resources, resourceJson)},
      {"relocations", listOf(description.relocations, relocationJson)},
      {"printfFormats", listOf(description.program.printfFormats, formatJson)},
      {"constructors", description.program.constructors},
      {"deviceNeeds", listOf(description.deviceNeeds, deviceNeedJson)},
      {"entryPoints", listOf(description.entryPoints, entryPointJson)},
      {"specConstants", listOf(description.specConstants,
                               [&](const SpecConstant& constant) {
                                 return specConstantJson(description.types, constant);
                               })},
      {"types", listOf(description.types, typeJson)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace spirula::reflect
