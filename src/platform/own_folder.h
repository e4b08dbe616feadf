// Where the code that runs lies.
#pragma once

#include <string>

namespace spirula::platform {

// Of the program or the shared library that this function is linked into, without a closing slash.
std::string ownFolder();

}  // namespace spirula::platform
