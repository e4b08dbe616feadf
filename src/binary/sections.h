// The logical layout of a module.
#pragma once

#include "spec/spec.h"

namespace spirula::binary {

inline constexpr size_t kHeaderWords = 5;
inline constexpr size_t kMaxWordCount = 0xffff;  // Of one instruction.

enum class Section : uint8_t {
  Capabilities,
  Extensions,
  Imports,
  MemoryModel,
  SamplerAddressing,
  EntryPoints,
  ExecutionModes,
  Sources,
  Names,
  Processes,
  Annotations,
  Globals,
  Functions,
};
inline constexpr size_t kSectionCount = static_cast<size_t>(Section::Functions) + 1;

// `Globals` for all that may stand there or in a function.
constexpr Section sectionOf(Op op) {
  switch (op) {
  case Op::Capability:
  case Op::ConditionalCapabilityINTEL: return Section::Capabilities;
  case Op::Extension:
  case Op::ConditionalExtensionINTEL: return Section::Extensions;
  case Op::ExtInstImport: return Section::Imports;
  case Op::MemoryModel: return Section::MemoryModel;
  case Op::SamplerImageAddressingModeNV: return Section::SamplerAddressing;
  case Op::EntryPoint:
  case Op::ConditionalEntryPointINTEL: return Section::EntryPoints;
  case Op::ExecutionMode:
  case Op::ExecutionModeId: return Section::ExecutionModes;
  case Op::String:
  case Op::Source:
  case Op::SourceContinued:
  case Op::SourceExtension: return Section::Sources;
  case Op::Name:
  case Op::MemberName: return Section::Names;
  case Op::ModuleProcessed: return Section::Processes;
  case Op::Decorate:
  case Op::DecorateId:
  case Op::DecorateString:
  case Op::MemberDecorate:
  case Op::MemberDecorateIdEXT:
  case Op::MemberDecorateString:
  case Op::DecorationGroup:
  case Op::GroupDecorate:
  case Op::GroupMemberDecorate: return Section::Annotations;
  default: return Section::Globals;
  }
}

}  // namespace spirula::binary
