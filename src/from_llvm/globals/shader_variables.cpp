#include "from_llvm/globals/shader_variables.h"

#include "emit/resources.h"

namespace spirula::from_llvm {

// Each list has the holder, and then a variable or null for each member that is no padding.
void ShaderVariables::findMembers() {
  const Bitcode& bitcode = context_.bitcode;
  const auto symbolAt = [&](MetadataRef list, size_t index) {
    return bitcode.metadata.value(bitcode.metadata.element(list, index)).value_or(UINT64_MAX);
  };
  members_.emplace();
  for (const MetadataRef list : bitcode.metadata.named("hlsl.cbs")) {
    const uint64_t holder = symbolAt(list, 0);
    if (holder >= bitcode.symbols.size()) continue;
    require(bitcode.symbols[holder].kind == Symbol::Kind::Variable, "a buffer is no variable");
    size_t position = 0;
    for (const uint64_t offset : context_.types.memberOffsets(bitcode.symbols[holder].type)) {
      members_->emplace(symbolAt(list, ++position), Member{holder, offset});
    }
  }
}

Id ShaderVariables::addressOf(Builder& b, size_t number) {
  const Symbol& symbol = context_.bitcode.symbols[number];
  const Id type = context_.types.pointerType(symbol.addressSpace);
  const StorageClass storage = storageOf(b.m, type);
  if (storage == StorageClass::Function && isDeviceVariable(symbol)) {
    return callResource(b, ResourceCall::Own, type, {}, {symbols_.variable(number)});
  }
  if (storage == StorageClass::PushConstant) {
    const Id block = context_.layout.blockOf(context_.types.valueType(symbol.type), 1);
    return callResource(b, ResourceCall::Pushed, type, block, {symbols_.variable(number)});
  }
  if (storage != StorageClass::Uniform) return {};
  if (!members_) findMembers();
  const auto found = members_->find(number);
  if (found == members_->end()) refuse("'{}' is in no constant buffer", symbol.name);
  const auto [holder, offset] = found->second;
  const Id buffer = callResource(b, ResourceCall::Held, type, {}, {symbols_.variable(holder)});
  return b.offsetPointer(buffer, static_cast<int64_t>(offset));
}

}  // namespace spirula::from_llvm
