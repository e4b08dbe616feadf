#include "opencl/builtins/table.h"

#include <algorithm>

namespace spirula::opencl {
namespace {

using namespace trait;
using Codes = std::array<Code, 3>;

constexpr Codes always(Code code) { return {code, code, code}; }
constexpr Codes ints(Code code) { return {code, code, {}}; }
constexpr Codes floats(Code code) { return {Code(), Code(), code}; }

constexpr Row extended(std::string_view pattern, std::string_view parameters, Codes codes,
                       uint8_t traits = 0) {
  const bool touchesMemory = parameters.find_first_of("KRILSHT") != std::string_view::npos;
  return {pattern, Form::Extended, parameters, codes,
          static_cast<uint8_t>(touchesMemory ? traits : traits | kConst)};
}

constexpr Row floatMath(std::string_view pattern, std::string_view parameters, ClOp op) {
  return extended(pattern, parameters, floats(op));
}

constexpr Row direct(std::string_view pattern, std::string_view parameters, Op op,
                     uint8_t traits = 0) {
  return {pattern, Form::Direct, parameters, always(op), traits};
}

constexpr Row direct(std::string_view pattern, std::string_view parameters, Codes codes,
                     uint8_t traits = 0) {
  return {pattern, Form::Direct, parameters, codes, traits};
}

constexpr Row relation(std::string_view pattern, std::string_view parameters, Op op) {
  return direct(pattern, parameters, floats(op), kRelational | kConst);
}

// `outside` is what a dimension that does not exist gives.
constexpr Row workItem(std::string_view pattern, std::string_view parameters, BuiltIn builtIn,
                       uint32_t outside = 0) {
  return {pattern, Form::WorkItem, parameters, always(builtIn), kConst, outside};
}

constexpr Row special(Form form, std::string_view pattern, std::string_view parameters, Op op,
                      uint8_t traits = 0, uint32_t detail = 0) {
  return {pattern, form, parameters, always(op), traits, detail};
}

constexpr Row fence(std::string_view pattern, MemorySemantics order) {
  return special(Form::Fence, pattern, "u", Op::MemoryBarrier, 0, static_cast<uint32_t>(order));
}

constexpr Row spaceCast(std::string_view pattern, StorageClass storage) {
  return special(Form::AddressSpaceQuery, pattern, "V", Op::GenericCastToPtrExplicit,
                 kUnmangled | kConst, static_cast<uint32_t>(storage));
}

constexpr Row imageQuery(std::string_view pattern, Op op, uint32_t detail = 0) {
  return special(Form::ImageQuery, pattern, "h", op, kConst, detail);
}

constexpr Row packedDot(std::string_view pattern, std::string_view parameters, Op op,
                        uint32_t detail = 0) {
  return special(Form::PackedDot, pattern, parameters, op, kConst, detail);
}

constexpr Row enqueue(std::string_view pattern, std::string_view parameters, Op op,
                      uint32_t detail = 0) {
  return special(Form::Enqueue, pattern, parameters, op, kUnmangled, detail);
}

// The first of cl_channel_order and of cl_channel_type; SPIR-V numbers both from zero.
constexpr uint32_t kFirstChannelOrder = 0x10B0, kFirstChannelType = 0x10D0;

constexpr std::array kMathRows{
    floatMath("acos", "x", ClOp::acos),
    floatMath("acosh", "x", ClOp::acosh),
    floatMath("acospi", "x", ClOp::acospi),
    floatMath("asin", "x", ClOp::asin),
    floatMath("asinh", "x", ClOp::asinh),
    floatMath("asinpi", "x", ClOp::asinpi),
    floatMath("atan", "x", ClOp::atan),
    floatMath("atanh", "x", ClOp::atanh),
    floatMath("atanpi", "x", ClOp::atanpi),
    floatMath("cbrt", "x", ClOp::cbrt),
    floatMath("ceil", "x", ClOp::ceil),
    floatMath("cos", "x", ClOp::cos),
    floatMath("cosh", "x", ClOp::cosh),
    floatMath("cospi", "x", ClOp::cospi),
    floatMath("erf", "x", ClOp::erf),
    floatMath("erfc", "x", ClOp::erfc),
    floatMath("exp", "x", ClOp::exp),
    floatMath("exp2", "x", ClOp::exp2),
    floatMath("exp10", "x", ClOp::exp10),
    floatMath("expm1", "x", ClOp::expm1),
    floatMath("fabs", "x", ClOp::fabs),
    floatMath("floor", "x", ClOp::floor),
    floatMath("ilogb", "x", ClOp::ilogb),
    floatMath("lgamma", "x", ClOp::lgamma),
    floatMath("log", "x", ClOp::log),
    floatMath("log2", "x", ClOp::log2),
    floatMath("log10", "x", ClOp::log10),
    floatMath("log1p", "x", ClOp::log1p),
    floatMath("logb", "x", ClOp::logb),
    floatMath("rint", "x", ClOp::rint),
    floatMath("round", "x", ClOp::round),
    floatMath("rsqrt", "x", ClOp::rsqrt),
    floatMath("sin", "x", ClOp::sin),
    floatMath("sinh", "x", ClOp::sinh),
    floatMath("sinpi", "x", ClOp::sinpi),
    floatMath("sqrt", "x", ClOp::sqrt),
    floatMath("tan", "x", ClOp::tan),
    floatMath("tanh", "x", ClOp::tanh),
    floatMath("tanpi", "x", ClOp::tanpi),
    floatMath("tgamma", "x", ClOp::tgamma),
    floatMath("trunc", "x", ClOp::trunc),
    floatMath("atan2", "xx", ClOp::atan2),
    floatMath("atan2pi", "xx", ClOp::atan2pi),
    floatMath("copysign", "xx", ClOp::copysign),
    floatMath("fdim", "xx", ClOp::fdim),
    floatMath("fmax", "xx", ClOp::fmax),
    floatMath("fmin", "xx", ClOp::fmin),
    floatMath("fmod", "xx", ClOp::fmod),
    floatMath("hypot", "xx", ClOp::hypot),
    floatMath("maxmag", "xx", ClOp::maxmag),
    floatMath("minmag", "xx", ClOp::minmag),
    floatMath("nextafter", "xx", ClOp::nextafter),
    floatMath("pow", "xx", ClOp::pow),
    floatMath("powr", "xx", ClOp::powr),
    floatMath("remainder", "xx", ClOp::remainder),
    floatMath("fma", "xxx", ClOp::fma),
    floatMath("mad", "xxx", ClOp::mad),
    floatMath("ldexp", "xi", ClOp::ldexp),
    floatMath("pown", "xi", ClOp::pown),
    floatMath("rootn", "xi", ClOp::rootn),
    floatMath("fract", "xR", ClOp::fract),
    floatMath("modf", "xR", ClOp::modf),
    floatMath("sincos", "xR", ClOp::sincos),
    floatMath("frexp", "xI", ClOp::frexp),
    floatMath("lgamma_r", "xI", ClOp::lgamma_r),
    floatMath("remquo", "xxI", ClOp::remquo),
    floatMath("half_cos", "x", ClOp::half_cos),
    floatMath("half_divide", "xx", ClOp::half_divide),
    floatMath("half_exp", "x", ClOp::half_exp),
    floatMath("half_exp2", "x", ClOp::half_exp2),
    floatMath("half_exp10", "x", ClOp::half_exp10),
    floatMath("half_log", "x", ClOp::half_log),
    floatMath("half_log2", "x", ClOp::half_log2),
    floatMath("half_log10", "x", ClOp::half_log10),
    floatMath("half_powr", "xx", ClOp::half_powr),
    floatMath("half_recip", "x", ClOp::half_recip),
    floatMath("half_rsqrt", "x", ClOp::half_rsqrt),
    floatMath("half_sin", "x", ClOp::half_sin),
    floatMath("half_sqrt", "x", ClOp::half_sqrt),
    floatMath("half_tan", "x", ClOp::half_tan),
    floatMath("native_cos", "x", ClOp::native_cos),
    floatMath("native_divide", "xx", ClOp::native_divide),
    floatMath("native_exp", "x", ClOp::native_exp),
    floatMath("native_exp2", "x", ClOp::native_exp2),
    floatMath("native_exp10", "x", ClOp::native_exp10),
    floatMath("native_log", "x", ClOp::native_log),
    floatMath("native_log2", "x", ClOp::native_log2),
    floatMath("native_log10", "x", ClOp::native_log10),
    floatMath("native_powr", "xx", ClOp::native_powr),
    floatMath("native_recip", "x", ClOp::native_recip),
    floatMath("native_rsqrt", "x", ClOp::native_rsqrt),
    floatMath("native_sin", "x", ClOp::native_sin),
    floatMath("native_sqrt", "x", ClOp::native_sqrt),
    floatMath("native_tan", "x", ClOp::native_tan),
    extended("nan", "u", always(ClOp::nan)),

    // Common and geometric functions.
    floatMath("degrees", "x", ClOp::degrees),
    floatMath("radians", "x", ClOp::radians),
    floatMath("sign", "x", ClOp::sign),
    floatMath("step", "xx", ClOp::step),
    floatMath("mix", "xxx", ClOp::mix),
    floatMath("smoothstep", "xxx", ClOp::smoothstep),
    floatMath("cross", "xx", ClOp::cross),
    floatMath("length", "x", ClOp::length),
    floatMath("normalize", "x", ClOp::normalize),
    floatMath("distance", "xx", ClOp::distance),
    floatMath("fast_length", "x", ClOp::fast_length),
    floatMath("fast_normalize", "x", ClOp::fast_normalize),
    floatMath("fast_distance", "xx", ClOp::fast_distance),
    extended("min", "xx", {ClOp::s_min, ClOp::u_min, ClOp::fmin_common}),
    extended("max", "xx", {ClOp::s_max, ClOp::u_max, ClOp::fmax_common}),
    extended("clamp", "xxx", {ClOp::s_clamp, ClOp::u_clamp, ClOp::fclamp}),

    // Integers.
    extended("abs", "x", {ClOp::s_abs, ClOp::u_abs}),
    extended("abs_diff", "xx", {ClOp::s_abs_diff, ClOp::u_abs_diff}),
    extended("add_sat", "xx", {ClOp::s_add_sat, ClOp::u_add_sat}),
    extended("sub_sat", "xx", {ClOp::s_sub_sat, ClOp::u_sub_sat}),
    extended("hadd", "xx", {ClOp::s_hadd, ClOp::u_hadd}),
    extended("rhadd", "xx", {ClOp::s_rhadd, ClOp::u_rhadd}),
    extended("mul_hi", "xx", {ClOp::s_mul_hi, ClOp::u_mul_hi}),
    extended("mul24", "xx", {ClOp::s_mul24, ClOp::u_mul24}),
    extended("mad_hi", "xxx", {ClOp::s_mad_hi, ClOp::u_mad_hi}),
    extended("mad_sat", "xxx", {ClOp::s_mad_sat, ClOp::u_mad_sat}),
    extended("mad24", "xxx", {ClOp::s_mad24, ClOp::u_mad24}),
    extended("upsample", "xu", {ClOp::s_upsample, ClOp::u_upsample}),
    extended("clz", "x", ints(ClOp::clz)),
    extended("ctz", "x", ints(ClOp::ctz)),
    extended("popcount", "x", ints(ClOp::popcount)),
    extended("rotate", "xx", ints(ClOp::rotate)),

    // Lanes and memory.
    extended("bitselect", "xxx", always(ClOp::bitselect)),
    extended("select", "xxi", always(ClOp::select)),
    extended("shuffle", "xu", always(ClOp::shuffle)),
    extended("shuffle2", "xxu", always(ClOp::shuffle2)),
    extended("vload{n}", "zL", always(ClOp::vloadn)),
    extended("vstore{n}", "xzS", always(ClOp::vstoren)),
    extended("vload_half", "zH", always(ClOp::vload_half)),
    extended("vload_half{n}", "zH", always(ClOp::vload_halfn)),
    extended("vloada_half", "zH", always(ClOp::vload_half), kLowerOnly),
    extended("vloada_half{n}", "zH", always(ClOp::vloada_halfn)),
    floatMath("vstore_half", "xzH", ClOp::vstore_half),
    floatMath("vstore_half{round}", "xzH", ClOp::vstore_half_r),
    floatMath("vstore_half{n}", "xzH", ClOp::vstore_halfn),
    floatMath("vstore_half{n}{round}", "xzH", ClOp::vstore_halfn_r),
    extended("vstorea_half", "xzH", floats(ClOp::vstore_half), kLowerOnly),
    extended("vstorea_half{round}", "xzH", floats(ClOp::vstore_half_r), kLowerOnly),
    floatMath("vstorea_half{n}", "xzH", ClOp::vstorea_halfn),
    floatMath("vstorea_half{n}{round}", "xzH", ClOp::vstorea_halfn_r),
    extended("prefetch", "Kz", always(ClOp::prefetch)),
    extended("printf", "T*", always(ClOp::printf), kUnmangled),
};

constexpr std::array kValueRows{
    workItem("get_global_id", "u", BuiltIn::GlobalInvocationId),
    workItem("get_local_id", "u", BuiltIn::LocalInvocationId),
    workItem("get_group_id", "u", BuiltIn::WorkgroupId),
    workItem("get_global_offset", "u", BuiltIn::GlobalOffset),
    workItem("get_global_size", "u", BuiltIn::GlobalSize, 1),
    workItem("get_local_size", "u", BuiltIn::WorkgroupSize, 1),
    workItem("get_enqueued_local_size", "u", BuiltIn::EnqueuedWorkgroupSize, 1),
    workItem("get_num_groups", "u", BuiltIn::NumWorkgroups, 1),
    workItem("get_work_dim", "", BuiltIn::WorkDim),
    workItem("get_global_linear_id", "", BuiltIn::GlobalLinearId),
    workItem("get_local_linear_id", "", BuiltIn::LocalInvocationIndex),
    workItem("get_sub_group_size", "", BuiltIn::SubgroupSize),
    workItem("get_max_sub_group_size", "", BuiltIn::SubgroupMaxSize),
    workItem("get_num_sub_groups", "", BuiltIn::NumSubgroups),
    workItem("get_enqueued_num_sub_groups", "", BuiltIn::NumEnqueuedSubgroups),
    workItem("get_sub_group_id", "", BuiltIn::SubgroupId),
    workItem("get_sub_group_local_id", "", BuiltIn::SubgroupLocalInvocationId),
    workItem("get_sub_group_eq_mask", "", BuiltIn::SubgroupEqMask),
    workItem("get_sub_group_ge_mask", "", BuiltIn::SubgroupGeMask),
    workItem("get_sub_group_gt_mask", "", BuiltIn::SubgroupGtMask),
    workItem("get_sub_group_le_mask", "", BuiltIn::SubgroupLeMask),
    workItem("get_sub_group_lt_mask", "", BuiltIn::SubgroupLtMask),

    relation("isequal", "xx", Op::FOrdEqual),
    relation("isnotequal", "xx", Op::FUnordNotEqual),
    relation("isgreater", "xx", Op::FOrdGreaterThan),
    relation("isgreaterequal", "xx", Op::FOrdGreaterThanEqual),
    relation("isless", "xx", Op::FOrdLessThan),
    relation("islessequal", "xx", Op::FOrdLessThanEqual),
    relation("islessgreater", "xx", Op::FOrdNotEqual),
    relation("isordered", "xx", Op::Ordered),
    relation("isunordered", "xx", Op::Unordered),
    relation("isfinite", "x", Op::IsFinite),
    relation("isinf", "x", Op::IsInf),
    relation("isnan", "x", Op::IsNan),
    relation("isnormal", "x", Op::IsNormal),
    relation("signbit", "x", Op::SignBitSet),
    special(Form::SignTest, "any", "i", Op::Any, kRelational | kConst),
    special(Form::SignTest, "all", "i", Op::All, kRelational | kConst),

    special(Form::Convert, "convert_{type}{n?}{sat?}{round?}", "x", Op::Nop, kConst),
    direct("intel_convert_bfloat16{n?}_as_ushort{n?}", "x", floats(Op::ConvertFToBF16INTEL),
           kConst),
    direct("intel_convert_as_bfloat16{n?}_float{n?}", "u", Op::ConvertBF16ToFINTEL, kConst),

    direct("bit_reverse", "x", ints(Op::BitReverse), kConst),
    direct("bitfield_insert", "xxuu", ints(Op::BitFieldInsert), kConst),
    direct("bitfield_extract_signed", "xuu", ints(Op::BitFieldSExtract), kConst),
    direct("bitfield_extract_unsigned", "xuu", ints(Op::BitFieldUExtract), kConst),

    Row{"dot", Form::Dot, "xx", {Op::SDot, Op::UDot, Op::Dot}, kConst},
    Row{"dot_acc_sat", Form::Dot, "xxx", {Op::SDotAccSat, Op::UDotAccSat}, kConst},
    packedDot("dot_4x8packed_ss_int", "uu", Op::SDot),
    packedDot("dot_4x8packed_uu_uint", "uu", Op::UDot),
    packedDot("dot_4x8packed_su_int", "uu", Op::SUDot),
    packedDot("dot_4x8packed_us_int", "uu", Op::SUDot, kSwapsOperands),
    packedDot("dot_acc_sat_4x8packed_ss_int", "uui", Op::SDotAccSat),
    packedDot("dot_acc_sat_4x8packed_uu_uint", "uuu", Op::UDotAccSat),
    packedDot("dot_acc_sat_4x8packed_su_int", "uui", Op::SUDotAccSat),
    packedDot("dot_acc_sat_4x8packed_us_int", "uui", Op::SUDotAccSat, kSwapsOperands),

    direct("clock_read_{clock}", "", Op::ReadClockKHR),
    direct("clock_read_hilo_{clock}", "", Op::ReadClockKHR),
};

constexpr Codes kAtomicMin{Op::AtomicSMin, Op::AtomicUMin, Op::AtomicFMinEXT};
constexpr Codes kAtomicMax{Op::AtomicSMax, Op::AtomicUMax, Op::AtomicFMaxEXT};

constexpr std::array kMemoryRows{
    special(Form::Barrier, "barrier", "u", Op::ControlBarrier),
    special(Form::Barrier, "{group}_barrier", "u|a", Op::ControlBarrier),
    special(Form::Barrier, "intel_{work_group}_barrier_arrive", "u|a",
            Op::ControlBarrierArriveINTEL),
    special(Form::Barrier, "intel_{work_group}_barrier_wait", "u|a", Op::ControlBarrierWaitINTEL),
    fence("mem_fence", MemorySemantics::AcquireRelease),
    fence("read_mem_fence", MemorySemantics::Acquire),
    fence("write_mem_fence", MemorySemantics::Release),
    special(Form::Fence, "atomic_work_item_fence", "uaa", Op::MemoryBarrier),

    // Each of these is also spelled "atom_...", the only spelling for 64 bits.
    Row{"atomic_add", Form::LegacyAtomic, "Xy", ints(Op::AtomicIAdd)},
    Row{"atomic_sub", Form::LegacyAtomic, "Xy", ints(Op::AtomicISub)},
    Row{"atomic_xchg", Form::LegacyAtomic, "Xy", always(Op::AtomicExchange)},
    Row{"atomic_inc", Form::LegacyAtomic, "X", ints(Op::AtomicIIncrement)},
    Row{"atomic_dec", Form::LegacyAtomic, "X", ints(Op::AtomicIDecrement)},
    Row{"atomic_cmpxchg", Form::LegacyAtomic, "Xyy", ints(Op::AtomicCompareExchange)},
    Row{"atomic_min", Form::LegacyAtomic, "Xy", {Op::AtomicSMin, Op::AtomicUMin}},
    Row{"atomic_max", Form::LegacyAtomic, "Xy", {Op::AtomicSMax, Op::AtomicUMax}},
    Row{"atomic_and", Form::LegacyAtomic, "Xy", ints(Op::AtomicAnd)},
    Row{"atomic_or", Form::LegacyAtomic, "Xy", ints(Op::AtomicOr)},
    Row{"atomic_xor", Form::LegacyAtomic, "Xy", ints(Op::AtomicXor)},

    Row{"atomic_init", Form::Atomic, "Xy", always(Op::Store), kLowerOnly},
    Row{"atomic_load{explicit?}", Form::Atomic, "X|aa", always(Op::AtomicLoad)},
    Row{"atomic_store{explicit?}", Form::Atomic, "Xy|aa", always(Op::AtomicStore)},
    Row{"atomic_exchange{explicit?}", Form::Atomic, "Xy|aa", always(Op::AtomicExchange)},
    Row{"atomic_compare_exchange_strong{explicit?}", Form::Atomic, "XXy|aaa",
        always(Op::AtomicCompareExchange)},
    // OpAtomicCompareExchangeWeak means the same as the strong one, and ends with SPIR-V 1.3.
    Row{"atomic_compare_exchange_weak{explicit?}", Form::Atomic, "XXy|aaa",
        always(Op::AtomicCompareExchange), kLowerOnly},
    Row{"atomic_fetch_add{explicit?}",
        Form::Atomic,
        "Xy|aa",
        {Op::AtomicIAdd, Op::AtomicIAdd, Op::AtomicFAddEXT}},
    // For a float, it adds the negated value.
    Row{"atomic_fetch_sub{explicit?}", Form::Atomic, "Xy|aa", always(Op::AtomicISub)},
    Row{"atomic_fetch_min{explicit?}", Form::Atomic, "Xy|aa", kAtomicMin},
    Row{"atomic_fetch_max{explicit?}", Form::Atomic, "Xy|aa", kAtomicMax},
    Row{"atomic_fetch_and{explicit?}", Form::Atomic, "Xy|aa", ints(Op::AtomicAnd)},
    Row{"atomic_fetch_or{explicit?}", Form::Atomic, "Xy|aa", ints(Op::AtomicOr)},
    Row{"atomic_fetch_xor{explicit?}", Form::Atomic, "Xy|aa", ints(Op::AtomicXor)},
    Row{"atomic_flag_test_and_set{explicit?}", Form::Atomic, "X|aa",
        ints(Op::AtomicFlagTestAndSet)},
    Row{"atomic_flag_clear{explicit?}", Form::Atomic, "X|aa", ints(Op::AtomicFlagClear)},

    spaceCast("__to_global", StorageClass::CrossWorkgroup),
    spaceCast("__to_local", StorageClass::Workgroup),
    spaceCast("__to_private", StorageClass::Function),
    special(Form::AddressSpaceQuery, "get_fence", "V", Op::GenericPtrMemSemantics, kConst),

    direct("async_{work_group}_strided_copy", "XKzzh", Op::GroupAsyncCopy),
    direct("async_{work_group}_copy", "XKzh", Op::GroupAsyncCopy, kLowerOnly),
    direct("wait_group_events", "iW", Op::GroupWaitEvents),
};

constexpr Codes kGroupAdd{Op::GroupIAdd, Op::GroupIAdd, Op::GroupFAdd};
constexpr Codes kGroupMin{Op::GroupSMin, Op::GroupUMin, Op::GroupFMin};
constexpr Codes kGroupMax{Op::GroupSMax, Op::GroupUMax, Op::GroupFMax};

constexpr std::array kGroupRows{
    direct("{group}_all", "p", Op::GroupAll, kRelational),
    direct("{group}_any", "p", Op::GroupAny, kRelational),
    special(Form::Broadcast, "{work_group}_broadcast", "yz|zz", Op::GroupBroadcast),
    special(Form::Broadcast, "sub_group_broadcast", "xu", Op::GroupBroadcast),
    direct("{group}_{scan}_add", "y", kGroupAdd),
    direct("{group}_{scan}_min", "y", kGroupMin),
    direct("{group}_{scan}_max", "y", kGroupMax),
    // Clang's header does not declare cl_khr_work_group_uniform_arithmetic.
    direct("{work_group}_{scan}_mul", "y",
           Codes{Op::GroupIMulKHR, Op::GroupIMulKHR, Op::GroupFMulKHR}, kLowerOnly),
    direct("{work_group}_{scan}_and", "y", ints(Op::GroupBitwiseAndKHR), kLowerOnly),
    direct("{work_group}_{scan}_or", "y", ints(Op::GroupBitwiseOrKHR), kLowerOnly),
    direct("{work_group}_{scan}_xor", "y", ints(Op::GroupBitwiseXorKHR), kLowerOnly),
    direct("{work_group}_{scan}_logical_and", "p", Op::GroupLogicalAndKHR,
           kRelational | kLowerOnly),
    direct("{work_group}_{scan}_logical_or", "p", Op::GroupLogicalOrKHR, kRelational | kLowerOnly),
    direct("{work_group}_{scan}_logical_xor", "p", Op::GroupLogicalXorKHR,
           kRelational | kLowerOnly),

    direct("sub_group_elect", "", Op::GroupNonUniformElect, kRelational),
    direct("sub_group_non_uniform_all", "p", Op::GroupNonUniformAll, kRelational),
    direct("sub_group_non_uniform_any", "p", Op::GroupNonUniformAny, kRelational),
    direct("sub_group_non_uniform_all_equal", "y", Op::GroupNonUniformAllEqual, kRelational),
    direct("sub_group_non_uniform_broadcast", "xu", Op::GroupNonUniformBroadcast),
    direct("sub_group_broadcast_first", "y", Op::GroupNonUniformBroadcastFirst),
    direct("sub_group_ballot", "p", Op::GroupNonUniformBallot),
    direct("sub_group_inverse_ballot", "u", Op::GroupNonUniformInverseBallot, kRelational),
    direct("sub_group_ballot_bit_extract", "uu", Op::GroupNonUniformBallotBitExtract, kRelational),
    direct("sub_group_ballot_{count}", "u", Op::GroupNonUniformBallotBitCount),
    direct("sub_group_ballot_find_lsb", "u", Op::GroupNonUniformBallotFindLSB),
    direct("sub_group_ballot_find_msb", "u", Op::GroupNonUniformBallotFindMSB),
    direct("sub_group_shuffle", "yu", Op::GroupNonUniformShuffle),
    direct("sub_group_shuffle_xor", "yu", Op::GroupNonUniformShuffleXor),
    direct("sub_group_shuffle_up", "yu", Op::GroupNonUniformShuffleUp),
    direct("sub_group_shuffle_down", "yu", Op::GroupNonUniformShuffleDown),
    direct("sub_group_rotate", "yi", Op::GroupNonUniformRotateKHR),
    direct("sub_group_clustered_rotate", "yiu", Op::GroupNonUniformRotateKHR),
    direct("sub_group_{non_uniform}_add", "y|u",
           Codes{Op::GroupNonUniformIAdd, Op::GroupNonUniformIAdd, Op::GroupNonUniformFAdd}),
    direct("sub_group_{non_uniform}_mul", "y|u",
           Codes{Op::GroupNonUniformIMul, Op::GroupNonUniformIMul, Op::GroupNonUniformFMul}),
    direct("sub_group_{non_uniform}_min", "y|u",
           Codes{Op::GroupNonUniformSMin, Op::GroupNonUniformUMin, Op::GroupNonUniformFMin}),
    direct("sub_group_{non_uniform}_max", "y|u",
           Codes{Op::GroupNonUniformSMax, Op::GroupNonUniformUMax, Op::GroupNonUniformFMax}),
    direct("sub_group_{non_uniform}_and", "y|u", ints(Op::GroupNonUniformBitwiseAnd)),
    direct("sub_group_{non_uniform}_or", "y|u", ints(Op::GroupNonUniformBitwiseOr)),
    direct("sub_group_{non_uniform}_xor", "y|u", ints(Op::GroupNonUniformBitwiseXor)),
    direct("sub_group_{non_uniform}_logical_and", "p|u", Op::GroupNonUniformLogicalAnd,
           kRelational),
    direct("sub_group_{non_uniform}_logical_or", "p|u", Op::GroupNonUniformLogicalOr, kRelational),
    direct("sub_group_{non_uniform}_logical_xor", "p|u", Op::GroupNonUniformLogicalXor,
           kRelational),

    special(Form::Broadcast, "intel_sub_group_broadcast", "xu", Op::GroupBroadcast, kLowerOnly),
    direct("intel_sub_group_{scan}_add", "y", kGroupAdd, kLowerOnly),
    direct("intel_sub_group_{scan}_min", "y", kGroupMin, kLowerOnly),
    direct("intel_sub_group_{scan}_max", "y", kGroupMax, kLowerOnly),
    direct("intel_sub_group_shuffle", "yu", Op::SubgroupShuffleINTEL),
    direct("intel_sub_group_shuffle_down", "yyu", Op::SubgroupShuffleDownINTEL),
    direct("intel_sub_group_shuffle_up", "yyu", Op::SubgroupShuffleUpINTEL),
    direct("intel_sub_group_shuffle_xor", "yu", Op::SubgroupShuffleXorINTEL),
    direct("intel_sub_group_block_read{block?}{n?}", "L", Op::SubgroupBlockReadINTEL),
    direct("intel_sub_group_block_read{block?}{n?}", "hi", Op::SubgroupImageBlockReadINTEL),
    direct("intel_sub_group_block_write{block?}{n?}", "Su", Op::SubgroupBlockWriteINTEL),
    direct("intel_sub_group_block_write{block?}{n?}", "hiu", Op::SubgroupImageBlockWriteINTEL),
    direct("intel_sub_group_block_prefetch{block}{n?}", "K", Op::SubgroupBlockPrefetchINTEL),
    direct("intel_sub_group_media_block_read{block}{n?}", "iiih",
           Op::SubgroupImageMediaBlockReadINTEL, kLowerOnly),
    direct("intel_sub_group_media_block_write{block}{n?}", "iiiuh",
           Op::SubgroupImageMediaBlockWriteINTEL, kLowerOnly),
};

constexpr std::array kHandleRows{
    special(Form::Sampler, "__translate_sampler_initializer", "u", Op::ConstantSampler,
            kUnmangled | kConst),
    special(Form::ReadImage, "read_image{texel}", "ha|aaa", Op::ImageRead),
    special(Form::WriteImage, "write_image{texel}", "haa|a", Op::ImageWrite),
    imageQuery("get_image_width", Op::ImageQuerySize, 0),
    imageQuery("get_image_height", Op::ImageQuerySize, 1),
    imageQuery("get_image_depth", Op::ImageQuerySize, 2),
    imageQuery("get_image_dim", Op::ImageQuerySize, kQueryDimensions),
    imageQuery("get_image_array_size", Op::ImageQuerySize, kQueryLayers),
    imageQuery("get_image_channel_order", Op::ImageQueryOrder, kFirstChannelOrder),
    imageQuery("get_image_channel_data_type", Op::ImageQueryFormat, kFirstChannelType),
    imageQuery("get_image_num_mip_levels", Op::ImageQueryLevels),
    imageQuery("get_image_num_samples", Op::ImageQuerySamples),

    // Clang turns the calls on pipes into these, which end with the packet's size and alignment.
    direct("__read_pipe_2", "hVuu", Op::ReadPipe, kUnmangled),
    direct("__write_pipe_2", "hVuu", Op::WritePipe, kUnmangled),
    direct("__read_pipe_4", "hhuVuu", Op::ReservedReadPipe, kUnmangled),
    direct("__write_pipe_4", "hhuVuu", Op::ReservedWritePipe, kUnmangled),
    direct("__reserve_read_pipe", "huuu", Op::ReserveReadPipePackets, kUnmangled),
    direct("__reserve_write_pipe", "huuu", Op::ReserveWritePipePackets, kUnmangled),
    direct("__commit_read_pipe", "hhuu", Op::CommitReadPipe, kUnmangled),
    direct("__commit_write_pipe", "hhuu", Op::CommitWritePipe, kUnmangled),
    direct("__{group}_reserve_read_pipe", "huuu", Op::GroupReserveReadPipePackets, kUnmangled),
    direct("__{group}_reserve_write_pipe", "huuu", Op::GroupReserveWritePipePackets, kUnmangled),
    direct("__{group}_commit_read_pipe", "hhuu", Op::GroupCommitReadPipe, kUnmangled),
    direct("__{group}_commit_write_pipe", "hhuu", Op::GroupCommitWritePipe, kUnmangled),
    direct("__get_pipe_num_packets_ro", "huu", Op::GetNumPipePackets, kUnmangled),
    direct("__get_pipe_num_packets_wo", "huu", Op::GetNumPipePackets, kUnmangled),
    direct("__get_pipe_max_packets_ro", "huu", Op::GetMaxPipePackets, kUnmangled),
    direct("__get_pipe_max_packets_wo", "huu", Op::GetMaxPipePackets, kUnmangled),
    direct("is_valid_reserve_id", "h", Op::IsValidReserveId),

    direct("get_default_queue", "", Op::GetDefaultQueue),
    direct("enqueue_marker", "huFE", Op::EnqueueMarker),
    direct("create_user_event", "", Op::CreateUserEvent),
    direct("retain_event", "h", Op::RetainEvent),
    direct("release_event", "h", Op::ReleaseEvent),
    direct("is_valid_event", "h", Op::IsValidEvent),
    direct("set_user_event_status", "hi", Op::SetUserEventStatus),
    direct("capture_event_profiling_info", "hiV", Op::CaptureEventProfilingInfo),
    special(Form::NdRange, "ndrange_1D", "z|zz", Op::BuildNDRange, 0, 1),
    special(Form::NdRange, "ndrange_2D", "K|KK", Op::BuildNDRange, 0, 2),
    special(Form::NdRange, "ndrange_3D", "K|KK", Op::BuildNDRange, 0, 3),
    // Clang passes a block as its function and its captured values.
    enqueue("__enqueue_kernel_basic", "hiaaV", Op::EnqueueKernel),
    enqueue("__enqueue_kernel_basic_events", "hiauFEaV", Op::EnqueueKernel, kHasEvents),
    enqueue("__enqueue_kernel_varargs", "hiaaVuV", Op::EnqueueKernel, kHasLocalSizes),
    enqueue("__enqueue_kernel_events_varargs", "hiauFEaVuV", Op::EnqueueKernel,
            kHasEvents | kHasLocalSizes),
    enqueue("__get_kernel_work_group_size_impl", "aV", Op::GetKernelWorkGroupSize),
    enqueue("__get_kernel_preferred_work_group_size_multiple_impl", "aV",
            Op::GetKernelPreferredWorkGroupSizeMultiple),
    enqueue("__get_kernel_max_sub_group_size_for_ndrange_impl", "aaV",
            Op::GetKernelNDrangeMaxSubGroupSize),
    enqueue("__get_kernel_sub_group_count_for_ndrange_impl", "aaV",
            Op::GetKernelNDrangeSubGroupCount),
};

template <size_t... kSizes>
constexpr auto join(const std::array<Row, kSizes>&... parts) {
  std::array<Row, (kSizes + ...)> rows{};
  auto end = rows.begin();
  ((end = std::copy(parts.begin(), parts.end(), end)), ...);
  return rows;
}

constexpr auto kRows = join(kValueRows, kMathRows, kMemoryRows, kGroupRows, kHandleRows);

template <typename Fits>
const Row* findRowWith(Code code, Fits fits) {
  for (const Row& row : kRows) {
    if (!fits(row.form) || row.has(kLowerOnly)) continue;
    if (std::find(row.codes.begin(), row.codes.end(), code) != row.codes.end()) return &row;
  }
  return nullptr;
}

}  // namespace

bool Row::takes(size_t count) const {
  size_t required = 0;
  while (required < parameters.size() && parameters[required] != '|' && parameters[required] != '*')
    ++required;
  if (count <= required) return count == required;
  return parameters.ends_with('*') || count < parameters.size();
}

std::optional<size_t> Row::overloadedParameter() const {
  for (size_t index = 0; index < parameters.size(); ++index) {
    const char letter = parameters[index];
    if (letter == 'x' || letter == 'y' || letter == 'X') return index;
  }
  return std::nullopt;
}

std::span<const Row> allRows() { return kRows; }

const Row* findRow(ClOp op) {
  return findRowWith(op, [](Form form) { return form == Form::Extended; });
}

const Row* findRow(BuiltIn builtIn) {
  return findRowWith(builtIn, [](Form form) { return form == Form::WorkItem; });
}

const Row* findRow(Op op) {
  return findRowWith(op,
                     [](Form form) { return form != Form::Extended && form != Form::WorkItem; });
}

}  // namespace spirula::opencl
