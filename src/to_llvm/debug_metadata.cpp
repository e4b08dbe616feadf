#include "to_llvm/debug_metadata.h"

#include <llvm/BinaryFormat/Dwarf.h>

#include <array>

namespace spirula::to_llvm {
namespace {

namespace dwarf = llvm::dwarf;
using bc::kDistinct;
using bc::kUniqued;
using debug::Kind;

constexpr uint64_t kZero = 0, kTrue = 1;
constexpr Metadata kNone{};
// In the first operand of a record, these choose its form.
constexpr uint64_t kNoOldReferences = 2, kHasAlignment = 2, kSecondVersion = 4, kThirdVersion = 6;
// LLVM's DIFlags.
constexpr uint64_t kForwardDeclaration = 1 << 2, kArtificial = 1 << 6, kVector = 1 << 11;

uint64_t flagsOf(const debug::Node& node) { return node.isArtificial ? kArtificial : 0; }

}  // namespace

DebugMetadata::DebugMetadata(Translator& t, debug::Info info)
    : t_(t), table_(t.out.metadata), info_(std::move(info)), hasOnlyLines_(info_.size() == 0) {
  if (t.m.mayHave(Op::Line)) placement_.emplace(t.m, info_);
}

void DebugMetadata::enter(const Function& function, bc::Global& target) {
  function_ = placement_ ? placement_->functionOf(function.id) : 0;
  bindings_.clear();
  nextBinding_ = 0;
  if (function_ == 0) return;
  if (!unit_) {
    unit_ = table_.reserve();
    mainFile_ = info_[function_].file != 0 ? info_[function_].file : info_.file("");
    if (!hasOnlyLines_) expression_ = table_.node(bitc::METADATA_EXPRESSION, {kThirdVersion});
  }
  if (!hasOnlyLines_) bindings_ = placement_->bindingsOf(function);
  target.attachments.push_back({table_.kind("dbg"), of(function_)});
  setLocation({});
}

// In a function with lines, LLVM wants one on each call, so "none" is line zero.
void DebugMetadata::setLocation(Id line) {
  line_ = line;
  if (!line) return t_.builder.setLocation({.scope = of(function_)});
  const debug::Scope place = placement_->scopeOf(line, function_);
  const Ref file = placement_->fileOf(line);
  Metadata scope = of(place.scope);
  if (file != info_[place.scope].file) {
    scope = table_.node(bitc::METADATA_LEXICAL_BLOCK_FILE,
                        {kUniqued, scope, of(file), /*discriminator=*/kZero});
  }
  const view::Line given{t_.m[line]};
  t_.builder.setLocation({given.line, given.column, scope, of(place.call)});
}

void DebugMetadata::bindAvailable() {
  const size_t first = nextBinding_;
  for (; nextBinding_ < bindings_.size() && t_.isBound(bindings_[nextBinding_].holder);
       ++nextBinding_) {
    const debug::Binding& binding = bindings_[nextBinding_];
    t_.builder.setLocation(
        {info_[binding.variable].line, 0, of(binding.scope.scope), of(binding.scope.call)});
    t_.builder.describe(binding.isAddress, t_.value(binding.holder), of(binding.variable),
                        expression_);
  }
  if (nextBinding_ != first) setLocation(line_);
}

// The node is defined in `finish`, so that nothing here recurses.
Metadata DebugMetadata::of(Ref ref) {
  if (ref == 0) return kNone;
  if (nodes_.size() <= ref) nodes_.resize(info_.size() + 1);
  if (!nodes_[ref]) {
    nodes_[ref] = table_.reserve();
    undefined_.push_back(ref);
  }
  return nodes_[ref];
}

Metadata DebugMetadata::tupleOf(std::span<const Ref> refs) {
  std::vector<bc::MetadataOperand> items;
  for (const Ref ref : refs) items.emplace_back(of(ref));
  return table_.tuple(items);
}

uint64_t DebugMetadata::bitsOf(Ref type) const {
  uint64_t count = 1;
  for (type = info_.underlying(type); type != 0; type = info_.underlying(info_[type].type)) {
    const Node& node = info_[type];
    if (node.kind == Kind::Pointer) return count * 8 * t_.out.types.address()->size;
    if (node.kind != Kind::Array && node.kind != Kind::Vector) return count * node.size;
    count *= node.kind == Kind::Vector && node.size == 3 ? 4 : node.size;
  }
  return 0;
}

void DebugMetadata::defineDerived(Metadata made, uint64_t tag, const Node& node, uint64_t bits) {
  uint64_t space = 0;  // Plus one.
  for (const StorageClass storage : {StorageClass::Function, StorageClass::CrossWorkgroup,
                                     StorageClass::UniformConstant, StorageClass::Workgroup}) {
    if (node.kind == Kind::Pointer && node.detail == static_cast<uint32_t>(storage))
      space = 1 + addressSpaceOf(storage);
  }
  table_.define(made, bitc::METADATA_DERIVED_TYPE,
                {kUniqued, tag, text(node.name), of(node.file), node.line, /*scope=*/kNone,
                 of(node.type), bits, /*alignment=*/kZero, /*offset=*/node.value, flagsOf(node),
                 /*extraData=*/kNone, space});
}

void DebugMetadata::defineComposite(Metadata made, uint64_t tag, const Node& node, uint64_t bits,
                                    uint64_t flags, Metadata elements) {
  table_.define(made, bitc::METADATA_COMPOSITE_TYPE,
                {kNoOldReferences, tag, text(node.name), of(node.file), node.line, /*scope=*/kNone,
                 of(node.type), bits, /*alignment=*/kZero, /*offset=*/kZero, flags, elements,
                 /*language=*/kZero, /*tableHolder=*/kNone, /*templateParameters=*/kNone,
                 /*identifier=*/kNone});
}

void DebugMetadata::defineType(Metadata made, const Node& node) {
  constexpr std::array kQualifiers{dwarf::DW_TAG_const_type, dwarf::DW_TAG_volatile_type,
                                   dwarf::DW_TAG_restrict_type, dwarf::DW_TAG_atomic_type};
  constexpr std::array kTags{dwarf::DW_TAG_class_type, dwarf::DW_TAG_structure_type,
                             dwarf::DW_TAG_union_type};
  switch (node.kind) {
  case Kind::Basic:
    table_.define(made, bitc::METADATA_BASIC_TYPE,
                  {kUniqued, uint64_t{dwarf::DW_TAG_base_type}, text(node.name), node.size,
                   /*alignment=*/kZero, node.detail + (node.detail >= debug::kFloat ? 1 : 0)});
    return;
  case Kind::Pointer:
    return defineDerived(made, dwarf::DW_TAG_pointer_type, node, 8 * t_.out.types.address()->size);
  case Kind::Qualified: return defineDerived(made, kQualifiers[node.detail], node);
  case Kind::Typedef: return defineDerived(made, dwarf::DW_TAG_typedef, node);
  case Kind::Member: return defineDerived(made, dwarf::DW_TAG_member, node, node.size);
  case Kind::Signature: {
    std::vector<Ref> types{node.type};
    types.insert(types.end(), node.parts.begin(), node.parts.end());
    table_.define(made, bitc::METADATA_SUBROUTINE_TYPE,
                  {kNoOldReferences, /*flags=*/kZero, tupleOf(types)});
    return;
  }
  case Kind::Enumerator: {
    constexpr uint64_t kHasWidth = 4, kWidth = 64;
    table_.define(made, bitc::METADATA_ENUMERATOR,
                  {kHasWidth, kWidth, table_.string(node.name),
                   bc::rotateSign(static_cast<int64_t>(node.value))});
    return;
  }
  case Kind::Enum:
    return defineComposite(made, dwarf::DW_TAG_enumeration_type, node, node.size, 0,
                           tupleOf(node.parts));
  default:
    return defineComposite(made, kTags[node.detail], node, node.size,
                           node.isDeclaration ? kForwardDeclaration : 0,
                           node.isDeclaration ? kNone : tupleOf(node.parts));
  }
}

void DebugMetadata::defineFunction(Ref ref) {
  constexpr uint64_t kHasUnit = 2, kHasSubprogramFlags = 4, kDefinition = 8;
  const Node& node = info_[ref];
  const Metadata file = of(node.file != 0 ? node.file : mainFile_);
  const std::vector<Ref>* locals = locals_.find(Id{ref});
  table_.define(
      of(ref), bitc::METADATA_SUBPROGRAM,
      {kDistinct | kHasUnit | kHasSubprogramFlags, /*scope=*/file, text(node.name), text(node.text),
       file, node.line, of(node.type), /*scopeLine=*/node.line,
       /*containingType=*/kNone, kDefinition, /*virtualIndex=*/kZero, flagsOf(node), unit_,
       /*templateParameters=*/kNone, /*declaration=*/kNone, locals ? tupleOf(*locals) : kNone,
       /*thisAdjustment=*/kZero,
       /*thrownTypes=*/kNone});
}

void DebugMetadata::define(Ref ref) {
  const Node& node = info_[ref];
  const Metadata made = of(ref);
  switch (node.kind) {
  case Kind::File:
    table_.define(made, bitc::METADATA_FILE,
                  {kUniqued, table_.string(node.name.empty() ? "<unknown>" : node.name),
                   /*directory=*/kNone, /*checksumKind=*/kZero,
                   /*checksum=*/kNone});
    return;
  case Kind::Array:
  case Kind::Vector: {
    const Value count = t_.out.constants.number(t_.out.types.integer(64), node.size);
    const Metadata range =
        table_.node(bitc::METADATA_SUBRANGE, {kSecondVersion, table_.value(count), /*lower=*/kNone,
                                              /*upper=*/kNone, /*stride=*/kNone});
    if (node.type == 0) {  // LLVM has no array of void.
      return defineComposite(made, dwarf::DW_TAG_structure_type, node, 0, kForwardDeclaration,
                             kNone);
    }
    return defineComposite(made, dwarf::DW_TAG_array_type, node, bitsOf(ref),
                           node.kind == Kind::Vector ? kVector : 0, table_.tuple({range}));
  }
  case Kind::Function: return defineFunction(ref);
  case Kind::Block:
    table_.define(made, bitc::METADATA_LEXICAL_BLOCK,
                  {kDistinct, of(node.scope), of(node.file), node.line, node.column});
    return;
  case Kind::Local:
    table_.define(
        made, bitc::METADATA_LOCAL_VAR,
        {kHasAlignment, of(node.scope), text(node.name), of(node.file), node.line,
         info_.is(node.type, Kind::Signature) ? kNone : of(node.type),
         std::min<uint64_t>(node.detail, UINT16_MAX), flagsOf(node), /*alignment=*/kZero});
    return;
  case Kind::Global:
    table_.define(made, bitc::METADATA_GLOBAL_VAR,
                  {kDistinct | kSecondVersion, node.scope != 0 ? of(node.scope) : unit_,
                   text(node.name), text(node.text), of(node.file), node.line, of(node.type),
                   /*isLocal=*/node.scope != 0 ? kTrue : kZero, /*isDefinition=*/kTrue,
                   /*declaration=*/kNone, /*templateParameters=*/kNone, /*alignment=*/kZero});
    return;
  case Kind::Call:
    table_.define(made, bitc::METADATA_LOCATION,
                  {kDistinct, node.line, node.column, bc::MetadataOperand::required(of(node.scope)),
                   of(node.type), /*isImplicit=*/kZero});
    return;
  default: return defineType(made, node);
  }
}

// Also notes the local variables of each function.
Metadata DebugMetadata::describeGlobals() {
  std::vector<bc::MetadataOperand> globals;
  for (Ref ref = 1; ref <= info_.size(); ++ref) {
    if (info_.is(ref, Kind::Local)) locals_[Id{info_.functionOf(ref)}].push_back(ref);
    if (!info_.is(ref, Kind::Global) || info_[ref].type == 0) continue;
    const Metadata made =
        table_.node(bitc::METADATA_GLOBAL_VAR_EXPR, {kUniqued, of(ref), expression_});
    globals.emplace_back(made);
    const Id holder = placement_->holderOf(ref);
    if (bc::Global* target = holder ? variables_.get(holder) : nullptr)
      target->attachments.push_back({table_.kind("dbg"), made});
  }
  return globals.empty() ? kNone : table_.tuple(globals);
}

void DebugMetadata::finish() {
  if (!unit_) return;
  constexpr uint64_t kFull = 1, kLineTablesOnly = 2;
  constexpr uint32_t kWarnOnMismatch = 2, kDebugInfoVersion = 3;
  const Metadata globals = describeGlobals();
  table_.define(unit_, bitc::METADATA_COMPILE_UNIT,
                {kDistinct, uint64_t{dwarf::DW_LANG_OpenCL}, of(mainFile_), text("spirula"),
                 /*isOptimized=*/kZero, /*flags=*/kNone, /*runtimeVersion=*/kZero,
                 /*splitName=*/kNone, hasOnlyLines_ ? kLineTablesOnly : kFull, /*enums=*/kNone,
                 /*retainedTypes=*/kNone, /*subprograms=*/kNone, globals, /*imports=*/kNone});
  while (!undefined_.empty()) {
    for (const Ref ref : std::exchange(undefined_, {})) define(ref);
  }
  table_.named("llvm.dbg.cu").push_back(unit_);
  table_.named("llvm.module.flags")
      .push_back(table_.tuple(
          {t_.number(kWarnOnMismatch), text("Debug Info Version"), t_.number(kDebugInfoVersion)}));
}

}  // namespace spirula::to_llvm
