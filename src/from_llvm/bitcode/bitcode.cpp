#include "from_llvm/bitcode/bitcode.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>
#include <utility>

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

// Since LLVM 5: names are in a string table, and operands are relative.
constexpr uint64_t kFormatVersion = 2;
constexpr uint64_t kPtxKernel = 71, kSpirKernel = 76, kAmdgpuKernel = 91;  // Calling conventions.
constexpr uint64_t kLocalUnnamedAddress = 2;

Linkage decodeLinkage(uint64_t code) {
  enum : uint8_t { Appending = 2, Internal = 3, Private = 9, AvailableExternally = 12 };
  enum : uint8_t { Common = 8, WeakAny = 16, WeakOdr = 17, LinkOnceAny = 18, LinkOnceOdr = 19 };
  switch (code) {
  case Appending: return Linkage::Appending;
  case Internal:
  case Private:
  case AvailableExternally: return Linkage::Internal;
  case Common:
  case WeakAny:
  case LinkOnceAny: return Linkage::Weak;
  case WeakOdr:
  case LinkOnceOdr: return Linkage::LinkOnce;
  default: return Linkage::External;
  }
}

class ModuleReader {
 public:
  explicit ModuleReader(Bitcode& bitcode) : bitcode_(bitcode) {}

  void read() {
    const std::vector<BlockRange> blocks = bitcode_.stream.topLevelBlocks();
    const BlockRange* module = nullptr;
    for (const BlockRange& block : blocks) {
      if (block.id == bitc::STRTAB_BLOCK_ID) readStringTable(block);
      if (block.id != bitc::MODULE_BLOCK_ID) continue;
      if (module != nullptr) refuse("the file has several modules; join them with `spirula link`");
      module = &block;
    }
    require(module != nullptr, "it has no module");
    readModule(*module);
    assignBodies();
    bitcode_.metadata.closeModule();
    for (const auto& [number, attachments] : bitcode_.metadata.symbolAttachments()) {
      require(number < bitcode_.symbols.size(), "metadata is attached to nothing");
      bitcode_.symbols[number].attachments = attachments;
    }
  }

 private:
  void readStringTable(const BlockRange& range) {
    forEachRecord(bitcode_.stream, range, [&](Record record) {
      if (record.code == bitc::STRTAB_BLOB) names_ = bitcode_.stream.blobOf(record);
    });
  }

  void readModule(const BlockRange& range) {
    constexpr size_t kBatchSize = 16;
    RecordList list;
    BlockReader reader(bitcode_.stream, range);
    for (bool hasMore = true; hasMore; list.clear()) {
      hasMore = reader.read(list, kBatchSize);
      for (const PooledRecord& record : list.records()) readRecord(list[record]);
      for (const BlockRange& block : list.blocks()) readBlock(block);
    }
  }

  void readBlock(const BlockRange& range) {
    Bitstream& stream = bitcode_.stream;
    switch (range.id) {
    case bitc::BLOCKINFO_BLOCK_ID: stream.readBlockInfo(range); break;
    case bitc::TYPE_BLOCK_ID_NEW: readTypes(range); break;
    case bitc::PARAMATTR_GROUP_BLOCK_ID: bitcode_.attributes.readGroups(stream, range); break;
    case bitc::PARAMATTR_BLOCK_ID: bitcode_.attributes.readLists(stream, range); break;
    case bitc::CONSTANTS_BLOCK_ID: bitcode_.constants.read(stream, range); break;
    case bitc::METADATA_KIND_BLOCK_ID: bitcode_.metadata.readKinds(stream, range); break;
    case bitc::METADATA_BLOCK_ID: bitcode_.metadata.readNodes(stream, range); break;
    case bitc::FUNCTION_BLOCK_ID: bodies_.push_back(range); break;
    case bitc::SYNC_SCOPE_NAMES_BLOCK_ID:
      forEachRecord(stream, range,
                    [&](Record record) { bitcode_.syncScopes.push_back(record.text()); });
      break;
    default: break;
    }
  }

  void readTypes(const BlockRange& range) {
    require(bitcode_.types.empty(), "it has two tables of types");
    RecordList& list = bitcode_.typeRecords;
    list.clear();
    BlockReader(bitcode_.stream, range).readAll(list);
    bitcode_.types.reserve(list.records().size());
    std::string name;
    for (const PooledRecord& record : list.records()) {
      if (record.code == bitc::TYPE_CODE_STRUCT_NAME) {
        name = list[record].text();
      } else if (record.code != bitc::TYPE_CODE_NUMENTRY) {
        bitcode_.types.push_back({record, std::exchange(name, {})});
      }
    }
    for (TypeRecord& type : bitcode_.types) {
      type.returnsValue = type.record.code == bitc::TYPE_CODE_FUNCTION &&
                          bitcode_.typeRecord(list[type.record][1]).code != bitc::TYPE_CODE_VOID;
    }
  }

  void readRecord(Record record) {
    switch (record.code) {
    case bitc::MODULE_CODE_VERSION: checkVersion(record[0]); break;
    case bitc::MODULE_CODE_TRIPLE: bitcode_.triple = record.text(); break;
    case bitc::MODULE_CODE_DATALAYOUT: bitcode_.dataLayout = record.text(); break;
    case bitc::MODULE_CODE_SECTIONNAME:
      ++sectionCount_;
      if (record.text() == "llvm.metadata") metadataSection_ = sectionCount_;
      break;
    case bitc::MODULE_CODE_GLOBALVAR: readVariable(record); break;
    case bitc::MODULE_CODE_FUNCTION: readFunction(record); break;
    case bitc::MODULE_CODE_ALIAS: readAlias(record); break;
    case bitc::MODULE_CODE_IFUNC: refuse("SPIR-V has nothing like an 'ifunc'");
    default: break;
    }
  }

