cmake_minimum_required(VERSION 3.25)
project(spirula VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A SPIR-V compiler for MLIR and LLVM IR")

option(SPIRULA_WITH_LLVM "Build the bridges to LLVM and MLIR" ON)
option(SPIRULA_STATIC "Link the compiler statically, which starts faster" ON)
option(SPIRULA_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SPIRULA_INSTALL "Add the rules to install and package" ${PROJECT_IS_TOP_LEVEL})
set(SPIRULA_PROFILE use CACHE STRING "Profile-guided optimisation with clang 22: use, record or off")
set(SPIRULA_PROFILE_FILE "" CACHE FILEPATH "Another build's spirula.profdata, to use without recording")
option(SPIRULA_WERROR "Treat warnings as errors" OFF)
option(SPIRULA_FUZZ "Build under ASan and UBSan, with the fuzz targets; needs clang" OFF)

include(GNUInstallDirs)
include(cmake/Settings.cmake)

spirula_layers(spirula_core
  platform support spec ir analysis emit target binary text verify reflect opencl passes)

spirula_layers(spirula_driver driver)
target_link_libraries(spirula_driver PUBLIC spirula_core)

if(SPIRULA_WITH_LLVM)
  include(cmake/Llvm.cmake)
  include(cmake/Mlir.cmake)
  target_link_libraries(spirula_driver PUBLIC spirula_llvm spirula_mlir)
  target_compile_definitions(spirula_driver PUBLIC SPIRULA_WITH_LLVM)
endif()

include(cmake/Run.cmake)
if(SPIRULA_FUZZ)
  include(cmake/Fuzz.cmake)
endif()
include(cmake/Cli.cmake)
if(SPIRULA_WITH_LLVM)
  include(cmake/LlvmSpirv.cmake)
  include(cmake/Clspv.cmake)
endif()
# Recording a profile takes only the command itself.
if(SPIRULA_WITH_LLVM AND NOT SPIRULA_PROFILE STREQUAL record)
  add_dependencies(spirula spirula_mlir_plugin)
  if(TARGET spirula_devices)
    include(cmake/MlirRuntime.cmake)
  endif()
endif()
include(cmake/Library.cmake)
include(cmake/SpirulaAddKernel.cmake)

if(SPIRULA_INSTALL)
  include(cmake/Install.cmake)
endif()

if(SPIRULA_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_executable(spirula-in-process bench/in_process.cpp)
  target_link_libraries(spirula-in-process PRIVATE spirula::spirula)
endif()
