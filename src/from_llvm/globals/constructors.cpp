#include "from_llvm/globals/constructors.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>
#include <compare>
#include <vector>

#include "from_llvm/metadata/locations.h"
#include "ir/annotations.h"

namespace spirula::from_llvm {
namespace {

namespace bitc = llvm::bitc;

struct ListKind {
  std::string_view symbol;
  std::string_view kernel;
  ExecutionMode mode;
};

constexpr ListKind kListKinds[] = {
    {"llvm.global_ctors", "__global_constructors", ExecutionMode::Initializer},
    {"llvm.global_dtors", "__global_destructors", ExecutionMode::Finalizer},
};

const ListKind* listKindOf(const Symbol& symbol) {
  if (symbol.linkage != Linkage::Appending || !symbol.isDefined) return nullptr;
  const auto* kind = std::ranges::find(kListKinds, symbol.name, &ListKind::symbol);
  return kind != std::end(kListKinds) ? kind : nullptr;
}

struct Item {
  uint64_t priority;
  size_t position;
  size_t function;

  auto operator<=>(const Item&) const = default;
};

std::span<const uint64_t> partsOf(const Constants& constants, uint64_t number) {
  const std::optional<Record> record = constants.findRecord(number);
  if (!record || record->code != bitc::CST_CODE_AGGREGATE) return {};
  return record->operands;
}

// In the order in which they run. Each is a priority, a function and maybe its data.
std::vector<Item> readList(const Constants& constants, const Symbol& list, const ListKind& kind) {
  std::vector<Item> items;
  for (const uint64_t element : partsOf(constants, list.value)) {
    const std::span<const uint64_t> parts = partsOf(constants, element);
    const auto function = parts.size() >= 2 ? constants.findFunction(parts[1]) : std::nullopt;
    if (!function) continue;
    const Record priority = constants.findRecord(parts[0]).value_or(Record{});
    items.push_back({decodeSigned(priority.orZero(0)), items.size(), *function});
  }
  std::ranges::sort(items);
  if (kind.mode == ExecutionMode::Finalizer) std::ranges::reverse(items);
  return items;
}

void addCallingKernel(Context& context, const ListKind& kind, Ids callees, Loc loc) {
  Module& m = context.m;
  Builder b(m);
  b.loc = loc;
  b.enter(addFunction(m, voidType(m), {}, loc));
  b.startBlock(b.newLabel());
  for (const Id callee : callees) b.call(callee, {});
  b.emit(Op::Return, {}, {});

  const Id kernel = b.function().id;
  setName(m, kernel, kind.kernel);
  addKernelEntryPoint(m, kernel, kind.kernel);
  addExecutionMode(m, kernel, kind.mode);
}

void addKernels(Context& context, Symbols& symbols, const ListKind& kind,
                const std::vector<Item>& items, Loc loc) {
  std::vector<Id> callees;
  for (const Item& item : items) {
    const Symbol& symbol = context.bitcode.symbols[item.function];
    const Function& function = symbols.function(item.function);
    if (!function.params.empty()) refuse("'{}' must take no arguments", symbol.name);
    if (symbol.isKernel && symbol.isDefined) {
      addExecutionMode(context.m, function.id, kind.mode);
    } else {
      callees.push_back(function.id);
    }
  }
  if (!callees.empty()) addCallingKernel(context, kind, callees, loc);
}

}  // namespace

bool hasConstructors(const Bitcode& bitcode) {
  return std::ranges::any_of(bitcode.symbols, listKindOf);
}

void addConstructorKernels(Context& context, Symbols& symbols, const Constants& constants) {
  const std::vector<Symbol>& all = context.bitcode.symbols;
  for (size_t number = 0; number < all.size(); ++number) {
    const ListKind* kind = listKindOf(all[number]);
    if (kind == nullptr) continue;
    const Loc loc = locOfSymbol(number);
    locateFailures(loc, [&] {
      const std::vector<Item> items = readList(constants, all[number], *kind);
      if (!items.empty()) addKernels(context, symbols, *kind, items, loc);
    });
  }
}

}  // namespace spirula::from_llvm
