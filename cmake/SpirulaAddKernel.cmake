# spirula_add_kernel(<name> SOURCE <file> [TARGET <target>] [OUTPUT <file>] [FLAGS <flag>...])
#
# Adds a target <name> that compiles a kernel to <name>.spv in the current binary folder, and sets
# <name>_SPV to that path. It is rebuilt when the source, a header that it includes, or spirula
# itself changes.
function(spirula_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;TARGET;OUTPUT" "FLAGS")
  if(NOT arg_SOURCE OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: spirula_add_kernel(<name> SOURCE <file> [TARGET <target>] "
                        "[OUTPUT <file>] [FLAGS <flag>...])")
  endif()
  if(NOT arg_OUTPUT)
    set(arg_OUTPUT ${name}.spv)
  endif()
  cmake_path(ABSOLUTE_PATH arg_SOURCE)
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  cmake_path(GET arg_OUTPUT PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  if(arg_TARGET)
    list(APPEND arg_FLAGS --target ${arg_TARGET})
  endif()

  add_custom_command(
    OUTPUT ${arg_OUTPUT}
    COMMAND spirula::cli compile ${arg_SOURCE} ${arg_FLAGS} --depfile ${arg_OUTPUT}.d -o ${arg_OUTPUT}
    DEPENDS ${arg_SOURCE} spirula::cli
    DEPFILE ${arg_OUTPUT}.d
    COMMENT "Compiling kernel ${name}"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${arg_OUTPUT})
  set(${name}_SPV ${arg_OUTPUT} PARENT_SCOPE)
endfunction()
