// How a launch and its outcome travel between the two programs, which are built together.
#pragma once

#include "platform/file.h"
#include "run/launch.h"

namespace spirula::run {

// Each starts at the beginning of a seekable file, and leaves what follows the data as it is.
void send(platform::Stream file, const Launch& launch);
void send(platform::Stream file, const Outcome& outcome);
void receive(platform::Stream file, Launch& launch);
void receive(platform::Stream file, Outcome& outcome);

}  // namespace spirula::run
