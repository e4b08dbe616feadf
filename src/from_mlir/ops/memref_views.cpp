// The memref ops that describe the same memory in another way, or ask about a description.
#include <algorithm>

#include "from_mlir/memrefs/access.h"
#include "from_mlir/memrefs/descriptors.h"
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

// Where the result's type knows a number, that is the better source.
Id bindView(Lowering& l, Operation op, MemRef view) {
  const TypeInfo& type = l.resultType(op);
  if (view.sizes.size() != type.shape.size()) {
    fail(l.loc, "this makes {} dimensions, but '{}' has {}", view.sizes.size(), type.source.text(),
         type.shape.size());
  }
  if (type.isMapped() != (view.layout != nullptr))
    fail(l.loc, "this view needs a layout with strides; run mlir-opt --normalize-memrefs first");
  view.element = type.contents;
  view.isRanked = true;
  view.strides.resize(view.sizes.size());
  for (size_t i = 0; i < type.shape.size(); ++i) {
    if (type.shape[i] != kDynamic) view.sizes[i] = l.index(type.shape[i]);
    if (!type.isIdentity && type.strides[i] != kDynamic) view.strides[i] = l.index(type.strides[i]);
  }
  if (type.isIdentity) {
    const std::vector<Id> strides = rowMajorStrides(l, view.sizes);
    for (size_t i = 0; i < strides.size(); ++i) {
      if (!view.strides[i] || isFixedConstant(l.m, strides[i])) view.strides[i] = strides[i];
    }
  }
  if (type.offset != kDynamic) view.offset = l.index(type.offset);
  return l.bindMemRef(op, std::move(view));
}

// The same memory and offset, with no dimensions yet.
MemRef withoutShape(const MemRef& memref) {
  return {.element = memref.element,
          .pointer = memref.pointer,
          .offset = memref.offset,
          .allocation = memref.allocation};
}

Id cast(Lowering& l, Operation op) {
  const MemRef& source = l.memref(op);
  const TypeInfo& type = l.resultType(op);
  if (!type.isRanked) return l.bind(op.result(), &source);
  if (source.isRanked || !layoutFields(type).empty()) return bindView(l, op, l.rankedMemRef(op));
  MemRef view = describe(l, type, source.pointer);
  view.allocation = source.allocation;
  return l.bindMemRef(op, std::move(view));
}

Id reinterpret(Lowering& l, Operation op) {
  MemRef view = withoutShape(l.memref(op));
  size_t next = 1;
  const std::vector<Id> offsets = l.mixedList(op, "static_offsets", next);
  view.offset = offsets.empty() ? l.index(0) : offsets[0];
  view.sizes = l.mixedList(op, "static_sizes", next);
  view.strides = l.mixedList(op, "static_strides", next);
  return bindView(l, op, std::move(view));
}

Id subview(Lowering& l, Operation op) {
  const MemRef& source = l.memref(op);
  size_t next = 1;
  const std::vector<Id> offsets = l.mixedList(op, "static_offsets", next);
  const std::vector<Id> sizes = l.mixedList(op, "static_sizes", next);
  const std::vector<Id> steps = l.mixedList(op, "static_strides", next);
  MemRef view = withoutShape(source);
  view.offset = placeOf(l, source, offsets).index;
  // The result may lack dimensions of size one. Which of several goes makes no difference.
  const std::vector<int64_t> asked = op.attr("static_sizes").integers();
  const std::vector<int64_t>& kept = l.resultType(op).shape;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const size_t position = view.sizes.size();
    if (asked[i] == 1 && (position == kept.size() || kept[position] != 1) &&
        sizes.size() - i > kept.size() - position) {
      continue;
    }
    view.sizes.push_back(sizes[i]);
    view.strides.push_back(l.multiply(source.strides[i], steps[i]));
  }
  return bindView(l, op, std::move(view));
}

Id expandShape(Lowering& l, Operation op) {
  const MemRef& source = l.memref(op);
  MemRef view = withoutShape(source);
  size_t next = 1, dimension = 0;
  view.sizes = l.mixedList(op, "static_output_shape", next);
  view.strides.assign(view.sizes.size(), l.index(1));
  for (const Attr group : op.attr("reassociation").elements()) {
    const std::vector<int64_t> parts = group.integers();
    Id stride = source.strides[dimension++];
    for (size_t i = parts.size(); i-- > 0;) {
      view.strides[parts[i]] = stride;
      if (i != 0) stride = l.multiply(stride, view.sizes[parts[i]]);
    }
  }
  return bindView(l, op, std::move(view));
}

