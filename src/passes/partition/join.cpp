#include "passes/partition/join.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/declaration_views.h"
#include "ir/types.h"
#include "passes/legalize/interface/steps.h"
#include "passes/link/copier.h"
#include "support/limits.h"
#include "target/requirements.h"

namespace spirula {
namespace {

void require(bool isAgreed, std::string_view subject) {
  if (!isAgreed) fail({}, "the partitions disagree on {}", subject);
}

bool isEmpty(const ProgramResources& program) {
  return program.resources.empty() && program.printfFormats.empty() && program.constructors.empty();
}

}  // namespace

void setCopiesApart(Module& legal, size_t partition) {
  IdHashMap<bool> kernels(legal.entryPoints.size());
  for (const Id entry : legal.entryPoints) kernels[view::EntryPoint{legal[entry]}.function] = true;
  for (const Function& function : legal.functions) {
    const std::string_view name = nameOf(legal, function.id);
    if (name.empty() || kernels.contains(function.id)) continue;
    setName(legal, function.id, fmt::format("{}.part{}", name, partition));
  }
}

// Takes the first partition's copy of each thing that has a key.
class PartitionJoiner::SharingCopier : public Copier {
 public:
  SharingCopier(PartitionJoiner& joiner, const Module& legal, std::map<uint32_t, Key> launchValues)
      : Copier(legal, joiner.m_), joiner_(joiner), launchValues_(std::move(launchValues)) {}

  // Needs: all that it uses has been copied.
  Id copyGlobal(Id global) {
    const std::optional<Key> key = builtInKey(global);
    Id* const shared = key ? &joiner_.shared_[*key] : nullptr;
    if (shared != nullptr && *shared) {
      require(target().typeOf(copy(global)) == copy(source().typeOf(global)), "a built-in's type");
      return *shared;
    }
    const Id made = copy(global);
    if (shared != nullptr) *shared = made;
    if (isVariableOp(source().opOf(global))) {
      joiner_.claimLinkName(source(), global);
      require(++joiner_.variables_ <= limits::kGlobalVariables, "the room for variables");
      finishVariable(global);
    } else {
      joiner_.list(made);
    }
    return made;
  }

 private:
  std::optional<Key> builtInKey(Id id) const {
    const std::optional<uint32_t> builtIn = decorationValue(source(), id, Decoration::BuiltIn);
    return builtIn ? std::optional(Key{Kind::BuiltIn, *builtIn, 0}) : std::nullopt;
  }

  Id sharedBuiltIn(Id id) const {
    const std::optional<Key> key = builtInKey(id);
    return key ? joiner_.shared_[*key] : Id{};
  }

  Id copySymbol(Id symbol, Loc) override {
    const Id shared = sharedBuiltIn(symbol);
    return shared ? shared : adopt(symbol);
  }

  Id copyDeclaration(Id id) override {
    if (!isSpecConstantOp(source().opOf(id))) return Copier::copyDeclaration(id);
    if (const Id shared = sharedBuiltIn(id)) return shared;
    const std::optional<uint32_t> specId = decorationValue(source(), id, Decoration::SpecId);
    if (!specId) return Copier::copyDeclaration(id);
    const auto launchValue = launchValues_.find(*specId);
    if (launchValue == launchValues_.end() && *specId >= legalize::kFirstFreeSpecId) {
      // The length of a `local` argument, which each kernel numbers by itself.
      joiner_.firstFreeSpecId_ = std::max(joiner_.firstFreeSpecId_, *specId + 1);
      return Copier::copyDeclaration(id);
    }
    Id& shared =
        joiner_.shared_[launchValue != launchValues_.end() ? launchValue->second
                                                           : Key{Kind::WorkgroupAxis, *specId, 0}];
    if (!shared) shared = Copier::copyDeclaration(id);
    return shared;
  }

