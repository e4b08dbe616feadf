// Flat vectors, and positions in the shapes that they stand for.
#pragma once

#include <vector>

#include "ir/builder.h"
#include "support/function_ref.h"

namespace spirula::from_mlir {

using Shape = std::vector<int64_t>;
using Point = std::vector<int64_t>;

// These take a scalar as a vector of one lane.
Id laneOf(Builder& b, Id value, size_t lane);
std::vector<Id> lanesOf(Builder& b, Id value);
Id fromLanes(Builder& b, Ids lanes);
// The chosen lanes of `first` and `second` laid end to end. `second` may be none.
Id pickLanes(Builder& b, Id first, Id second, const std::vector<uint32_t>& lanes);

int64_t laneCountOf(const Shape& shape);
uint32_t laneAt(const Shape& shape, const Point& point);
// The same where dimension `i` of the shape is dimension `dimensions[i]` of the point.
uint32_t laneAt(const Shape& shape, const Point& point, const std::vector<size_t>& dimensions);
// In row-major order.
void forEachPoint(const Shape& shape, FunctionRef<void(const Point&)> visit);
// A vector of the given shape, whose lanes are those of `source` that `laneFor` names.
Id rearrange(Builder& b, Id source, const Shape& shape,
             FunctionRef<uint32_t(const Point&)> laneFor);

}  // namespace spirula::from_mlir
