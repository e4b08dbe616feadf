#include "target/needs.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/declaration_views.h"
#include "ir/id_map.h"
#include "ir/operand_walk.h"
#include "ir/rewriter.h"
#include "ir/types.h"

namespace spirula {
namespace {

struct BroadcastView {
  view::Of<Op::GroupNonUniformBroadcast, Op::GroupNonUniformQuadBroadcast> inst;
  Id lane = inst.id(2);
};

using C = Capability;

template <Capability... kAnyOf>
constexpr Capability kCapabilities[] = {kAnyOf...};

constexpr Extension kNonSemanticInfo[] = {Extension::SPV_KHR_non_semantic_info};
constexpr Extension kRelaxedPrintf[] = {Extension::SPV_EXT_relaxed_printf_string_address_space};

// The scalars narrower than a word that a type holds, not counting what it points to.
enum Narrow : uint8_t { kInt8 = 1, kInt16 = 2, kFloat16 = 4 };

// What further instructions with an opcode may add to the needs of the earlier ones.
enum class Left : uint8_t { All, Enumerants /* and special cases */, SpecialCases, Nothing };

bool onlyMovesBits(Op op) {
  return op == Op::Load || op == Op::Store || op == Op::CopyObject || op == Op::UConvert ||
         op == Op::SConvert || op == Op::FConvert;
}

bool hasEnumerants(std::span<const spec::OperandSpec> operands) {
  return std::ranges::any_of(
      operands, [](const auto& operand) { return !spec::of(operand.kind).enumerants.empty(); });
}

class NeedFinder {
 public:
  NeedFinder(const Module& m, Strictness strictness, FunctionRef<void(const Need&)> report)
      : m_(m),
        strict_(strictness == Strictness::Specification),
        isKernel_(m.memoryModel == MemoryModel::OpenCL),
        report_(report) {}

  void run(const GlobalOrder& globals) {
    enumerant(OperandKind::AddressingModel, static_cast<uint32_t>(m_.addressingModel));
    enumerant(OperandKind::MemoryModel, static_cast<uint32_t>(m_.memoryModel));
    if (m_.entryPoints.empty() && !m_.mayHave(Op::GraphEntryPointARM) &&
        !m_.mayHave(Op::ConditionalEntryPointINTEL)) {
      anyOf<C::Linkage>("a module without an entry point");
    }
    if (!globals.forwards.empty()) opcode(spec::of(Op::TypeForwardPointer));
    for (const Id id : m_.entryPoints) visit(id);
    for (const Id id : m_.executionModes) visit(id);
    for (const Id id : globals.insts) {
      visit(id);
      declaration(id);
    }
    for (const Function& function : m_.functions) {
      visit(function.id);
      for (const Id param : function.params) visit(param);
      forEachInst(m_, function, [&](Id id, const Inst& inst) {
        if (mayTellMore(inst)) visit(id);
      });
    }
    for (const Id id : m_.trailer) visit(id);
  }

 private:
  template <Capability... kAnyOf>
  void anyOf(std::string_view what) {
    report_({{spirvVersion(0), kNoVersion, kCapabilities<kAnyOf...>, {}}, user_, "", what});
  }

  void version(unsigned minor, std::string_view what) {
    report_({{spirvVersion(minor), kNoVersion, {}, {}}, user_, "", what});
  }

  bool declares(Capability capability) const {
    return std::ranges::count(m_.capabilities, capability) != 0;
  }
  bool declares(Extension extension) const {
    return std::ranges::count(m_.extensions, spec::nameOf(extension)) != 0;
  }

  Id& recentListFor(Id annotations) {
    return recentLists_[annotations ? 1 + annotations.raw % (recentLists_.size() - 1) : 0];
  }

  // With one branch for the caller to guess.
  [[gnu::always_inline]] bool mayTellMore(const Inst& inst) {
    const bool isOpen = leftToTell_[spec::rowIndexOf(inst.op)] != Left::Nothing;
    const bool hasNewList = recentListFor(inst.annotations) != inst.annotations;
    return (unsigned{isOpen} | unsigned{hasNewList} | unreportedNarrow_) != 0;
  }

