// A module as the records that bitcode will hold. Only the numbers of values and of metadata are
// left open, for `write` to settle.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "to_llvm/bitcode/attributes.h"
#include "to_llvm/bitcode/constants.h"
#include "to_llvm/bitcode/metadata.h"

namespace spirula::to_llvm::bc {

// As bitcode encodes them.
enum class Linkage : uint8_t {
  External = 0,
  Internal = 3,
  Weak = 16,
  WeakOdr = 17,
  LinkOnceOdr = 19
};
enum class Convention : uint8_t { C = 0, SpirFunction = 75, SpirKernel = 76 };

// The first two are LLVM's own.
enum class SyncScope : uint8_t { SingleThread, System, Workgroup, Device };
inline constexpr std::string_view kSyncScopeNames[] = {"singlethread", "", "workgroup", "device"};

struct Instruction {
  // A call whose three arguments are metadata: a place in `Body::described`, and two nodes'
  // numbers.
  static constexpr uint8_t kDebugCall = 0xff;

  uint32_t first;  // In `Module::fields`.
  uint32_t count;
  uint8_t code;
  uint8_t flags;  // For wrapping or fast math.
  bool hasValue;
};

struct Location {
  uint32_t line = 0, column = 0;
  Metadata scope{};  // None for "no location".
  Metadata inlinedAt{};
};

// Instructions are counted from the body's first, and each list is in their order.
struct Body {
  struct Name {
    uint32_t index;  // Of a block, or of a parameter or result among the function's values.
    bool isBlock;
    std::string_view text;
  };

  uint32_t blockCount = 0;        // Zero in a declaration.
  uint32_t first = 0, count = 0;  // In `Module::instructions`.
  std::vector<Name> names;
  std::vector<Value> described;                          // The values that metadata wraps.
  std::vector<std::pair<uint32_t, Location>> locations;  // Each holds until the next.
  std::vector<std::pair<uint32_t, Attachment>> attachments;
};

// A function or a variable.
struct Global {
  Value address;
  std::string_view name;
  const Type* type;
  Linkage linkage;

  bool isConstant = false;
  uint64_t alignment = 0;
  Value initializer{};

  Convention convention = Convention::C;
  uint32_t attributes = 0;                // From `AttributeTable::numberOf`.
  std::vector<Attachment> attachments{};  // For a function, only if it has a body.
  Body body{};

  bool isFunction() const { return type->code == bitc::TYPE_CODE_FUNCTION; }
  size_t parameterCount() const { return type->parts.size() - 1; }
  Value parameter(uint32_t index) const {
    return {type->parts[index + 1], {Field::Kind::Local, index}};
  }
  // The text must outlive the module.
  void nameParameter(uint32_t index, std::string_view text) {
    if (!text.empty()) body.names.push_back({index, false, text});
  }
};

class Module {
 public:
  explicit Module(uint32_t pointerBits) : types(pointerBits) {}

  std::string triple, dataLayout;
  bool hasSyncScopes = false;
  TypeTable types;
  ConstantTable constants;
  AttributeTable attributes;
  MetadataTable metadata;
  std::vector<Instruction> instructions;
  std::vector<Field> fields;

  // A name that is taken gets a suffix. Adding one moves no other.
  Global& addGlobal(std::string_view name, const Type* type, Linkage linkage, uint32_t space = 0);
  // These give null if there is no such function.
  Global* findFunction(std::string_view name) const;
  const Global* functionAt(Value address) const;
  const std::deque<Global>& globals() const { return globals_; }

 private:
  std::deque<Global> globals_;
  llvm::StringMap<Global*> symbols_;
  uint32_t lastSuffix_ = 0;
};

// The bytes of a bitcode file.
std::string write(const Module& module);

}  // namespace spirula::to_llvm::bc
