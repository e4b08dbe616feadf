# First values for the cache of pip's build. Only clang 22 builds with a profile, which makes spirula
# much faster, so it is taken unless CXX names another compiler.

find_program(SPIRULA_CLANG_FOR_WHEEL clang++-22)
if(SPIRULA_CLANG_FOR_WHEEL AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER clang-22 CACHE STRING "")
  set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "")
  find_program(SPIRULA_LLD ld.lld-22)
  if(SPIRULA_LLD)
    set(CMAKE_EXE_LINKER_FLAGS "-fuse-ld=lld $ENV{LDFLAGS}" CACHE STRING "")
    set(CMAKE_SHARED_LINKER_FLAGS "-fuse-ld=lld $ENV{LDFLAGS}" CACHE STRING "")
  endif()
endif()
