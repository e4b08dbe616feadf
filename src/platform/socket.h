// A connection between this process and one that it starts.
#pragma once

#include <chrono>
#include <utility>

#include "platform/file.h"

namespace spirula::platform {

// What is written to either end can be read from the other. Both are closed if it cannot be made.
std::pair<File, File> connectedPair();

// Unlike `Stream::write`, this raises no signal if the other end is closed.
bool sendAll(Stream socket, std::string_view bytes);
// Whether a read would not block. A signal may cut the wait short.
bool awaitInput(Stream socket, std::chrono::milliseconds most);
// This process ends as soon as the other end is closed, whatever its threads are doing.
void endWithPeer(Stream socket);

}  // namespace spirula::platform
