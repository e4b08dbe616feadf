#include "passes/legalize/printf/printf.h"

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/interface_resources.h"
#include "passes/legalize/common/inst_lowering.h"
#include "passes/legalize/interface/clspv/layout.h"
#include "passes/legalize/printf/message.h"
#include "passes/legalize/printf/strings.h"

namespace spirula::legalize {
namespace {

// The least that OpenCL's full profile allows.
constexpr uint32_t kBufferBytes = 1 << 20;

bool isPrintf(const Module& m, Id inst) { return openClOpOf(m, m[inst]) == ClOp::printf; }

class PrintfLowering : Rewriter {
 public:
  PrintfLowering(Module& module, const PassContext& context)
      : Rewriter(module),
        target_(context.target),
        diagnostics_(context.diagnostics),
        isDebug_(context.options.debugPrintf) {
    if (const ClspvLayout* layout = context.options.clspv) {
      bufferWords_ = layout->hasPrintf ? layout->printfBufferBytes / 4 : 0;
    }
  }

  void run(Function& function) {
    // A choice among strings gets its companion before the walk comes to it.
    bool prints = false;
    forEachInst(function, [&](Id inst) {
      if (!isPrintf(m, inst)) return;
      prints = true;
      for (const Operand argument : view::ExtInst{m[inst]}.arguments) {
        if (isPointer(m, m.typeOf(argument.id())) && !constantString(m, argument.id())) {
          choiceOf(argument.id());
        }
      }
    });
    if (!prints) return;
    rewrite(function, [&](Id inst) {
      if (const Id companion = choices_.companionOf(inst)) append(companion);
      return isPrintf(m, inst) ? lower(m[inst]) : inst;
    });
  }

  void finish() {
    if (buffer_) recorder_.finish();
  }

 private:
  uint32_t indexOf(PrintfFormat format) {
    const auto [at, isNew] = indices_.try_emplace({format.text, format.argumentBytes});
    if (isNew) at->second = recorder_.add(std::move(format));
    return at->second;
  }

  std::optional<StringChoices::Choice> choiceOf(Id pointer) {
    return choices_.follow(pointer, [&](const std::string& text) { return indexOf({text, {}}); });
  }

  Id lower(const Inst& inst) {
    if (bufferWords_ == 0) {
      diagnostics_.warning(loc, "this prints nothing without -enable-printf");
      return nullConstant(m, inst.type);
    }
    const view::ExtInst call{inst};
    const Operands arguments = call.arguments.subspan(1);
    if (const std::optional<std::string> format = constantString(m, call.argument(0))) {
      return intCast(print(*format, arguments), inst.type, Sign::Signed);
    }
    // An optimiser joins the calls in the arms of a branch.
    const std::optional<StringChoices::Choice> choice = choiceOf(call.argument(0));
    if (!choice) fail(loc, "printf in a shader needs a string literal as its format");
    Id status = u32Constant(m, 0);
    for (const std::string& format : choice->texts) {
      const Id isChosen = compare(Op::IEqual, choice->number, indexOf({format, {}}));
      status =
          ifThenElse(isChosen, [&] { return print(format, arguments); }, [&] { return status; });
    }
    return intCast(status, inst.type, Sign::Signed);
  }

  // Returns what `printf` does.
  Id print(std::string_view format, Operands arguments) {
    const Message message = translateFormat(*this, format, arguments, [&](Id pointer) {
      if (isDebug_) fail(loc, "with '--printf debug', '%s' takes only a literal, and no width");
      const std::optional<StringChoices::Choice> choice = choiceOf(pointer);
      if (!choice) fail(loc, "printf's '%s' needs a string literal, or a choice among some");
      return choice->number;
    });
    return isDebug_ ? printThroughLayer(message) : writeRecord(message);
  }

