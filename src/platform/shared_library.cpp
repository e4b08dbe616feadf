#include "platform/shared_library.h"

#include <dlfcn.h>

namespace spirula::platform {

void* openLibrary(const char* file) { return ::dlopen(file, RTLD_NOW); }

void* findSymbol(void* library, const char* name) { return ::dlsym(library, name); }

}  // namespace spirula::platform
