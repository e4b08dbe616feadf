// How a client talks to a server that it has started: spirula-launcher, or the runtime library
// inside mlir-runner. Each request is a message, and gets one in reply.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/file.h"

namespace spirula::run {

// The server's descriptors. The file holds what is large, such as a `Launch` and its `Outcome`.
inline constexpr platform::Stream kServerSocket{3}, kServerFile{4};

enum class Verb : uint8_t {
  Perform,  // The whole launch, which its outcome replaces.
  Close,    // Releases the devices.
  // For a client whose memory stays on the device between dispatches.
  Open,      // The launch's API, device and needs.
  Allocate,  // `object` of `size` bytes; `offset` has the flags below.
  Release,
  Write,  // The payload, at `offset`.
  Read,
  Address,
  Load,    // `object` from the launch's words and constants.
  Run,     // The launch's one dispatch of `object`; the payload numbers its memories.
  Forget,  // Releases all objects.
  // For mlir-runner: one call of its program, on the device that the payload names. The file holds
  // the arguments, in `size` bytes, and gains the results. Each array is the sizes that its type
  // leaves open, in 64 bits each, and then its bytes.
  Call,
  Done,
  Failed,  // The payload says why; after `Call`, it is the signal, if there was one.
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

}  // namespace spirula::run