  [[gnu::always_inline]] void visit(Id id) {
    const Inst& inst = m_[id];
    user_ = id;
    instruction(inst);
    if (std::exchange(recentListFor(inst.annotations), inst.annotations) != inst.annotations) {
      for (Id note = inst.annotations; note; note = m_[note].annotations) annotation(m_[note]);
    }
    if (unreportedNarrow_ != 0) narrowValues(inst);
  }

  [[gnu::always_inline]] void instruction(const Inst& inst) {
    Left& left = leftToTell_[spec::rowIndexOf(inst.op)];
    if (left != Left::Nothing && !hasBasicMemoryOperands(inst)) inspect(inst, left);
  }

  // Most decorations have no enumerant as a parameter, so the first of each tells all.
  void annotation(const Inst& inst) {
    if (inst.op != Op::Decorate) return instruction(inst);
    const auto number = static_cast<uint32_t>(view::Decorate{inst}.decoration);
    uint32_t& told = toldDecorations_[number % toldDecorations_.size()];
    if (told == number + 1) return;
    instruction(inst);
    const spec::Enumerant* row = spec::findEnumerant(OperandKind::Decoration, number);
    if (row != nullptr && !hasEnumerants(row->parameters)) told = number + 1;
  }

  [[gnu::noinline]] void inspect(const Inst& inst, Left& left) {
    const spec::OpSpec& row = spec::of(inst.op);
    if (left == Left::All) {
      opcode(row);
      left = hasEnumerants(row.operands) ? Left::Enumerants : Left::SpecialCases;
    }
    if (!specialCases(inst, row) && left == Left::SpecialCases) left = Left::Nothing;
    if (left == Left::Enumerants && !repeatsLiterals(inst)) enumerants(inst);
  }

  // Whether a recent instruction differed from this one in nothing but its ids.
  bool repeatsLiterals(const Inst& inst) {
    constexpr uint32_t kLongest = 8;
    if (inst.size > kLongest) return false;
    const auto literal = [](const Inst& of, uint32_t index) {
      return (of.idBits >> index & 1) != 0 ? 0 : of.word(index);
    };
    auto hash = static_cast<uint32_t>(inst.op);
    for (uint32_t index = 0; index < inst.size; ++index) hash = 31 * hash + literal(inst, index);
    const Inst* recent = std::exchange(recentInsts_[hash % recentInsts_.size()], &inst);
    if (!recent || recent->op != inst.op || recent->size != inst.size) return false;
    for (uint32_t index = 0; index < inst.size; ++index) {
      if (literal(*recent, index) != literal(inst, index)) return false;
    }
    return true;
  }

  static bool hasBasicMemoryOperands(const Inst& inst) {
    const size_t mask = inst.op == Op::Load ? 1 : 2;
    return (inst.op == Op::Load || inst.op == Op::Store) &&
           (inst.size <= mask || inst.word(mask) < 8);
  }

  void opcode(const spec::OpSpec& row) {
    spec::Availability needs = row.availability;
    if (row.name.ends_with("NonUniformAMD") && declares(Extension::SPV_AMD_shader_ballot)) return;
    if (!strict_ && !needs.capabilities.empty() && row.op != Op::TerminateInvocation) {
      needs.version = spirvVersion(0);
    }
    report_({needs, user_, "Op", row.name});
  }

  void enumerants(const Inst& inst) {
    walkOperands(m_, inst.op, inst.operands(), [&](const DecodedOperand& operand) {
      const uint32_t word = inst.word(operand.index);
      const spec::KindClass kindClass = spec::of(operand.kind).kindClass;
      if (kindClass == spec::KindClass::ValueEnum) enumerant(operand.kind, word);
      if (kindClass != spec::KindClass::BitEnum) return;
      for (uint32_t bits = word; bits != 0; bits &= bits - 1) {
        enumerant(operand.kind, bits & (~bits + 1));
      }
    });
  }