  PartitionJoiner& joiner_;
  std::map<uint32_t, Key> launchValues_;  // By the partition's SpecId.
};

PartitionJoiner::PartitionJoiner(size_t partitions, size_t kernels)
    : writer_(m_, partitions),
      entryPoints_(kernels),
      firstFreeSpecId_(legalize::kFirstFreeSpecId) {}

void PartitionJoiner::add(const Module& legal, const GlobalOrder& globals,
                          std::span<const size_t> kernels) {
  require(legal.entryPoints.size() == kernels.size(), "the kernels");
  joinDeclarations(legal);
  SharingCopier copier(*this, legal, joinRecord(readInterfaceConstant(legal, legal.globals)));
  std::vector<binary::JoinedWriter::Link> links;
  links.reserve(globals.insts.size() + kernels.size());
  for (const Id global : globals.insts) {
    if (isInterfaceConstant(legal, global) || (legal.opOf(global) == Op::Source && !isEmpty_))
      continue;
    links.push_back({global, copier.copyGlobal(global)});
  }
  for (size_t index = 0; index < kernels.size(); ++index) {
    const view::EntryPoint entry{legal[legal.entryPoints[index]]};
    require(kernelNames_.emplace(entry.name()).second, "who has a kernel's name");
    entryPoints_[kernels[index]] = copier.copy(legal.entryPoints[index]);
    links.push_back({entry.function, copier.copy(entry.function)});
  }
  for (const Id mode : legal.executionModes) executionModes_.push_back(copier.copy(mode));
  for (const Function& function : legal.functions) claimLinkName(legal, function.id);
  writer_.addFunctions(legal, links);
  isEmpty_ = false;
}

void PartitionJoiner::list(Id global) {
  if (listed_.insert(global)) m_.globals.push_back(global);
}

// A shader's device addresses take nothing away from the kernels that have none.
void PartitionJoiner::joinDeclarations(const Module& legal) {
  require(isEmpty_ || m_.memoryModel == legal.memoryModel, "the memory model");
  m_.memoryModel = legal.memoryModel;
  if (legal.addressingModel != AddressingModel::Logical) m_.addressingModel = legal.addressingModel;
  m_.version = legal.version;
  m_.generator = legal.generator;
  m_.capabilities.insert(m_.capabilities.end(), legal.capabilities.begin(),
                         legal.capabilities.end());
  for (const std::string& extension : legal.extensions) {
    if (std::ranges::count(m_.extensions, extension) == 0) m_.extensions.push_back(extension);
  }
}

// Returns what the partition's SpecIds of launch values stand for.
std::map<uint32_t, PartitionJoiner::Key> PartitionJoiner::joinRecord(InterfaceConstant record) {
  if (!isEmpty(record.program)) {
    require(isEmpty(record_.program), "the program's resources");
    record_.program = std::move(record.program);
  }
  record_.kernels.merge(record.kernels);
  record_.areBindingsPositions |= record.areBindingsPositions;
  const HostChoices& choices = record.choices;
  record_.choices.indexBits = choices.indexBits;
  record_.choices.preservesDenormals |= choices.preservesDenormals;

  std::map<uint32_t, Key> keys;
  if (choices.workDimSpecId) keys[*choices.workDimSpecId] = {Kind::WorkDim, 0, 0};
  for (const LaunchConstant& constant : choices.launchConstants) {
    keys[constant.specId] = {Kind::LaunchConstant, static_cast<uint32_t>(constant.kind),
                             constant.axis};
  }
  for (const auto& [specId, key] : keys) shared_.try_emplace(key);
  if (!keys.empty()) firstFreeSpecId_ = std::max(firstFreeSpecId_, keys.begin()->first);
  return keys;
}

void PartitionJoiner::claimLinkName(const Module& legal, Id symbol) {
  if (const Inst* linkage = findDecoration(legal, symbol, Decoration::LinkageAttributes)) {
    require(linkNames_.emplace(view::Linkage{*linkage}.name()).second, "who has a linked name");
  }
}

// As `kernel-interface` does in a whole module: after the lengths of all `local` arguments.
void PartitionJoiner::numberLaunchValues() {
  for (const auto& [key, constant] : shared_) {
    const auto [kind, launchKind, axis] = key;
    if (kind < Kind::WorkDim) continue;
    const uint32_t specId = firstFreeSpecId_++;
    if (constant) {
      removeDecoration(m_, constant, Decoration::SpecId);
      decorate(m_, constant, Decoration::SpecId, {specId});
    }
    if (kind == Kind::WorkDim) {
      record_.choices.workDimSpecId = specId;
    } else {
      record_.choices.launchConstants.push_back(
          {static_cast<LaunchConstant::Kind>(launchKind), axis, specId});
    }
  }
}

std::vector<uint32_t> PartitionJoiner::finish() && {
  dropImpliedCapabilities(m_);
  numberLaunchValues();
  writeInterfaceConstant(m_, record_);
  GlobalOrder globals = orderGlobals(m_, Listed::All);
  // Only now, since the head has nothing but the ids of their functions.
  m_.entryPoints = std::move(entryPoints_);
  m_.executionModes = std::move(executionModes_);
  return std::move(writer_).finish(std::move(globals));
}

}  // namespace spirula
