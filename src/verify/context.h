// What all of the verifier's checks share.
//
// Instructions are checked in the order of the binary form. By the time that a rule sees one, its
// result type and its operands have passed their own checks, but for those that may come later: the
// pointers in a type, the values of a phi, labels and functions. A check ends at its first
// complaint, and whatever uses a faulty instruction is passed over in silence.
#pragma once

#include <array>

#include "analysis/cfg.h"
#include "analysis/static_uses.h"
#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/global_order.h"
#include "ir/types.h"
#include "support/function_ref.h"
#include "target/layout_check.h"
#include "target/target.h"
#include "verify/views.h"

namespace spirula::verifier {

// What a type's scalars are, and how they are arranged. Both are masks, so that a rule can allow
// several.
inline constexpr uint8_t kBools = 1, kInts = 2, kFloats = 4, kPointers = 8, kOtherKind = 16;
inline constexpr uint8_t kScalar = 1, kVector = 2, kOtherShape = 8;
// A cooperative matrix, or a vector whose length is an id. Its lanes are not compared.
inline constexpr uint8_t kOpenShape = 4;

// What a type is, or has among its parts. Pointers are not followed.
enum Trait : uint16_t {
  kStorageOnly = 1,  // A narrow number that the module may load and store, but not compute with.
  kLogicalPointer = 2,
  kHasHandle = 4,
  kDeviceAddress = 8,
  kHasRuntimeArray = 16,
  kHasLayout = 32,
  kHasBlock = 64,
  kHasMatrix = 128,
  kHasBool = 256,
};

// Operands of one sort are alike to most rules; see precedents.h. The values of a type make one
// sort, but for a few that have their own.
using Sort = uint16_t;
inline constexpr unsigned kSortBits = 12;
inline constexpr Sort kNoSort = 0;  // An operand that is like no other.

struct TypeFacts {
  Id id;
  Id scalar;
  uint32_t width = 0;
  uint32_t lanes = 0;
  Op op = Op::Nop;
  uint8_t kind = 0;
  uint8_t shape = 0;
  uint16_t traits = 0;
  uint8_t widestScalar = 0;  // In bytes.
  bool isSigned = false;
  Sort sortOfValues = kNoSort;

  bool isScalar(uint8_t kinds) const { return shape == kScalar && (kind & kinds) != 0; }
  bool isPointer() const { return isScalar(kPointers); }
  bool isInt(uint32_t bits) const { return isScalar(kInts) && width == bits; }
};

enum class Role : uint8_t { Unseen, Value, Type, Label, Function, Other, Faulty };

struct Definition {
  uint32_t block : 24 = 0;  // Counted through the whole module from 1; zero outside functions.
  Role role : 3 = Role::Unseen;
  bool leadsToVariables : 1 = false;  // As `StaticUses` means it.
  // Of a value's type, or of the type itself. For a function, its turn in the binary form: zero
  // without a body, and else its place from 1.
  uint64_t facts : 24 = 0;
  Sort sort : kSortBits = kNoSort;
};

// What only some execution models may reach; execution_models.cpp says which.
enum class Restricted : uint8_t {
  Fragment,
  Derivative,
  Interlock,
  HitAttributeStore,
  OutputLoad,
  BarrierBefore13,
  WorkgroupExecution,
  WorkgroupMemory,
  WorkgroupMemoryInGlsl,
  ShaderCall,
  TraceRay,
  CallShader,
  Intersection,
  AnyHit,
  Geometry,
  Task,
  Mesh,
};
// Of a function: for each kind, one instruction that is of it.
using RestrictedUses = std::array<Id, static_cast<size_t>(Restricted::Mesh) + 1>;

// In place of the index of a member.
inline constexpr uint32_t kWholeTarget = ~0U;

// The id of one of Vulkan's rules, without "VUID-StandaloneSpirv-" before it; null for none.
using Vuid = const char*;

template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void reject(fmt::format_string<Args...> format,
                                                   Args&&... args) {
  throwFailure({}, format, fmt::make_format_args(args...));
}

[[noreturn, gnu::cold]] void complain(const char* complaint);

inline void require(bool holds, const char* complaint) {
  if (!holds) complain(complaint);
}

class Context {
 public:
  Context(const Module& module, const GlobalOrder& order, const Target& goal, Diagnostics& sink);

  // A helper checks some functions on another thread. It knows the module level from `main`, which
  // may meanwhile check other functions. It gives up where `main` would report something.
  struct Helper {};
  struct HelperGivesUp {};
  Context(const Context& main, Helper);
  // Needs: the helper's functions come next.
  void takeFindings(const Context& helper);
  void needAllEarlierFunctions() const {
    if (diagnostics_ == nullptr) throw HelperGivesUp{};
  }

  const Module& m;
  const GlobalOrder& globals;
  const Target& target;
  const bool isVulkan, isOpenCl;
  CapabilitySet capabilities;  // With those that they imply.
  bool isShader = false;       // It declares the Shader capability.

