// Where LLVM puts a value's bytes, and the plain type (docs/architecture.md) that holds them.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::from_llvm {

class DataLayout {
 public:
  // One member of a struct's storage type.
  struct Field {
    static constexpr uint32_t kPadding = ~0U;
    Id type;
    uint32_t member;
  };

  // From a `target datalayout`. The module's addressing model gives the size of a pointer.
  DataLayout(Module& m, std::string_view description);

  // SPIR-V has no array of length zero, so an empty struct stands for one.
  Id emptyArray(Id element);
  // None unless the type is an array, an empty array or a vector.
  Id elementOf(Id type) const;

  // With the padding that an array's element has.
  uint64_t sizeOf(Id type) { return entry(type).size; }
  uint32_t alignmentOf(Id type) { return entry(type).alignment; }
  // Of a struct's member or an array's element.
  uint64_t offsetOf(Id type, uint64_t index);
  // How many scalars, vectors and empty aggregates the type unfolds to, up to a large bound.
  uint64_t leafCount(Id type) { return entry(type).leaves; }

  // A plain type of the same size, with each part at the same offset. None if the size is zero.
  Id storageType(Id type) { return storage(type).type; }
  std::vector<Field> fieldsOf(Id type) { return fieldsOf(type, naturalAlignment(type) == 0); }
  // An integer or an array of them.
  Id wordsOfSize(uint64_t bytes);
  // An array of words, or of vectors of them, with room for the type.
  Id blockOf(Id type, uint32_t lanes);

 private:
  using Alignments = std::map<uint64_t, uint32_t>;  // In bytes, by width in bits.

  struct Storage {
    Id type;
    uint32_t alignment = 0;  // In OpenCL C, which LLVM need not agree with. Zero until it is found.
  };
  struct Entry {
    uint64_t size = 0;
    uint64_t leaves = 1;
    uint32_t alignment = 1;
    uint32_t firstOffset = 0;
    Storage storage{};
  };

  void parseItem(std::string_view item);
  // The reference lasts until the next call.
  Entry& entry(Id type) {
    const uint32_t place = places_.get(type);
    return place != 0 ? entries_[place - 1] : addEntry(type, measure(type));
  }
  Entry& addEntry(Id type, const Entry& measured);
  Entry measure(Id type);
  Entry measureStruct(Id type);
  uint32_t scalarAlignment(Id type, uint64_t bits) const;
  Storage storage(Id type);
  Storage findStorage(Id type);
  Storage findVectorStorage(Id type);
  Storage findWordStorage(Id type);
  Storage findStructStorage(Id type);
  std::vector<Field> fieldsOf(Id type, bool needsPadding);
  uint32_t naturalAlignment(Id type);

  Module& m_;
  Alignments integers_{{8, 1}, {16, 2}, {32, 4}, {64, 4}};
  Alignments floats_, vectors_;
  uint32_t structAlignment_ = 1;
  IdHashMap<Id> emptyArrayElements_, emptyArrays_;
  IdMap<uint32_t> places_;  // In `entries_`, plus one.
  std::vector<Entry> entries_;
  std::vector<uint64_t> offsets_;
};

// A float, a pointer, or an integer of 8, 16, 32 or 64 bits.
bool isPlainScalar(const Module& m, Id type);

}  // namespace spirula::from_llvm
