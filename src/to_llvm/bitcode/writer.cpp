// The blocks of a bitcode file, in the forms that LLVM 15 writes. Every later LLVM reads those.
#include <llvm/ADT/SmallVector.h>

#include <array>
#include <utility>

#include "support/bits.h"
#include "to_llvm/bitcode/bit_writer.h"
#include "to_llvm/bitcode/builder.h"

namespace spirula::to_llvm::bc {
namespace {

// Operands count back from their instruction, and names are in the string table.
constexpr uint64_t kFormatVersion = 2;

class Writer {
 public:
  explicit Writer(const Module& module)
      : m_(module),
        out_(3 * (module.fields.size() + module.instructions.size())),
        firstOfKind_{
            0, 0, static_cast<uint32_t>(module.globals().size()),
            static_cast<uint32_t>(module.globals().size() + module.constants.records().size())} {}

  std::string run() && {
    for (const unsigned char byte : std::string_view("BC\xc0\xde")) out_.fixed(byte, 8);
    block(bitc::IDENTIFICATION_BLOCK_ID, [&] {
      text(bitc::IDENTIFICATION_CODE_STRING, "spirula");
      record(bitc::IDENTIFICATION_CODE_EPOCH, {bitc::BITCODE_CURRENT_EPOCH});
    });
    block(bitc::MODULE_BLOCK_ID, [&] { writeModule(); });
    block(bitc::STRTAB_BLOCK_ID, [&] { out_.blobRecord(bitc::STRTAB_BLOB, {}, symbols_); });
    return std::move(out_).finish();
  }

 private:
  void block(unsigned id, auto contents) { out_.block(id, contents); }
  // A record is `start`, and then `put` for each operand.
  void start(unsigned code, size_t count) { out_.startRecord(code, count); }
  void put(uint64_t operand) { out_.variable(operand); }
  void putText(std::string_view bytes) {
    out_.variables(bytes, [](unsigned char byte) { return byte; });
  }

  void record(unsigned code, llvm::ArrayRef<uint64_t> operands) {
    start(code, operands.size());
    for (const uint64_t operand : operands) put(operand);
  }
  void text(unsigned code, std::string_view bytes) {
    start(code, bytes.size());
    putText(bytes);
  }
  void numberedText(unsigned code, uint64_t number, std::string_view bytes) {
    start(code, 1 + bytes.size());
    put(number);
    putText(bytes);
  }

  // A literal is itself.
  uint32_t numberOf(Field field) const {
    return firstOfKind_[static_cast<size_t>(field.kind())] + field.index();
  }
  // From 1, and zero for none. Where there must be one, records count from zero.
  uint64_t numberOf(Metadata item) const {
    return item.number + (item && !item.isString ? m_.metadata.strings().size() : 0);
  }

  void writeModule() {
    record(bitc::MODULE_CODE_VERSION, {kFormatVersion});
    block(bitc::TYPE_BLOCK_ID_NEW, [&] {
      record(bitc::TYPE_CODE_NUMENTRY, {m_.types.all().size()});
      for (const Type& type : m_.types.all()) writeType(type);
    });
    if (!m_.attributes.lists().empty()) writeAttributes();
    text(bitc::MODULE_CODE_TRIPLE, m_.triple);
    text(bitc::MODULE_CODE_DATALAYOUT, m_.dataLayout);
    for (const Global& global : m_.globals()) writeGlobal(global);
    block(bitc::CONSTANTS_BLOCK_ID, [&] { writeConstants(); });
    block(bitc::METADATA_KIND_BLOCK_ID, [&] {
      uint64_t number = 0;
      for (const std::string_view kind : m_.metadata.kinds())
        numberedText(bitc::METADATA_KIND, number++, kind);
    });
    block(bitc::METADATA_BLOCK_ID, [&] { writeMetadata(); });
    if (m_.hasSyncScopes) {
      block(bitc::SYNC_SCOPE_NAMES_BLOCK_ID, [&] {
        for (const std::string_view name : kSyncScopeNames) text(bitc::SYNC_SCOPE_NAME, name);
      });
    }
    for (const Global& global : m_.globals()) {
      if (global.body.blockCount != 0) block(bitc::FUNCTION_BLOCK_ID, [&] { writeBody(global); });
    }
  }

