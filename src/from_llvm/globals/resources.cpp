// Unoptimised HLSL passes even a binding's number through memory, so resources are told apart only
// after inlining and promotion.
#include "from_llvm/globals/resources.h"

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
#include "passes/legalize/interface/prologue.h"
#include "passes/opt/inline.h"
#include "passes/opt/promote.h"

namespace spirula::from_llvm {
namespace {

using Kind = ResourceCall::Kind;

bool isVariableIn(const Module& m, Id id, StorageClass storage) {
  return m.opOf(id) == Op::UntypedVariableKHR && view::Variable{m[id]}.storage == storage;
}

// Empty unless the variable is initialized with a string.
std::string textIn(Module& m, Id variable) {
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

class KernelMover {
 public:
  KernelMover(Context& context, const Symbols& symbols, Ids variables)
      : context_(context), m_(context.m), b_(context.m) {
    for (const Id variable : variables) variables_.insert(variable);
    findConstantBuffers(symbols);
  }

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
    std::erase_if(m_.globals, [&](Id global) { return variables_.contains(global); });
    std::erase_if(m_.functions,
                  [&](const Function& each) { return context_.resourceCalls.contains(each.id); });
  }

 private:
  // A variable that stands for a part of a `cbuffer`.
  struct Member {
    Id holder;  // The variable that the buffer's handle is stored in.
    uint64_t offset = 0;
  };

  // Each list has the holder, and then a variable or null for each member that is no padding.
  void findConstantBuffers(const Symbols& symbols) {
    const Bitcode& bitcode = context_.bitcode;
    const auto symbolAt = [&](MetadataRef list, size_t index) {
      return std::min<uint64_t>(
          bitcode.metadata.value(bitcode.metadata.element(list, index)).value_or(UINT64_MAX),
          bitcode.symbols.size());
    };
    for (const MetadataRef list : bitcode.metadata.named("hlsl.cbs")) {
      const uint64_t number = symbolAt(list, 0);
      const Id holder = number < bitcode.symbols.size() ? symbols.find(number) : Id{};
      if (!holder) continue;
      holders_.insert(holder);
      size_t position = 0;
      std::vector<uint64_t> offsets;
      locateFailures(m_[holder].loc,
                     [&] { offsets = context_.types.memberOffsets(bitcode.symbols[number].type); });
      for (const uint64_t offset : offsets) {
        const uint64_t member = symbolAt(list, ++position);
        if (member < bitcode.symbols.size() && symbols.find(member)) {
          members_[symbols.find(member)] = {holder, offset};
        }
      }
    }
  }

  Id firstUser(const Function& function) const {
    Id user;
    forEachInst(m_, function, [&](Id id, const Inst& inst) {
      m_.forEachId(inst, [&](Id operand) {
        const bool isMoved =
            variables_.contains(operand) || context_.resourceCalls.contains(operand);
        if (isMoved && !user) user = id;
      });
    });
    return user;
  }

  void inlineUsers() {
    const CallGraph graph(m_, CallGraph::Roots::All);
    IdSet users;
    for (const CallGraph::Node* node : graph.postorder()) {
      const auto callsUser = [&](Id call) { return users.contains(view::Call{m_[call]}.callee); };
      if (std::ranges::none_of(node->calls, callsUser) && !firstUser(*node->function)) continue;
      users.insert(node->function->id);
      m_[node->function->id].set(view::Function::kControl, FunctionControl::Inline);
    }
    opt::applyInlining(m_, {.forLogicalAddressing = true, .wherePaying = true});
    for (const Id entry : m_.entryPoints) {
      m_[view::EntryPoint{m_[entry]}.function].set(view::Function::kControl, FunctionControl::None);
    }
  }

  void moveInto(Function& kernel) {
    IdHashMap<Id> locals;
    replaceVariables(kernel, [&](Id variable) {
      if (!isVariableIn(m_, variable, StorageClass::Function) || holders_.contains(variable)) {
        return variable;
      }
      if (!locals.contains(variable)) locals[variable] = localCopyOf(variable);
      return locals.get(variable);
    });
    kernel.variables.insert(kernel.variables.end(), newLocals_.begin(), newLocals_.end());
    newLocals_.clear();
    opt::DeadCode deadCode(m_);
    opt::Promoter(m_, true).run(kernel, deadCode);
    deadCode.run(kernel);

    resources_.clear();
    handles_.clear();
    b_.rewrite(kernel, [&](Id id) { return visit(id); });
    placeBlocks(kernel);
    deadCode.run(kernel);
    addParameters(kernel);
  }

  void replaceVariables(const Function& kernel, FunctionRef<Id(Id)> replacement) {
    forEachInst(kernel, [&](Id id) {
      m_.forEachIdOperand(m_[id], [&](Operand& operand) {
        if (variables_.contains(operand.id())) operand = replacement(operand.id());
      });
    });
  }

  Id localCopyOf(Id variable) {
    const Id initializer = initializerOf(m_, variable);
    if (linkageOf(m_, variable) == LinkageType::Import ||
        (initializer && !isFixedConstant(m_, initializer))) {
      fail(m_[variable].loc,
           "each invocation has its own '{}', so that needs a definition, with no address in it",
           nameOf(m_, variable));
    }
    const Id local = newLocals_.emplace_back(m_.clone(variable));
    removeDecoration(m_, local, Decoration::LinkageAttributes);
    removeDecoration(m_, local, Decoration::Constant);
    return local;
  }

  const ResourceCall* resourceCallAt(Id id) const {
    if (m_.opOf(id) != Op::FunctionCall) return nullptr;
    return context_.resourceCalls.find(view::Call{m_[id]}.callee);
  }

  Id visit(Id id) {
    const Inst& inst = m_[id];
    if (const ResourceCall* call = resourceCallAt(id)) {
      if (call->kind != Kind::Texel) return parameterFor(view::Call{inst}, *call);
      const Id copy = b_.localVariable(texelType(call->type));
      texels_[id] = {id, copy};
      return copy;
    }
    if (inst.op == Op::Store && holders_.contains(view::Store{inst}.pointer)) {
      handles_[view::Store{inst}.pointer] = b_.resolve(view::Store{inst}.value);
      return {};
    }
    bool usesTexel = false;
    m_.forEachId(inst, [&](Id operand) { usesTexel = usesTexel || texels_.contains(operand); });
    return usesTexel ? visitTexelUser(id) : id;
  }

  // Texels. A pointer to one points to a private copy, which each access brings up to date.

  struct Texel {
    Id call, copy;
  };

  Id texelType(const ResourceType& image) { return vectorType(m_, image.contents, 4); }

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
    const ResourceType& image = resourceCallAt(texel.call)->type;
    const Operands place = view::Call{m_[texel.call]}.arguments;
    const auto access = [&](Op op, Id type, Id value) {
      std::vector<Operand> operands(place.begin(), place.end());
      if (value) operands.emplace_back(value);
      if (image.isUnsigned) operands.emplace_back(ImageOperands::ZeroExtend);
      return b_.emit(op, type, operands);
    };
    const bool writes = inst.op == Op::Store;
    if (!writes || laneCount(m_, m_.typeOf(view::Store{inst}.value)) < image.channels) {
      b_.store(texel.copy, access(Op::ImageRead, texelType(image), {}));
    }
    if (!writes) return id;
    b_.append(id);
    access(Op::ImageWrite, {}, b_.load(texelType(image), texel.copy));
    return {};
  }

