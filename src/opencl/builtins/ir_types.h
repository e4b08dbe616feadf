// Between OpenCL C's types and the IR's.
#pragma once

#include <string_view>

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

// The type `target("spirv.Image", void, 1, 0, ...)`, from its name and its two kinds of parameter.
// An unknown name or wrong parameters are refused at `loc`.
Id targetExtensionType(Module& m, std::string_view name, Ids types, ListRef<uint32_t> integers,
                       Loc loc);

// The handle that older IR spells as a pointer to an opaque struct, such as "opencl.image2d_ro_t",
// "opencl.event_t.3" or "spirv.Image._void_1_0_0_0_0_0_0". None for any other name.
Id opaqueStructType(Module& m, std::string_view name);

// What source-level information says about a parameter that LLVM IR may only know as `ptr`.
// At most one of the two is set.
struct DeclaredType {
  Id handle{};   // It is an image, a sampler, an event or the like.
  Id pointee{};  // It points to this plain type. `void` and structs are left open.
};

// From a kernel's `kernel_arg_base_type` (such as "float4*" or "image2d_t"),
// `kernel_arg_access_qual` and `kernel_arg_type_qual` (which has "pipe" for a pipe) metadata. The
// last two may be empty.
DeclaredType declaredKernelArgument(Module& m, std::string_view baseType, std::string_view access,
                                    std::string_view qualifiers);

}  // namespace spirula::opencl
