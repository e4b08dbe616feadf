// What signatures cannot say about arithmetic, selection and conversion.
#include "support/wording.h"
#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

// A vector counts as one column.
struct Grid {
  Id component;
  uint32_t rows = 0, columns = 0;
  bool operator==(const Grid&) const = default;
  Grid transposed() const { return {component, columns, rows}; }
};

Grid matrixOf(const Context& c, Id type, std::string_view what) {
  if (c.facts(type).op != Op::TypeMatrix)
    reject("{} is {}, but must be a matrix", what, c.name(type));
  const view::MatrixType matrix{c.m[type]};
  const TypeFacts& column = c.facts(matrix.column);
  return {column.scalar, column.lanes, matrix.columns};
}

Grid columnOf(const Context& c, Id type, std::string_view what) {
  checkType(c, c.facts(type), kFloat.vector(), what);
  return {c.facts(type).scalar, c.facts(type).lanes, 1};
}

void checkProduct(Grid result, Grid left, Grid right) {
  require(left.component == right.component && left.component == result.component,
          "the operands and the result must have one component type");
  if (left.columns != right.rows || result.rows != left.rows || result.columns != right.columns) {
    reject("{} by {} times {} by {} does not make {} by {}, in rows and columns", left.rows,
           left.columns, right.rows, right.columns, result.rows, result.columns);
  }
}

view::CooperativeMatrixType needCooperative(const Context& c, Id type, std::string_view what) {
  if (c.facts(type).op != Op::TypeCooperativeMatrixKHR) {
    reject("{} is {}, but must be a cooperative matrix", what, c.name(type));
  }
  return {c.m[type]};
}

void checkMulAdd(Context& c, const Inst& inst) {
  const MatrixMulAdd operands{inst};
  const auto a = needCooperative(c, c.m.typeOf(operands.a), "A");
  const auto b = needCooperative(c, c.m.typeOf(operands.b), "B");
  const auto sum = needCooperative(c, c.m.typeOf(operands.c), "C");
  const auto result = needCooperative(c, inst.type, "the result");
  const auto agree = [&](Id one, Id other) {
    const auto first = constantBits(c.m, one), second = constantBits(c.m, other);
    return !first || !second || first == second;
  };
  for (const auto& total : {sum, result}) {
    require(
        agree(a.rows, total.rows) && agree(b.columns, total.columns) && agree(a.columns, b.rows),
        "the matrices must be M by K, K by N and M by N");
    require(agree(a.scope, total.scope) && agree(b.scope, total.scope),
            "the matrices must have one scope");
  }
  const auto hasUse = [&](const view::CooperativeMatrixType& matrix, uint64_t use) {
    return constantBits(c.m, matrix.use).value_or(use) == use;
  };
  require(hasUse(a, 0) && hasUse(b, 1) && hasUse(sum, 2),
          "the operands must have the uses MatrixA, MatrixB and MatrixAccumulator");
  c.prefer(hasUse(result, 2), "the result should have the use MatrixAccumulator");
}

}  // namespace

void checkPairArithmetic(Context& c, const Inst& inst) {
  const TypeFacts& operand = c.typeOf(view::Binary{inst}.left);
  const Inst& pair = c.m[inst.type];
  if (pair.op != Op::TypeStruct || pair.size != 2 || partType(c.m, inst.type, 0) != operand.id ||
      partType(c.m, inst.type, 1) != operand.id) {
    reject("the result is {}, but must be a struct of two {}", c.name(inst.type), c.name(operand));
  }
  require(!operand.isSigned || inst.op == Op::SMulExtended, "the operands must be unsigned");
}

void checkIntDot(Context& c, const Inst& inst) {
  const IntDot dot{inst};
  const TypeFacts& operand = c.typeOf(dot.left);
  if (dot.accumulates) c.needSameType(c.m.typeOf(dot.accumulator), inst.type, "the accumulator");
  if (operand.shape == kScalar) {
    require(operand.width == 32 && dot.hasFormat,
            "a scalar operand must have 32 bits and a packed vector format");
  } else {
    require(c.facts(inst.type).width >= operand.width, "the result is narrower than the lanes");
  }
}

void checkMatrix(Context& c, const Inst& inst) {
  const Id first = c.m.typeOf(view::Unary{inst}.value);
  if (inst.op == Op::Transpose) {
    require(matrixOf(c, inst.type, "the result") == matrixOf(c, first, "the operand").transposed(),
            "the result must have the operand's rows as its columns");
    return;
  }
  const Id second = c.m.typeOf(view::Binary{inst}.right);
  if (inst.op == Op::MatrixTimesScalar) {
    const TypeFacts& result = c.facts(inst.type);
    c.needSameType(first, inst.type, "the matrix");
    c.needSameType(
        second,
        result.shape == kOpenShape ? result.scalar : matrixOf(c, inst.type, "the result").component,
        "the scalar");
    return;
  }
  const auto gridOf = [&](bool isMatrix, Id type, std::string_view what) {
    return isMatrix ? matrixOf(c, type, what) : columnOf(c, type, what);
  };
  const bool isSquare = inst.op == Op::MatrixTimesMatrix;
  const Grid result = gridOf(isSquare || inst.op == Op::OuterProduct, inst.type, "the result");
  const Grid left = gridOf(isSquare || inst.op == Op::MatrixTimesVector, first, "operand 1");
  const Grid right = gridOf(isSquare || inst.op == Op::VectorTimesMatrix, second, "operand 2");
  if (inst.op == Op::VectorTimesMatrix) {
    checkProduct(result.transposed(), left.transposed(), right);
  } else {
    checkProduct(result, left, inst.op == Op::OuterProduct ? right.transposed() : right);
  }
}

