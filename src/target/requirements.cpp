#include "target/requirements.h"

#include <algorithm>
#include <bitset>
#include <set>

#include "ir/first_use.h"
#include "ir/views.h"
#include "target/interfaces.h"

namespace spirula {
namespace {

struct ConditionalView {
  view::Of<Op::ConditionalCapabilityINTEL, Op::ConditionalExtensionINTEL> inst;

  Capability capability() const { return inst->as<Capability>(1); }
  std::string_view extension() const { return inst->string(1); }
};

const spec::Availability& availabilityOf(Capability capability) {
  return spec::findEnumerant(OperandKind::Capability, static_cast<uint32_t>(capability))
      ->availability;
}

// The grammar does not say that some extensions build on a later version.
Version leastVersionFor(Extension extension) {
  using enum Extension;
  switch (extension) {
  case SPV_KHR_vulkan_memory_model:
  case SPV_QCOM_cooperative_matrix_conversion: return spirvVersion(3);
  case SPV_EXT_mesh_shader:
  case SPV_EXT_shader_invocation_reorder:
  case SPV_KHR_workgroup_memory_explicit_layout:
  case SPV_NV_cluster_acceleration_structure:
  case SPV_NV_linear_swept_spheres:
  case SPV_NV_shader_invocation_reorder:
  case SPV_QCOM_image_processing:
  case SPV_QCOM_image_processing2: return spirvVersion(4);
  default: return spirvVersion(0);
  }
}

std::string subjectOf(const Need& need) {
  const bool joins = need.kind.empty() || need.kind == "Op";
  return fmt::format("{}{}{}", need.kind, joins ? "" : " ", need.name);
}

std::string alternatives(auto items) {
  std::string text;
  for (const auto item : items)
    text += (text.empty() ? "" : " or ") + std::string(spec::nameOf(item));
  return text;
}

std::string remedy(const spec::Availability& availability) {
  std::string text;
  if (!availability.extensions.empty()) {
    text = fmt::format("pass --ext {}", spec::nameOf(availability.extensions.back()));
  }
  if (availability.version != kNoVersion) {
    text += fmt::format("{}choose a --target with SPIR-V {}", text.empty() ? "" : ", or ",
                        versionName(availability.version));
  }
  return text;
}

class Settler {
 public:
  Settler(Module& m, const GlobalOrder& globals, const Target& target, Undeclared undeclared,
          Diagnostics& diagnostics)
      : m_(m),
        globals_(globals),
        target_(target),
        undeclared_(undeclared),
        diagnostics_(diagnostics) {}

  void run(Strictness strictness) {
    const Version original = m_.version;
    takeDeclarations();
    // A choice waits until the end, when something else may have settled it.
    std::vector<Need> choices;
    findNeeds(m_, globals_, strictness, [&](const Need& need) {
      if (need.availability.capabilities.size() < 2) return meet(need);
      if (!hasCapability(need) && isNew(need, waiting_)) choices.push_back(need);
      if (hasCapability(need)) meet(need);
    });
    for (const Need& need : choices) meet(need);
    if (undeclared_ != Undeclared::Reject) chooseMemoryModel();
    meetVersionsOfExtensions();

    if (m_.version > removed_.availability.lastVersion) {
      diagnostics_.error(place(removed_), "{} does not exist after SPIR-V {}, and the module is {}",
                         subjectOf(removed_), versionName(removed_.availability.lastVersion),
                         versionName(m_.version));
    }
    const bool listsMore = original < spirvVersion(4) && m_.version >= spirvVersion(4);
    if (undeclared_ == Undeclared::Declare || listsMore) rebuildInterfaces(m_, globals_);
    if (undeclared_ == Undeclared::Declare) dropImpliedCapabilities(m_);
    if (undeclared_ == Undeclared::Repair && !added_.empty()) {
      diagnostics_.note({}, "added what the module needs but does not declare: {}", added_);
    }
  }

 private:
  using Seen = std::set<std::pair<const void*, const void*>>;

  static bool isNew(const Need& need, Seen& seen) {
    return seen.emplace(need.availability.capabilities.data(), need.name.data()).second;
  }

  Loc place(const Need& need) const { return placeOf(m_, globals_, need.user); }

