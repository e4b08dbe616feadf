// Libraries that are opened at run time, and stay open. A static program cannot use this.
#pragma once

namespace spirula::platform {

// Both return null for what is not there.
void* openLibrary(const char* file);
void* findSymbol(void* library, const char* name);

}  // namespace spirula::platform
