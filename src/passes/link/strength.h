// Moved.
#pragma once

#include "emit/strength.h"
