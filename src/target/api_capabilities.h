// Which capabilities and extensions each API has.
#pragma once

#include "target/target.h"

namespace spirula {

// Fills in the capabilities of a named target, and the extensions that its API version includes.
void addApiCapabilities(Target& target);

// Whether legalisation can do without the capability, or must refuse for want of it. These are the
// ones that an input's own environment can take away from a named target.
bool isEmulated(Capability capability);

}  // namespace spirula
