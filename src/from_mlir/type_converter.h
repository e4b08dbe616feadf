#pragma once

#include "from_mlir/types/type_converter.h"
