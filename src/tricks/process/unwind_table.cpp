// A static program's start-up code registers its unwinding records with libgcc, which then sorts
// them all at the first exception. The linker's --wrap sends
// those calls here, so libgcc searches the linker's sorted table, as in any other program.

#include "tricks/switch.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {
void __real___register_frame_info(const void* records, void* storage);
void* __real___deregister_frame_info(const void* records);

void __wrap___register_frame_info(const void* records, void* storage) {
  if (!spirula::tricks::areOn()) __real___register_frame_info(records, storage);
}
void* __wrap___deregister_frame_info(const void* records) {
  return spirula::tricks::areOn() ? nullptr : __real___deregister_frame_info(records);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
