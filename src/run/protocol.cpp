#include "run/protocol.h"

#include <array>

#include "platform/socket.h"

namespace spirula::run {
namespace {

using Words = std::array<uint64_t, 5>;

bool readAll(platform::Stream socket, std::span<char> bytes) {
  while (!bytes.empty()) {
    const size_t count = socket.readSome(bytes).value_or(0);
    if (count == 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

}  // namespace

bool sendMessage(platform::Stream socket, const Header& header, std::string_view payload) {
  const Words words{static_cast<uint64_t>(header.verb), header.object, header.offset, header.size,
                    payload.size()};
  return platform::sendAll(socket, {reinterpret_cast<const char*>(words.data()), sizeof words}) &&
         platform::sendAll(socket, payload);
}

std::optional<Message> receiveMessage(platform::Stream socket) {
  Words words{};
  if (!readAll(socket, {reinterpret_cast<char*>(words.data()), sizeof words})) return std::nullopt;
  const auto [verb, object, offset, size, length] = words;
  Message message{{static_cast<Verb>(verb), object, offset, size}, std::string(length, '\0')};
  if (!readAll(socket, message.payload)) return std::nullopt;
  return message;
}

}  // namespace spirula::run
