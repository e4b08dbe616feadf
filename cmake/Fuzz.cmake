# All of the project under ASan and UBSan, with assertions, and a libFuzzer target for each parser.

set(spirula_sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
target_compile_options(spirula_settings INTERFACE
  ${spirula_sanitizers} -fsanitize=fuzzer-no-link -UNDEBUG -D_GLIBCXX_ASSERTIONS)
target_link_options(spirula_settings INTERFACE ${spirula_sanitizers})
set(SPIRULA_STATIC OFF)

add_library(spirula_fuzz OBJECT fuzz/fuzz.cpp fuzz/sanitizer_options.cpp)
target_link_libraries(spirula_fuzz PUBLIC spirula_run)

add_custom_target(fuzzers)
foreach(name archive binary bitcode flags ir llvm_text mlir_text names npy png printf text values wire)
  add_executable(fuzz-${name} fuzz/${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE spirula_fuzz)
  if(NOT name MATCHES "^(names|npy|png|printf|values|wire)$")
    target_link_libraries(fuzz-${name} PRIVATE spirula_driver)
  endif()
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
endforeach()
target_sources(fuzz-flags PRIVATE src/clspv/options.cpp src/llvm_spirv/options.cpp)
target_link_libraries(fuzz-png PRIVATE z)
