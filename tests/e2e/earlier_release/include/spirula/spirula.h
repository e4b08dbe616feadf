/* spirula: a SPIR-V compiler. docs/library.md is the manual for this interface.
 *
 * No function here exits, prints or throws, and any may be called from many threads at once, so
 * long as no two threads use one builder. Text is UTF-8. What this header declares stays as it is
 * in later releases.
 */
#ifndef SPIRULA_SPIRULA_H
#define SPIRULA_SPIRULA_H

#include <stddef.h>
#include <stdint.h>

#define SPIRULA_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */

SPIRULA_API const char* spirula_version(void);

/* ---- Results ---- */

/* What a call made, and what it had to say. All that it points to lives as long as it does. A null
 * result means that memory ran out; the functions below take it as a failure with nothing in it. */
typedef struct spirula_result spirula_result;

/* The same numbers as the command's exit statuses. */
typedef enum spirula_status {
  SPIRULA_OK = 0,
  SPIRULA_BAD_INPUT = 1,
  SPIRULA_BAD_ARGUMENT = 2
} spirula_status;

typedef enum spirula_severity {
  SPIRULA_NOTE = 0,
  SPIRULA_WARNING = 1,
  SPIRULA_ERROR = 2
} spirula_severity;

/* Only the library makes these two, so later releases may add fields at their ends. */
typedef struct spirula_output {
  const char* name; /* The module's symbol in the input, or "". */
  const void* data; /* Aligned for words, and followed by a zero byte. */
  size_t size;      /* In bytes. */
} spirula_output;

typedef struct spirula_diagnostic {
  spirula_severity severity;
  const char* file;
  uint32_t line;       /* From 1; 0 if the input has no lines. */
  uint32_t column;     /* From 1, in bytes. */
  const char* context; /* Such as "word 57 (OpLoad)", or "". */
  const char* message;
  const char* text; /* All of the above as the command prints it, with the line and a caret. */
} spirula_diagnostic;

SPIRULA_API spirula_status spirula_result_status(const spirula_result* result);
/* Both return null past the last one. A failed call has no output. */
SPIRULA_API const spirula_output* spirula_result_output(const spirula_result* result, size_t index);
SPIRULA_API const spirula_diagnostic* spirula_result_diagnostic(const spirula_result* result,
                                                                size_t index);
SPIRULA_API void spirula_result_free(spirula_result* result);

/* ---- Commands ----
 *
 * Each does what the command of its name does, on `size` bytes of any input that spirula reads.
 * `flags` are the command's, as a list that ends in null, or null for none:
 *
 *   const char* flags[] = {"--target=vulkan", "-O0", "--name=blur.mlir", NULL};
 *
 * `--name` is what diagnostics call the input. A call passes over the flags of the other calls, and
 * refuses those that name files to write.
 */

/* One SPIR-V binary for each module of the input. */
SPIRULA_API spirula_result* spirula_compile(const void* input, size_t size,
                                            const char* const* flags);
/* Dialect text; with `--to=llvm` LLVM IR as text, and with `--to=bitcode` as bitcode. */
SPIRULA_API spirula_result* spirula_lift(const void* input, size_t size, const char* const* flags);
/* No output. */
SPIRULA_API spirula_result* spirula_check(const void* input, size_t size, const char* const* flags);
/* The JSON of `spirula info --json`. */
SPIRULA_API spirula_result* spirula_reflect(const void* input, size_t size,
                                            const char* const* flags);
/* The SPIR-V type of an MLIR type on the first line, then its layout. */
SPIRULA_API spirula_result* spirula_convert_type(const char* type, const char* const* flags);
SPIRULA_API spirula_result* spirula_mangle(const char* signature, const char* const* flags);
SPIRULA_API spirula_result* spirula_demangle(const char* name, const char* const* flags);

/* ---- Building a module ----
 *
 * A builder takes the instructions of the grammar by name, and puts each in its section.
 * `spirula_builder_finish` declares the capabilities, extensions and version that they need, lists
 * each entry point's variables, verifies the module, and reports any mistake made on the way.
 */
typedef struct spirula_builder spirula_builder;

/* With `text`, a string, or the name of an enumerant ("StorageBuffer", "Volatile|Aligned") or of an
 * extended instruction, whichever belongs in that place. Without, `word`: an id or a literal. */
typedef struct spirula_operand {
  uint32_t word;
  const char* text;
} spirula_operand;

SPIRULA_API spirula_builder* spirula_builder_create(void);
SPIRULA_API void spirula_builder_free(spirula_builder* builder);

/* An id to use now, and to pass as a `result` later. */
SPIRULA_API uint32_t spirula_builder_reserve(spirula_builder* builder);

/* Adds an instruction such as "IAdd" or "OpIAdd", and returns its result id, or 0 if it has none.
 * `type` is 0 if the instruction has no result type. If `result` is 0, the id is a new one, except
 * that equal types, constants, strings and imports share one; so give a type that you will decorate
 * a reserved id. */
SPIRULA_API uint32_t spirula_builder_add(spirula_builder* builder, const char* instruction,
                                         uint32_t type, uint32_t result,
                                         const spirula_operand* operands, size_t count);

/* The binary. `flags` are those of `spirula_compile`. The builder stays as it is. */
SPIRULA_API spirula_result* spirula_builder_finish(const spirula_builder* builder,
                                                   const char* const* flags);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
