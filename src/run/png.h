// PNG files as arrays of height x width x channels, or of height x width for grey. The samples are
// the file's own: no gamma or colour profile is applied. All here refuse with `fail`.
#pragma once

#include "run/array.h"

namespace spirula::run {

bool isPng(std::string_view file);
// Gives u8 or u16. A palette becomes colours, and transparency a channel.
Array readPng(std::string_view file);
// Takes the array without its bytes too.
void checkFitsPng(const Array& array);
// Floats from 0 to 1 become eight bits.
std::string writePng(const Array& array);

}  // namespace spirula::run
