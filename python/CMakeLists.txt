# What the wheel holds besides the Python package. It is a part of the whole build, or else a project
# of its own that packs the finished build in $SPIRULA_BUILD; pyproject.toml chooses.
#
# The files go to the environment's prefix, where they find one another by relative paths. So
# the command on the PATH is the program itself, and starts without Python.
cmake_minimum_required(VERSION 3.25)

if(TARGET spirula)
  set(build ${spirula_BINARY_DIR})
else()
  project(spirula_wheel NONE)
  set(build $ENV{SPIRULA_BUILD})
  execute_process(COMMAND ${build}/bin/spirula --version OUTPUT_VARIABLE version)
  if(NOT IS_ABSOLUTE ${build} OR NOT version STREQUAL "spirula ${SKBUILD_PROJECT_VERSION}\n")
    message(FATAL_ERROR "SPIRULA_BUILD must be the absolute path of a build of spirula "
                        "${SKBUILD_PROJECT_VERSION}, which '${build}' is not")
  endif()
endif()
find_program(CMAKE_STRIP strip REQUIRED)

# A wheel cannot hold links, so each file is a copy, without its symbols.
function(spirula_pack file folder)
  cmake_path(GET file FILENAME name)
  install(CODE "
    if(NOT EXISTS [[${build}/${file}]])
      message(FATAL_ERROR [[The wheel needs ${build}/${file}; docs/library.md says what builds it]])
    endif()
    file(MAKE_DIRECTORY [[${folder}]])
    execute_process(COMMAND [[${CMAKE_STRIP}]] [[${build}/${file}]] -o [[${folder}/${name}]]
                    COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT wheel)
endfunction()

spirula_pack(bin/spirula ${SKBUILD_SCRIPTS_DIR})
# Not in lib, which `pip install --target` drops, and where another libspirula may lie.
set(private ${SKBUILD_DATA_DIR}/libexec/spirula)
foreach(file bin/spirula-launcher lib/libspirula.so.0 lib/libspirula_mlir_plugin.so
    lib/libspirula_mlir_runtime.so)
  spirula_pack(${file} ${private})
endforeach()
spirula_pack(compat/llvm-spirv ${private}/compat)
spirula_pack(compat/clspv ${private}/compat)

include(../cmake/Notices.cmake)
spirula_install_notices(DESTINATION ${SKBUILD_METADATA_DIR}/licenses/third-party COMPONENT wheel)
