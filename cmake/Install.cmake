# `cmake --install`, the Debian package, and the wheel.

if(SKBUILD)
  add_subdirectory(python)
  return()
endif()

include(CMakePackageConfigHelpers)

install(TARGETS spirula libspirula EXPORT spirula-targets)
install(DIRECTORY include/ TYPE INCLUDE)
if(TARGET spirula-launcher)
  install(TARGETS spirula-launcher DESTINATION libexec/spirula)
endif()
if(TARGET llvm-spirv)
  install(TARGETS llvm-spirv DESTINATION libexec/spirula/compat)
  install(FILES ${spirula_clspv} DESTINATION libexec/spirula/compat)
endif()

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/spirula)
set(staging ${PROJECT_BINARY_DIR}/install-files)
install(EXPORT spirula-targets NAMESPACE spirula:: DESTINATION ${cmake_folder})
write_basic_package_version_file(${staging}/spirula-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/spirula-config.cmake cmake/SpirulaAddKernel.cmake
  ${staging}/spirula-config-version.cmake DESTINATION ${cmake_folder})

# Both of these use relative paths, so that an installation can be moved.
file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/spirula.pc.in ${staging}/spirula.pc @ONLY)
install(FILES ${staging}/spirula.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(SPIRULA_PYTHON_DIR lib/python3/dist-packages CACHE STRING
  "Where the Python package goes, relative to the prefix")
spirula_python_locations(${staging}/locations.json /${SPIRULA_PYTHON_DIR}/spirula
  /${CMAKE_INSTALL_LIBDIR})
install(FILES ${spirula_python_files} ${staging}/locations.json DESTINATION ${SPIRULA_PYTHON_DIR}/spirula)

# Installs what the command prints for the given arguments.
function(spirula_install_printed destination name)
  add_custom_command(TARGET spirula POST_BUILD COMMAND spirula ${ARGN} > ${staging}/${name})
  install(FILES ${staging}/${name} DESTINATION ${CMAKE_INSTALL_DATADIR}/${destination})
endfunction()
spirula_install_printed(man/man1 spirula.1 manual)
spirula_install_printed(bash-completion/completions spirula completion bash)
spirula_install_printed(zsh/vendor-completions _spirula completion zsh)
spirula_install_printed(fish/vendor_completions.d spirula.fish completion fish)

install(FILES README.md LICENSE TYPE DOC)
include(cmake/Notices.cmake)
spirula_install_notices(DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The spirula maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22 | clang-19, libvulkan1, mesa-vulkan-drivers, python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, mlir-22-tools, ocl-icd-libopencl1")
file(CONFIGURE OUTPUT ${staging}/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${staging}/triggers)
include(CPack)
