#include "verify/stage_rules.h"

#include <algorithm>

#include "analysis/dominators.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "target/types.h"

namespace spirula {
namespace {

// An instruction of a function, or the function itself, or one of its parameters.
struct Subject {
  const Module& m;
  const Target& target;
  const IdSet& entryPoints;
  Id id;
  const Inst& inst = m[id];
};

bool isNoMerge(const Subject& s) {
  return s.inst.op != Op::SelectionMerge && s.inst.op != Op::LoopMerge;
}

bool isPlainCall(const Subject& s) {
  if (!s.target.isShader || s.inst.op != Op::FunctionCall) return true;
  return !holdsPointer(s.m, s.inst.type) &&
         std::ranges::none_of(view::Call{s.inst}.arguments, [&](Operand argument) {
           const Id type = s.m.typeOf(argument.id());
           return !isPointer(s.m, type) && holdsPointer(s.m, type);
         });
}

bool isLegalGroupOp(const Subject& s) {
  return !s.target.isShader || s.inst.op < Op::GroupAsyncCopy || s.inst.op > Op::GroupSMax;
}

bool isLegalMath(const Subject& s) {
  if (!s.target.isShader) return true;
  return spec::of(s.inst.op).typing != Typing::Saturate &&
         (s.inst.op != Op::ExtInst || view::ExtInst{s.inst}.set != s.m.openClImport());
}

bool hasLegalLength(const Subject& s) {
  const Id type = s.inst.type;
  return !isVector(s.m, type) ||
         (hasVectorLength(s.target, laneCount(s.m, type)) && !isPointer(s.m, scalarOf(s.m, type)));
}

bool fitsInterface(const Subject& s) {
  switch (s.inst.op) {
  case Op::ReadBuiltIn: return false;
  case Op::FunctionCall: return !s.entryPoints.contains(view::Call{s.inst}.callee);
  case Op::Function:
    return !s.target.isShader || !s.entryPoints.contains(s.id) ||
           view::FunctionType{s.m[view::Function{s.inst}.type]}.params.empty();
  default: return true;
  }
}

bool isLegalBulkOp(const Subject& s) {
  const bool isCopy = s.inst.op == Op::CopyMemorySized;
  if (!isCopy && s.inst.op != Op::MoveMemory && s.inst.op != Op::FillMemory) return true;
  const std::optional<uint64_t> size = constantBits(s.m, view::BulkMemory{s.inst}.size);
  return size != 0 && (s.target.isShader ? size.has_value() : isCopy);
}

bool hasTypedPointers(const Subject& s) {
  return !isUntypedPointer(s.m, s.inst.type) && s.inst.op != Op::PtrOffset &&
         s.inst.op != Op::MoveMemory && s.inst.op != Op::FillMemory;
}

// A narrow integer that the target can only store is still loaded and converted.
bool hasLegalWidth(const Subject& s) {
  if (!isInt(s.m, s.inst.type)) return true;
  const uint32_t width = bitWidth(s.m, s.inst.type);
  const Category category = spec::of(s.inst.op).category;
  const bool computes = category == Category::Arithmetic || category == Category::Bit;
  return hasIntWidth(s.target, width) || (!computes && (width == 8 || width == 16));
}

bool hasLegalFloatFlags(const Subject& s) {
  const auto allows = [&](Decoration decoration) {
    const auto* row =
        spec::findEnumerant(OperandKind::Decoration, static_cast<uint32_t>(decoration));
    return !hasDecoration(s.m, s.id, decoration) || s.target.allows(row->availability);
  };
  return allows(Decoration::FPFastMathMode) && allows(Decoration::FPMaxErrorDecorationINTEL) &&
         allows(Decoration::NoContraction);
}

struct Row {
  Rule rule;
  std::string_view name, demand;
  bool (*holdsFor)(const Subject&);  // Null for a rule about a function's graph.
};

constexpr Row kRows[] = {
    {Rule::NoMerges, "no-merges", "control flow has no merges yet", isNoMerge},
    {Rule::NoTraps, "no-traps", "no trap is left",
     [](const Subject& s) { return s.inst.op != Op::Trap; }},
    {Rule::PlainCalls, "plain-calls",
     "a shader's calls return no pointer, and take none inside another value", isPlainCall},
    {Rule::NoFreezes, "no-freezes", "no freeze is left",
     [](const Subject& s) { return s.inst.op != Op::Freeze; }},
    {Rule::LegalGroups, "legal-groups", "a shader has none of the kernels' group operations",
     isLegalGroupOp},
    {Rule::LegalMath, "legal-math", "a shader has no OpenCL.std and no saturation", isLegalMath},
    {Rule::LegalVectors, "legal-vectors", "vectors have the target's lengths, and hold no pointer",
     hasLegalLength},
    {Rule::LegalInterface, "legal-interface",
     "built-ins are variables, no entry point is called, and a shader's has no parameter",
     fitsInterface},
    {Rule::LegalBulkMemory, "legal-bulk-memory",
     "a shader's copies, moves and fills have constant sizes, a kernel has only copies, and none "
     "is "
     "empty",
     isLegalBulkOp},
    {Rule::TypedPointers, "typed-pointers", "pointers are typed, and move by access chains",
     hasTypedPointers},
    {Rule::LegalWidths, "legal-widths", "arithmetic has the target's widths", hasLegalWidth},
    {Rule::LegalFloatFlags, "legal-float-flags", "float operations have the target's decorations",
     hasLegalFloatFlags},
    {Rule::Structured, "structured", "no loop hint is left, and a shader's loops have merges",
     nullptr},
};

[[noreturn]] void failRule(const Row& row, const Inst& inst) {
  fail(inst.loc, "Op{} breaks the rule {}: {}", spec::nameOf(inst.op), row.name, row.demand);
}

// The final verifier has the rest of SPIR-V's rules for structure.
void checkStructure(const Module& m, const Target& target, const Function& function,
                    const Row& row) {
  if (function.blocks.empty()) return;
  const Cfg cfg(m, function);
  for (BlockIndex index = 0; index < cfg.size(); ++index) {
    const Block& block = function.blocks[index];
    if (block.loopHint) failRule(row, m[block.loopHint]);
    const bool headsLoop = std::ranges::any_of(cfg.predecessors(index), [&](BlockIndex source) {
      return cfg.isReachable(source) && cfg.orderOf(source) >= cfg.orderOf(index);
    });
    if (target.isShader && headsLoop && m.opOf(block.merge) != Op::LoopMerge) {
      failRule(row, m[block.label]);
    }
  }
}

}  // namespace

std::string Rules::names() const {
  std::string text;
  for (const Row& row : kRows) {
    if (contains(row.rule)) text += (text.empty() ? "" : ", ") + std::string(row.name);
  }
  return text;
}

void checkStageRules(const Module& m, const Target& target, Rules rules) {
  IdSet entryPoints;
  for (const Id id : m.entryPoints) entryPoints.insert(view::EntryPoint{m[id]}.function);
  for (const Row& row : kRows) {
    if (!rules.contains(row.rule)) continue;
    const auto check = [&](Id id) {
      if (!row.holdsFor({m, target, entryPoints, id})) failRule(row, m[id]);
    };
    for (const Function& function : m.functions) {
      if (!row.holdsFor) {
        checkStructure(m, target, function, row);
        continue;
      }
      check(function.id);
      for (const Id param : function.params) check(param);
      forEachInst(function, check);
    }
  }
}

}  // namespace spirula
