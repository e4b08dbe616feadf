// The inputs and outputs of graphics, mesh and ray-tracing stages: locations, components,
// interpolation, and what an entry point may have only one of.
#include <array>
#include <bitset>
#include <optional>
#include <utility>

#include "verify/built_ins.h"
#include "verify/checks.h"
#include "verify/execution_models.h"

namespace spirula::verifier {
namespace {

using namespace models;

constexpr uint32_t kComponents = 4;  // Of a location, each of 32 bits.
// Far more than any device has. Later ones are not looked at.
constexpr uint32_t kLocations = 4096;

uint32_t componentsOf(const TypeFacts& type) {
  return type.lanes * (type.width == 64 || type.isPointer() ? 2 : 1);
}

// The components that the variables of one side of a stage take.
class Locations {
 public:
  explicit Locations(const Context& c) : c_(c), m_(c.m) {}

  void take(Id type, uint32_t location, uint32_t component, bool isInput) {
    isInput_ = isInput;
    next_ = location;
    steps_ = 0;
    takePart(type, component);
  }

 private:
  // Without a component, it takes whole locations, as the parts of structs and matrices do.
  void takePart(Id type, std::optional<uint32_t> component) {
    const TypeFacts& facts = c_.facts(type);
    if (facts.shape == kScalar || facts.shape == kVector) return takeLanes(facts, component);
    if (!isAnyOf(facts.op, Op::TypeArray, Op::TypeMatrix, Op::TypeStruct)) {
      reject("{} cannot have a location", c_.name(type));
    }
    if (facts.op != Op::TypeArray) component.reset();
    if (facts.op == Op::TypeStruct) {
      for (const Inst* given : memberDecorations(m_, type, Decoration::Location)) {
        c_.require(given == nullptr, "Location-04918",
                   "the members of a struct that has a Location cannot have their own");
      }
    }
    // Empty structs take nothing, so the steps need a bound of their own.
    const uint64_t count = partCount(m_, type).value_or(1);
    for (uint64_t index = 0; index < count && next_ < kLocations && ++steps_ < 4 * kLocations;
         ++index) {
      takePart(partType(m_, type, index), component);
    }
  }

  void takeLanes(const TypeFacts& type, std::optional<uint32_t> component) {
    const uint64_t count = ceilDiv(componentsOf(type), kComponents);
    const uint64_t first = next_ * kComponents + component.value_or(0);
    const uint64_t end = first + (component ? componentsOf(type) : count * kComponents);
    for (uint64_t at = first; at < end && at < taken_.size(); ++at) {
      if (taken_[at]) {
        reject("for Vulkan, two {} cannot share component {} of location {}{}",
               isInput_ ? "inputs" : "outputs", at % kComponents, at / kComponents,
               c_.cite(isInput_ ? "OpEntryPoint-08721" : "OpEntryPoint-08722"));
      }
      taken_[at] = true;
    }
    next_ += count;
  }

  const Context& c_;
  const Module& m_;
  std::bitset<size_t{kLocations} * kComponents> taken_;
  uint64_t next_ = 0, steps_ = 0;
  bool isInput_ = false;
};

class InterfaceChecker {
 public:
  InterfaceChecker(Context& c, const Stage& stage) : c_(c), m_(c.m), stage_(stage) {}

  void check();

 private:
  bool has(Decoration decoration) const { return hasDecoration(m_, variable_, decoration); }
  void checkVariable();
  void checkBuiltInBlock(Id type);
  void checkRate() const;
  void checkInterpolation() const;
  bool isPerVertexArray() const;
  void checkLocations();
  void checkIsOnly(Vuid rule);

