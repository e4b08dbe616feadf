// A static program's start-up code registers its unwinding records with libgcc, which then sorts
// them all at the first exception: 10 ms for each input with an error. The linker's --wrap sends
// those calls here, so libgcc searches the linker's sorted table, as in any other program.

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {
void __wrap___register_frame_info(const void* /*records*/, void* /*storage*/) {}
void* __wrap___deregister_frame_info(const void* /*records*/) { return nullptr; }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
