#include "factor.h"

kernel void scale(global int *numbers) { numbers[get_global_id(0)] = FACTOR * get_global_id(0); }
