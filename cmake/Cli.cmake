# The `spirula` command.

file(GLOB spirula_cli_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/*.cpp)
add_executable(spirula ${spirula_cli_sources})
add_executable(spirula::cli ALIAS spirula)
set_target_properties(spirula PROPERTIES EXPORT_NAME cli)
target_link_libraries(spirula PRIVATE spirula_driver spirula_run)
if(TARGET spirula-launcher)
  add_dependencies(spirula spirula-launcher)
endif()
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/cli/main.cpp PROPERTIES
  COMPILE_DEFINITIONS SPIRULA_VERSION="${PROJECT_VERSION}")
if(SPIRULA_STATIC)
  target_link_options(spirula PRIVATE -static)
endif()
if(CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_STRIP)
  # The system's archives bring debug information that valgrind cannot read. The rewritten file also
  # starts faster than the linker's, whose pages lie in the cache one by one.
  add_custom_command(TARGET spirula POST_BUILD COMMAND ${CMAKE_STRIP} --strip-debug $<TARGET_FILE:spirula>)
endif()
