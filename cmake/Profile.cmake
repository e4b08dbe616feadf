# Profile-guided optimisation. A release build first makes an instrumented command in profile/, and
# runs it on the inputs of bench/train.py.
#
# That happens once for a build folder, so that an edit does not cost two builds. A function that
# has changed since is compiled as if there were no profile, until `./dev profile` renews it.

set(spirula_profile_options)
set(spirula_profile)
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION MATCHES "^22\\."
        AND CMAKE_BUILD_TYPE STREQUAL Release))
  return()
endif()

# Without this, the names in the profile would hold the path of the checkout.
set(portable_names "SHELL:-mllvm -static-func-full-module-prefix=false")
if(SPIRULA_PROFILE STREQUAL record)
  set(spirula_profile_options ${portable_names} -fprofile-generate)
  target_link_options(spirula_settings INTERFACE -fprofile-generate)
endif()
if(NOT SPIRULA_PROFILE STREQUAL use OR NOT SPIRULA_WITH_LLVM)
  return()
endif()

find_program(SPIRULA_PYTHON python3)
find_program(SPIRULA_PROFDATA llvm-profdata-22)
include(CheckLinkerFlag)
check_linker_flag(CXX -fprofile-generate SPIRULA_HAS_PROFILE_RUNTIME)
if(NOT (SPIRULA_PYTHON AND SPIRULA_PROFDATA AND SPIRULA_HAS_PROFILE_RUNTIME))
  message(WARNING "Without python3, llvm-profdata-22 and clang's profile runtime, the build has no "
                  "profile, and spirula will be slower")
  return()
endif()

# ThinLTO within one static library, which is left with a single object of machine code. At each
# program's link, it would be paid for once for each program.
#
# ThinLTO adds a hash to the name of each local function that another file comes to call. That
# differs between builds, so it is taken off again for bench/spirula.order to find them.
find_program(SPIRULA_LLD ld.lld-22)
find_program(SPIRULA_NM llvm-nm-22)
find_program(SPIRULA_OBJCOPY llvm-objcopy-22)
function(spirula_optimize_across_files library)
  if(NOT (SPIRULA_LLD AND SPIRULA_NM AND SPIRULA_OBJCOPY))
    return()
  endif()
  set(archive $<TARGET_FILE:${library}>)
  target_compile_options(${library} PRIVATE -flto=thin)
  add_custom_command(TARGET ${library} POST_BUILD
    COMMAND ${SPIRULA_LLD} --relocatable --lto-O3 --thinlto-cache-dir=${PROJECT_BINARY_DIR}/thinlto
      --whole-archive ${archive} -o ${archive}.o
    COMMAND ${SPIRULA_NM} --just-symbol-name ${archive}.o
      | sed -nE [[s/^(_Z.*)\.llvm\.[0-9]+$/& \1/p]] > ${archive}.names
    COMMAND ${SPIRULA_OBJCOPY} --wildcard --localize-symbol=*.llvm.* --redefine-syms=${archive}.names
      ${archive}.o
    COMMAND ${CMAKE_COMMAND} -E rm ${archive}
    COMMAND ${CMAKE_AR} rcs ${archive} ${archive}.o
    VERBATIM)
endfunction()

set(settings -DSPIRULA_PROFILE=record -DSPIRULA_TESTS=OFF -DSPIRULA_INSTALL=OFF)
foreach(name CMAKE_BUILD_TYPE CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER
    CMAKE_CXX_FLAGS CMAKE_EXE_LINKER_FLAGS CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH SPIRULA_LLVM_ROOT SPIRULA_STATIC)
  if(DEFINED ${name})
    string(REPLACE ";" "$<SEMICOLON>" value "${${name}}")
    list(APPEND settings "-D${name}=${value}")
  endif()
endforeach()

set(instrumented ${PROJECT_BINARY_DIR}/profile)
set(spirula_profile ${PROJECT_BINARY_DIR}/spirula.profdata)
set(spirula_profile_options ${portable_names} -Wno-backend-plugin -fprofile-use=${spirula_profile})
if(SPIRULA_PROFILE_FILE)
  configure_file(${SPIRULA_PROFILE_FILE} ${spirula_profile} COPYONLY)
  add_custom_target(spirula_profile)
  return()
endif()
add_custom_command(OUTPUT ${spirula_profile}
  COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${instrumented} -G ${CMAKE_GENERATOR}
    --log-level=WARNING ${settings}
  COMMAND ${CMAKE_COMMAND} --build ${instrumented} --target spirula
  COMMAND ${CMAKE_COMMAND} -E env SPIRULA=${instrumented}/bin/spirula PYTHONDONTWRITEBYTECODE=1
    ${SPIRULA_PYTHON} ${PROJECT_SOURCE_DIR}/bench/train.py ${spirula_profile}
  COMMENT "Recording a profile with an instrumented build"
  USES_TERMINAL VERBATIM)
add_custom_target(spirula_profile DEPENDS ${spirula_profile})
