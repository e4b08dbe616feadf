// Matrices, which are vectors that hold one column after another.

#include "emit/expand.h"
#include "from_llvm/functions/memory.h"
#include "from_llvm/functions/operations.h"
#include "from_llvm/intrinsics/intrinsics.h"

namespace spirula::from_llvm {
namespace {

struct Shape {
  uint32_t rows, columns;
};

// From two arguments, which must fit the type.
Shape shapeOf(const IntrinsicCall& call, Id type, size_t rowsAt, size_t columnsAt) {
  const uint64_t rows = call.immediate(rowsAt), columns = call.immediate(columnsAt);
  require(rows <= kMaxLanes && columns <= kMaxLanes && rows * columns == laneCount(call.b.m, type),
          "a matrix does not have its shape");
  return {static_cast<uint32_t>(rows), static_cast<uint32_t>(columns)};
}

Id transpose(const IntrinsicCall& call) {
  const Shape shape = shapeOf(call, call.type, 1, 2);
  return gatherLanes(call.b, call.type, [&](uint32_t lane) {
    return call.b.extract(call[0], lane % shape.columns * shape.rows + lane / shape.columns);
  });
}

Id multiply(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Shape left = shapeOf(call, b.m.typeOf(call[0]), 2, 3);
  shapeOf(call, b.m.typeOf(call[1]), 3, 4);
  shapeOf(call, call.type, 2, 4);
  const Id element = scalarOf(b.m, call.type);
  require(!isPointer(b.m, element), "a product of matrices holds pointers");
  const auto elementOf = [&](Id matrix, uint32_t lane) {
    const Id value = b.extract(matrix, lane);
    expectType(b.m, value, element);
    return value;
  };
  return gatherLanes(b, call.type, [&](uint32_t lane) {
    const uint32_t row = lane % left.rows, column = lane / left.rows;
    Id sum;
    for (uint32_t step = 0; step < left.columns; ++step) {
      const Id factor = elementOf(call[0], step * left.rows + row);
      const Id product = expand::combine(b, expand::Combine::Mul, factor,
                                         elementOf(call[1], column * left.columns + step));
      sum = sum ? expand::combine(b, expand::Combine::Add, sum, product) : product;
    }
    return sum;
  });
}

// The arguments from `pointer` on are the address, the stride of the columns in elements, whether
// it is volatile, and the shape.
class MatrixInMemory {
 public:
  MatrixInMemory(const IntrinsicCall& call, Id type, size_t pointer)
      : call_(call),
        element_(scalarOf(call.b.m, type)),
        rows_(shapeOf(call, type, pointer + 3, pointer + 4).rows),
        column_(call[pointer]),
        stride_(call[pointer + 1]) {
    DataLayout& layout = call.context.layout;
    const uint64_t given = call.attributes.ofParameter(pointer).alignment;
    access = Access::alignedTo(given != 0 ? given : layout.alignmentOf(element_))
                 .at(layout.sizeOf(element_));
    if (call.immediate(pointer + 2) != 0) access.flags = MemoryAccess::Volatile;
  }

  // Call it for each lane in order.
  Id addressOf(uint32_t lane) {
    if (lane != 0 && lane % rows_ == 0) column_ = step(column_, stride_);
    return step(column_, u32Constant(call_.b.m, lane % rows_));
  }

  Access access;

 private:
  Id step(Id pointer, Id count) const {
    return elementPointer(call_.b, call_.context.layout, element_, pointer, {count}, false);
  }

  const IntrinsicCall& call_;
  Id element_;
  uint32_t rows_;
  Id column_, stride_;
};

Id load(const IntrinsicCall& call) {
  MatrixInMemory matrix(call, call.type, 0);
  return gatherLanes(call.b, call.type, [&](uint32_t lane) {
    return loadValue(call.b, call.context.layout, scalarOf(call.b.m, call.type),
                     matrix.addressOf(lane), matrix.access);
  });
}

Id store(const IntrinsicCall& call) {
  const Id type = call.b.m.typeOf(call[0]);
  MatrixInMemory matrix(call, type, 1);
  for (uint32_t lane = 0; lane < laneCount(call.b.m, type); ++lane) {
    const Id address = matrix.addressOf(lane);
    storeValue(call.b, call.context.layout, address, call.b.extract(call[0], lane), matrix.access);
  }
  return {};
}

constexpr Intrinsic kIntrinsics[] = {
    {"matrix.column.major.load", "v:pnnnn", load},
    {"matrix.column.major.store", "?:vpnnnn", store},
    {"matrix.multiply", "v:VVnnn", multiply},
    {"matrix.transpose", "v:vnn", transpose},
};

}  // namespace

std::span<const Intrinsic> matrixIntrinsics() { return kIntrinsics; }

}  // namespace spirula::from_llvm