  void enumerant(OperandKind kind, uint32_t value) {
    const uint64_t key = uint64_t{value} << 8 | static_cast<uint8_t>(kind);
    if (std::exchange(recentEnumerants_[key % std::size(recentEnumerants_)], key + 1) == key + 1)
      return;
    const spec::Enumerant* row = spec::findEnumerant(kind, value);
    if (!row) return;
    spec::Availability needs = row->availability;
    // Blocks such as gl_PerVertex declare these whether the shader uses them or not.
    const bool isPerVertex = kind == OperandKind::BuiltIn &&
                             value >= static_cast<uint32_t>(BuiltIn::PointSize) &&
                             value <= static_cast<uint32_t>(BuiltIn::CullDistance);
    const bool isAmdScan =
        kind == OperandKind::GroupOperation && declares(Extension::SPV_AMD_shader_ballot);
    if (isPerVertex || isAmdScan || kind == OperandKind::Capability) needs.capabilities = {};
    report_({needs, user_, spec::of(kind).name, row->name});
  }

  // What the grammar cannot say, because it depends on types. False if the opcode has no such rule.
  bool specialCases(const Inst& inst, const spec::OpSpec& row) {
    if (row.category == Category::Atomic) {
      atomic(inst);
      return true;
    }
    switch (inst.op) {
    case Op::Select:
      if (!isPointer(m_, inst.type) &&
          (bitWidth(m_, inst.type) == 0 ||
           isVector(m_, inst.type) != isVector(m_, m_.typeOf(view::Select{inst}.condition)))) {
        version(4, "a selection of a whole composite");
      }
      variablePointer(inst.type);
      break;
    case Op::Phi: variablePointer(inst.type); return isLogical();
    case Op::FunctionCall: call(inst); return isLogical();
    case Op::CopyMemory:
    case Op::CopyMemorySized: {
      int masks = 0;
      walkOperands(m_, inst.op, inst.operands(), [&](const DecodedOperand& operand) {
        masks += operand.kind == OperandKind::MemoryAccess ? 1 : 0;
      });
      if (masks > 1) version(4, "a copy with two memory operands");
      break;
    }
    case Op::GroupNonUniformBroadcast:
    case Op::GroupNonUniformQuadBroadcast:
      if (!isConstantOp(m_.opOf(BroadcastView{inst}.lane)))
        version(5, "a broadcast from a variable index");
      break;
    case Op::SDot:
    case Op::UDot:
    case Op::SUDot:
    case Op::SDotAccSat:
    case Op::UDotAccSat:
    case Op::SUDotAccSat: dotProduct(m_.typeOf(view::Binary{inst}.left)); break;
    case Op::Dot:
      if (isBFloat16(m_, inst.type)) anyOf<C::BFloat16DotProductKHR>("a dot product of bf16");
      break;
    case Op::ExtInst:
      if (!isKernel_) return false;
      printfFormat(inst);
      break;
    case Op::ImageRead:
    case Op::ImageWrite: storageImage(inst); break;
    case Op::ControlBarrier: memoryScope(view::ControlBarrier{inst}.scope); break;
    case Op::MemoryBarrier: memoryScope(view::MemoryBarrier{inst}.scope); break;
    default: return false;
    }
    return true;
  }

  void printfFormat(const Inst& inst) {
    const view::ExtInst call{inst};
    if (call.clOp() != ClOp::printf || call.arguments.empty()) return;
    const spec::ExtSetSpec* set = extSetOf(m_, inst);
    const Id format = m_.typeOf(call.argument(0));
    if (set && set->set == ExtSet::OpenClStd && isPointer(m_, format) &&
        storageOf(m_, format) != StorageClass::UniformConstant) {
      report_({{kNoVersion, kNoVersion, {}, kRelaxedPrintf},
               user_,
               "",
               "a format that is not in constant memory"});
    }
  }

