// Unoptimised HLSL passes even a binding's number through memory, so resources are told apart only
// after inlining and promotion.
#include "emit/resources.h"

#include <algorithm>
#include <compare>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "analysis/call_graph.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/features/steps.h"
#include "passes/opt/inline.h"
#include "passes/opt/promote.h"

namespace spirula::legalize {
namespace {

struct ResourceArguments {
  view::Of<Op::FunctionCall> inst;
  Id set = inst.id(1), number = inst.id(2), count = inst.id(3), name = inst.id(4);
  Id isWritable = inst.id(5);
};
struct TexelArguments {
  view::Of<Op::FunctionCall> inst;
  Id image = inst.id(1), index = inst.id(2), channels = inst.id(3), isUnsigned = inst.id(4);
};

Id variableOf(const Inst& call) { return view::Call{call}.arguments[0].id(); }

Id hintOf(const Module& m, const Inst& call) {
  const Inst* hint = findAnnotation(m, view::Call{call}.callee, Op::PointeeHint);
  return hint != nullptr ? view::Unary{*hint}.value : Id{};
}

// Empty unless the variable is initialized with a string.
std::string textIn(const Module& m, Id variable) {
  std::string text;
  const Id bytes = isVariableOp(m.opOf(variable)) ? initializerOf(m, variable) : Id{};
  if (!bytes || m.opOf(bytes) != Op::ConstantComposite) return text;
  for (const Operand byte : m[bytes].operands()) {
    text += static_cast<char>(constantBits(m, byte.id()).value_or(0));
  }
  return text.substr(0, text.find('\0'));
}

// Resources are ordered as their bindings will be.
struct Binding {
  uint32_t set = 0;
  bool isImplicit = false;
  uint32_t number = 0;

  auto operator<=>(const Binding&) const = default;
};

class ResourceMover {
 public:
  ResourceMover(Module& m, IdHashMap<ResourceCall> kinds)
      : m_(m), b_(m), kinds_(std::move(kinds)) {}

  void run() {
    inlineUsers();
    IdSet kernels;
    for (const Id entry : m_.entryPoints) kernels.insert(view::EntryPoint{m_[entry]}.function);
    for (Function& function : m_.functions) {
      const Id user = firstUser(function);
      if (!user) continue;
      if (!kernels.contains(function.id)) {
        fail(m_[user].loc,
             "this needs an entry point's resources or variables, but '{}' can be called from "
             "elsewhere",
             nameOf(m_, function.id));
      }
      moveInto(function);
    }
    numberBindings();
    std::erase_if(m_.globals, [&](Id global) { return moved_.contains(global); });
    std::erase_if(m_.functions, [&](const Function& each) { return kinds_.contains(each.id); });
  }

 private:
  const ResourceCall* kindOf(Id id) const {
    return m_.opOf(id) == Op::FunctionCall ? kinds_.find(view::Call{m_[id]}.callee) : nullptr;
  }
  bool is(Id id, ResourceCall kind) const { return kindOf(id) != nullptr && *kindOf(id) == kind; }

  Id firstUser(const Function& function) const {
    Id user;
    forEachInst(function, [&](Id id) {
      if (!user && kindOf(id) != nullptr) user = id;
    });
    return user;
  }

  void inlineUsers() {
    const CallGraph graph(m_, CallGraph::Roots::All);
    IdSet users;
    for (const CallGraph::Node* node : graph.postorder()) {
      const auto leadsThere = [&](Id call) {
        return kindOf(call) != nullptr || users.contains(view::Call{m_[call]}.callee);
      };
      if (std::ranges::none_of(node->calls, leadsThere)) continue;
      users.insert(node->function->id);
      if (node->callCount == 0) continue;
      m_[node->function->id].set(view::Function::kControl, FunctionControl::Inline);
    }
    opt::applyInlining(m_, {.forLogicalAddressing = true, .wherePaying = true});
  }

