#include "target/interfaces.h"

#include "ir/rewriter.h"

namespace spirula {
namespace {

// The functions and global variables that each function uses directly.
class UseGraph {
 public:
  explicit UseGraph(const Module& m) : marks_(m.bound()) {
    for (const Function& function : m.functions) marks_[function.id] = kUnvisited;
    for (const Id id : m.globals) {
      if (isVariableOp(m.opOf(id))) marks_[id] = kUnvisited;
    }
    for (const Function& function : m.functions) {
      std::vector<Id> uses;
      ++visit_;
      forEachInst(function, [&](Id id) {
        m.forEachId(m[id], [&](Id used) {
          if (mark(used)) uses.push_back(used);
        });
      });
      uses_[function.id] = std::move(uses);
    }
  }

  // `listed`, and after it all that `root` reaches, each once.
  std::vector<Id> reach(Id root, Operands listed) {
    ++visit_;
    std::vector<Id> found;
    for (const Operand operand : listed) {
      if (mark(operand.id())) found.push_back(operand.id());
    }
    if (mark(root)) found.push_back(root);
    for (size_t next = 0; next < found.size(); ++next) {
      const std::vector<Id>* uses = uses_.find(found[next]);
      if (!uses) continue;
      for (const Id used : *uses) {
        if (mark(used)) found.push_back(used);
      }
    }
    return found;
  }

 private:
  static constexpr uint32_t kUnvisited = 1;

  bool mark(Id id) { return marks_.get(id) != 0 && std::exchange(marks_[id], visit_) != visit_; }

  IdMap<uint32_t> marks_;  // Zero for all that is neither a function nor a global variable.
  IdHashMap<std::vector<Id>> uses_;
  uint32_t visit_ = kUnvisited;
};

}  // namespace

void rebuildInterfaces(Module& m) {
  UseGraph graph(m);
  for (const Id id : m.entryPoints) {
    const Inst& entry = m[id];
    const size_t head = 2 + stringWords(entry.string(2));
    std::vector<Operand> operands(entry.data, entry.data + head);
    for (const Id used : graph.reach(entry.id(1), entry.operands(head))) {
      if (!isVariableOp(m.opOf(used))) continue;
      const auto storage = m[used].as<StorageClass>(0);
      if (m.version >= spirvVersion(4) || storage == StorageClass::Input ||
          storage == StorageClass::Output) {
        operands.emplace_back(used);
      }
    }
    m.define(id, Op::EntryPoint, {}, operands);
  }
}

}  // namespace spirula
