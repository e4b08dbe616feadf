// numpy's .npy files, versions 1 to 3.
#pragma once

#include "run/array.h"

namespace spirula::run {

// Takes either byte order and either axis order. Refuses with `fail`.
Array readNpy(std::string_view file);
std::string writeNpy(const Array& array);

// For an array in memory: the header's dictionary, in UTF-8, apart from the data.
Array readNpy(std::string_view dictionary, std::string_view data);
std::string npyDictionaryOf(const Array& array);

}  // namespace spirula::run
