// How a launch and its outcome travel between the two programs, which are built together.
#pragma once

#include "run/launch.h"

namespace spirula::run {

// The launcher reads the launch from this descriptor, and writes the outcome in its place.
inline constexpr int kChannel = 3;

// Each takes the whole of a seekable file.
void send(int file, const Launch& launch);
void send(int file, const Outcome& outcome);
void receive(int file, Launch& launch);
void receive(int file, Outcome& outcome);

}  // namespace spirula::run
