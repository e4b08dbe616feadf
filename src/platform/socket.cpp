#include "platform/socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

namespace spirula::platform {

std::pair<File, File> connectedPair() {
  int ends[2] = {-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  return {File(ends[0]), File(ends[1])};
}

bool sendAll(Stream socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

bool awaitInput(Stream socket, std::chrono::milliseconds most) {
  pollfd watched{socket.number(), POLLIN, 0};
  return ::poll(&watched, 1, static_cast<int>(most.count())) > 0;
}

void endWithPeer(Stream socket) {
  std::thread([socket] {
    pollfd watched{socket.number(), POLLRDHUP, 0};
    while (::poll(&watched, 1, -1) <= 0) continue;
    ::_exit(0);
  }).detach();
}

}  // namespace spirula::platform
