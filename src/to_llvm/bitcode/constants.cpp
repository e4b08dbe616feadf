#include "to_llvm/bitcode/constants.h"

#include "support/bits.h"

namespace spirula::to_llvm::bc {

Value ConstantTable::add(Record record) {
  records_.push_back(record);
  return {record.type, {Field::Kind::Constant, static_cast<uint32_t>(records_.size() - 1)}};
}

Value ConstantTable::simple(const Type* type, bitc::ConstantsCodes code) {
  Value& known = known_[{type, code, 0}];
  if (!known) known = add({type, code, 0, 0});
  return known;
}

Value ConstantTable::number(const Type* type, uint64_t bits) {
  bits &= lowBits(type->width());
  const auto found = known_.find({type, bitc::CST_CODE_INTEGER, bits});
  if (found != known_.end()) return found->second;
  const Value made =
      type->isVector() ? splat(type, number(type->scalar(), bits)) : wide(type, bits);
  return known_[{type, bitc::CST_CODE_INTEGER, bits}] = made;
}

Value ConstantTable::wide(const Type* type, llvm::ArrayRef<uint64_t> words) {
  const bitc::ConstantsCodes code = type->isFloat()      ? bitc::CST_CODE_FLOAT
                                    : type->width() > 64 ? bitc::CST_CODE_WIDE_INTEGER
                                                         : bitc::CST_CODE_INTEGER;
  const Value made =
      add({type, code, static_cast<uint32_t>(words_.size()), static_cast<uint32_t>(words.size())});
  words_.insert(words_.end(), words.begin(), words.end());
  return made;
}

Value ConstantTable::allOnes(const Type* type) {
  if (type->width() <= 64) return number(type, ~uint64_t{0});
  if (type->isVector()) return splat(type, allOnes(type->scalar()));
  std::vector<uint64_t> words(ceilDiv(type->width(), 64), ~uint64_t{0});
  words.back() = lowBits(type->width() - 64 * (words.size() - 1));
  return wide(type, words);
}

Value ConstantTable::splat(const Type* type, Value lane) {
  return aggregate(type, std::vector<Field>(type->lanes(), lane));
}

Value ConstantTable::aggregate(const Type* type, llvm::ArrayRef<Field> parts) {
  return parts.empty() ? null(type) : expression(type, bitc::CST_CODE_AGGREGATE, parts);
}

Value ConstantTable::expression(const Type* type, bitc::ConstantsCodes code,
                                llvm::ArrayRef<Field> operands) {
  const Value made = add(
      {type, code, static_cast<uint32_t>(fields_.size()), static_cast<uint32_t>(operands.size())});
  fields_.insert(fields_.end(), operands.begin(), operands.end());
  return made;
}

std::optional<uint64_t> ConstantTable::integerOf(Value value) const {
  if (value.field.kind() != Field::Kind::Constant) return std::nullopt;
  const Record& record = records_[value.field.index()];
  if (record.code != bitc::CST_CODE_INTEGER) return std::nullopt;
  return words_[record.first];
}

}  // namespace spirula::to_llvm::bc