  void writeType(const Type& type) {
    if (!type.name.empty()) text(bitc::TYPE_CODE_STRUCT_NAME, type.name);
    llvm::SmallVector<uint64_t> operands;
    if (type.code == bitc::TYPE_CODE_FUNCTION || type.code == bitc::TYPE_CODE_OPAQUE ||
        type.isStruct()) {
      operands.push_back(type.isPacked || type.isVariadic ? 1 : 0);
    } else if (!type.isVoid() && !type.isFloat() && type.code != bitc::TYPE_CODE_METADATA) {
      operands.push_back(type.count);
    }
    for (const Type* part : type.parts) operands.push_back(part->index);
    operands.append(type.integers.begin(), type.integers.end());
    record(type.code, operands);
  }

  void writeAttributes() {
    block(bitc::PARAMATTR_GROUP_BLOCK_ID, [&] {
      uint64_t number = 0;
      for (const AttributeTable::Record& group : m_.attributes.groups()) {
        start(bitc::PARAMATTR_GRP_CODE_ENTRY, 1 + group.size());
        put(++number);
        for (const uint64_t operand : group) put(operand);
      }
    });
    block(bitc::PARAMATTR_BLOCK_ID, [&] {
      for (const auto& list : m_.attributes.lists()) record(bitc::PARAMATTR_CODE_ENTRY, list);
    });
  }

  // The zeros are for the section, the visibility and the like.
  void writeGlobal(const Global& global) {
    const uint64_t offset = symbols_.size();
    symbols_ += global.name;
    const auto linkage = static_cast<uint64_t>(global.linkage);
    if (global.isFunction()) {
      return record(
          bitc::MODULE_CODE_FUNCTION,
          {offset, global.name.size(), global.type->index, static_cast<uint64_t>(global.convention),
           global.body.blockCount == 0, linkage, global.attributes, 0, 0, 0});
    }
    constexpr uint64_t kExplicitType = 2;
    const uint64_t space = global.address.type->count;
    record(bitc::MODULE_CODE_GLOBALVAR, {offset, global.name.size(), global.type->index,
                                         space << 2 | kExplicitType | (global.isConstant ? 1 : 0),
                                         global.initializer ? numberOf(global.initializer) + 1 : 0,
                                         linkage, encodeAlignment(global.alignment), 0});
  }

  void writeConstants() {
    const Type* type = nullptr;
    for (const ConstantTable::Record& constant : m_.constants.records()) {
      if (constant.type != type) record(bitc::CST_CODE_SETTYPE, {constant.type->index});
      type = constant.type;
      start(constant.code, constant.count);
      if (!constant.isNumber()) {
        for (const Field field : m_.constants.fields(constant)) put(numberOf(field));
        continue;
      }
      for (const uint64_t word : m_.constants.words(constant))
        put(type->isFloat() ? word : rotateSign(signExtend(word, type->width())));
    }
  }

  void writeMetadata() {
    if (!m_.metadata.strings().empty()) writeStrings();
    for (const MetadataTable::Node& node : m_.metadata.nodes()) {
      if (node.value) {
        record(node.code, {node.value.type->index, numberOf(node.value)});
        continue;
      }
      start(node.code, node.count);
      for (const MetadataOperand& operand : m_.metadata.operands(node))
        put(numberOf(operand.reference) + operand.literal);
    }
    for (const auto& [name, nodes] : m_.metadata.names()) {
      text(bitc::METADATA_NAME, name);
      start(bitc::METADATA_NAMED_NODE, nodes.size());
      for (const Metadata node : nodes) put(numberOf(node) - 1);
    }
    for (const Global& global : m_.globals()) {
      if (global.isFunction()) continue;
      for (const auto [kind, node] : global.attachments) {
        record(bitc::METADATA_GLOBAL_DECL_ATTACHMENT,
               {numberOf(global.address), kind, numberOf(node) - 1});
      }
    }
  }

  // The lengths as a bitstream of their own, and then the characters.
  void writeStrings() {
    BitWriter lengths;
    for (const llvm::StringRef string : m_.metadata.strings()) lengths.variable(string.size());
    std::string bytes = std::move(lengths).finish();
    const uint64_t operands[] = {m_.metadata.strings().size(), bytes.size()};
    for (const llvm::StringRef string : m_.metadata.strings()) bytes += string;
    out_.blobRecord(bitc::METADATA_STRINGS, operands, bytes);
  }