  void takeDeclarations() {
    if (undeclared_ == Undeclared::Declare) m_.version = target_.leastVersion;
    if (m_.version > target_.maxVersion) {
      diagnostics_.error({}, "the module is SPIR-V {}, and {} takes at most {}",
                         versionName(m_.version), target_.name, versionName(target_.maxVersion));
    }
    for (const std::string& name : m_.extensions) {
      if (const auto extension = spec::findExtension(name)) {
        extensions_.set(static_cast<size_t>(*extension));
      }
    }
    // What the module declares it may keep, as far as the API goes.
    target_.extensions |= extensions_;
    for (const Id id : globals_.insts) {
      if (m_.opOf(id) == Op::ConditionalCapabilityINTEL) {
        capabilities_.insertWithImplied(ConditionalView{m_[id]}.capability());
      } else if (m_.opOf(id) == Op::ConditionalExtensionINTEL) {
        const auto extension = spec::findExtension(ConditionalView{m_[id]}.extension());
        if (extension) extensions_.set(static_cast<size_t>(*extension));
      }
    }
    for (const Capability capability : m_.capabilities) {
      capabilities_.insertWithImplied(capability);
      if (!target_.capabilities.contains(capability) || target_.withheld.contains(capability)) {
        diagnostics_.error({}, "the module declares the capability {}, {}",
                           spec::nameOf(capability), whyMissing(target_, capability));
      } else {
        meetVersionOf(capability, {});
      }
    }
  }

  bool hasCapability(const Need& need) const {
    const auto wanted = need.availability.capabilities;
    return wanted.empty() ||
           std::ranges::any_of(wanted, [&](Capability one) { return capabilities_.contains(one); });
  }

  void meet(const Need& need) {
    if (need.availability.lastVersion < removed_.availability.lastVersion) removed_ = need;
    if (hasCapability(need) || addCapability(need)) meetVersion(need);
  }

  // Shader and Kernel exclude each other in every API.
  bool suitsModule(Capability capability) const {
    CapabilitySet implied;
    implied.insertWithImplied(capability);
    const bool isKernel = m_.memoryModel == MemoryModel::OpenCL;
    return !implied.contains(isKernel ? Capability::Shader : Capability::Kernel) &&
           (isKernel || !implied.contains(Capability::Addresses));
  }

  bool addCapability(const Need& need) {
    const auto wanted = need.availability.capabilities;
    auto choice = std::ranges::find_if(
        wanted, [&](Capability one) { return target_.allows(one) && suitsModule(one); });
    if (choice == wanted.end()) {
      choice = std::ranges::find_if(wanted, [&](Capability one) { return target_.allows(one); });
    }
    if (choice == wanted.end() || undeclared_ == Undeclared::Reject) {
      if (!isNew(need, reported_)) return false;
      const auto nearest = std::ranges::find_if(
          wanted, [&](Capability one) { return target_.capabilities.contains(one); });
      const Capability named = nearest != wanted.end() ? *nearest : wanted[0];
      diagnostics_.error(place(need), "{} needs the capability {}, {}", subjectOf(need),
                         spec::nameOf(choice != wanted.end() ? *choice : named),
                         choice != wanted.end() ? "which the module does not declare"
                                                : whyMissing(target_, named));
      return false;
    }
    m_.capabilities.push_back(*choice);
    capabilities_.insertWithImplied(*choice);
    noteAddition(spec::nameOf(*choice));
    meetVersionOf(*choice, need.user);
    return true;
  }

  void meetVersionOf(Capability capability, Id user) {
    const auto* row =
        spec::findEnumerant(OperandKind::Capability, static_cast<uint32_t>(capability));
    meetVersion({row->availability, user, "the capability", row->name});
  }

  void meetVersion(const Need& need) {
    const Version version = need.availability.version;
    const auto wanted = need.availability.extensions;
    if (version <= m_.version || (version == kNoVersion && wanted.empty())) return;
    for (const Extension extension : wanted) {
      if (extensions_[static_cast<size_t>(extension)]) return;
    }

    const auto extension = preferredExtension(wanted);
    const bool versionWillDo = version <= target_.maxVersion;
    if (undeclared_ == Undeclared::Reject || (!extension && !versionWillDo)) return refuse(need);
    // A new version changes rules that somebody else's module may rely on; an extension does not.
    if (extension && (undeclared_ == Undeclared::Repair || !versionWillDo)) {
      m_.extensions.emplace_back(spec::nameOf(*extension));
      extensions_.set(static_cast<size_t>(*extension));
      noteAddition(spec::nameOf(*extension));
    } else {
      m_.version = version;
      noteAddition("SPIR-V " + versionName(version));
    }
  }

