// English for messages that are put together from names.
#pragma once

#include <string>
#include <string_view>

namespace spirula {

// By the sound of the name: "an Image", "a Uniform", "an f32", "an FPEncoding", "a u8".
std::string withArticle(std::string_view name);

}  // namespace spirula
