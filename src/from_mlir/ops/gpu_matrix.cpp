// The gpu.subgroup_mma ops, on cooperative matrices.
#include "from_mlir/memrefs/access.h"
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

// The leading dimension counts elements of the memref, which may be vectors that a shader lacks.
struct MatrixAccess {
  MatrixAccess(Lowering& l, Operation op, size_t at) {
    const Place place = placeOfOperands(l, op, at);
    pointer = l.typedPointer(addressOf(l, place), storedType(l.m, *place.element->scalar));
    using enum CooperativeMatrixLayout;
    layout = u32Constant(
        l.m, static_cast<uint32_t>(op.attr("transpose") ? ColumnMajorKHR : RowMajorKHR));
    stride = u32Constant(
        l.m, static_cast<uint32_t>(op.attr("leadDimension").integer()) * place.element->lanes);
  }

  Id pointer, layout, stride;
};

Id load(Lowering& l, Operation op) {
  const MatrixAccess access(l, op, 0);
  return l.emit(Op::CooperativeMatrixLoadKHR, l.valueType(op),
                {access.pointer, access.layout, access.stride});
}

Id store(Lowering& l, Operation op) {
  const MatrixAccess access(l, op, 1);
  l.emit(Op::CooperativeMatrixStoreKHR, {},
         {access.pointer, l.operand(op), access.layout, access.stride});
  return {};
}

// `a_transpose` and `b_transpose` only repeat how the operands were loaded.
Id compute(Lowering& l, Operation op) {
  std::vector<Operand> operands{l.operand(op, 0), l.operand(op, 1), l.operand(op, 2)};
  using enum CooperativeMatrixOperands;
  const auto ifSigned = [&](size_t index, CooperativeMatrixOperands flags) {
    const TypeInfo& scalar = *l.operandType(op, index).scalar;
    return scalar.kind == TypeKind::Integer && !scalar.isUnsigned ? static_cast<uint32_t>(flags)
                                                                  : 0;
  };
  const uint32_t signs = ifSigned(0, MatrixASignedComponentsKHR) |
                         ifSigned(1, MatrixBSignedComponentsKHR) |
                         ifSigned(2, MatrixCSignedComponentsKHR | MatrixResultSignedComponentsKHR);
  if (signs != 0) operands.emplace_back(signs);
  return l.emit(Op::CooperativeMatrixMulAddKHR, l.valueType(op), operands);
}

Id constant(Lowering& l, Operation op) {
  return l.emit(Op::CompositeConstruct, l.valueType(op), {l.operand(op)});
}

// The elements that an invocation holds. Only a pointer can reach one at a varying position.
class OwnElements {
 public:
  OwnElements(Lowering& l, const TypeInfo& type, Id matrix) : l_(l), type_(type) {
    const Id pointer = pointerType(l.m, type.value, StorageClass::Function);
    variable_ = l.m.create(Op::Variable, pointer, {StorageClass::Function}, l.loc);
    l.function().variables.push_back(variable_);
    l.store(variable_, matrix);
  }

  Id get(Id position) const { return l_.load(type_.scalar->value, at(position)); }
  void set(Id position, Id value) const { l_.store(at(position), value); }
  Id matrix() const { return l_.load(type_.value, variable_); }

 private:
  Id at(Id position) const {
    const Id pointer = pointerType(l_.m, type_.scalar->value, StorageClass::Function);
    return l_.emit(Op::AccessChain, pointer, {variable_, l_.intCast(position, intType(l_.m, 32))});
  }

  Lowering& l_;
  const TypeInfo& type_;
  Id variable_;
};

// SPIR-V has no minimum or maximum of whole matrices.
Id combineElements(Lowering& l, expand::Combine kind, const TypeInfo& type, Ids matrices) {
  const OwnElements left(l, type, matrices[0]), right(l, type, matrices[1]);
  l.repeat(l.emit(Op::CooperativeMatrixLengthKHR, intType(l.m, 32), {type.value}),
           [&](Id position) {
             const Id first = left.get(position);
             left.set(position, expand::combine(l, kind, first, right.get(position)));
           });
  return left.matrix();
}

Id elementwise(Lowering& l, Operation op) {
  struct Form {
    Op op;
    size_t operands;
    bool takesFloats;
    std::optional<expand::Combine> eachElement{};
  };
  static constexpr Form kForms[] = {{Op::FAdd, 2, true},
                                    {Op::FMul, 2, true},
                                    {Op::FSub, 2, true},
                                    {Op::Nop, 2, true, expand::Combine::Maximum},
                                    {Op::Nop, 2, true, expand::Combine::Minimum},
                                    {Op::FDiv, 2, true},
                                    {Op::IAdd, 2, false},
                                    {Op::IMul, 2, false},
                                    {Op::ISub, 2, false},
                                    {Op::SDiv, 2, false},
                                    {Op::UDiv, 2, false},
                                    {Op::FNegate, 1, true},
                                    {Op::SNegate, 1, false},
                                    {Op::FConvert, 1, true}};
  const Form& form = kForms[op.attr("opType").integer()];
  const TypeInfo& result = l.resultType(op);
  const bool fits =
      op.operandCount() == form.operands && isFloat(l.m, result.scalar->value) == form.takesFloats;
  if (!fits || l.operandType(op).shape != result.shape ||
      (form.op == Op::FConvert) == (l.operandType(op).value == result.value)) {
    fail(l.loc, "the operands and result do not suit this operation");
  }
  const std::vector<Id> matrices = l.operands(op);
  if (form.eachElement) return combineElements(l, *form.eachElement, result, matrices);
  return l.emit(form.op, result.value, std::vector<Operand>(matrices.begin(), matrices.end()));
}

Id positionOf(Lowering& l, Operation op, size_t at) {
  if (op.operandCount() != at + 1) fail(l.loc, "'{}' needs one index", op.name());
  return l.operand(op, at);
}

Id extract(Lowering& l, Operation op) {
  const Id position = positionOf(l, op, 1);
  if (const auto known = constantBits(l.m, position)) {
    return l.emit(Op::CompositeExtract, l.valueType(op),
                  {l.operand(op), static_cast<uint32_t>(*known)});
  }
  return OwnElements(l, l.operandType(op), l.operand(op)).get(position);
}

Id insert(Lowering& l, Operation op) {
  const Id position = positionOf(l, op, 2);
  if (const auto known = constantBits(l.m, position)) {
    return l.emit(Op::CompositeInsert, l.valueType(op),
                  {l.operand(op, 0), l.operand(op, 1), static_cast<uint32_t>(*known)});
  }
  const OwnElements elements(l, l.resultType(op), l.operand(op, 1));
  elements.set(position, l.operand(op, 0));
  return elements.matrix();
}

constexpr std::string_view kExtension = "Needs `--ext SPV_KHR_cooperative_matrix`";

constexpr OpRule kRules[] = {
    {"gpu.subgroup_mma_load_matrix", load, kExtension},
    {"gpu.subgroup_mma_store_matrix", store, kExtension},
    {"gpu.subgroup_mma_compute", compute, kExtension},
    {"gpu.subgroup_mma_constant_matrix", constant, kExtension},
    {"gpu.subgroup_mma_elementwise", elementwise, kExtension},
    {"gpu.subgroup_mma_extract_thread_local", extract, kExtension},
    {"gpu.subgroup_mma_insert_thread_local", insert, kExtension},
};

}  // namespace

Rules gpuMatrixRules() { return kRules; }

}  // namespace spirula::from_mlir
