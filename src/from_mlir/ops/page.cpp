// docs/mlir-ops.md, from the table that the lowering uses.
#include <algorithm>

#include "from_mlir/from_mlir.h"
#include "from_mlir/input/document.h"
#include "from_mlir/ops/rules.h"

namespace spirula {
namespace {

using from_mlir::OpRule;

constexpr std::string_view kDialects[] = {"affine", "arith", "cf",     "complex", "func", "gpu",
                                          "index",  "math",  "memref", "scf",     "ub",   "vector"};

std::string_view dialectOf(std::string_view op) { return op.substr(0, op.find('.')); }
bool isWholeDialect(std::string_view name) { return std::ranges::count(kDialects, name) != 0; }

// Ops with the same verdict and note share a row.
std::string tableOf(std::vector<OpRule> rules) {
  const auto key = [](const OpRule& rule) { return std::pair(rule.lower == nullptr, rule.note); };
  std::ranges::sort(rules, {}, [&](const OpRule& rule) { return std::pair(key(rule), rule.name); });
  std::string table = "| Ops | Supported |\n| --- | --- |\n";
  for (size_t i = 0; i < rules.size(); ++i) {
    const OpRule& rule = rules[i];
    table +=
        fmt::format("{} `{}`", i != 0 && key(rules[i - 1]) == key(rule) ? "," : "|", rule.name);
    if (i + 1 != rules.size() && key(rules[i + 1]) == key(rule)) continue;
    const char* verdict = !rule.lower ? "No: " : rule.note.empty() ? "Yes" : "Yes. ";
    table += fmt::format(" | {}{} |\n", verdict, rule.note);
  }
  return table;
}

}  // namespace

std::string describeMlirOps() {
  Diagnostics diagnostics;
  const std::vector<std::string> registered = from_mlir::Document(diagnostics).registeredOps();
  std::vector<OpRule> rules = from_mlir::allRules();
  for (const std::string& name : registered) {
    if (isWholeDialect(dialectOf(name)) && !from_mlir::findRule(name)) {
      rules.push_back({name, nullptr, "it has no rule"});
    }
  }
  std::string page =
      "# MLIR ops\n\n"
      "What a kernel may hold, for each op of MLIR 22 in these dialects. [MLIR kernels](mlir.md) "
      "covers\ntypes and memory. `spirula ops` prints this page.\n";
  const auto addSection = [&](std::string_view title, const auto& belongs) {
    std::vector<OpRule> section = rules;
    std::erase_if(section, [&](const OpRule& rule) { return !belongs(dialectOf(rule.name)); });
    page += fmt::format("\n## {}\n\n{}", title, tableOf(std::move(section)));
  };
  for (const std::string_view dialect : kDialects) {
    addSection(dialect, [&](std::string_view own) { return own == dialect; });
  }
  addSection("Other dialects", [](std::string_view own) { return !isWholeDialect(own); });
  return page;
}

}  // namespace spirula