  static void checkVersion(uint64_t version) {
    if (version == kFormatVersion) return;
    refuse("this is not the bitcode format of LLVM 5 to 22; convert it with llvm-dis");
  }

  Symbol& addSymbol(Symbol::Kind kind, Record record) {
    require(record[0] <= names_.size() && record[1] <= names_.size() - record[0],
            "a name is outside the string table");
    namesLength_ += record[1];
    require(namesLength_ <= names_.size(), "names overlap in the string table");
    Symbol& symbol = bitcode_.symbols.emplace_back();
    symbol.kind = kind;
    symbol.name = names_.substr(record[0], record[1]);
    // This mark only tells a back end not to add a prefix.
    if (symbol.name.starts_with('\1')) symbol.name.remove_prefix(1);
    require(symbol.name.find('\0') == std::string_view::npos, "a name has a zero byte");
    symbol.type = record[2];
    symbol.linkage = decodeLinkage(record[5]);
    return symbol;
  }

  void readVariable(Record record) {
    Symbol& symbol = addSymbol(Symbol::Kind::Variable, record);
    symbol.isExternallyInitialized = record.orZero(11) != 0;
    symbol.isConstant = (record[3] & 1) != 0 && !symbol.isExternallyInitialized;
    symbol.addressSpace = record[3] >> 2;
    symbol.isDefined = record[4] != 0;
    symbol.value = record[4] - 1;
    symbol.alignment = decodeAlignment(record[6]);
    symbol.isMetadata = metadataSection_ != 0 && record[7] == metadataSection_;
  }

  void readFunction(Record record) {
    Symbol& symbol = addSymbol(Symbol::Kind::Function, record);
    symbol.isKernel =
        record[3] == kSpirKernel || record[3] == kPtxKernel || record[3] == kAmdgpuKernel;
    symbol.isDefined = record[4] == 0;
    symbol.attributes = record[6];
    // It takes the optimiser to find that a function's address does not matter.
    const uint64_t unnamedAddress = record.orZero(11);
    symbol.isOptimized = unnamedAddress == kLocalUnnamedAddress ||
                         (unnamedAddress != 0 && symbol.linkage == Linkage::Internal);
    symbol.addressSpace = record.orZero(18);
  }

  void readAlias(Record record) {
    Symbol& symbol = addSymbol(Symbol::Kind::Alias, record);
    symbol.isDefined = true;
    symbol.addressSpace = record[3];
    symbol.value = record[4];
  }

  void assignBodies() {
    auto body = bodies_.begin();
    for (Symbol& symbol : bitcode_.symbols) {
      if (symbol.kind != Symbol::Kind::Function || !symbol.isDefined) continue;
      require(body != bodies_.end(), "a function has lost its body");
      symbol.body = *body++;
    }
    require(body == bodies_.end(), "a body belongs to no function");
  }

  Bitcode& bitcode_;
  std::string_view names_;
  uint64_t namesLength_ = 0;
  std::vector<BlockRange> bodies_;
  uint64_t sectionCount_ = 0;
  uint64_t metadataSection_ = 0;
};

}  // namespace

void ConstantTable::read(const Bitstream& stream, const BlockRange& range) {
  const size_t known = records.records().size();
  BlockReader(stream, range).readAll(records);
  uint64_t type = UINT64_MAX;
  for (const PooledRecord& record : records.records().subspan(known)) {
    if (record.code == bitc::CST_CODE_SETTYPE) {
      type = records[record][0];
    } else {
      constants.push_back({record, type});
    }
  }
}

Bitcode Bitcode::read(std::string_view file) {
  Bitcode bitcode;
  bitcode.stream = Bitstream(file);
  ModuleReader(bitcode).read();
  recognizePlatform(bitcode);
  return bitcode;
}

Record Bitcode::functionType(uint64_t type) const {
  const Record record = typeRecord(type);
  require(record.code == bitc::TYPE_CODE_FUNCTION && record.size() >= 2,
          "a function type is expected");
  return record;
}

const ConstantRecord* Bitcode::findConstant(uint64_t number) const {
  if (number < symbols.size() || number >= valueCount()) return nullptr;
  return &constants.constants[number - symbols.size()];
}

std::optional<int64_t> Bitcode::integer(MetadataRef node) const {
  const std::optional<uint64_t> number = metadata.value(node);
  return number ? integerValue(*number) : std::nullopt;
}

std::optional<int64_t> Bitcode::integerValue(uint64_t number) const {
  const ConstantRecord* constant = findConstant(number);
  if (constant == nullptr) return std::nullopt;
  const Record type = typeRecord(constant->type);
  const Record record = constants.records[constant->record];
  if (type.code != bitc::TYPE_CODE_INTEGER) return std::nullopt;
  if (record.code == bitc::CST_CODE_NULL) return 0;
  if (record.code != bitc::CST_CODE_INTEGER) return std::nullopt;
  return type[0] == 1 ? 1 : static_cast<int64_t>(decodeSigned(record[0]));
}

}  // namespace spirula::from_llvm
