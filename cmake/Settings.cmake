# What all of the project's targets share.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(spirula_settings INTERFACE)
target_include_directories(spirula_settings INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(spirula_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
  $<$<BOOL:${SPIRULA_WERROR}>:-Werror>)
target_link_options(spirula_settings INTERFACE -Wl,--gc-sections)

include(${CMAKE_CURRENT_LIST_DIR}/Profile.cmake)

function(spirula_precompile_headers name)
  target_precompile_headers(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
  # A timestamp in it would defeat ccache.
  target_compile_options(${name} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# A static library of all the sources in the given folders of src/.
function(spirula_layers name)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.[ch]*" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PUBLIC spirula_settings)
  target_compile_options(${name} PRIVATE ${spirula_profile_options})
  spirula_precompile_headers(${name})
  set_property(SOURCE ${sources} APPEND PROPERTY OBJECT_DEPENDS ${spirula_profile})
  if(spirula_profile)
    add_dependencies(${name} spirula_profile)
    spirula_optimize_across_files(${name})
  endif()
endfunction()
