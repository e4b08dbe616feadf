// The drivers run in a process of their own, spirula-device-server: they bring an LLVM that would
// clash with mlir-runner's. Each request is a message, and gets one in reply.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/file.h"

namespace spirula::mlir_runtime {

// The server's descriptors. The file holds a `run::Launch` for the requests that name one.
inline constexpr platform::Stream kServerSocket{50}, kServerFile{51};

enum class Verb : uint8_t {
  Open,      // The launch's API, device and needs.
  Allocate,  // `object` of `size` bytes; `offset` has the flags below.
  Release,
  Write,  // The payload, at `offset`.
  Read,
  Address,
  Load,  // `object` from the launch's words and constants.
  Run,   // The launch's one dispatch of `object`; the payload numbers its memories.
  Done,
  Failed,  // The payload says why.
};
inline constexpr uint64_t kAddressed = 1, kResident = 2;

struct Header {
  Verb verb;
  uint64_t object = 0, offset = 0, size = 0;
};

struct Message : Header {
  std::string payload{};
};

// These fail when the other process has ended.
bool sendMessage(platform::Stream socket, const Header& header, std::string_view payload = {});
std::optional<Message> receiveMessage(platform::Stream socket);

}  // namespace spirula::mlir_runtime
