// A bitcode module as plain tables. Function bodies stay undecoded, and constants stay records,
// until something needs them. Indices are as the file has them, so check each before use.
//
// Values are numbered in one sequence: the symbols, the module's constants and then, within a
// function, its parameters, its constants and the results of its instructions.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "from_llvm/bitcode/attributes.h"
#include "from_llvm/bitcode/bitstream.h"
#include "from_llvm/bitcode/metadata.h"
#include "from_llvm/bitcode/platform.h"
#include "opencl/builtins/kernel_body.h"

namespace spirula::from_llvm {

struct TypeRecord {
  PooledRecord record;  // In `Bitcode::typeRecords`.
  std::string name;
  bool returnsValue = false;  // It is the type of such a function.
};

struct ConstantRecord {
  PooledRecord record;
  uint64_t type = 0;
};

struct ConstantTable {
  std::vector<ConstantRecord> constants;
  RecordList records;

  void read(const Bitstream& stream, const BlockRange& range);
};

enum class Linkage : uint8_t {
  External,
  Internal,  // Also a definition that is only there to be inlined.
  LinkOnce,
  Weak,
  Appending,
};

// A global variable, a function or an alias.
struct Symbol {
  enum class Kind : uint8_t { Variable, Function, Alias };

  Kind kind = Kind::Variable;
  Linkage linkage = Linkage::External;
  bool isDefined = false;
  bool isKernel = false;
  bool isOptimized = false;  // A function that LLVM's optimiser has been through.
  bool isConstant = false;
  bool isExternallyInitialized = false;  // The host may overwrite its initializer.
  bool isMetadata = false;  // It is in the section "llvm.metadata", so only tools read it.
  std::string_view name;
  uint64_t type = 0;  // What it holds, or its function type.
  uint64_t addressSpace = 0;
  uint64_t alignment = 0;
  uint64_t value = 0;       // The number of its initializer, or of what an alias stands for.
  uint64_t attributes = 0;  // A function's list.
  BlockRange body{};
  Attachments attachments{};  // Those of a function with a body are in that body.

  bool isKernelBody() const { return name.starts_with(kKernelBodyPrefix); }
};

struct Bitcode {
  // The result refers to `file`.
  static Bitcode read(std::string_view file);

  Record typeRecord(uint64_t type) const {
    require(type < types.size(), "a type does not exist");
    return typeRecords[types[type].record];
  }
  // The operands are whether it is variadic, the result and the parameters.
  Record functionType(uint64_t type) const;
  bool returnsValue(uint64_t functionType) const {
    require(functionType < types.size(), "a type does not exist");
    return types[functionType].returnsValue;
  }
  // Null unless the value is one of the module's constants.
  const ConstantRecord* findConstant(uint64_t number) const;
  // The constant that a metadata node wraps, if it is an integer.
  std::optional<int64_t> integer(MetadataRef node) const;
  // The same by value number.
  std::optional<int64_t> integerValue(uint64_t number) const;
  size_t valueCount() const { return symbols.size() + constants.constants.size(); }

  Bitstream stream;
  std::string triple;
  Platform platform = Platform::Spir;
  bool hasNarrowAddresses = false;
  std::string dataLayout;
  std::vector<TypeRecord> types;
  RecordList typeRecords;
  AttributeTable attributes;
  std::vector<Symbol> symbols;
  ConstantTable constants;
  Metadata metadata;
  std::vector<std::string> syncScopes;
};

// Records hold the logarithm plus one, or zero if there is no alignment.
inline uint32_t decodeAlignment(uint64_t encoded) {
  require(encoded <= 33, "an alignment is too large");
  return encoded == 0 ? 0 : uint32_t{1} << std::min<uint64_t>(encoded - 1, 31);
}

}  // namespace spirula::from_llvm
