// What the functions of one `gpu.module` share.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <array>
#include "from_mlir/input/handle_map.h"
#include "from_mlir/input/locations.h"
#include "from_mlir/types/type_converter.h"
#include "ir/id_map.h"
#include "target/import_options.h"

namespace spirula::from_mlir {

struct OpRule;

// What all modules of one file share.
struct Input {
  SpirvText& spirv;
  const ImportOptions& options;
  Locations& locations;
  Diagnostics& diagnostics;
};

// A function is lowered once for each choice of storage classes for its memref arguments, since a
// memref without a memory space may be a kernel's argument, a global or an allocation.
struct Instance {
  Operation source;
  Function* function;
};

class ModuleLowering {
 public:
  ModuleLowering(Module& module, uint32_t indexBits, const Input& input);

  // Lowers the kernels of the verified module, and all that they use.
  void run(Operation container);

  Operation symbol(std::string_view name, Loc loc) const;
  const OpRule& ruleFor(Operation op, Loc loc);
  // The annotations for the flags of a `fastmath` attribute.
  Id fastMathFor(int64_t flags);
  // `storage` has the class of each memref argument.
  Function& callee(Operation source, const std::vector<StorageClass>& storage, Loc loc);

  Module& m;
  const Input& input;
  TypeConverter types;
  HandleMap<Id> variables;  // For each global, constant tensor and specialization constant.
  std::optional<Module> spirvSymbols;  // Parsed when the first is used.
  std::unordered_map<std::string_view, Id> spirvSymbolsByName;
  // Sizes, strides and offsets that a parameter's type leaves open. Those not needed are dropped.
  std::vector<Id> layoutParams;

 private:
  void exportFunction(Operation source);

  std::unordered_map<std::string_view, Operation> symbols_;
  HandleMap<const OpRule*> rules_{256};
  std::array<Id, 128> fastMath_{};
  std::deque<Instance> instances_;
  std::map<std::pair<const void*, std::vector<StorageClass>>, Instance*> instanceOf_;
};

bool isKernel(Operation op);

}  // namespace spirula::from_mlir