  const Function* function = nullptr;  // None outside functions.
  uint32_t firstBlock = 0;             // Of the function, as `Definition::block` counts.
  Id current;
  // A check clears this if it looks at more of the instruction than its `Form`, or has an effect.
  bool setsPrecedent = false;
  StaticUses uses;
  IdHashMap<RestrictedUses> restrictedUses;
  IdHashMap<bool> roundedValues;  // Those of a shader's function that have an FPRoundingMode.
  std::array<uint64_t, 61> passedDecorations{};  // A cache for decorations.cpp.
  bool isWellTyped = true;
  uint32_t globalVariables = 0, localVariables = 0;
  bool hasSizeBuiltIn = false;       // Something is decorated as the WorkgroupSize.
  IdHashMap<bool> usedAddressTypes;  // The types of device addresses that some value has.

  bool has(Capability capability) const { return capabilities.contains(capability); }
  bool hasExtension(std::string_view name) const;
  // Of the instruction at hand.
  void note(Restricted use) {
    setsPrecedent = false;
    if (function != nullptr) restrictedUses[function->id][static_cast<size_t>(use)] = current;
  }

  // What ends a message about this rule: its id in brackets for Vulkan, and else nothing.
  std::string cite(Vuid rule) const;
  // For a rule of SPIR-V that Vulkan repeats.
  void require(bool holds, Vuid rule, const char* complaint) const {
    if (!holds) complainOf(rule, complaint);
  }
  void requireForVulkan(bool holds, Vuid rule, const char* complaint) const {
    require(holds || !isVulkan, rule, complaint);
  }

  Definition& operator[](Id id) { return definitions_[id.raw]; }
  const Definition& operator[](Id id) const { return definitions_[id.raw]; }
  // Of the function at hand, or kNoBlock.
  BlockIndex blockOf(Id label) const {
    const Definition& definition = definitions_[label.raw];
    return definition.role == Role::Label ? definition.block - firstBlock : kNoBlock;
  }
  // Of a value's type. They are blank for all that is no value.
  const TypeFacts& typeOf(Id value) const { return factsIf(value, Role::Value); }
  // They are blank for all that is no type.
  const TypeFacts& facts(Id type) const { return factsIf(type, Role::Type); }
  void addType(const TypeFacts& facts);
  // kNoSort once they have run out.
  Sort newSort() { return lastSort_ + 1U < 1U << kSortBits ? ++lastSort_ : kNoSort; }

  // These refuse an id of another role. `what` names it, such as "the pointer".
  const TypeFacts& needType(Id type, std::string_view what) const;
  const TypeFacts& needPointer(Id value, std::string_view what) const;
  void needSameType(Id type, Id wanted, std::string_view what) const {
    if (type != wanted || !type) explainOtherType(type, wanted, what);
  }
  void needInt(Id value, std::string_view what, uint32_t width = 0) const {
    const TypeFacts& type = typeOf(value);
    if (!type.isScalar(kInts) || (width != 0 && type.width != width))
      explainNoInt(type, what, width);
  }

  std::string name(Id type) const;
  std::string name(const TypeFacts& type) const { return name(type.id); }

  // Runs a check, and reports its complaint at `subject`. Says whether there was none.
  bool attempt(Id subject, FunctionRef<void()> check, Severity severity = Severity::Error);
  void report(Severity severity, Id subject, std::string_view message);
  // For a rule of the specification that spirv-val does not enforce: modules in use break it.
  void prefer(bool holds, const char* complaint) {
    if (!holds) report(Severity::Warning, current, complaint);
  }
  // The same for a check of types, whose failure also means that no pass may rely on them.
  void preferWellTyped(FunctionRef<void()> check) {
    isWellTyped &= attempt(current, check, Severity::Warning);
  }
  bool hasFaults() const { return hasFaults_; }

 private:
  const TypeFacts& factsIf(Id id, Role role) const {
    const Definition& definition = definitions_[id.raw];
    return facts_[definition.role == role ? definition.facts : 0];
  }
  [[noreturn, gnu::cold]] void complainOf(Vuid rule, const char* complaint) const;
  [[noreturn]] void explainOtherType(Id type, Id wanted, std::string_view what) const;
  [[noreturn]] void explainNoInt(const TypeFacts& type, std::string_view what,
                                 uint32_t width) const;
  Loc locate(Id subject) const;

  Diagnostics* diagnostics_;  // None in a helper.
  std::vector<Definition> definitions_;
  std::vector<TypeFacts> facts_;
  Sort lastSort_ = kNoSort;
  bool hasFaults_ = false;
};

template <typename T, typename... Others>
constexpr bool isAnyOf(T value, Others... others) {
  return ((value == others) || ...);
}

// A constant or specialization constant, or an undefined value.
inline bool isConstantOrUndef(const Module& m, Id id) {
  return isConstantOp(m.opOf(id)) || isAnyOf(m.opOf(id), Op::Undef, Op::PoisonKHR);
}

inline Id withoutArrays(const Module& m, Id type) {
  while (isArray(m, type)) type = partType(m, type);
  return type;
}

}  // namespace spirula::verifier
