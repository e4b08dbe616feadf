// The type table of a bitcode module, with each type's layout under the `spir` data layouts.
#pragma once

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace spirula::to_llvm::bc {

namespace bitc = llvm::bitc;

struct Type {
  bitc::TypeCodes code;
  uint64_t count = 0;                // A number's bits, or lanes, elements or an address space.
  std::vector<const Type*> parts{};  // The element, the members, or the result and the parameters.
  bool isPacked = false;
  bool isVariadic = false;
  std::string name{};
  std::vector<uint32_t> integers{};  // Of a target extension type.

  uint32_t index = 0;
  uint32_t alignment = 0;  // Zero for a type without a size.
  uint64_t size = 0;       // With padding.
  std::vector<uint64_t> offsets{};

  bool isSized() const { return alignment != 0; }
  bool isVoid() const { return code == bitc::TYPE_CODE_VOID; }
  bool isInteger() const { return code == bitc::TYPE_CODE_INTEGER; }
  bool isPointer() const { return code == bitc::TYPE_CODE_OPAQUE_POINTER; }
  bool isVector() const { return code == bitc::TYPE_CODE_VECTOR; }
  bool isArray() const { return code == bitc::TYPE_CODE_ARRAY; }
  bool isStruct() const { return code == bitc::TYPE_CODE_STRUCT_NAMED; }
  bool isTarget() const { return code == bitc::TYPE_CODE_TARGET_TYPE; }
  bool isFloat() const {
    return code == bitc::TYPE_CODE_FLOAT || code == bitc::TYPE_CODE_DOUBLE ||
           code == bitc::TYPE_CODE_HALF || code == bitc::TYPE_CODE_BFLOAT;
  }

  const Type* scalar() const { return isVector() ? parts[0] : this; }
  uint32_t lanes() const { return isVector() ? count : 1; }
  // Of a number, or of one lane; zero for any other type.
  uint32_t width() const {
    return scalar()->isInteger() || scalar()->isFloat() ? scalar()->count : 0;
  }
  uint64_t partCount() const {
    return isStruct() ? parts.size() : isVector() || isArray() ? count : 0;
  }
  // Needs: it has parts, and a struct has this one.
  const Type* part(uint64_t position) const { return parts[isStruct() ? position : 0]; }
};

// Equal types are one object, but for structs. Pointers are opaque, so each type follows its parts.
class TypeTable {
 public:
  explicit TypeTable(uint32_t pointerBits);
  TypeTable(const TypeTable&) = delete;
  TypeTable& operator=(const TypeTable&) = delete;
  ~TypeTable() = default;

  const Type* nothing() const { return void_; }
  const Type* boolean() const { return boolean_; }
  const Type* word() const { return word_; }
  const Type* address() { return integer(pointerBits_); }

  const Type* integer(uint32_t bits) { return unique({bitc::TYPE_CODE_INTEGER, bits}); }
  const Type* ieee(uint32_t bits);
  const Type* metadata() { return unique({bitc::TYPE_CODE_METADATA}); }
  const Type* bfloat() { return unique({bitc::TYPE_CODE_BFLOAT, 16}); }
  const Type* pointer(uint32_t space) { return unique({bitc::TYPE_CODE_OPAQUE_POINTER, space}); }
  const Type* vector(const Type* element, uint32_t lanes) {
    return unique({bitc::TYPE_CODE_VECTOR, lanes, {element}});
  }
  const Type* array(const Type* element, uint64_t length) {
    return unique({bitc::TYPE_CODE_ARRAY, length, {element}});
  }
  const Type* structure(std::string_view name, std::vector<const Type*> members, bool isPacked);
  const Type* opaque(std::string_view name);
  const Type* function(std::vector<const Type*> resultAndParameters, bool isVariadic = false);
  // From LLVM 16 on. It is laid out as a pointer.
  const Type* target(std::string name, std::vector<const Type*> types,
                     std::vector<uint32_t> integers);
  // `scalar`, or a vector of it if `shape` is a vector.
  const Type* withScalar(const Type* shape, const Type* scalar) {
    return shape->isVector() ? vector(scalar, shape->lanes()) : scalar;
  }

  const std::deque<Type>& all() const { return types_; }

 private:
  // The code, the count, whether it is variadic, the parts' indices and any integers, and the name.
  using Key = std::tuple<unsigned, uint64_t, bool, std::vector<uint32_t>, std::string>;

  const Type* unique(Type type);
  const Type* add(Type type);
  void layOut(Type& type) const;

  uint32_t pointerBits_;
  std::deque<Type> types_;
  std::map<Key, const Type*> known_;
  const Type* void_;
  const Type* boolean_;
  const Type* word_;
};

// As in the names of intrinsics: "v4f32", "p1". Needs: it is no array or struct.
std::string suffixOf(const Type* type);

}  // namespace spirula::to_llvm::bc