void checkSelect(Context& c, const Inst& inst) {
  const TypeFacts& result = c.facts(inst.type);
  const TypeFacts& condition = c.typeOf(view::Select{inst}.condition);
  if (result.shape == kOpenShape) return;
  const bool isFlexible = c.m.version >= spirvVersion(4);
  if (result.shape == kOtherShape) {
    const bool isComposite = isAnyOf(result.op, Op::TypeArray, Op::TypeStruct, Op::TypeMatrix);
    const bool isHandle = (result.traits & kHasHandle) != 0 && c.has(Capability::BindlessTextureNV);
    if (!isComposite && !isHandle) reject("it cannot choose between values of {}", c.name(result));
    if (isComposite && !isFlexible)
      reject("choosing {} needs SPIR-V 1.4", withArticle(c.name(result)));
  }
  if (condition.lanes == result.lanes || (condition.shape == kScalar && isFlexible)) return;
  reject("the condition is {}, but must have as many lanes as the result, which is {}{}",
         c.name(condition), c.name(result),
         condition.shape == kScalar ? "; a scalar condition needs SPIR-V 1.4" : "");
}

void checkPointerConversion(Context& c, const Inst& inst) {
  const bool isToPointer = inst.op == Op::ConvertUToPtr;
  const TypeFacts& operand = c.typeOf(view::Unary{inst}.value);
  const TypeFacts& pointer = isToPointer ? c.facts(inst.type) : operand;
  const TypeFacts& number = isToPointer ? operand : c.facts(inst.type);
  if ((pointer.traits & kLogicalPointer) != 0 || c.m.addressingModel == AddressingModel::Logical) {
    reject("{} has no address under {} addressing", c.name(pointer),
           spec::nameOf(c.m.addressingModel));
  }
  c.requireForVulkan(number.width == 64, "PhysicalStorageBuffer64-04710",
                     "for Vulkan, an address has 64 bits");
}

void checkGenericCast(Context& c, const Inst& inst) {
  Id generic = c.typeOf(view::Unary{inst}.value).scalar;
  Id named = c.facts(inst.type).scalar;
  if (inst.op == Op::PtrCastToGeneric) std::swap(generic, named);
  const StorageClass storage = storageOf(c.m, named);
  if (storageOf(c.m, generic) != StorageClass::Generic ||
      !isAnyOf(storage, StorageClass::Workgroup, StorageClass::CrossWorkgroup,
               StorageClass::Function)) {
    reject("it casts between Generic and Function, Workgroup or CrossWorkgroup, not {} and {}",
           spec::nameOf(storageOf(c.m, generic)), spec::nameOf(storage));
  }
  require(pointeeOf(c.m, generic) == pointeeOf(c.m, named), "it cannot change the pointee type");
  require(inst.op != Op::GenericCastToPtrExplicit || ExplicitCast{inst}.storage == storage,
          "the storage class must be that of the result");
}

void checkBitcast(Context& c, const Inst& inst) {
  const TypeFacts& to = c.facts(inst.type);
  const TypeFacts& from = c.typeOf(view::Unary{inst}.value);
  if (to.shape == kOpenShape || from.shape == kOpenShape) return;
  if (to.kind == kPointers && from.kind == kPointers) {
    c.prefer(storageOf(c.m, to.scalar) == storageOf(c.m, from.scalar),
             "it should not change a pointer's storage class");
  } else if (to.kind == kPointers || from.kind == kPointers) {
    const TypeFacts& number = to.kind == kPointers ? from : to;
    const bool allowsVectors =
        c.m.version >= spirvVersion(5) || c.hasExtension("SPV_KHR_physical_storage_buffer");
    if (number.kind != kInts ||
        (number.shape == kVector && (!allowsVectors || number.width != 32))) {
      reject("a pointer cannot be cast to or from {}", c.name(number));
    }
  } else if (uint64_t{to.width} * to.lanes != uint64_t{from.width} * from.lanes) {
    reject("{} and {} differ in their number of bits", c.name(from), c.name(to));
  }
}

void checkCooperativeMatrix(Context& c, const Inst& inst) {
  if (inst.op == Op::CooperativeMatrixMulAddKHR) return checkMulAdd(c, inst);
  if (inst.op == Op::CooperativeMatrixLengthKHR) {
    checkType(c, c.facts(inst.type), kInt.bits(32).withoutSign().scalar(), "the result");
    needCooperative(c, view::Unary{inst}.value, "the operand");
    return;
  }
  const MatrixAccess access{inst};
  needCooperative(c, access.isLoad ? inst.type : c.m.typeOf(access.matrix), "the matrix");
  const Id pointer = c.needPointer(access.pointer, "the pointer").id;
  if (const Id pointee = pointeeOf(c.m, pointer)) {
    checkType(c, c.facts(pointee), kNumber, "the pointee");
  }

  c.needInt(access.layout, "the layout", 32);
  require(isConstantOp(c.m.opOf(access.layout)), "the layout must be a constant");
  if (access.stride) c.needInt(access.stride, "the stride");
}

}  // namespace spirula::verifier
