#pragma once

#include "from_mlir/lowering/lowering.h"