  // Parameters

  // Blocks are declared as words, whatever they hold.
  Id blockOf(Id contents, uint32_t lanes) {
    const Id word = intType(m_, 32);
    const uint64_t count = ceilDiv(context_.layout.sizeOf(contents), 4 * lanes);
    return arrayType(m_, lanes == 1 ? word : vectorType(m_, word, lanes),
                     std::max<uint64_t>(count, 1));
  }

  void describeBuffer(Id param, const ResourceType& buffer) {
    DataLayout& layout = context_.layout;
    const Id element = layout.elementOf(buffer.contents);
    Id pointee = layout.storageType(element ? element : buffer.contents);
    while (pointee && isArray(m_, pointee)) pointee = partType(m_, pointee);
    if (storageOf(m_, m_.typeOf(param)) == StorageClass::Uniform) {
      pointee = blockOf(buffer.contents, 4);
    }
    if (pointee) annotate(m_, param, Op::PointeeHint, {pointee});
    if (!buffer.isWritable) {
      decorate(m_, param, Decoration::FuncParamAttr, {FunctionParameterAttribute::NoWrite});
    }
  }

  Id parameterFor(const view::Call& call, const ResourceCall& what) {
    const auto number = [&](size_t index) {
      const std::optional<uint64_t> bits = constantBits(m_, call.arguments[index].id());
      if (!bits) fail(b_.loc, "a resource's set and binding must be constants");
      return static_cast<uint32_t>(*bits);
    };
    if (number(2) != 1) fail(b_.loc, "arrays of resources are not supported; bind each by itself");
    const Binding binding{number(0), what.kind == Kind::Implicit, number(1)};
    Id& param = resources_[binding];
    if (param && m_.typeOf(param) != call.inst->type) {
      fail(b_.loc, "two kinds of resource have set {}, binding {}", binding.set, binding.number);
    }
    if (param) return param;
    param = m_.create(Op::FunctionParameter, call.inst->type, {}, b_.loc);
    if (const std::string name = textIn(m_, call.arguments[3].id()); !name.empty()) {
      setName(m_, param, name);
    }
    if (isPointer(m_, m_.typeOf(param))) describeBuffer(param, what.type);
    return param;
  }

