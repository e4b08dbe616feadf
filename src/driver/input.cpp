#include "driver/input.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <initializer_list>

#include "binary/binary.h"
#include "support/diagnostics.h"

namespace spirula {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSpace = " \t\r\n\f\v";
constexpr size_t kNone = std::string_view::npos;

void appendUtf8(std::string& text, uint32_t point) {
  const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr uint32_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads[tail] | point >> 6 * tail);
  for (int rest = tail; rest-- > 0;) text += static_cast<char>(0x80 | (point >> 6 * rest & 0x3f));
}

// By hand, because a static program has no iconv.
std::string fromUtf16(std::string_view bytes, bool bigEndian) {
  if (bytes.size() % 2 != 0) fail({}, "this UTF-16 text ends inside a character");
  const auto unit = [&](size_t at) -> uint32_t {
    return static_cast<unsigned char>(bytes[at + (bigEndian ? 0 : 1)]) << 8U |
           static_cast<unsigned char>(bytes[at + (bigEndian ? 1 : 0)]);
  };
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    uint32_t point = unit(at);
    if (point >> 10 == 0x36 && at + 2 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      point = 0x10000 + ((point & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    appendUtf8(text, point);
  }
  return text;
}

std::string_view after(std::string_view text, std::string_view marker) {
  const size_t found = text.find(marker);
  return found == kNone ? std::string_view() : text.substr(found + marker.size());
}

std::string_view skipSpace(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpace), text.size()));
}

std::string_view skipComments(std::string_view text) {
  while (true) {
    text = skipSpace(text);
    if (text.starts_with(';') || text.starts_with("//")) {
      text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    } else if (text.starts_with("/*")) {
      text = after(text.substr(2), "*/");
    } else {
      return text;
    }
  }
}

bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

std::string_view firstWord(std::string_view text) {
  const auto* end = std::ranges::find_if(text, [](char byte) {
    return std::isalnum(static_cast<unsigned char>(byte)) == 0 && byte != '_' && byte != '.';
  });
  return {text.begin(), end};
}

// Whether MLIR text has the word outside a comment.
bool mentions(std::string_view text, std::string_view word) {
  // Unlike string_view's search, this does not stop at each first letter.
  const auto find = [&](size_t from) {
    const void* found = ::memmem(text.data() + from, text.size() - from, word.data(), word.size());
    return found != nullptr ? static_cast<const char*>(found) - text.data() : kNone;
  };
  for (size_t at = find(0); at != kNone; at = find(at)) {
    const size_t lineStart = text.rfind('\n', at) + 1;
    if (text.substr(lineStart, at - lineStart).find("//") == kNone) return true;
    at = std::min(text.find('\n', at), text.size());
  }
  return false;
}

InputKind classifyMlir(std::string_view text) {
  if (mentions(text, "spirv.module")) return InputKind::SpirvDialect;
  if (mentions(text, "gpu.module") || mentions(text, "gpu.func")) return InputKind::MlirKernels;
  const bool isDialect = mentions(text, "spv.") || mentions(text, "spirv.func");
  return isDialect ? InputKind::SpirvDialect : InputKind::MlirKernels;
}

[[noreturn]] void refuseAssembly() {
  fail({}, "this is SPIR-V assembly; turn it into a binary with spirv-as first");
}

// Text that starts like `%name = ...`, `!name = ...` or `#name = ...`.
InputKind classifyDefinition(std::string_view text, std::string_view code) {
  const std::string_view value = skipSpace(after(code, "="));
  if (code.starts_with('%') && value.starts_with("Op")) refuseAssembly();
  const bool isLlvm = startsWithAny(value, {"!{", "!DI", "distinct"}) || firstWord(value) == "type";
  return isLlvm ? InputKind::LlvmIr : classifyMlir(text);
}

InputKind classifyC(std::string_view text) {
  const auto has = [&](std::string_view word) { return text.find(word) != kNone; };
  if (has("kernel") && !has("#version")) return InputKind::OpenClC;
  if (has("#version") || has("gl_") || has("layout(") || has("layout (")) {
    fail({}, "this is GLSL source; compile it to SPIR-V with glslang or glslc first");
  }
  if (has("[numthreads") || has("SV_")) {
    fail({}, "this is HLSL source; compile it to SPIR-V with dxc first");
  }
  if (has("#include") || (has("(") && has(";") && has("{"))) return InputKind::OpenClC;
  fail({}, "this is not MLIR, LLVM IR, OpenCL C or SPIR-V");
}

InputKind classifyText(std::string_view text) {
  const std::string_view code = skipComments(text), word = firstWord(code);
  if (code.empty()) {
    if (skipSpace(text).starts_with("; ModuleID")) return InputKind::LlvmIr;
    fail({}, "the input has only white space and comments; there is nothing to compile");
  }
  if (word.starts_with("Op") && spec::findOp(word.substr(2))) refuseAssembly();
  for (const auto keyword :
       {"target"sv, "source_filename"sv, "define"sv, "declare"sv, "attributes"sv}) {
    if (word == keyword) return InputKind::LlvmIr;
  }
  if (startsWithAny(code, {"@", "$", "module asm"})) return InputKind::LlvmIr;
  const bool isAlias =
      code.starts_with('#') &&
      skipSpace(code.substr(1 + firstWord(code.substr(1)).size())).starts_with('=');
  if (isAlias || startsWithAny(code, {"%", "!"})) return classifyDefinition(text, code);
  if (word == "module" || word == "func" || word.find('.') != kNone ||
      startsWithAny(code, {"\"", "{-#"})) {
    return classifyMlir(text);
  }
  return classifyC(text);
}

}  // namespace

std::string_view decodeText(std::string_view bytes, std::string& storage) {
  if (bytes.starts_with("\xef\xbb\xbf")) return bytes.substr(3);
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
    fail({}, "this is UTF-32 text; save it as UTF-8");
  }
  const bool bigMark = bytes.starts_with("\xfe\xff");
  if (bigMark || bytes.starts_with("\xff\xfe"))
    return storage = fromUtf16(bytes.substr(2), bigMark);
  // Without a mark, UTF-16 shows by the zeros between its first characters.
  if (bytes.size() >= 4 && (bytes[0] == 0) == (bytes[2] == 0) &&
      (bytes[1] == 0) == (bytes[3] == 0) && (bytes[0] == 0) != (bytes[1] == 0)) {
    return storage = fromUtf16(bytes, bytes[0] == 0);
  }
  return bytes;
}

bool isBitcode(std::string_view bytes) {
  return startsWithAny(bytes, {"BC\xc0\xde", "\xde\xc0\x17\x0b"});
}

InputKind detectInput(std::string_view bytes) {
  if (bytes.empty()) fail({}, "the input is empty; give it MLIR, LLVM IR, OpenCL C or SPIR-V");
  if (binary::hasMagic(bytes)) return InputKind::SpirvBinary;
  if (isBitcode(bytes)) return InputKind::LlvmIr;
  if (bytes.starts_with("ML\xefR")) return InputKind::MlirKernels;
  if (bytes.substr(0, 256).find('\0') != kNone) {
    fail({}, "this is a binary file, but not SPIR-V, LLVM bitcode or MLIR bytecode");
  }
  return classifyText(bytes);
}

}  // namespace spirula
