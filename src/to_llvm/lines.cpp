#include "to_llvm/lines.h"

#include "ir/rewriter.h"

namespace spirula::to_llvm {
namespace {

constexpr uint64_t kZero = 0;
constexpr Metadata kNone{};

}  // namespace

Metadata Lines::fileOf(Id line) {
  const Id name = view::Line{t_.m[line]}.file;
  Metadata& file = files_[name];
  if (!file) {
    file = table_.node(bitc::METADATA_FILE,
                       {bc::kUniqued, table_.string(view::Text{t_.m[name]}.text),
                        /*directory=*/kNone, /*checksumKind=*/kZero, /*checksum=*/kNone});
  }
  return file;
}

void Lines::addUnit() {
  constexpr uint64_t kOpenClLanguage = 0x15, kLineTablesOnly = 2, kHasNoOldReferences = 2;
  constexpr uint32_t kWarnOnMismatch = 2, kDebugInfoVersion = 3;
  unit_ = table_.node(
      bitc::METADATA_COMPILE_UNIT,
      {bc::kDistinct, kOpenClLanguage, file_, table_.string("spirula"), /*isOptimized=*/kZero,
       /*flags=*/kNone, /*runtimeVersion=*/kZero, /*splitName=*/kNone, kLineTablesOnly,
       /*enums=*/kNone, /*retainedTypes=*/kNone, /*subprograms=*/kNone, /*globals=*/kNone,
       /*imports=*/kNone});
  signature_ = table_.node(bitc::METADATA_SUBROUTINE_TYPE,
                           {kHasNoOldReferences, /*flags=*/kZero, table_.tuple({})});
  table_.named("llvm.dbg.cu").push_back(unit_);
  table_.named("llvm.module.flags")
      .push_back(table_.tuple({t_.number(kWarnOnMismatch), table_.string("Debug Info Version"),
                               t_.number(kDebugInfoVersion)}));
}

void Lines::enter(const Function& function, bc::Global& target) {
  const Module& m = t_.m;
  if (!m.mayHave(Op::Line)) return;
  Id first = m[function.id].line;
  forEachInst(function, [&](Id id) { first = first ? first : m[id].line; });
  function_ = {};
  if (!first) return;
  file_ = fileOf(first);
  if (!unit_) addUnit();
  constexpr uint64_t kHasUnit = 2, kHasSubprogramFlags = 4, kDefinition = 8;
  const uint64_t line = view::Line{m[first]}.line;
  function_ = table_.node(
      bitc::METADATA_SUBPROGRAM,
      {bc::kDistinct | kHasUnit | kHasSubprogramFlags, /*scope=*/file_,
       target.name.empty() ? kNone : table_.string(target.name), /*linkageName=*/kNone, file_, line,
       signature_, /*scopeLine=*/line, /*containingType=*/kNone, kDefinition,
       /*virtualIndex=*/kZero, /*flags=*/kZero, unit_, /*templateParameters=*/kNone,
       /*declaration=*/kNone, /*retainedNodes=*/kNone, /*thisAdjustment=*/kZero,
       /*thrownTypes=*/kNone});
  target.attachments.push_back({table_.kind("dbg"), function_});
  setLocation({});
}

// In a function with lines, LLVM wants one on each call, so "none" is line zero.
void Lines::setLocation(Id line) {
  line_ = line;
  if (!line) return t_.builder.setLocation({.scope = function_});
  const Metadata file = fileOf(line);
  const Metadata scope =
      file == file_ ? function_
                    : table_.node(bitc::METADATA_LEXICAL_BLOCK_FILE,
                                  {bc::kUniqued, function_, file, /*discriminator=*/kZero});
  const view::Line place{t_.m[line]};
  t_.builder.setLocation({place.line, place.column, scope});
}

}  // namespace spirula::to_llvm