  Id printThroughLayer(const Message& message) {
    if (target_.maxVersion < spirvVersion(6) &&
        !target_.allows(Extension::SPV_KHR_non_semantic_info)) {
      fail(loc, "'--printf debug' on {} needs '--ext SPV_KHR_non_semantic_info'", target_.name);
    }
    constexpr uint32_t kDebugPrintf = 1;
    std::vector<Operand> operands{importOf(m, ExtSet::DebugPrintf), kDebugPrintf,
                                  stringOf(m, message.format)};
    for (const Id value : message.values) {
      if (!canCompute(m, target_, m.typeOf(value))) {
        fail(loc, "'--printf debug' cannot print {} on {}; print its 32-bit words",
             describeType(m, m.typeOf(value)), target_.name);
      }
      operands.emplace_back(value);
    }
    emit(Op::ExtInst, voidType(m), operands);
    return u32Constant(m, 0);
  }

  Id buffer() {
    if (!buffer_) {
      const Id words = arrayType(m, intType(m, 32), bufferWords_);
      buffer_ = addGlobalVariable(m, words, StorageClass::StorageBuffer, {}, loc);
      setName(m, buffer_, "printf");
      recorder_.add(Resource{.kind = Resource::Kind::Printf,
                             .name = "printf",
                             .size = bufferWords_ * 4,
                             .binding = recorder_.bind(buffer_)});
    }
    return buffer_;
  }

  // The lowest first.
  void appendWords(std::vector<Id>& words, Id value) {
    const Id word = intType(m, 32);
    const bool isLong = bitWidth(m, m.typeOf(value)) == 64;
    if (const std::optional<uint64_t> bits = constantBits(m, value)) {
      words.push_back(bitsConstant(m, word, *bits));
      if (isLong) words.push_back(bitsConstant(m, word, *bits >> 32));
      return;
    }
    if (!isLong) return words.push_back(bitcast(value, word));
    const Id halves = bitcast(value, vectorType(m, word, 2));
    words.push_back(extract(halves, 0));
    words.push_back(extract(halves, 1));
  }

  Id writeRecord(const Message& message) {
    PrintfFormat format{message.format, {}};
    for (const Id value : message.values)
      format.argumentBytes.push_back(bitWidth(m, m.typeOf(value)) / 8);
    std::vector<Id> words{u32Constant(m, indexOf(std::move(format)))};
    for (const Id value : message.values) appendWords(words, value);

    Formula f(*this);
    const auto onCounter = [&](Op op, size_t value) {
      const Id scope = u32Constant(m, static_cast<uint32_t>(Scope::Device)),
               relaxed = u32Constant(m, 0);
      return emit(op, intType(m, 32),
                  {buffer(), scope, relaxed, bitsConstant(m, intType(m, 32), value)});
    };
    const Expr start = f(onCounter(Op::AtomicIAdd, words.size()));
    const auto write = [&](size_t index) {
      store(offsetPointer(buffer(), (start + (index + 1)).id(), 4), words[index]);
    };
    const uint32_t room = bufferWords_ - 1;
    const Expr fits = start + words.size() <= room;
    ifThenElse(
        fits.id(),
        [&] {
          for (size_t index = 0; index < words.size(); ++index) write(index);
          return Id{};
        },
        [&] {
          // The index tells the host that this record runs past the end.
          ifThen((start < room).id(), [&] { write(0); });
          // However much is lost, the counter must not wrap.
          onCounter(Op::AtomicUMin, room + 1);
          return Id{};
        });
    return spirula::select(fits, 0, start.like(-1)).id();
  }

  const Target& target_;
  Diagnostics& diagnostics_;
  bool isDebug_;
  uint32_t bufferWords_ = kBufferBytes / 4;  // None if the host has no such buffer.
  ResourceRecorder recorder_{m};
  StringChoices choices_{m};
  std::map<std::pair<std::string, std::vector<uint32_t>>, uint32_t> indices_;
  Id buffer_;
};

}  // namespace

void printfCalls(Module& m, const PassContext& context) {
  if (!context.target.isShader || !m.mayHave(ClOp::printf)) return;
  PrintfLowering lowering(m, context);
  for (Function& function : m.functions) lowering.run(function);
  lowering.finish();
}

}  // namespace spirula::legalize