  void memoryScope(Id scope) {
    if (m_.memoryModel == MemoryModel::Vulkan &&
        constantBits(m_, scope) == static_cast<uint32_t>(Scope::Device)) {
      anyOf<C::VulkanMemoryModelDeviceScope>("device scope");
    }
  }

  bool isLogical() const {
    return m_.addressingModel != AddressingModel::Physical32 &&
           m_.addressingModel != AddressingModel::Physical64;
  }
  bool isLogicalPointer(Id type) const { return isLogical() && isPointer(m_, type); }

  void call(const Inst& inst) {
    variablePointer(inst.type);
    for (const Operand argument : view::Call{inst}.arguments) {
      const Id type = m_.typeOf(argument.id());
      if (isLogicalPointer(type) && storageOf(m_, type) == StorageClass::StorageBuffer) {
        anyOf<C::VariablePointersStorageBuffer>("a pointer to a storage buffer as an argument");
      }
    }
  }

  void variablePointer(Id type) {
    if (!isLogicalPointer(type)) return;
    if (storageOf(m_, type) == StorageClass::StorageBuffer) {
      anyOf<C::VariablePointersStorageBuffer>("a pointer chosen at run time");
    } else if (storageOf(m_, type) == StorageClass::Workgroup) {
      anyOf<C::VariablePointers>("a pointer chosen at run time");
    }
  }

  void atomic(const Inst& inst) {
    const view::Atomic operands{inst};
    memoryScope(operands.scope);
    const Id type = inst.op == Op::AtomicStore ? m_.typeOf(operands.value) : inst.type;
    const uint32_t width = bitWidth(m_, type);
    if (isInt(m_, type) && width == 64) anyOf<C::Int64Atomics>("a 64-bit atomic");
    if (m_.opOf(type) != Op::TypeFloat) return;
    if (inst.op == Op::AtomicFAddEXT) {
      if (width == 16) anyOf<C::AtomicFloat16AddEXT>("an atomic addition of f16");
      if (width == 32) anyOf<C::AtomicFloat32AddEXT>("an atomic addition of f32");
      if (width == 64) anyOf<C::AtomicFloat64AddEXT>("an atomic addition of f64");
    } else if (inst.op == Op::AtomicFMinEXT || inst.op == Op::AtomicFMaxEXT) {
      if (width == 16) anyOf<C::AtomicFloat16MinMaxEXT>("an atomic comparison of f16");
      if (width == 32) anyOf<C::AtomicFloat32MinMaxEXT>("an atomic comparison of f32");
      if (width == 64) anyOf<C::AtomicFloat64MinMaxEXT>("an atomic comparison of f64");
    }
  }

  void dotProduct(Id operand) {
    if (!isVector(m_, operand)) return anyOf<C::DotProductInput4x8BitPacked>("this dot product");
    if (laneCount(m_, operand) == 4 && bitWidth(m_, operand) == 8) {
      return anyOf<C::DotProductInput4x8Bit, C::DotProductInputAll>("this dot product");
    }
    anyOf<C::DotProductInputAll>("this dot product");
  }

  void storageImage(const Inst& inst) {
    const Inst& type = m_[m_.typeOf(view::Unary{inst}.value)];
    if (type.op != Op::TypeImage) return;
    const view::ImageType image{type};
    if (image.sampled != 2) return;
    const Dim dim = image.dim;
    const bool arrayed = image.isArrayed;
    if (dim == Dim::Dim1D) anyOf<C::Image1D>("a 1D storage image");
    if (dim == Dim::Rect) anyOf<C::ImageRect>("a rectangle storage image");
    if (dim == Dim::Buffer) anyOf<C::ImageBuffer>("a buffer storage image");
    if (dim == Dim::Cube && arrayed) anyOf<C::ImageCubeArray>("a cube array storage image");
    if (dim == Dim::SubpassData || !strict_) return;
    if (image.isMultisampled) anyOf<C::StorageImageMultisample>("a multisampled storage image");
    if (image.isMultisampled && arrayed) anyOf<C::ImageMSArray>("a multisampled image array");
    if (image.format != ImageFormat::Unknown || isKernel_) return;
    if (inst.op == Op::ImageRead) anyOf<C::StorageImageReadWithoutFormat>("an unknown format");
    if (inst.op == Op::ImageWrite) anyOf<C::StorageImageWriteWithoutFormat>("an unknown format");
  }

