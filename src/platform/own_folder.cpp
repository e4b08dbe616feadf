#include "platform/own_folder.h"

#include <link.h>

#include <span>

#include "platform/process.h"

namespace spirula::platform {
namespace {

// Unlike `dladdr`, this works in a static program too. A program has no name here.
int takeNameIfOwn(dl_phdr_info* object, size_t, void* name) {
  const uintptr_t own = reinterpret_cast<uintptr_t>(&takeNameIfOwn) - object->dlpi_addr;
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || own - segment.p_vaddr >= segment.p_memsz) continue;
    *static_cast<std::string*>(name) = object->dlpi_name;
    return 1;
  }
  return 0;
}

}  // namespace

std::string ownFolder() {
  std::string name;
  dl_iterate_phdr(takeNameIfOwn, &name);
  const std::optional<std::string> path = name.empty() ? std::nullopt : realPath(name);
  return path ? path->substr(0, path->rfind('/')) : programFolder();
}

}  // namespace spirula::platform
