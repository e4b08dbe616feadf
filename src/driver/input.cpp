#include "driver/input.h"

#include <algorithm>
#include <cctype>
#include <codecvt>
#include <initializer_list>
#include <locale>

#include "binary/binary.h"
#include "driver/link_archive.h"
#include "platform/memory.h"
#include "support/diagnostics.h"

namespace spirula {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSpace = " \t\r\n\f\v";
constexpr size_t kNone = std::string_view::npos;

// The byte-order mark tells the library the order. A static program has no iconv.
std::string fromUtf16(std::string_view bytes) try {
  std::wstring_convert<std::codecvt_utf16<wchar_t, 0x10ffff, std::consume_header>> decoder;
  const std::wstring text = decoder.from_bytes(bytes.data(), bytes.data() + bytes.size());
  if (decoder.converted() != bytes.size()) fail({}, "this UTF-16 text ends inside a character");
  return std::wstring_convert<std::codecvt_utf8<wchar_t>>().to_bytes(text);
} catch (const std::range_error&) {
  fail({}, "this UTF-16 text has a damaged character; save it again, as UTF-8");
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
  const auto find = [&](size_t from) { return platform::findBytes(text, word, from); };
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
  if (mentions(text, "gpu.binary")) return InputKind::GpuBinary;
  const bool isDialect = mentions(text, "spv.") || mentions(text, "spirv.func");
  return isDialect ? InputKind::SpirvDialect : InputKind::MlirKernels;
}

// Text that starts like `%name = ...`, `!name = ...` or `#name = ...`.
InputKind classifyDefinition(std::string_view text, std::string_view code) {
  const std::string_view value = skipSpace(after(code, "="));
  if (code.starts_with('%') && value.starts_with("Op")) return InputKind::SpirvAssembly;
  const bool isLlvm = startsWithAny(value, {"!{", "!DI", "distinct"}) || firstWord(value) == "type";
  return isLlvm ? InputKind::LlvmIr : classifyMlir(text);
}

// The macro may come from the command line, and may make whole kernels.
bool startsWithMacro(std::string_view code) {
  const std::string_view word = firstWord(code), rest = skipComments(code.substr(word.size()));
  if (word.empty() || word.find('.') != kNone) return false;
  const bool isCapitals = std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  return rest.starts_with('(') || (isCapitals && rest.empty());
}

bool startsWithDirective(std::string_view code) {
  return code.starts_with('#') &&
         startsWithAny(skipSpace(code.substr(1)),
                       {"include", "define", "undef", "if", "pragma", "line", "error"});
}

InputKind classifyC(std::string_view text, std::string_view code) {
  const auto has = [&](std::string_view word) { return text.find(word) != kNone; };
  if (has("kernel") && !has("#version")) return InputKind::OpenClC;
  if (has("#version") || has("gl_") || has("layout(") || has("layout (")) {
    fail({}, "this is GLSL source; compile it to SPIR-V with glslang or glslc first");
  }
  if (has("[numthreads") || has("SV_")) {
    fail({}, "this is HLSL source; compile it to SPIR-V with dxc first");
  }
  const bool hasDeclarations = has(";") && (has("(") || has("{") || has("="));
  if (hasDeclarations || startsWithDirective(code) || startsWithMacro(code)) {
    return InputKind::OpenClC;
  }
  fail({}, "this is not MLIR, LLVM IR, OpenCL C or SPIR-V");
}

InputKind classifyText(std::string_view text) {
  const std::string_view code = skipComments(text), word = firstWord(code);
  if (code.empty()) {
    if (skipSpace(text).starts_with("; ModuleID")) return InputKind::LlvmIr;
    fail({}, "the input has only white space and comments; there is nothing to compile");
  }
  if (startsWithMacro(code)) return classifyC(text, code);
  if (word.starts_with("Op") && spec::findOp(word.substr(2))) return InputKind::SpirvAssembly;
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
  return classifyC(text, code);
}

}  // namespace

std::string_view decodeText(std::string_view bytes, std::string& storage) {
  if (bytes.starts_with("\xef\xbb\xbf")) return bytes.substr(3);
  if (startsWithAny(bytes, {"\xff\xfe", "\xfe\xff"})) return storage = fromUtf16(bytes);
  return bytes;
}

void requireText(std::string_view bytes) {
  if (bytes.substr(0, 256).find('\0') == kNone) return;
  fail({},
       "this is a binary file, but not SPIR-V, LLVM bitcode or MLIR bytecode; if it is text in "
       "UTF-32, or in UTF-16 without a byte-order mark, save it as UTF-8");
}

bool isBitcode(std::string_view bytes) {
  return startsWithAny(bytes, {"BC\xc0\xde", "\xde\xc0\x17\x0b"});
}

InputKind detectInput(std::string_view bytes) {
  if (bytes.empty()) fail({}, "the input is empty; give it MLIR, LLVM IR, OpenCL C or SPIR-V");
  if (binary::hasMagic(bytes)) return InputKind::SpirvBinary;
  if (isBitcode(bytes)) return InputKind::LlvmIr;
  if (isArchive(bytes)) fail({}, "this is an archive, which only `spirula link` takes");
  if (bytes.starts_with("ML\xefR")) {
    return bytes.find("#gpu.object<") != kNone ? InputKind::GpuBinary : InputKind::MlirKernels;
  }
  requireText(bytes);
  return classifyText(bytes);
}

}  // namespace spirula
