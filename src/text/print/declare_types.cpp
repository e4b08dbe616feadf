// Types: upstream's syntax where it is exact, and else a stand-in.

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/declaration_views.h"
#include "ir/types.h"
#include "text/dialect_enums.h"
#include "text/fragments.h"
#include "text/names.h"
#include "text/print/declarations.h"
#include "text/print/generic_op.h"

namespace spirula::text {
namespace {

// A longer type gets an alias, and so does a struct or an image of more than half that.
constexpr size_t kLongestInlineType = 80;
// A deeper one gets a stand-in, which keeps the text within any parser's limit on nesting.
constexpr uint16_t kDeepestType = 200;

constexpr uint16_t kScalarTraits =
    kBools | kInt32s | kOtherInts | kSigned | kNarrowFloats | kDoubles | kBFloats;

bool isScalar(const Declaration& type) { return (type.traits & ~kScalarTraits) == 0; }

// As the dialect spells it in a struct: `Name` or `Name=value`. Empty if it cannot.
std::string decorationInType(view::AnyDecorate note) {
  const std::string_view name = dialectName(note.decoration);
  const auto parameters =
      spec::findEnumerant(OperandKind::Decoration, Operand(note.decoration).word)->parameters;
  if (name.empty() || parameters.empty()) return std::string(name);
  const OperandKind kind = parameters[0].kind;
  if (parameters.size() != 1 || note.parameters.size() != 1 ||
      (kind != OperandKind::LiteralInteger && kind != OperandKind::BuiltIn)) {
    return {};
  }
  return fmt::format("{}={}", name, note.value());
}

// For each member, what stands in its brackets.
std::vector<std::string> takeMemberDecorations(const Inst& type, Notes& notes) {
  const auto isOnMember = [&](const Inst& note) {
    return note.op == Op::MemberDecorate && view::MemberDecorate{note}.member < type.size;
  };
  std::vector<std::string> members(type.size);
  std::vector<const Inst*> offsets(type.size);
  for (const Inst* note : notes.left()) {
    if (!isOnMember(*note)) continue;
    const view::MemberDecorate given{*note};
    if (given.decoration == Decoration::Offset) offsets[given.member] = note;
  }
  const bool hasLayout = std::find(offsets.begin(), offsets.end(), nullptr) == offsets.end();
  for (size_t index = 0; hasLayout && index < type.size; ++index) {
    members[index] = std::to_string(view::AnyDecorate{*offsets[index]}.value());
  }
  notes.takeIf([&](const Inst& note) {
    if (!isOnMember(note)) return false;
    const view::MemberDecorate given{note};
    if (given.decoration == Decoration::Offset) return hasLayout && offsets[given.member] == &note;
    const std::string text = decorationInType({note});
    addEntry(members[given.member], text);
    return !text.empty();
  });
  return members;
}

std::string aliasName(std::string_view hint) {
  constexpr size_t kLongest = 48;
  std::string name(hint.substr(0, kLongest));
  for (char& c : name) {
    if (!isWordStart(c) && !isDigit(c)) c = '_';
  }
  return name.empty() || isDigit(name[0]) ? '_' + name : name;
}

std::string kindName(Op op) { return snakeCase(spec::nameOf(op).substr(4)); }

}  // namespace

std::string printType(const Module& m, Id type) {
  return std::string(Declarations(m, {.usesAliases = false}).text(type));
}

void Declarations::findArrayLengthType() {
  IdHashMap<uint32_t> counts;
  Id commonest;
  for (const Id type : m.types()) {
    if (m.opOf(type) != Op::TypeArray || m.opOf(view::ArrayType{m[type]}.length) != Op::Constant)
      continue;
    const Id length = m.typeOf(view::ArrayType{m[type]}.length);
    const uint32_t count = ++counts[length];
    if (!commonest || count > counts.get(commonest)) commonest = length;
  }
  if (!commonest || m.opOf(commonest) != Op::TypeInt) return;
  const view::IntType type{m[commonest]};
  if (type.width == 64 || (type.width == 32 && type.signedness != 0)) lengthType_ = commonest;
}

// The one kind of cycle that is spelled as upstream does: `struct<a, (ptr<struct<a>, ...>)>`.
bool Declarations::isSelfPointer(Id structType, Id member) const {
  return pointeeOf(m, member) == structType && m.opOf(structType) == Op::TypeStruct &&
         !m[member].annotations && !dialectName(storageOf(m, member)).empty() &&
         (entryOf_.get(member) == nullptr || !entryOf_.get(member)->closesCycle);
}

// Marks each pointer inside another type from which any other cycle can be reached.
void Declarations::findCycles() {
  enum Mark : uint8_t { New, Open, Acyclic, Cyclic };
  IdHashMap<Mark> marks;
  std::vector<std::pair<Id, uint32_t>> stack;  // A type, and its next operand.
  const auto partOf = [&](Id type, uint32_t index) {
    const Inst& inst = m[type];
    if (inst.op == Op::TypePointer) return index == 0 ? pointeeOf(m, type) : Id{};
    const bool isPart = inst.op == Op::TypeStruct || inst.op == Op::TypeFunction ||
                        (index == 0 && partType(m, type));
    return isPart && !isSelfPointer(type, inst.id(index)) ? inst.id(index) : Id{};
  };
  std::vector<Id> closers;
  for (const Id root : m.types()) {
    if (m.opOf(root) != Op::TypePointer || marks.get(root) != New) continue;
    marks[root] = Open;
    stack.assign(1, {root, 0});
    for (IdHashMap<bool> reachesCycle; !stack.empty();) {
      const auto [type, index] = stack.back();
      if (index == m[type].size) {
        marks[type] = reachesCycle.get(type) ? Cyclic : Acyclic;
        stack.pop_back();
        continue;
      }
      const Id part = partOf(type, index);
      const Mark mark = part ? marks.get(part) : Acyclic;
      if (mark == New) {
        marks[part] = Open;
        stack.emplace_back(part, 0);
        continue;
      }
      ++stack.back().second;
      if (mark == Acyclic) continue;
      reachesCycle[type] = true;
      if (m.opOf(part) == Op::TypePointer) closers.push_back(part);
    }
  }
  for (const Id pointer : closers) entry(pointer).closesCycle = true;
}

void Declarations::declareType(Id id) {
  const Inst& inst = m[id];
  Declaration& declaration = entry(id).declaration;
  declaration.spelling = Spelling::Inline;
  m.forEachId(inst, [&](Id part) {
    declaration.depth = std::max(declaration.depth, entry(part).declaration.depth);
  });
  declaration.depth += 2;

  Notes notes(m, id, plain);
  const bool mayBeNative = declaration.depth <= kDeepestType && !entry(id).isContinued;
  std::string text = mayBeNative ? nativeText(id, notes, declaration.traits) : std::string();
  if (inst.op != Op::TypeStruct && mayRepeatType(inst.op) && !text.empty()) {
    // Types that are spelled alike become one. Then the markers of either would reach both, and
    // an OpCopyLogical between them would be invalid.
    Twin& twin = twins_[keep(text)];
    if (!twin.first) {
      twin = {id, !notes.empty()};
    } else if (twin.hasMarkers || !notes.empty() ||
               (isArray(m, id) && m.mayHave(Op::CopyLogical))) {
      text.clear();
    } else {
      declaration.text = of(twin.first).text;
      return;
    }
  }
  if (text.empty()) {
    if (inst.op == Op::TypeStruct) declareSelfPointers(id);
    addStandIn(id);
    return defineStandIn(id);
  }
  const bool isWordy = inst.op == Op::TypeStruct || inst.op == Op::TypeImage;
  const std::optional<std::string_view> name = firstName(m, id);
  if (text.size() > (isWordy ? kLongestInlineType / 2 : kLongestInlineType) ||
      (inst.op == Op::TypeStruct && name)) {
    declaration.text = addAlias(name ? *name : kindName(inst.op), text);
  } else {
    declaration.text = keep(text);
  }
  markLater(id, std::move(notes));
}

// A struct that needs a stand-in cannot name itself, so its pointers to itself need one too.
void Declarations::declareSelfPointers(Id structType) {
  for (const Operand member : m[structType].operands()) {
    if (!isSelfPointer(structType, member.id())) continue;
    Entry& pointer = entry(member.id());
    pointer.closesCycle = true;
    declareForwardPointer(member.id());
    pointer.state = State::Done;
  }
}

void Declarations::declareForwardPointer(Id id) {
  if (!entry(id).declaration.text.empty()) return;
  addStandIn(id);
  definitions << "  \"spirv.OpTypeForwardPointer\"() {result = " << entry(id).declaration.text
              << "} : () -> ()\n";
  pendingPointers_.push_back(id);
}

std::string_view Declarations::addAlias(std::string_view hint, std::string_view text) {
  if (!usesAliases_) return keep(text);
  const std::string_view base = keep(aliasName(hint));
  const uint32_t count = aliasNames_[base]++;
  const std::string_view alias =
      keep(count == 0 ? fmt::format("!{}", base) : fmt::format("!{}${}", base, count));
  aliases << alias << " = " << text << '\n';
  return alias;
}

void Declarations::addStandIn(Id id) {
  const Inst& inst = m[id];
  if (plain) failNotPlain(inst.loc, fmt::format("this Op{}", spec::nameOf(inst.op)));
  const std::string_view kind = keep(kindName(inst.op));
  const uint32_t count = standInNames_[kind]++;
  const std::string text = fmt::format("!spirv.struct<{}{}{}, ()>", kStandInPrefix, kind,
                                       count == 0 ? "" : fmt::format(".{}", count));
  entry(id).declaration = {.text = addAlias(firstName(m, id).value_or(kind), text),
                           .hint = {},
                           .traits = kStandIns,
                           .spelling = Spelling::Inline};
}

void Declarations::defineStandIn(Id id) {
  GenericOp op(*this, m[id]);
  op.add("result", entry(id).declaration.text);
  op.addOperands();
  const std::string line = op.moduleLine();
  definitions << line;
  markLater(id, Notes(m, id, plain));
}

// Empty if upstream's syntax cannot say it.
std::string Declarations::nativeText(Id id, Notes& notes, uint16_t& traits) {
  const Inst& inst = m[id];
  traits = kAggregates;
  switch (inst.op) {
  case Op::TypeVoid: traits = kVoid; return "none";
  case Op::TypeBool:
  case Op::TypeInt:
  case Op::TypeFloat: return scalarText(inst, traits);
  case Op::TypeVector: {
    const view::VectorType vector{inst};
    const uint32_t lanes = vector.lanes;
    if (!isScalar(of(vector.component)) || lanes < 2 || (lanes > 4 && lanes != 8 && lanes != 16))
      break;
    traits = of(vector.component).traits | kVectors;
    return fmt::format("vector<{}x{}>", lanes, text(vector.component));
  }
  case Op::TypeMatrix: {
    const view::MatrixType matrix{inst};
    if (!isVector(m, matrix.column) || !isFloat(m, matrix.column) ||
        partText(matrix.column).empty() || of(matrix.column).traits == kStandIns ||
        matrix.columns < 2 || matrix.columns > 4) {
      break;
    }
    traits |= of(matrix.column).traits;
    return fmt::format("!spirv.matrix<{} x {}>", matrix.columns, text(matrix.column));
  }
  case Op::TypePointer:
    if (partText(pointeeOf(m, id)).empty() || dialectName(storageOf(m, id)).empty()) break;
    traits = kPointers;
    return fmt::format("!spirv.ptr<{}, {}>", text(pointeeOf(m, id)), dialectName(storageOf(m, id)));
  case Op::TypeArray:
  case Op::TypeRuntimeArray: return arrayText(id, notes);
  case Op::TypeStruct: return structText(id, notes);
  case Op::TypeImage: traits = kImages; return imageText(inst);
  case Op::TypeSampledImage: {
    const Id image = view::WrappedImageType{inst}.image;
    if (m.opOf(image) != Op::TypeImage || of(image).traits != kImages) break;
    const Dim dim = view::ImageType{m[image]}.dim;
    if (dim == Dim::Buffer || dim == Dim::SubpassData) break;
    traits = kImages;
    return fmt::format("!spirv.sampled_image<{}>", text(image));
  }
  case Op::TypeCooperativeMatrixKHR:
    traits = kCooperative | of(partType(m, id)).traits;
    return cooperativeText(inst);
  case Op::TypeTensorARM: return tensorText(inst);
  default: break;
  }
  return {};
}

std::string Declarations::scalarText(const Inst& inst, uint16_t& traits) const {
  if (inst.op == Op::TypeBool) {
    traits = kBools;
    return "i1";
  }
  const uint32_t width =
      inst.op == Op::TypeInt ? view::IntType{inst}.width : view::FloatType{inst}.width;
  if (width != 16 && width != 32 && width != 64 && (width != 8 || inst.op != Op::TypeInt))
    return {};
  if (inst.op == Op::TypeInt) {
    const uint32_t signedness = view::IntType{inst}.signedness;
    traits = (width == 32 ? kInt32s : kOtherInts) | (signedness == 1 ? kSigned : 0);
    // Any other signedness is how `fmt` remembers `ui32`.
    return fmt::format("{}i{}", signedness == 0 ? "" : signedness == 1 ? "s" : "u", width);
  }
  const view::FloatType type{inst};
  if (type.isIeee) {
    traits = width == 64 ? kDoubles : kNarrowFloats;
    return fmt::format("f{}", width);
  }
  traits = kBFloats;
  return width == 16 && type.encoding() == FPEncoding::BFloat16KHR ? "bf16" : "";
}

// Upstream allows neither void nor a long vector inside a pointer, an array or an image.
std::string_view Declarations::partText(Id type) {
  const Declaration& declaration = of(type);
  const bool isLong = declaration.traits != kStandIns && laneCount(m, type) > 4 && usesAliases_;
  return declaration.traits == kVoid || isLong ? std::string_view() : declaration.text;
}

std::string Declarations::arrayText(Id id, Notes& notes) {
  const Inst& inst = m[id];
  const std::string_view element = partText(partType(m, id));
  const std::optional<uint32_t> stride = notes.takeValue(Decoration::ArrayStride);
  if (element.empty() || stride == 0U) return {};
  const std::string tail = stride ? fmt::format(", stride={}>", *stride) : ">";
  if (inst.op == Op::TypeRuntimeArray) return fmt::format("!spirv.rtarray<{}{}", element, tail);

  const Id length = view::ArrayType{inst}.length;
  const uint64_t count = constantBits(m, length).value_or(0);
  if (count == 0 || count > UINT32_MAX || m.opOf(length) != Op::Constant) return {};
  const bool isUsual =
      lengthType_ ? m.typeOf(length) == lengthType_ && of(length).spelling == Spelling::Inline
                  : plainWord(length).has_value();
  if (!isUsual && !plain && usesAliases_) return {};
  return fmt::format("!spirv.array<{} x {}{}", count, element, tail);
}

std::string Declarations::imageText(const Inst& inst) {
  const view::ImageType image{inst};
  const std::string_view dim = dialectName(image.dim);
  const std::string_view format = dialectName(image.format);
  if (!image.access.empty() || !isScalar(of(image.sampledType)) || dim.empty() || format.empty())
    return {};
  std::string result = fmt::format("!spirv.image<{}, {}", text(image.sampledType), dim);
  size_t index = 2;
  for (const std::span<const std::string_view> words : kImageWords) {
    if (inst.word(index) >= words.size()) return {};
    addEntry(result, words[inst.word(index++)]);
  }
  return fmt::format("{}, {}>", result, format);
}

std::string Declarations::cooperativeText(const Inst& inst) {
  const view::CooperativeMatrixType matrix{inst};
  const auto nameOfConstant = [&](Id constant, OperandKind kind) {
    return dialectName(kind, plainWord(constant).value_or(~0U));
  };
  const std::string_view scope = nameOfConstant(matrix.scope, OperandKind::Scope);
  const std::string_view use = nameOfConstant(matrix.use, OperandKind::CooperativeMatrixUse);
  const uint32_t rows = plainWord(matrix.rows).value_or(0);
  const uint32_t columns = plainWord(matrix.columns).value_or(0);
  if (!isScalar(of(matrix.component)) || scope.empty() || use.empty() || rows == 0 || columns == 0)
    return {};
  return fmt::format("!spirv.coopmatrix<{}x{}x{}, {}, {}>", rows, columns, text(matrix.component),
                     scope, use);
}

std::string Declarations::tensorText(const Inst& inst) {
  constexpr uint32_t kHighestRank = 64;
  const view::TensorType tensor{inst};
  const uint32_t rank = tensor.rank ? plainWord(tensor.rank).value_or(0) : 1;
  if (!isScalar(of(tensor.element)) || rank == 0 || rank > kHighestRank) return {};
  std::string shape;
  if (!tensor.shape) {
    for (uint32_t index = 0; index < rank; ++index) shape += tensor.rank ? "?x" : "*x";
  } else {
    const Inst& sizes = m[tensor.shape];
    if (sizes.op != Op::ConstantComposite || sizes.size != rank || lengthType_ ||
        of(tensor.shape).spelling != Spelling::Inline || m[sizes.type].annotations) {
      return {};
    }
    for (const Operand size : sizes.operands()) {
      if (plainWord(size.id()).value_or(0) == 0) return {};
      shape += fmt::format("{}x", *plainWord(size.id()));
    }
  }
  return fmt::format("!spirv.arm.tensor<{}{}>", shape, text(tensor.element));
}

// A struct is identified if it has a name, needs markers, names itself or has a twin.
std::string Declarations::structText(Id id, Notes& notes) {
  const Inst& inst = m[id];
  const std::optional<std::string_view> name = firstName(m, id);
  std::string identifier;
  if (name && isWord(*name)) {
    identifier = claim(structNames_, *name, name->starts_with(kStandInPrefix));
    notes.takeFirstName();
  }
  const auto identify = [&] {
    if (identifier.empty()) identifier = fmt::format("_{}", ++unnamedCount_);
  };

  const std::vector<std::string> decorations = takeMemberDecorations(inst, notes);
  std::string body;
  for (uint32_t index = 0; index < inst.size; ++index) {
    const Id member = inst.id(index);
    if (isSelfPointer(id, member)) {
      identify();
      addEntry(body, fmt::format("!spirv.ptr<!spirv.struct<{}>, {}>", identifier,
                                 dialectName(storageOf(m, member))));
    } else if (of(member).traits == kVoid) {
      return {};
    } else {
      addEntry(body, text(member));
    }
    if (!decorations[index].empty()) body += " [" + decorations[index] + ']';
  }
  body = '(' + body + ')';
  notes.takeIf([&](const Inst& note) {
    // Upstream reads nothing after the parentheses of an empty struct.
    if (note.op != Op::Decorate || inst.size == 0) return false;
    const std::string decoration = decorationInType({note});
    addEntry(body, decoration);
    return !decoration.empty();
  });

  if (identifier.empty() && (!notes.empty() || std::exchange(twins_[keep(body)].first, id)))
    identify();
  return fmt::format("!spirv.struct<{}{}{}>", identifier, identifier.empty() ? "" : ", ", body);
}

}  // namespace spirula::text
