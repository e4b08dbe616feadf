// Between OpenCL C's types and the IR's.
#pragma once

#include "ir/types.h"
#include "opencl/mangling/type.h"

namespace spirula::opencl {

// Private for all the storage classes that OpenCL C has no word for.
AddressSpace addressSpaceOf(StorageClass storage);

// The type instructions that `target("spirv.*")` types stand for.
bool isHandleOp(Op op);
inline bool isHandle(const Module& m, Id type) { return isHandleOp(m.opOf(type)); }

// An image, a sampler, an event or the like; none for any other type.
Id handleTypeOf(Module& m, const Type& type);
// As memory holds it: a bool is a byte. None for void and for a type whose parts are not known.
Id plainTypeOf(Module& m, const Type& type);

// From the bits of a sampler_t. None if they name no addressing mode.
Id samplerConstant(Module& m, uint64_t bits);

// ndrange_t: the number of dimensions, and three arrays of sizes.
Id ndRangeType(Module& m);

// OpenCL C's description of an OpTypeImage, whose `dim` may be one that it has no name for.
Image imageOf(const Module& m, Id type);

}  // namespace spirula::opencl