  void writeBody(const Global& function) {
    const Body& body = function.body;
    record(bitc::FUNC_CODE_DECLAREBLOCKS, {body.blockCount});
    if (!body.described.empty()) {
      block(bitc::METADATA_BLOCK_ID, [&] {
        for (const Value value : body.described)
          record(bitc::METADATA_VALUE, {value.type->index, numberOf(value)});
      });
    }
    uint32_t next = numberOf(Field(Field::Kind::Local, function.parameterCount()));
    auto move = body.locations.begin();
    bool hasLocation = false;
    for (uint32_t index = 0; index < body.count; ++index) {
      const Instruction& instruction = m_.instructions[body.first + index];
      writeInstruction(instruction, next);
      next += instruction.hasValue ? 1 : 0;
      if (move != body.locations.end() && move->first == index) {
        hasLocation = writeLocation(move++->second);
      } else if (hasLocation) {
        start(bitc::FUNC_CODE_DEBUG_LOC_AGAIN, 0);
      }
    }
    if (!body.names.empty()) block(bitc::VALUE_SYMTAB_BLOCK_ID, [&] { writeNames(body); });
    if (!body.attachments.empty() || !function.attachments.empty())
      block(bitc::METADATA_ATTACHMENT_ID, [&] { writeAttachments(function); });
  }

  // `next` is the number that its result would get.
  void writeInstruction(const Instruction& instruction, uint32_t next) {
    llvm::ArrayRef<Field> fields(m_.fields.data() + instruction.first, instruction.count);
    if (instruction.code == Instruction::kDebugCall) return writeDebugCall(fields, next);
    bool flagsComeLast = instruction.flags != 0;
    start(instruction.code, fields.size() + (flagsComeLast ? 1 : 0));
    const auto putRelative = [&](llvm::ArrayRef<Field> some) {
      out_.variables(some, [&](Field field) {
        const uint32_t number = numberOf(field);
        return field.kind() == Field::Kind::Literal ? number : next - number;
      });
    };
    switch (instruction.code) {
    case bitc::FUNC_CODE_INST_PHI:
      for (const Field field : fields) {
        const bool isLiteral = field.kind() == Field::Kind::Literal;
        put(isLiteral ? field.index() : rotateSign(int64_t{next} - numberOf(field)));
      }
      break;
    case bitc::FUNC_CODE_INST_SWITCH:
      putRelative(fields.take_front(2));
      fields = fields.drop_front(2);
      [[fallthrough]];
    case bitc::FUNC_CODE_INST_ALLOCA:
      for (const Field field : fields) put(numberOf(field));
      break;
    case bitc::FUNC_CODE_INST_CALL:
      if (std::exchange(flagsComeLast, false)) {
        putRelative({fields[0], fields[1].index() | 1U << bitc::CALL_FMF, instruction.flags});
        fields = fields.drop_front(2);
      }
      [[fallthrough]];
    default: putRelative(fields);
    }
    if (flagsComeLast) put(instruction.flags);
  }

  // Metadata counts back from the instruction as values do. A function's own follows the module's.
  void writeDebugCall(llvm::ArrayRef<Field> fields, uint32_t next) {
    const auto back = [&](uint64_t number) { return static_cast<uint32_t>(next - number); };
    const size_t strings = m_.metadata.strings().size();
    record(bitc::FUNC_CODE_INST_CALL,
           {fields[0].index(), fields[1].index(), fields[2].index(), back(numberOf(fields[3])),
            back(strings + m_.metadata.nodes().size() + fields[4].index()),
            back(strings + fields[5].index() - 1), back(strings + fields[6].index() - 1)});
  }

  bool writeLocation(const Location& location) {
    if (!location.scope) return false;
    record(bitc::FUNC_CODE_DEBUG_LOC, {location.line, location.column, numberOf(location.scope),
                                       numberOf(location.inlinedAt), /*isImplicit=*/0});
    return true;
  }

  void writeNames(const Body& body) {
    for (const Body::Name& name : body.names) {
      numberedText(name.isBlock ? bitc::VST_CODE_BBENTRY : bitc::VST_CODE_ENTRY,
                   name.isBlock ? name.index : numberOf(Field(Field::Kind::Local, name.index)),
                   name.text);
    }
  }

  void writeAttachments(const Global& function) {
    if (!function.attachments.empty())
      start(bitc::METADATA_ATTACHMENT, 2 * function.attachments.size());
    for (const Attachment& attachment : function.attachments) {
      put(attachment.kind);
      put(numberOf(attachment.node) - 1);
    }
    for (const auto& [instruction, attachment] : function.body.attachments) {
      record(bitc::METADATA_ATTACHMENT,
             {instruction, attachment.kind, numberOf(attachment.node) - 1});
    }
  }

  const Module& m_;
  BitWriter out_;
  std::array<uint32_t, 4> firstOfKind_;  // By `Field::Kind`.
  std::string symbols_;
};

}  // namespace

std::string write(const Module& module) { return Writer(module).run(); }

}  // namespace spirula::to_llvm::bc