  // What is left are the members of constant buffers, and the push constants.
  void placeBlocks(Function& kernel) {
    IdHashMap<Id> pointers;
    std::vector<Id> used;
    replaceVariables(kernel, [&](Id variable) {
      if (!pointers.contains(variable)) used.push_back(pointers[variable] = variable);
      return variable;
    });
    pushed_.clear();
    legalize::emitPrologue(b_, kernel, [&] {
      for (const Id variable : used) pointers[variable] = pointerTo(variable);
    });
    replaceVariables(kernel, [&](Id variable) { return pointers.get(variable); });
  }

  Id pointerTo(Id variable) {
    const Member member = members_.get(variable);
    const Id handle = member.holder ? handles_.get(member.holder) : Id{};
    if (handle && m_.opOf(handle) == Op::FunctionParameter &&
        m_.typeOf(handle) == m_.typeOf(variable)) {
      return b_.offsetPointer(handle, static_cast<int64_t>(member.offset));
    }
    if (!isVariableIn(m_, variable, StorageClass::PushConstant)) {
      fail(m_[variable].loc, "'{}' is in no buffer that has a binding", nameOf(m_, variable));
    }
    const Id param = m_.create(Op::FunctionParameter, m_.typeOf(variable), {}, m_[variable].loc);
    setName(m_, param, nameOf(m_, variable));
    annotate(m_, param, Op::PointeeHint, {blockOf(dataTypeOf(m_, variable), 1)});
    return pushed_.emplace_back(param);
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

  Context& context_;
  Module& m_;
  Rewriter b_;
  IdSet variables_, holders_;
  IdHashMap<Member> members_;
  IdHashMap<Texel> texels_;                   // By pointer.
  std::map<Binding, std::vector<Id>> bound_;  // The parameters of all kernels.
  // Of the kernel at hand.
  std::map<Binding, Id> resources_;
  IdHashMap<Id> handles_;  // By holder.
  std::vector<Id> newLocals_, pushed_;
};

}  // namespace

bool belongsToKernels(const Module& m, Id global) {
  return isVariableIn(m, global, StorageClass::Function) ||
         isVariableIn(m, global, StorageClass::Uniform) ||
         isVariableIn(m, global, StorageClass::PushConstant);
}

void moveIntoKernels(Context& context, const Symbols& symbols) {
  const Module& m = context.m;
  std::vector<Id> variables;
  std::ranges::copy_if(m.globals, std::back_inserter(variables),
                       [&](Id global) { return belongsToKernels(m, global); });
  if (variables.empty() && context.resourceCalls.empty()) return;
  KernelMover(context, symbols, variables).run();
}

}  // namespace spirula::from_llvm
