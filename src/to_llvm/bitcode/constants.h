// The constants of a bitcode module, each after those that it is made of.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <tuple>
#include <vector>

#include "to_llvm/bitcode/value.h"

namespace spirula::to_llvm::bc {

class ConstantTable {
 public:
  struct Record {
    const Type* type;
    bitc::ConstantsCodes code;
    uint32_t first;  // In `words` for a number, and in `fields` for any other constant.
    uint32_t count;

    bool isNumber() const {
      return code == bitc::CST_CODE_INTEGER || code == bitc::CST_CODE_WIDE_INTEGER ||
             code == bitc::CST_CODE_FLOAT;
    }
  };

  // An integer or a float with these bits, cut or zero-extended; in a vector, each lane has them.
  Value number(const Type* type, uint64_t bits);
  // A scalar of any width, from words with the lowest first.
  Value wide(const Type* type, llvm::ArrayRef<uint64_t> words);
  Value allOnes(const Type* type);
  Value null(const Type* type) { return simple(type, bitc::CST_CODE_NULL); }
  Value undef(const Type* type) { return simple(type, bitc::CST_CODE_UNDEF); }
  Value poison(const Type* type) { return simple(type, bitc::CST_CODE_POISON); }
  // Equal constants of these two kinds are left to the reader to merge.
  Value aggregate(const Type* type, llvm::ArrayRef<Field> parts);
  Value expression(const Type* type, bitc::ConstantsCodes code, llvm::ArrayRef<Field> operands);

  // The zero-extended bits of a scalar integer of at most 64 bits.
  std::optional<uint64_t> integerOf(Value value) const;

  const std::vector<Record>& records() const { return records_; }
  llvm::ArrayRef<uint64_t> words(const Record& record) const {
    return llvm::ArrayRef(words_).slice(record.first, record.count);
  }
  llvm::ArrayRef<Field> fields(const Record& record) const {
    return llvm::ArrayRef(fields_).slice(record.first, record.count);
  }

 private:
  Value add(Record record);
  Value simple(const Type* type, bitc::ConstantsCodes code);
  Value splat(const Type* type, Value lane);

  std::vector<Record> records_;
  std::vector<uint64_t> words_;
  std::vector<Field> fields_;
  llvm::DenseMap<std::tuple<const Type*, unsigned, uint64_t>, Value> known_;  // Type, code, bits.
};

}  // namespace spirula::to_llvm::bc
