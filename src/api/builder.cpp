// The builder of the C interface.

#include <new>

#include "api/call.h"
#include "binary/assembler.h"
#include "binary/binary.h"
#include "driver/driver.h"

using namespace spirula;

// NOLINTNEXTLINE(readability-identifier-naming)
struct spirula_builder {
  binary::Assembler assembler;
  size_t added = 0;
  std::string firstMistake;
  bool ranOutOfMemory = false;

  uint32_t add(std::string_view instruction, uint32_t type, uint32_t result,
               std::span<const spirula_operand> operands) {
    std::vector<binary::Assembler::Argument> arguments;
    for (const spirula_operand& operand : operands)
      arguments.push_back({operand.word, operand.text});
    try {
      ++added;
      return assembler.add(instruction, type, result, arguments);
    } catch (const Failure& failure) {
      if (firstMistake.empty()) {
        firstMistake = fmt::format("instruction {} ({}): {}", added, instruction, failure.message);
      }
      return 0;
    }
  }
};

spirula_builder* spirula_builder_create() {
  try {
    return new spirula_builder;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void spirula_builder_free(spirula_builder* builder) { delete builder; }

uint32_t spirula_builder_reserve(spirula_builder* builder) {
  return builder ? builder->assembler.reserve() : 0;
}

uint32_t spirula_builder_add(spirula_builder* builder, const char* instruction, uint32_t type,
                             uint32_t result, const spirula_operand* operands, size_t count) {
  if (!builder) return 0;
  try {
    return builder->add(instruction ? instruction : "", type, result,
                        {operands, operands ? count : 0});
  } catch (...) {
    builder->ranOutOfMemory = true;
    return 0;
  }
}

spirula_result* spirula_builder_finish(const spirula_builder* builder, const char* const* flags) {
  if (!builder || builder->ranOutOfMemory) return nullptr;
  return api::perform(nullptr, 0, flags, [&](api::Call& call) {
    if (!builder->firstMistake.empty()) fail({}, "{}", builder->firstMistake);
    const std::string& bytes =
        call.diagnostics.keep(std::string(binary::asBytes(builder->assembler.finish())));
    Module module = binary::read({call.source.name, bytes}, call.diagnostics);
    const VerifiedModule verified = finishModule(std::move(module), call.options, call.diagnostics);
    call.outputs.push_back({{}, api::toBytes(toWords(verified), call)});
  });
}