Id collapseShape(Lowering& l, Operation op) {
  const MemRef& source = l.memref(op);
  MemRef view = withoutShape(source);
  for (const Attr group : op.attr("reassociation").elements()) {
    // The stride is that of the last dimension whose size is not one.
    Id size = l.index(1), stride;
    for (const int64_t part : group.integers()) {
      const Id ownSize = source.sizes[part], ownStride = source.strides[part];
      size = l.multiply(size, ownSize);
      if (const std::optional<uint64_t> known = constantBits(l.m, ownSize); known || !stride) {
        if (known != 1U || !stride) stride = ownStride;
      } else {
        stride = l.select(l.compare(Op::IEqual, ownSize, 1), stride, ownStride);
      }
    }
    view.sizes.push_back(size);
    view.strides.push_back(stride);
  }
  return bindView(l, op, std::move(view));
}

Id transpose(Lowering& l, Operation op) {
  const MemRef& source = l.memref(op);
  MemRef view = withoutShape(source);
  for (const AffineExpr dimension : op.attr("permutation").map().results) {
    view.sizes.push_back(source.sizes[dimension.number()]);
    view.strides.push_back(source.strides[dimension.number()]);
  }
  return bindView(l, op, std::move(view));
}

Id reshape(Lowering& l, Operation op) {
  const TypeInfo& type = l.resultType(op);
  if (!type.isRanked) fail(l.loc, "the rank of the result must be known");
  MemRef view = withoutShape(l.memref(op));
  for (const int64_t size : type.shape) {
    const Id position = l.index(static_cast<int64_t>(view.sizes.size()));
    view.sizes.push_back(size != kDynamic
                             ? l.index(size)
                             : l.intCast(loadElement(l, placeOf(l, l.memref(op, 1), {position})),
                                         l.module.types.indexType()));
  }
  return bindView(l, op, std::move(view));
}

Id viewBytes(Lowering& l, Operation op) {
  const MemRef& bytes = l.memref(op);
  const Id start = addressOf(l, placeOf(l, bytes, {l.operand(op, 1)}));
  MemRef view = describe(l, l.resultType(op), start, l.operands(op, 2));
  view.allocation = bytes.allocation;
  return l.bindMemRef(op, std::move(view));
}

Id typeCast(Lowering& l, Operation op) {
  const MemRef& source = l.memref(op);
  const Id start = addressOf(l, {source.element, source.pointer, source.offset});
  MemRef view = describe(l, l.resultType(op), start);
  view.allocation = source.allocation;
  return l.bindMemRef(op, std::move(view));
}

Id dimension(Lowering& l, Operation op) {
  const std::vector<Id>& sizes = l.rankedMemRef(op).sizes;
  const Id which = l.operand(op, 1);
  const std::optional<uint64_t> known = constantBits(l.m, which);
  if (known.value_or(0) >= sizes.size()) return undefValue(l.m, l.valueType(op));
  Id size = sizes[known.value_or(0)];
  for (size_t i = 1; !known && i < sizes.size(); ++i) {
    size = l.select(l.compare(Op::IEqual, which, static_cast<int64_t>(i)), sizes[i], size);
  }
  return size;
}

Id rank(Lowering& l, Operation op) {
  return l.index(static_cast<int64_t>(l.rankedMemRef(op).sizes.size()));
}

Id metadata(Lowering& l, Operation op) {
  const MemRef& source = l.rankedMemRef(op);
  MemRef base = withoutShape(source);
  base.offset = l.index(0);
  Values results{l.keep(std::move(base)), source.offset};
  results.insert(results.end(), source.sizes.begin(), source.sizes.end());
  results.insert(results.end(), source.strides.begin(), source.strides.end());
  if (results.size() != op.resultCount()) fail(l.loc, "the results do not match the rank");
  return l.bindResults(op, results);
}

Id address(Lowering& l, Operation op) {
  return l.emit(Op::ConvertPtrToU, l.valueType(op), {l.memref(op).pointer});
}

constexpr OpRule kRules[] = {
    {"memref.cast", cast},
    {"memref.reinterpret_cast", reinterpret},
    {"memref.subview", subview},
    {"memref.expand_shape", expandShape},
    {"memref.collapse_shape", collapseShape},
    {"memref.transpose", transpose},
    {"memref.reshape", reshape, "To a known rank"},
    {"memref.view", viewBytes},
    {"memref.memory_space_cast", lowerToOperands},
    {"memref.assume_alignment", lowerToOperands},
    {"memref.distinct_objects", lowerToOperands},
    {"memref.dim", dimension},
    {"memref.rank", rank},
    {"memref.extract_strided_metadata", metadata},
    {"memref.extract_aligned_pointer_as_index", address,
     "In a shader, a number that only tells buffers apart"},
    {"vector.type_cast", typeCast},
};

}  // namespace

Rules memrefViewRules() { return kRules; }

}  // namespace spirula::from_mlir