  void declaration(Id id) {
    const Inst& inst = m_[id];
    switch (inst.op) {
    case Op::TypeInt: return integerType(id, view::IntType{inst}.width);
    case Op::TypeFloat: return floatType(id, inst);
    case Op::TypeVector:
      if (laneCount(m_, id) == 8 || laneCount(m_, id) == 16) {
        anyOf<C::Vector16, C::LongVectorEXT, C::VectorAnyINTEL>("a vector of 8 or 16");
      }
      break;
    case Op::TypeImage: return imageType(view::ImageType{inst});
    case Op::TypeCooperativeMatrixKHR:
      if (isBFloat16(m_, partType(m_, id)))
        anyOf<C::BFloat16CooperativeMatrixKHR>("a matrix of bf16");
      break;
    case Op::TypePointer: return narrowStorage(id);
    case Op::ExtInstImport: return import(view::Import{inst}.name);
    default: break;
    }
    if (!isTypeOp(inst.op) || inst.op == Op::TypeFunction) return;
    uint8_t held = 0;
    m_.forEachId(inst, [&](Id part) { held |= narrow_.get(part); });
    if (held != 0) narrow_[id] = held;
  }

  void imageType(const view::ImageType& image) {
    if (bitWidth(m_, image.sampledType) == 64 && isInt(m_, image.sampledType)) {
      anyOf<C::Int64ImageEXT>("an image of i64");
    }
    if (!strict_ || !isKernel_) return;
    anyOf<C::ImageBasic>("an image");
    if (!image.access.empty() && image.access[0] == AccessQualifier::ReadWrite) {
      anyOf<C::ImageReadWrite>("a read-write image");
    }
  }

  void import(std::string_view name) {
    if (name.starts_with("NonSemantic.")) {
      report_({{spirvVersion(6), kNoVersion, {}, kNonSemanticInfo}, user_, "", name});
    } else if (const spec::ExtSetSpec* set = spec::findExtSet(name); set && strict_) {
      const auto extensions = set->instructions[0].availability.extensions;
      if (!extensions.empty()) report_({{kNoVersion, kNoVersion, {}, extensions}, user_, "", name});
    }
  }

  void noteNarrow(Id type, Narrow which) {
    narrow_[type] = which;
    unreportedNarrow_ |= which;
  }

  void integerType(Id type, uint32_t width) {
    if (width == 64) anyOf<C::Int64>("i64");
    if (width == 8) {
      if (isKernel_) return anyOf<C::Int8>("i8");
      noteNarrow(type, kInt8);
      anyOf<C::Int8, C::StorageBuffer8BitAccess, C::StoragePushConstant8,
            C::WorkgroupMemoryExplicitLayout8BitAccessKHR>("i8");
    } else if (width == 16 && !declares(Extension::SPV_AMD_gpu_shader_int16)) {
      if (isKernel_) return anyOf<C::Int16>("i16");
      noteNarrow(type, kInt16);
      anyOf<C::Int16, C::StorageBuffer16BitAccess, C::StoragePushConstant16,
            C::StorageInputOutput16, C::WorkgroupMemoryExplicitLayout16BitAccessKHR>("i16");
    }
  }

  void floatType(Id type, const Inst& inst) {
    const view::FloatType format{inst};
    if (format.width == 64) anyOf<C::Float64>("f64");
    if (format.width != 16 || !format.isIeee ||
        declares(Extension::SPV_AMD_gpu_shader_half_float) ||
        declares(Extension::SPV_AMD_gpu_shader_half_float_fetch)) {
      return;
    }
    if (strict_ || !isKernel_) noteNarrow(type, kFloat16);
    if (isKernel_) return anyOf<C::Float16Buffer, C::Float16>("f16");
    anyOf<C::Float16, C::StorageBuffer16BitAccess, C::StoragePushConstant16,
          C::StorageInputOutput16, C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
          C::Float16Buffer>("f16");
  }

