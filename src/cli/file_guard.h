// Keeps a command from writing over a file that it reads, or twice to one, under whatever names and
// links. Tell it of every file before the first is written, in any order and from any thread; a
// clash ends in `fail`. Devices and pipes never clash, and "-" is the standard stream.
#pragma once

#include <string>

namespace spirula::cli {

void declareInput(const std::string& path);
// `replaceable` names an input that the user may mean to rewrite in place.
void declareOutput(const std::string& path, const std::string& replaceable = {});

}  // namespace spirula::cli
