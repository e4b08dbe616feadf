#include "platform/socket.h"

#include <sys/socket.h>

namespace spirula::platform {

std::pair<File, File> connectedPair() {
  int ends[2] = {-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  return {File(ends[0]), File(ends[1])};
}

}  // namespace spirula::platform
