// The gpu ops that ask where an invocation is, and those that have no place in a kernel.
#include "from_mlir/memrefs/descriptors.h"
#include "from_mlir/ops/launch.h"
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

template <BuiltIn Which>
Id query(Lowering& l, Operation op) {
  return l.readBuiltIn(Which, l.valueType(op));
}

template <BuiltIn Which>
Id queryComponent(Lowering& l, Operation op) {
  return launchValue(l, Which, static_cast<uint32_t>(op.attr("dimension").integer()));
}

Id dynamicSharedMemory(Lowering& l, Operation op) {
  if (!l.isInKernel)
    fail(l.loc, "only a kernel has dynamic shared memory; pass it to this function");
  const auto addParam = [&](Id type, std::string_view name) {
    const Id param = l.m.create(Op::FunctionParameter, type, {}, l.loc);
    setName(l.m, param, name);
    l.function().params.push_back(param);
    return param;
  };
  if (!l.dynamicSharedMemory) {
    l.dynamicSharedMemory = addParam(untypedPointerType(l.m, StorageClass::Workgroup), "shared");
    annotate(l.m, l.dynamicSharedMemory, Op::PointeeHint, {runtimeArrayType(l.m, intType(l.m, 8))});
    l.module.layoutParams.push_back(addParam(l.module.types.indexType(), "shared.size0"));
  }
  const Id size = l.function().params.back();
  return l.bindMemRef(op, describe(l, l.resultType(op), l.dynamicSharedMemory, {size}));
}

constexpr std::string_view kHost = "it runs on the host";
constexpr std::string_view kClusters = "SPIR-V has no clusters of workgroups";

constexpr OpRule kRules[] = {
    {"gpu.global_id", queryComponent<BuiltIn::GlobalInvocationId>},
    {"gpu.thread_id", queryComponent<BuiltIn::LocalInvocationId>},
    {"gpu.block_id", queryComponent<BuiltIn::WorkgroupId>},
    {"gpu.block_dim", queryComponent<BuiltIn::WorkgroupSize>},
    {"gpu.grid_dim", queryComponent<BuiltIn::NumWorkgroups>},
    {"gpu.lane_id", query<BuiltIn::SubgroupLocalInvocationId>},
    {"gpu.subgroup_id", query<BuiltIn::SubgroupId>},
    {"gpu.subgroup_size", query<BuiltIn::SubgroupMaxSize>},
    {"gpu.num_subgroups", query<BuiltIn::NumSubgroups>},
    {"gpu.dynamic_shared_memory", dynamicSharedMemory,
     "In a kernel, whose last argument it becomes"},
    {"gpu.module", lowerWithParent},
    {"gpu.func", lowerWithParent},
    {"gpu.return", lowerWithParent},
    {"gpu.yield", lowerWithParent},
    {"gpu.cluster_id", nullptr, kClusters},
    {"gpu.cluster_dim", nullptr, kClusters},
    {"gpu.cluster_block_id", nullptr, kClusters},
    {"gpu.cluster_dim_blocks", nullptr, kClusters},
    {"gpu.warp_execute_on_lane_0", nullptr,
     "it is a step in the distribution of vectors, which must be finished first"},
    {"gpu.launch", nullptr, kHost},
    {"gpu.terminator", nullptr, kHost},
    {"gpu.alloc", nullptr, kHost},
    {"gpu.dealloc", nullptr, kHost},
    {"gpu.memcpy", nullptr, kHost},
    {"gpu.memset", nullptr, kHost},
    {"gpu.wait", nullptr, kHost},
    {"gpu.launch_func", nullptr, kHost},
    {"gpu.host_register", nullptr, kHost},
    {"gpu.host_unregister", nullptr, kHost},
    {"gpu.set_default_device", nullptr, kHost},
    {"gpu.binary", nullptr, kHost},
    {"gpu.create_2to4_spmat", nullptr, kHost},
    {"gpu.create_bsr", nullptr, kHost},
    {"gpu.create_coo", nullptr, kHost},
    {"gpu.create_coo_aos", nullptr, kHost},
    {"gpu.create_csc", nullptr, kHost},
    {"gpu.create_csr", nullptr, kHost},
    {"gpu.create_dn_tensor", nullptr, kHost},
    {"gpu.destroy_dn_tensor", nullptr, kHost},
    {"gpu.destroy_sp_mat", nullptr, kHost},
    {"gpu.sddmm", nullptr, kHost},
    {"gpu.sddmm_buffer_size", nullptr, kHost},
    {"gpu.set_csr_pointers", nullptr, kHost},
    {"gpu.spgemm_copy", nullptr, kHost},
    {"gpu.spgemm_create_descr", nullptr, kHost},
    {"gpu.spgemm_destroy_descr", nullptr, kHost},
    {"gpu.spgemm_work_estimation_or_compute", nullptr, kHost},
    {"gpu.spmat_get_size", nullptr, kHost},
    {"gpu.spmm", nullptr, kHost},
    {"gpu.spmm_buffer_size", nullptr, kHost},
    {"gpu.spmv", nullptr, kHost},
    {"gpu.spmv_buffer_size", nullptr, kHost},
};

}  // namespace

Rules gpuRules() { return kRules; }

}  // namespace spirula::from_mlir