  void meetVersionsOfExtensions() {
    for (const std::string& name : m_.extensions) {
      const std::optional<Extension> extension = spec::findExtension(name);
      if (!extension) continue;
      meetVersion({{leastVersionFor(*extension), kNoVersion, {}, {}},
                   {},
                   "the extension",
                   spec::nameOf(*extension)});
    }
  }

  std::optional<Extension> preferredExtension(std::span<const Extension> wanted) const {
    std::optional<Extension> best;
    for (const Extension extension : wanted) {
      if (target_.allows(extension) && (!best || spec::nameOf(extension).starts_with("SPV_KHR"))) {
        best = extension;
      }
    }
    return best;
  }

  void refuse(const Need& need) {
    if (!isNew(need, reported_)) return;
    const spec::Availability& wanted = need.availability;
    std::string what = alternatives(wanted.extensions);
    if (wanted.version != kNoVersion) {
      what += fmt::format("{}SPIR-V {}", what.empty() ? "" : " or ", versionName(wanted.version));
    }
    const std::string why = undeclared_ == Undeclared::Reject
                                ? "the module does not declare"
                                : fmt::format("{} lacks; {}", target_.name, remedy(wanted));
    diagnostics_.error(place(need), "{} needs {}, which {}", subjectOf(need), what, why);
  }

  // A shader's cooperative matrices demand Vulkan's memory model, and so does its capability.
  void chooseMemoryModel() {
    const bool wanted = capabilities_.contains(Capability::VulkanMemoryModel) ||
                        (capabilities_.contains(Capability::CooperativeMatrixKHR) &&
                         capabilities_.contains(Capability::Shader));
    if (!wanted || m_.memoryModel != MemoryModel::GLSL450) return;
    m_.memoryModel = MemoryModel::Vulkan;
    findNeeds(m_, globals_, Strictness::Validator, [&](const Need& need) { meet(need); });
  }

  void noteAddition(std::string_view name) {
    if (!added_.empty()) added_ += ", ";
    added_ += name;
  }

  Module& m_;
  const GlobalOrder& globals_;
  Target target_;
  Undeclared undeclared_;
  Diagnostics& diagnostics_;
  CapabilitySet capabilities_;  // Declared or implied.
  std::bitset<spec::kExtensionCount> extensions_;
  Need removed_{{kNoVersion, kNoVersion, {}, {}}};  // What left SPIR-V the earliest.
  Seen waiting_, reported_;
  std::string added_;
};

}  // namespace

std::string whyMissing(const Target& target, Capability capability) {
  if (target.withheld.contains(capability)) {
    return "which --without or the input's spirv.target_env takes away";
  }
  if (!target.capabilities.contains(capability)) {
    return fmt::format("which {} does not have; choose another --target", target.name);
  }
  return fmt::format("which {} lacks; {}", target.name, remedy(availabilityOf(capability)));
}

void dropImpliedCapabilities(Module& m) {
  CapabilitySet implied;
  for (const Capability capability : m.capabilities) {
    for (const Capability lower : availabilityOf(capability).capabilities) {
      implied.insertWithImplied(lower);
    }
  }
  // Some consumers look for these two by name.
  implied.erase(Capability::Shader);
  implied.erase(Capability::Kernel);
  std::erase_if(m.capabilities, [&](Capability one) { return implied.contains(one); });
  std::ranges::sort(m.capabilities);
  const auto repeated = std::ranges::unique(m.capabilities);
  m.capabilities.erase(repeated.begin(), repeated.end());
}

void settleRequirements(Module& m, const GlobalOrder& globals, const Target& target,
                        Undeclared undeclared, Strictness strictness, Diagnostics& diagnostics) {
  Settler(m, globals, target, undeclared, diagnostics).run(strictness);
}

}  // namespace spirula