  Context& c_;
  const Module& m_;
  const Stage& stage_;
  Id variable_;
  StorageClass storage_{};
  bool isInput_ = false;
  std::vector<StorageClass> single_;  // Those of which it has the one that it may have.
  // By direction, and then by whether they are per patch or have Index 1.
  std::array<std::optional<Locations>, 4> locations_;
};

void InterfaceChecker::check() {
  IdHashMap<bool> seen;
  for (const Operand operand : stage_.entry.interface()) {
    variable_ = operand.id();
    if (!std::exchange(seen[variable_], true)) c_.attempt(variable_, [&] { checkVariable(); });
  }
}

void InterfaceChecker::checkVariable() {
  storage_ = view::Variable{m_[variable_]}.storage;
  isInput_ = storage_ == StorageClass::Input;
  switch (storage_) {
  case StorageClass::IncomingRayPayloadKHR: return checkIsOnly("IncomingRayPayloadKHR-04700");
  case StorageClass::HitAttributeKHR: return checkIsOnly("HitAttributeKHR-04702");
  case StorageClass::IncomingCallableDataKHR: return checkIsOnly("IncomingCallableDataKHR-04706");
  case StorageClass::Input:
  case StorageClass::Output: break;
  default: return;
  }
  const Id type = dataTypeOf(m_, variable_);
  if (!type) return;
  const bool isBuiltInBlock = hasBuiltInMembers(m_, withoutArrays(m_, type));
  if (isBuiltInBlock && !isArray(m_, type)) checkBuiltInBlock(type);
  if (!c_.isVulkan) return;
  checkRate();
  checkInterpolation();
  if (has(Decoration::BuiltIn) || isBuiltInBlock) return;
  if (stage_.isIn(kVertex | kTessellation | kGeometry | kFragment)) return checkLocations();
  // spirv-val has no rules for these.
  if (stage_.isIn(kMeshExt)) c_.attempt(variable_, [&] { checkLocations(); }, Severity::Warning);
}

void InterfaceChecker::checkIsOnly(Vuid rule) {
  if (c_.isVulkan && std::ranges::count(single_, storage_) != 0) {
    reject("for Vulkan, an entry point has only one variable in {} storage{}",
           spec::nameOf(storage_), c_.cite(rule));
  }
  single_.push_back(storage_);
}

void InterfaceChecker::checkBuiltInBlock(Id type) {
  c_.require(hasDecoration(m_, type, Decoration::Block), "Location-04919",
             "a struct of built-ins must be a Block");
  require(std::ranges::count(single_, storage_) == 0,
          "an entry point has one block of built-in inputs at most, and one of outputs");
  single_.push_back(storage_);
}

// Whether there is one value for each primitive, or for each vertex of a fragment's primitive.
void InterfaceChecker::checkRate() const {
  require(!has(Decoration::PerPrimitiveEXT) || stage_.isIn(isInput_ ? kFragment : kMesh),
          "PerPrimitiveEXT is for the outputs of mesh shaders and the inputs of fragment shaders");
  if (!has(Decoration::PerVertexKHR)) return;
  c_.require(stage_.isIn(kFragment), "PerVertexKHR-06777",
             "PerVertexKHR is for the inputs of fragment shaders");
  c_.require(isArray(m_, dataTypeOf(m_, variable_)), "Input-06778",
             "an input with PerVertexKHR must be an array");
}

void InterfaceChecker::checkInterpolation() const {
  using enum Decoration;
  if (stage_.isIn(isInput_ ? kVertex : kFragment)) {
    c_.require(!has(Flat) && !has(NoPerspective) && !has(Sample) && !has(Centroid),
               isInput_ ? "Flat-06202" : "Flat-06201",
               "for Vulkan, a vertex shader's inputs and a fragment shader's outputs cannot be "
               "Flat, NoPerspective, Sample or Centroid");
  }
  if (!isInput_ || !stage_.isIn(kFragment) || has(Flat)) return;
  const TypeFacts& type = c_.facts(dataTypeOf(m_, variable_));
  if (type.kind == kInts || (type.kind == kFloats && type.width == 64)) {
    // spirv-val lets vectors of f64 pass.
    c_.report(type.kind == kInts || type.lanes == 1 ? Severity::Error : Severity::Warning,
              variable_,
              fmt::format("for Vulkan, an input of {} cannot be interpolated, and must be Flat{}",
                          c_.name(type), c_.cite("Flat-04744")));
  }
}

// Whether its outermost array takes no locations.
bool InterfaceChecker::isPerVertexArray() const {
  if (has(Decoration::Patch)) return false;
  if (!isInput_) return stage_.isIn(kControl | kMesh);
  return stage_.isIn(kTessellation | kGeometry) || has(Decoration::PerVertexKHR);
}

void InterfaceChecker::checkLocations() {
  Id type = dataTypeOf(m_, variable_);
  if (isPerVertexArray() && isArray(m_, type)) type = partType(m_, type);
  const bool isApart = has(Decoration::Patch) ||
                       (!isInput_ && decorationValue(m_, variable_, Decoration::Index) == 1U);
  std::optional<Locations>& side = locations_[2 * isInput_ + isApart];
  Locations& locations = side ? *side : side.emplace(c_);
  if (const auto location = decorationValue(m_, variable_, Decoration::Location)) {
    const auto component = decorationValue(m_, variable_, Decoration::Component);
    return locations.take(type, *location, component.value_or(0), isInput_);
  }
  c_.require(isBlock(m_, type),
             m_.opOf(type) == Op::TypeStruct ? "Location-04917" : "Location-04916",
             "for Vulkan, an input or output needs a Location");
  const auto places = memberDecorations(m_, type, Decoration::Location);
  const auto components = memberDecorations(m_, type, Decoration::Component);
  const auto valueOf = [](const Inst* note) { return note ? view::AnyDecorate{*note}.value() : 0; };
  for (uint32_t member = 0; member < places.size(); ++member) {
    if (places[member] == nullptr) {
      reject("for Vulkan, the block needs a Location, or its member {} does{}", member,
             c_.cite("Location-04919"));
    }
    locations.take(partType(m_, type, member), valueOf(places[member]), valueOf(components[member]),
                   isInput_);
  }
}

}  // namespace

void checkComponent(const Context& c, Id type, uint32_t component) {
  c.require(component < kComponents, "Component-04920", "for Vulkan, a Component is 0, 1, 2 or 3");
  const TypeFacts& lanes = c.facts(withoutArrays(c.m, type));
  c.require(lanes.shape == kScalar || lanes.shape == kVector, "Component-10583",
            "for Vulkan, only scalars, vectors and arrays of them have a Component");
  const bool isWide = lanes.width == 64;
  c.require(!isWide || lanes.lanes <= 2, "Component-07703",
            "for Vulkan, a vector that takes two locations has no Component");
  c.require(!isWide || component % 2 == 0, "Component-04923",
            "for Vulkan, a number of 64 bits starts at Component 0 or 2");
  c.require(component + componentsOf(lanes) <= kComponents,
            isWide ? "Component-04922" : "Component-04921",
            "for Vulkan, the lanes from this Component on must fit into their location");
}

void checkStageInterface(Context& c, const Stage& stage) { InterfaceChecker(c, stage).check(); }

}  // namespace spirula::verifier