  void moveInto(Function& kernel) {
    resources_.clear();
    copies_.clear();
    pushed_.clear();
    forEachInst(m_, kernel, [&](Id id, const Inst& inst) {
      if (is(id, ResourceCall::Held)) holders_.insert(variableOf(inst));
    });
    b_.rewrite(kernel, [&](Id id) { return copyVariable(id); });
    opt::DeadCode deadCode(m_);
    opt::Promoter(m_, true).run(kernel, deadCode);

    handles_.clear();
    b_.rewrite(kernel, [&](Id id) { return visit(id); });
    b_.rewrite(kernel, [&](Id id) { return is(id, ResourceCall::Held) ? handleIn(m_[id]) : id; });
    deadCode.run(kernel);
    addParameters(kernel);
  }

  // Variables

  Id copyVariable(Id id) {
    const Inst& inst = m_[id];
    if (!is(id, ResourceCall::Own) && !is(id, ResourceCall::Pushed)) return id;
    const Id variable = variableOf(inst);
    moved_.insert(variable);
    if (holders_.contains(variable)) return variable;
    if (!copies_.contains(variable)) {
      copies_[variable] = is(id, ResourceCall::Own) ? localCopyOf(variable) : pushConstants(inst);
    }
    return copies_.get(variable);
  }

  Id localCopyOf(Id variable) {
    const Id type = dataTypeOf(m_, variable), initializer = initializerOf(m_, variable);
    if (linkageOf(m_, variable) == LinkageType::Import ||
        (initializer && !isFixedConstant(m_, initializer))) {
      fail(m_[variable].loc,
           "each invocation has its own '{}', so that needs a definition, with no address in it",
           nameOf(m_, variable));
    }
    const Id local = b_.localVariable(type);
    if (initializer) {
      m_.define(local, m_.opOf(local), m_.typeOf(local),
                {StorageClass::Function, type, initializer});
    }
    if (const auto alignment = decorationValue(m_, variable, Decoration::Alignment)) {
      decorate(m_, local, Decoration::Alignment, {*alignment});
    }
    return local;
  }

  Id handleIn(const Inst& call) const {
    const Id handle = handles_.get(variableOf(call));
    if (m_.opOf(handle) != Op::FunctionParameter || m_.typeOf(handle) != call.type) {
      fail(call.loc, "the constant buffer '{}' has no binding", nameOf(m_, variableOf(call)));
    }
    return handle;
  }

  Id visit(Id id) {
    const Inst& inst = m_[id];
    if (is(id, ResourceCall::Bound) || is(id, ResourceCall::Implicit)) return parameterFor(id);
    if (is(id, ResourceCall::Texel)) {
      texels_[id] = {id, b_.localVariable(hintOf(m_, inst))};
      return texels_.get(id).copy;
    }
    if (inst.op == Op::Store && holders_.contains(view::Store{inst}.pointer)) {
      handles_[view::Store{inst}.pointer] = b_.resolve(view::Store{inst}.value);
      return {};
    }
    bool usesTexel = false;
    m_.forEachId(inst, [&](Id operand) {
      usesTexel = usesTexel || texels_.contains(operand);
      if (holders_.contains(operand) && !is(id, ResourceCall::Held)) {
        fail(inst.loc, "a constant buffer can be read only through its members");
      }
    });
    return usesTexel ? visitTexelUser(id) : id;
  }

  // Texels. A pointer to one points to a private copy, which each access brings up to date.

  struct Texel {
    Id call, copy;
  };

  Id visitTexelUser(Id id) {
    Inst& inst = m_[id];
    const Texel texel = texels_.get(view::Access{inst}.pointer);
    if (!texel.call || (inst.op != Op::Load && inst.op != Op::Store && inst.op != Op::PtrOffset)) {
      fail(inst.loc, "an element of a typed buffer can only be loaded and stored");
    }
    if (inst.op == Op::PtrOffset) {
      texels_[id] = texel;
      inst.type = m_.typeOf(texel.copy);
      return id;
    }
    const TexelArguments place{m_[texel.call]};
    const auto access = [&](Op op, Id type, Id value) {
      std::vector<Operand> operands{place.image, place.index};
      if (value) operands.emplace_back(value);
      if (constantBits(m_, place.isUnsigned) == 1U)
        operands.emplace_back(ImageOperands::ZeroExtend);
      return b_.emit(op, type, operands);
    };
    const Id type = dataTypeOf(m_, texel.copy);
    const bool writes = inst.op == Op::Store;
    if (!writes ||
        laneCount(m_, m_.typeOf(view::Store{inst}.value)) < constantBits(m_, place.channels)) {
      b_.store(texel.copy, access(Op::ImageRead, type, {}));
    }
    if (!writes) return id;
    b_.append(id);
    access(Op::ImageWrite, {}, b_.load(type, texel.copy));
    return {};
  }

