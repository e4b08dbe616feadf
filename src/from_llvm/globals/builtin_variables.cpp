#include "from_llvm/globals/builtin_variables.h"

#include "from_llvm/functions/memory.h"
#include "from_llvm/functions/operations.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::from_llvm {

namespace {

struct Place {
  BuiltInVariable variable;
  uint64_t offset = 0;
  Id copy{};  // If the offset is not constant: the same place in a local copy.
};

class BuiltInReader {
 public:
  BuiltInReader(Context& context, const IdHashMap<BuiltInVariable>& variables)
      : m_(context.m), layout_(context.layout), variables_(variables), b_(context.m) {}

  void run() {
    for (Function& function : m_.functions) {
      if (function.blocks.empty()) continue;
      locateFailures(b_.loc, [&] { b_.rewrite(function, [&](Id id) { return visit(id); }); });
      for (const Block& block : function.blocks) checkPhis(block);
    }
  }

 private:
  std::optional<Place> placeOf(Id pointer) const {
    if (const BuiltInVariable* variable = variables_.find(pointer)) return Place{*variable};
    const Place* place = places_.find(pointer);
    return place != nullptr ? std::optional(*place) : std::nullopt;
  }

  Id visit(Id id) {
    Inst& inst = m_[id];
    if (inst.op == Op::Phi) return id;
    const bool moves = inst.op == Op::PtrOffset || inst.op == Op::PtrCastToGeneric ||
                       inst.op == Op::GenericCastToPtr;
    if (const auto place =
            moves || inst.op == Op::Load ? placeOf(view::Access{inst}.pointer) : std::nullopt) {
      if (!moves) return load(*place, inst);
      places_[id] = inst.op == Op::PtrOffset ? offset(*place, view::PtrOffset{inst}) : *place;
      return {};
    }
    m_.forEachIdOperand(inst, [&](Operand& operand) {
      if (const std::optional<Place> place = placeOf(operand.id())) {
        operand = escape(*place, inst, m_.typeOf(operand.id()));
      }
    });
    return id;
  }

  Place offset(Place place, const view::PtrOffset& step) {
    const std::optional<int64_t> index = constantSigned(m_, step.index);
    if (index && !place.copy) {
      place.offset += static_cast<uint64_t>(*index) * step.stride;
    } else {
      place.copy = b_.offsetPointer(copyOf(place), step.index, step.stride);
    }
    return place;
  }

  Id componentType(const BuiltInVariable& variable) const {
    const Id element = layout_.elementOf(variable.type);
    const Id type = element ? element : variable.type;
    if (m_.opOf(type) != Op::TypeInt || partCount(m_, variable.type) > 4U) {
      refuse("the built-in variable {} cannot have the type {}", spec::nameOf(variable.builtIn),
             describeType(m_, variable.type));
    }
    return type;
  }

  Id read(const BuiltInVariable& variable, Id type, uint64_t component) {
    if (componentType(variable) == variable.type) return b_.readBuiltIn(variable.builtIn, type);
    return b_.readBuiltIn(variable.builtIn, type,
                          u32Constant(m_, static_cast<uint32_t>(component)));
  }

  Id load(const Place& place, const Inst& inst) {
    const BuiltInVariable& variable = place.variable;
    const uint64_t size = layout_.sizeOf(componentType(variable));
    if (!place.copy && place.offset == 0 && inst.type == variable.type && !isArray(m_, inst.type)) {
      return b_.readBuiltIn(variable.builtIn, inst.type);
    }
    if (!place.copy && m_.opOf(inst.type) == Op::TypeInt && layout_.sizeOf(inst.type) <= size &&
        place.offset % size == 0 &&
        place.offset / size < partCount(m_, variable.type).value_or(1)) {
      return read(variable, inst.type, place.offset / size);
    }
    return b_.load(inst.type, copyOf(place));
  }

  Id copyOf(const Place& place) {
    if (place.copy) return place.copy;
    const BuiltInVariable& variable = place.variable;
    const Id component = componentType(variable);
    const Id copy = b_.localVariable(variableType(layout_, variable.type));
    for (uint64_t index = 0; index < partCount(m_, variable.type).value_or(1); ++index) {
      const Id value = read(variable, component, index);
      b_.store(b_.offsetPointer(copy, static_cast<int64_t>(index * layout_.sizeOf(component))),
               value);
    }
    return b_.offsetPointer(copy, static_cast<int64_t>(place.offset));
  }

  Id escape(const Place& place, const Inst& user, Id type) {
    if (user.op == Op::CopyMemorySized || user.op == Op::MoveMemory) return copyOf(place);
    if (storageOf(m_, type) != StorageClass::Generic) failEscape(place, user);
    return castPointer(b_, copyOf(place), type);
  }

  void checkPhis(const Block& block) const {
    for (const Id id : block.insts) {
      if (m_.opOf(id) != Op::Phi) break;
      m_.forEachId(m_[id], [&](Id operand) {
        if (const std::optional<Place> place = placeOf(operand)) failEscape(*place, m_[id]);
      });
    }
  }

  [[noreturn]] static void failEscape(const Place& place, const Inst& user) {
    fail(user.loc, "the built-in variable {} has no address to pass on; load its value first",
         spec::nameOf(place.variable.builtIn));
  }

  Module& m_;
  DataLayout& layout_;
  const IdHashMap<BuiltInVariable>& variables_;
  IdHashMap<Place> places_;
  Rewriter b_;
};

}  // namespace

void readBuiltInVariables(Context& context, const IdHashMap<BuiltInVariable>& variables) {
  if (!variables.empty()) BuiltInReader(context, variables).run();
}

}  // namespace spirula::from_llvm
