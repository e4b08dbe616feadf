// LLVM's archives are built without ASan, so they never lift the poison that the inline parts of
// their allocators lay.
extern "C" __attribute__((visibility("default"), used)) const char*
__asan_default_options() {  // NOLINT
  return "allow_user_poisoning=0";
}
