// What vector_shape.cpp does, for large vectors: each op only says where an element comes from.
#include <algorithm>
#include <utility>

#include "from_mlir/lowering/constants.h"
#include "from_mlir/memrefs/tiles.h"
#include "from_mlir/ops/large_vectors.h"

namespace spirula::from_mlir {
namespace {

Id bindSplat(Lowering& l, Operation op, Id scalar) {
  return bindElements(l, op, {[scalar](const Indices&) { return scalar; }, 0});
}

Id poison(Lowering& l, Operation op) {
  return bindSplat(l, op, undefValue(l.m, l.resultType(op).scalar->value));
}

Id constant(Lowering& l, Operation op) {
  const TypeInfo& type = l.resultType(op);
  const Attr value = op.attr("value");
  const size_t words = ceilDiv(type.scalar->storedBits, 32);
  if (value.scalarWords(words).size() == words) {
    return bindSplat(l, op, valueConstant(l, *type.scalar, value));
  }
  TypeInfo table = type;
  table.contents = type.scalar;
  Id variable = l.module.variables[value];
  if (!variable) variable = bufferVariable(l, table, StorageClass::UniformConstant, value);
  l.module.variables[value] = variable;
  return l.bind(op.result(), &elementsIn(l, type, variable));
}

// `toSource` maps a point of the result to one of the first operand.
template <typename ToSource>
Id bindView(Lowering& l, Operation op, const ToSource& toSource) {
  const Elements& source = elementsOf(l, op);
  const auto at = [&source, toSource](const Indices& point) { return source.at(toSource(point)); };
  return bindElements(l, op, {at, source.cost + 1});
}

Id broadcast(Lowering& l, Operation op) {
  return bindView(l, op, [&l, &shape = l.operandType(op).shape](const Indices& point) {
    Indices from(point.end() - std::ssize(shape), point.end());
    for (size_t i = 0; i < from.size(); ++i) {
      if (shape[i] == 1) from[i] = l.index(0);
    }
    return from;
  });
}

Id transpose(Lowering& l, Operation op) {
  return bindView(l, op, [permutation = op.attr("permutation").integers()](const Indices& point) {
    Indices from(point.size());
    for (size_t i = 0; i < point.size(); ++i) from[permutation[i]] = point[i];
    return from;
  });
}

Id shapeCast(Lowering& l, Operation op) {
  const Shape &before = l.operandType(op).shape, &after = l.resultType(op).shape;
  return bindView(l, op, [&l, &before, &after](const Indices& point) {
    Indices from(before.size());
    Id rest = rowMajorIndex(l, after, point);
    for (size_t i = from.size(); i-- > 1;) {
      from[i] = l.binary(Op::UMod, rest, before[i]);
      rest = l.binary(Op::UDiv, rest, before[i]);
    }
    from[0] = rest;
    return from;
  });
}

Id extractSlice(Lowering& l, Operation op) {
  return bindView(l, op, [&l, offsets = op.attr("offsets").integers()](Indices point) {
    for (size_t i = 0; i < offsets.size(); ++i) point[i] = l.add(point[i], l.index(offsets[i]));
    return point;
  });
}

Id extract(Lowering& l, Operation op) {
  size_t firstDynamic = 1;
  Indices position = l.mixedList(op, "static_position", firstDynamic);
  // Outside the vector the result is poison, but no memory may be touched there.
  for (size_t i = 0; i < position.size(); ++i) {
    const int64_t size = l.operandType(op).shape[i];
    if (constantBits(l.m, position[i]).value_or(size) < static_cast<uint64_t>(size)) continue;
    const Id isInside = l.compare(Op::ULessThan, position[i], size);
    position[i] = l.select(isInside, position[i], l.index(0));
  }
  return bindView(l, op, [position](Indices point) {
    point.insert(point.begin(), position.begin(), position.end());
    return point;
  });
}

// The first operand replaces the elements of the second from `origin` on. Its dimensions are the
// last ones.
Id bindInsertion(Lowering& l, Operation op, const Indices& origin) {
  const Elements &part = elementsOf(l, op, 0), &whole = elementsOf(l, op, 1);
  const Shape &inner = l.operandType(op).shape, &outer = l.resultType(op).shape;
  const auto at = [&l, &part, &whole, &inner, &outer, origin](const Indices& point) {
    const size_t added = outer.size() - inner.size();
    Id isInside = boolConstant(l.m, true);
    Indices inPart;
    for (size_t i = 0; i < point.size(); ++i) {
      const Id distance = l.subtract(point[i], origin[i]);
      if (i >= added) inPart.push_back(distance);
      const int64_t size = i < added ? 1 : inner[i - added];
      if (size == outer[i] && i >= added) continue;
      isInside = l.binary(Op::BitwiseAnd, isInside, l.compare(Op::ULessThan, distance, size));
    }
    return readIf(l, isInside, [&] { return part.at(inPart); }, [&] { return whole.at(point); });
  };
  return bindElements(l, op, {at, 1 + part.cost + whole.cost});
}

Id insert(Lowering& l, Operation op) {
  size_t firstDynamic = 2;
  Indices origin = l.mixedList(op, "static_position", firstDynamic);
  origin.resize(l.resultType(op).shape.size(), l.index(0));
  return bindInsertion(l, op, origin);
}

Id insertSlice(Lowering& l, Operation op) {
  size_t none = op.operandCount();
  return bindInsertion(l, op, l.mixedList(op, "offsets", none));
}

Id step(Lowering& l, Operation op) {
  return bindElements(l, op, {[](const Indices& point) { return point[0]; }, 0});
}

Id bindMask(Lowering& l, Operation op, const Indices& sizes) {
  const auto at = [&l, sizes](const Indices& point) {
    Id isSet = boolConstant(l.m, true);
    for (size_t i = 0; i < point.size(); ++i) {
      isSet = l.binary(Op::BitwiseAnd, isSet, l.compare(Op::SLessThan, point[i], sizes[i]));
    }
    return isSet;
  };
  return bindElements(l, op, {at, 1});
}

Id constantMask(Lowering& l, Operation op) {
  size_t none = op.operandCount();
  return bindMask(l, op, l.mixedList(op, "mask_dim_sizes", none));
}

Id createMask(Lowering& l, Operation op) { return bindMask(l, op, l.operands(op)); }

constexpr OpRule kRules[] = {
    {"arith.constant", constant},
    {"ub.poison", poison},
    {"vector.broadcast", broadcast},
    {"vector.transpose", transpose},
    {"vector.shape_cast", shapeCast},
    {"vector.extract", extract},
    {"vector.insert", insert},
    {"vector.extract_strided_slice", extractSlice},
    {"vector.insert_strided_slice", insertSlice},
    {"vector.step", step},
    {"vector.constant_mask", constantMask},
    {"vector.create_mask", createMask},
};

}  // namespace

Rules largeShapeRules() { return kRules; }

}  // namespace spirula::from_mlir
