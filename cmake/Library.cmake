# libspirula, and the Python package over it.

file(GLOB spirula_api_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/api/*.cpp)
add_library(libspirula SHARED ${spirula_api_sources})
add_library(spirula::spirula ALIAS libspirula)
set(spirula_exports ${PROJECT_SOURCE_DIR}/src/api/exports.map)
set_target_properties(libspirula PROPERTIES
  OUTPUT_NAME spirula EXPORT_NAME spirula VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS ${spirula_exports})
target_compile_definitions(libspirula PRIVATE SPIRULA_VERSION="${PROJECT_VERSION}")
target_include_directories(libspirula PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(libspirula PRIVATE spirula_host)
target_link_options(libspirula PRIVATE LINKER:--as-needed,--version-script=${spirula_exports})
if(TARGET spirula-launcher)
  add_dependencies(libspirula spirula-launcher)
endif()

# Tells a copy of the Python package where the library is, relative to itself.
function(spirula_python_locations file package library_folder)
  file(RELATIVE_PATH library ${package} ${library_folder}/libspirula.so.0)
  file(CONFIGURE OUTPUT ${file} CONTENT "{\"library\": \"@library@\"}\n")
endfunction()

set(spirula_python_package ${PROJECT_BINARY_DIR}/python/spirula)
file(GLOB spirula_python_files CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/python/spirula/*.py ${PROJECT_SOURCE_DIR}/python/spirula/py.typed)
file(MAKE_DIRECTORY ${spirula_python_package})
foreach(file ${spirula_python_files})
  configure_file(${file} ${spirula_python_package}/ COPYONLY)
endforeach()
spirula_python_locations(${spirula_python_package}/locations.json ${spirula_python_package}
  ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
