#include "from_llvm/functions/function_importer.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>

#include "from_llvm/debug/debug_reader.h"
#include "from_llvm/functions/operations.h"
#include "ir/rewriter.h"

namespace spirula::from_llvm {

FunctionImporter::FunctionImporter(Context& context, Symbols& symbols, Constants& constants)
    : context_(context),
      m_(context.m),
      symbols_(symbols),
      constants_(constants),
      b_(context.m),
      flags_(context.m),
      metadata_(context),
      callees_(context.bitcode.symbols.size()),
      firstValue_(context.bitcode.valueCount()) {}

void FunctionImporter::import(size_t symbol) {
  b_.loc = locOfSymbol(symbol);
  b_.line = {};
  locateFailures(b_.loc, [&] { importBody(symbol); });
}

void FunctionImporter::importBody(size_t symbol) {
  Bitcode& bitcode = context_.bitcode;
  const Symbol& source = bitcode.symbols[symbol];
  body_.read(bitcode, source, context_.options.keepNames);
  firstLoc_ = context_.locations.addFunction(symbol, body_, bitcode.metadata);
  constants_.enterFunction(body_);
  buildGraph();

  Function& function = symbols_.function(symbol);
  function.blocks.reserve(graph_.reversePostorder().size());
  if (context_.debug != nullptr) context_.debug->enterFunction(function.id, body_);
  b_.enter(function);
  b_.startBlock(labelOf(0));
  metadata_.apply(b_, source, body_.functionAttachments);
  defineParameters(source);
  for (const BlockIndex block : graph_.reversePostorder()) importBlock(block);
  finishPhis();
  applyNames();
  if (context_.debug != nullptr) {
    context_.debug->leaveFunction(function, body_, [&](uint64_t number) {
      return number >= firstValue_ && number < values_.size() ? values_[number].id : Id{};
    });
  }
  constants_.leaveFunction(function);
  if (source.isOptimized && !bitcode.attributes[source.attributes].ofFunction().optimizeNone) {
    function.optimizedSize = static_cast<uint32_t>(sizeOf(function));
  }
}

void FunctionImporter::defineParameters(const Symbol& symbol) {
  values_.resize(firstValue_);
  values_.resize(body_.valueCount);
  const AttributeList& attributes = context_.bitcode.attributes[symbol.attributes];
  const Signature& signature = context_.types.signature(symbol.type);
  const std::vector<Id>& parameters = b_.function().params;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const Id parameter = parameters[index], type = m_.typeOf(parameter);
    Id value = parameter;
    if (isPointer(m_, type) && isPassedByValue(symbol, attributes.ofParameter(index))) {
      value = ownCopy(symbol, index);
    }
    if (isPointer(m_, type)) value = castPointer(b_, value, signature.parameters[index]);
    values_[firstValue_ + index] = Value::everywhere(value);
  }
}

// A function owns what a `byval` parameter points to. With the copy made here, inlining needs no
// special case.
Id FunctionImporter::ownCopy(const Symbol& symbol, size_t index) {
  const Id parameter = b_.function().params[index];
  const StorageClass storage = storageOf(m_, m_.typeOf(parameter));
  if (storage != StorageClass::Function && storage != StorageClass::Generic) return parameter;
  const AttributeList& list = context_.bitcode.attributes[symbol.attributes];
  const Attributes& attributes = list.ofParameter(index);
  const bool isOnlyRead = symbol.isKernel && (attributes.noWrite || attributes.byReference);
  if (list.ofFunction().noWrite || isOnlyRead) return parameter;

  const Id pointee = attributedPointee(context_, symbol, index);
  const Access natural{context_.layout.alignmentOf(pointee)};
  const Access given =
      attributes.alignment != 0 ? Access::alignedTo(attributes.alignment) : natural;
  const Id copy = allocate(b_, context_, pointee, {}, std::max(natural.alignment, given.alignment));
  const Id size = bitsConstant(m_, sizeType(m_), context_.layout.sizeOf(pointee));
  copyBytes(b_, Op::CopyMemorySized, copy, natural, parameter, given, size);
  return copy;
}

void FunctionImporter::enterBlock(BlockIndex block) {
  block_ = block;
  blockOrder_ = dominators_->preorderOf(block);
}

void FunctionImporter::importBlock(BlockIndex block) {
  enterBlock(block);
  const uint32_t dominatedCount = dominators_->subtreeSize(block);
  if (block != 0) b_.startBlock(labelOf(block));
  blocks_[block].index = b_.blockIndex();
  const uint32_t first = body_.blockStarts[block], end = body_.blockStarts[block + 1];
  b_.block().insts.reserve(end - first + 2);
  const bool hasLines = context_.options.debugLines;
  for (uint32_t index = first; index < end; ++index) {
    moveTo(index);
    if (hasLines) b_.line = lineOfInstruction();
    firstFreshId_ = m_.bound();
    Id result = lowerInstruction();
    b_.fastMath = {};
    if (!instruction_->hasResult) continue;
    if (instruction_->attachments != 0) result = applyAttachments(result);
    values_[number_] = {result, blockOrder_, dominatedCount};
  }
  blocks_[block].last = b_.currentLabel();
}

Id FunctionImporter::lineOfInstruction() {
  const Metadata& metadata = context_.bitcode.metadata;
  const DebugLocation& location = body_.locations[instruction_->location];
  if (context_.debug != nullptr) return context_.debug->lineOf(location);
  const std::string_view name = metadata.fileName(metadata.fileOf(location.scope));
  if (location.line == 0 || name.empty()) return {};
  if (name.data() != fileName_.data()) {
    fileName_ = name;
    file_ = stringOf(m_, name.substr(0, name.find('\0')));
  }
  return lineOf(m_, file_, location.line, location.column);
}

Id FunctionImporter::applyAttachments(Id result) {
  const MetadataRef decorations = attachment(MetadataKind::Decorations);
  if (code() == llvm::bitc::FUNC_CODE_INST_GEP) {
    return applyCacheControls(b_, context_, result, context_.types.valueType(record()[1]),
                              decorations);
  }
  if (isFresh(result)) applyDecorations(context_, result, decorations);
  return result;
}

void FunctionImporter::applyNames() {
  const std::vector<Id>& parameters = b_.function().params;
  for (const FunctionBody::Name& name : body_.names) {
    const uint64_t index = name.number - firstValue_;
    Id id;
    if (name.isBlock) {
      if (name.number < blocks_.size()) id = labelOf(name.number);
    } else if (name.number >= firstValue_ && name.number < values_.size()) {
      id = index < parameters.size() ? parameters[index] : values_[name.number].id;
    }
    // Several values may have become one, or a constant.
    if (!id || isConstantOp(m_.opOf(id)) || m_.opOf(id) == Op::Undef) continue;
    if (nameOf(m_, id).empty()) setName(m_, id, name.text.c_str());
  }
}

Id FunctionImporter::lowerConstant(uint64_t number) {
  require(number < body_.firstConstant + body_.constants.constants.size(),
          "a value is used where it may not be defined");
  const Id constant = constants_.get(number, b_.loc);
  // An expression's instructions last only for this function.
  if (number >= firstValue_ || isModuleLevel(m_, constant)) {
    values_[number] = Value::everywhere(constant);
  }
  return constant;
}

}  // namespace spirula::from_llvm
