# The `spirula` command.

# With lld, the functions that a run calls lie together; `./dev profile` lists them.
set(spirula_order ${PROJECT_SOURCE_DIR}/bench/spirula.order)
set(spirula_order_option LINKER:--symbol-ordering-file=${spirula_order},--no-warn-symbol-ordering)
include(CheckLinkerFlag)
check_linker_flag(CXX ${spirula_order_option} SPIRULA_LINKER_ORDERS_SYMBOLS)

# What the commands share.
add_library(spirula_command STATIC ${PROJECT_SOURCE_DIR}/src/cli/command.cpp
  ${PROJECT_SOURCE_DIR}/src/cli/file_guard.cpp ${PROJECT_SOURCE_DIR}/src/tricks/process/heap.cpp)
target_link_libraries(spirula_command PUBLIC spirula_driver)

# It runs before the C library has started, so the compiler must add no call of that.
set(spirula_huge_code ${PROJECT_SOURCE_DIR}/src/tricks/process/huge_code.cpp)
set_source_files_properties(${spirula_huge_code} PROPERTIES
  COMPILE_OPTIONS "-fno-builtin;-fno-stack-protector")

# Makes a command of the given sources, tuned to start and run fast.
function(spirula_add_command name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE spirula_command)
  target_compile_definitions(${name} PRIVATE SPIRULA_VERSION="${PROJECT_VERSION}")
  if(SPIRULA_STATIC)
    target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src/tricks/process/small_blocks.cpp
      ${PROJECT_SOURCE_DIR}/src/tricks/process/unwind_table.cpp)
    target_link_options(${name} PRIVATE -static LINKER:--wrap=malloc,--wrap=realloc,--wrap=free
      LINKER:--wrap=calloc,--wrap=aligned_alloc
      LINKER:--eh-frame-hdr,--wrap=__register_frame_info,--wrap=__deregister_frame_info)
  endif()
  if(SPIRULA_STATIC AND CMAKE_BUILD_TYPE STREQUAL Release)
    # So aligned, the code can be mapped from the page cache in huge pages. Merging would scatter a
    # file's strings over many pages.
    target_link_options(${name} PRIVATE LINKER:-z,separate-code,-z,max-page-size=0x200000,-O0)
    if(SPIRULA_LINKER_ORDERS_SYMBOLS AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
      target_sources(${name} PRIVATE ${spirula_huge_code})
      target_link_options(${name} PRIVATE LINKER:--entry=spirulaEntry)
    endif()
  endif()
  if(SPIRULA_LINKER_ORDERS_SYMBOLS)
    target_link_options(${name} PRIVATE ${spirula_order_option})
    set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS ${spirula_order})
  endif()
  if(CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_STRIP)
    # The system's archives bring debug information that valgrind cannot read. The rewritten file also
    # starts faster than the linker's, whose pages lie in the cache one by one.
    add_custom_command(TARGET ${name} POST_BUILD
      COMMAND ${CMAKE_STRIP} --strip-debug $<TARGET_FILE:${name}>)
  endif()
endfunction()

file(GLOB spirula_cli_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/*.cpp)
list(FILTER spirula_cli_sources EXCLUDE REGEX "/(command|file_guard)\\.cpp$")
spirula_add_command(spirula ${spirula_cli_sources})
add_executable(spirula::cli ALIAS spirula)
set_target_properties(spirula PROPERTIES EXPORT_NAME cli)
target_link_libraries(spirula PRIVATE spirula_host)
if(TARGET spirula-launcher)
  add_dependencies(spirula spirula-launcher)
endif()