  void narrowArithmetic(uint8_t which) {
    which &= unreportedNarrow_;
    unreportedNarrow_ &= ~which;
    if (which & kInt8) anyOf<C::Int8>("arithmetic on i8");
    if (which & kInt16) anyOf<C::Int16>("arithmetic on i16");
    if (which & kFloat16) anyOf<C::Float16>("arithmetic on f16");
  }

  // A shader may load, store and convert a narrow type that it cannot compute with.
  void narrowValues(const Inst& inst) {
    uint8_t used = 0;
    const auto note = [&](Id type) {
      if (isKernel_ || !onlyMovesBits(inst.op) || isAggregate(m_, type)) used |= narrow_.get(type);
    };
    note(inst.type);
    m_.forEachId(inst, [&](Id operand) { note(m_.typeOf(operand)); });
    // The validator takes even a name for a use of the value.
    if (inst.type && findAnnotation(m_, user_, Op::Name)) used |= narrow_.get(inst.type);
    if (used != 0) narrowArithmetic(used);
  }

  void narrowStorage(Id pointer) {
    uint8_t held = narrow_.get(pointeeOf(m_, pointer));
    if (held == 0 || isKernel_) return;
    if (!strict_) {
      if (declares(C::Int8)) held &= ~kInt8;
      if (declares(C::Int16)) held &= ~kInt16;
      if (declares(C::Float16)) held &= ~kFloat16;
    }
    const bool has8 = held & kInt8, has16 = held & (kInt16 | kFloat16);
    const StorageClass storage = storageOf(m_, pointer);
    // Before SPIR-V 1.3, a storage buffer was a uniform one with another decoration.
    const bool isOldBuffer = storage == StorageClass::Uniform && m_.version < spirvVersion(4) &&
                             declares(C::StorageBuffer16BitAccess);
    if (storage == StorageClass::StorageBuffer || storage == StorageClass::PhysicalStorageBuffer ||
        isOldBuffer) {
      if (has8) anyOf<C::StorageBuffer8BitAccess>("an 8-bit type in a storage buffer");
      if (has16) anyOf<C::StorageBuffer16BitAccess>("a 16-bit type in a storage buffer");
    } else if (storage == StorageClass::Uniform) {
      if (has8) anyOf<C::UniformAndStorageBuffer8BitAccess>("an 8-bit type in a uniform buffer");
      if (has16) anyOf<C::UniformAndStorageBuffer16BitAccess>("a 16-bit type in a uniform buffer");
    } else if (storage == StorageClass::PushConstant) {
      if (has8) anyOf<C::StoragePushConstant8>("an 8-bit push constant");
      if (has16) anyOf<C::StoragePushConstant16>("a 16-bit push constant");
    } else if (storage == StorageClass::Input || storage == StorageClass::Output) {
      if (has16) anyOf<C::StorageInputOutput16>("a 16-bit input or output");
    } else if (strict_) {
      narrowArithmetic(held);
    }
  }

  const Module& m_;
  bool strict_;
  bool isKernel_;
  FunctionRef<void(const Need&)> report_;
  Id user_;
  std::array<Left, spec::kMaxRows> leftToTell_{};
  // These spare most of the repeated reports.
  std::array<const Inst*, 61> recentInsts_{};
  uint64_t recentEnumerants_[127] = {};
  std::array<Id, 65> recentLists_{};            // Of annotations; the first stays none.
  std::array<uint32_t, 64> toldDecorations_{};  // Their numbers plus one.
  IdHashMap<uint8_t> narrow_;
  uint8_t unreportedNarrow_ = 0;
};

}  // namespace

void findNeeds(const Module& m, const GlobalOrder& globals, Strictness strictness,
               FunctionRef<void(const Need&)> report) {
  NeedFinder(m, strictness, report).run(globals);
}

}  // namespace spirula