  // Parameters

  Id newParameter(const Inst& call, std::string_view name) {
    const Id param = m_.create(Op::FunctionParameter, call.type, {}, call.loc);
    if (!name.empty()) setName(m_, param, name);
    if (const Id pointee = hintOf(m_, call)) annotate(m_, param, Op::PointeeHint, {pointee});
    return param;
  }

  Id pushConstants(const Inst& call) {
    return pushed_.emplace_back(newParameter(call, nameOf(m_, variableOf(call))));
  }

  Id parameterFor(Id id) {
    const Inst& call = m_[id];
    const ResourceArguments given{call};
    const auto number = [&](Id argument) {
      const std::optional<uint64_t> bits = constantBits(m_, argument);
      if (!bits) fail(call.loc, "a resource's set and binding must be constants");
      return static_cast<uint32_t>(*bits);
    };
    if (number(given.count) != 1) {
      fail(call.loc, "arrays of resources are not supported; bind each by itself");
    }
    const Binding binding{number(given.set), is(id, ResourceCall::Implicit), number(given.number)};
    Id& param = resources_[binding];
    if (param && m_.typeOf(param) != call.type) {
      fail(call.loc, "two kinds of resource have set {}, binding {}", binding.set, binding.number);
    }
    if (param) return param;
    param = newParameter(call, textIn(m_, given.name));
    if (isPointer(m_, call.type) && number(given.isWritable) == 0) {
      decorate(m_, param, Decoration::FuncParamAttr, {FunctionParameterAttribute::NoWrite});
    }
    return param;
  }

  void addParameters(Function& kernel) {
    IdSet used;
    forEachInst(m_, kernel, [&](Id, const Inst& inst) {
      m_.forEachId(inst, [&](Id operand) { used.insert(operand); });
    });
    for (const auto& [binding, param] : resources_) {
      if (!used.contains(param)) continue;
      kernel.params.push_back(param);
      bound_[binding].push_back(param);
    }
    kernel.params.insert(kernel.params.end(), pushed_.begin(), pushed_.end());
    updateFunctionType(m_, kernel);
  }

  // A resource without a binding gets the lowest of its set that is free.
  void numberBindings() {
    std::set<std::pair<uint32_t, uint32_t>> taken;
    std::map<uint32_t, uint32_t> lowestFree;
    for (const auto& [binding, params] : bound_) {
      uint32_t& next = lowestFree[binding.set];
      while (binding.isImplicit && taken.contains({binding.set, next})) ++next;
      const uint32_t number = binding.isImplicit ? next : binding.number;
      taken.emplace(binding.set, number);
      for (const Id param : params) {
        decorate(m_, param, Decoration::DescriptorSet, {binding.set});
        decorate(m_, param, Decoration::Binding, {number});
      }
    }
  }

  Module& m_;
  Rewriter b_;
  IdHashMap<ResourceCall> kinds_;  // By function.
  IdSet moved_, holders_;
  IdHashMap<Texel> texels_;                   // By pointer.
  std::map<Binding, std::vector<Id>> bound_;  // The parameters of all kernels.
  // Of the kernel at hand.
  std::map<Binding, Id> resources_;
  IdHashMap<Id> copies_, handles_;  // By variable.
  std::vector<Id> pushed_;
};

}  // namespace

void moveResourcesIntoKernels(Module& m) {
  IdHashMap<ResourceCall> kinds;
  for (const Function& function : m.functions) {
    if (const auto kind = resourceCallOf(m, function)) kinds[function.id] = *kind;
  }
  if (!kinds.empty()) ResourceMover(m, std::move(kinds)).run();
}

}  // namespace spirula::legalize
