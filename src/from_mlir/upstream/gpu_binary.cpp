#include "from_mlir/upstream/gpu_binary.h"

#include <map>

#include "binary/binary.h"
#include "from_mlir/input/characters.h"
#include "from_mlir/upstream/tokens.h"
#include "support/diagnostics.h"

namespace spirula::from_mlir {
namespace {

struct Symbol {
  std::string name;
  size_t start = 0, end = 0;  // Without its location.
};

bool opens(std::string_view token) { return token == "(" || token == "{" || token == "["; }
bool closes(std::string_view token) { return token == ")" || token == "}" || token == "]"; }

// `tokens` is just past the op's name. A custom form ends with its region or its list of objects,
// and a generic one with `-> ()`.
Symbol readSymbol(Tokens& tokens, std::string_view op) {
  Symbol symbol{.start = tokens.end() - op.size()};
  const bool isGeneric = op.starts_with('"');
  const std::string_view opener = op == "gpu.binary" ? "[" : "{";
  size_t depth = 0;
  bool isLast = false;
  for (std::string_view before, token = tokens.next(); !token.empty();
       before = token, token = tokens.next()) {
    if (!isGeneric && before.empty()) symbol.name = valueOf(token);
    if (isGeneric && depth == 1 && token == "sym_name" && tokens.next() == "=")
      symbol.name = valueOf(tokens.next());
    if (opens(token) && depth++ == 0)
      isLast = isGeneric ? before == "->" : token == opener && before != "attributes";
    if (!closes(token)) continue;
    if (depth == 0) break;
    --depth;
    if (depth == 0 && isLast) break;
  }
  symbol.end = tokens.end();
  return symbol;
}

std::vector<Symbol> findSymbols(std::string_view text, std::string_view op) {
  std::vector<Symbol> symbols;
  Tokens tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (!isNamed(token, op)) continue;
    const std::string_view following = Tokens(tokens).next();
    if (following.starts_with(token == op ? '@' : '('))
      symbols.push_back(readSymbol(tokens, token));
  }
  return symbols;
}

}  // namespace

std::vector<std::string> namesOfGpuModules(std::string_view text) {
  std::vector<Symbol> modules = findSymbols(text, "gpu.module");
  std::vector<std::string> names;
  names.reserve(modules.size());
  for (Symbol& each : modules) names.push_back(std::move(each.name));
  return names;
}

std::vector<GpuBinary> readGpuBinaries(std::string_view text) {
  std::vector<GpuBinary> binaries;
  for (const Symbol& symbol : findSymbols(text, "gpu.binary")) {
    Tokens tokens(text.substr(symbol.start, symbol.end - symbol.start));
    for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
      if (!token.starts_with('"')) continue;
      std::string bytes = valueOf(token);
      if (binary::hasMagic(bytes)) binaries.push_back({symbol.name, std::move(bytes)});
    }
  }
  return binaries;
}

std::string replaceGpuModules(std::string_view text, const std::vector<GpuBinary>& binaries) {
  std::map<std::string_view, const GpuBinary*> waiting;
  for (const GpuBinary& binary : binaries) {
    if (!waiting.emplace(binary.name, &binary).second)
      fail({}, "several modules are named '{}'; give each its own name", binary.name);
  }
  std::string result;
  size_t copied = 0;
  for (const Symbol& symbol : findSymbols(text, "gpu.module")) {
    const auto found = waiting.extract(symbol.name);
    if (!found) continue;
    const GpuBinary& binary = *found.mapped();
    const bool isPlain =
        isWordStart(symbol.name[0]) && wordEnd(symbol.name, 0) == symbol.name.size();
    result.append(text.substr(copied, symbol.start - copied));
    result += fmt::format("gpu.binary @{} [#gpu.object<{}, {}>]",
                          isPlain ? symbol.name : stringLiteral(symbol.name), binary.target,
                          stringLiteral(binary.bytes));
    copied = symbol.end;
  }
  if (!waiting.empty()) fail({}, "only a kernel in a 'gpu.module' can become a 'gpu.binary'");
  return result.append(text.substr(copied));
}

std::string isolateGpuModule(std::string_view text, std::string_view name) {
  const Symbol root = findSymbols(text, "builtin.module").at(0);
  for (const Symbol& symbol : findSymbols(text, "gpu.module")) {
    if (symbol.name != name) continue;
    const size_t region = text.find("({\n", symbol.start), end = text.rfind("})", symbol.end);
    return fmt::format("{}\"builtin.module\"() {}}}) : () -> (){}", text.substr(0, root.start),
                       text.substr(region, end - region), text.substr(root.end));
  }
  return std::string(text);
}

}  // namespace spirula::from_mlir
