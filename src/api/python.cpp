// What python/spirula/_session.py calls. This is no part of the C interface, and may change with
// each release. A call comes in three steps, so that Python can take signals while it waits.

#include <new>

#include "api/session.h"

using namespace spirula;
using api::Session;

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" {

SPIRULA_API Session* spirula_private_open() { return new (std::nothrow) Session; }

// Also ends a call that is running.
SPIRULA_API void spirula_private_close(Session* session) { delete session; }

SPIRULA_API spirula_result* spirula_private_start(
    Session* session, bool isProgram, const void* input, size_t size, const char* const* flags,
    const char* const* words, size_t wordCount, const api::SharedArray* arrays, size_t arrayCount) {
  return api::perform(input, size, flags, [&](api::Call& call) {
    const auto start = isProgram ? &Session::startProgram : &Session::startKernel;
    (session->*start)(call, {words, wordCount}, {arrays, arrayCount});
  });
}

SPIRULA_API bool spirula_private_await(Session* session, int milliseconds) {
  return session->await(std::chrono::milliseconds(milliseconds));
}

SPIRULA_API spirula_result* spirula_private_finish(Session* session, const char* const* flags) {
  return api::perform(nullptr, 0, flags, [&](api::Call& call) { session->finish(call); });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
