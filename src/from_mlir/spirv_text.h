#pragma once

#include "from_mlir/input/spirv_text.h"
