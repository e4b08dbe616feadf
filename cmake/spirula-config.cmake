# For find_package(spirula): the library spirula::spirula, the command spirula::cli, and
# spirula_add_kernel().

include(${CMAKE_CURRENT_LIST_DIR}/spirula-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/SpirulaAddKernel.cmake)
