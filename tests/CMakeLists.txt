find_package(GTest REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(spirula-unit-tests ${unit_sources})
target_link_libraries(spirula-unit-tests PRIVATE spirula_core GTest::gtest_main)
add_test(NAME unit COMMAND spirula-unit-tests)

if(SPIRULA_WITH_LLVM)
  add_executable(spirula-library-tests library/api_test.cpp)
  target_link_libraries(spirula-library-tests PRIVATE spirula::spirula GTest::gtest_main)
  add_test(NAME library COMMAND spirula-library-tests)
endif()

find_package(Vulkan QUIET)
if(Vulkan_FOUND)
  add_executable(spirula-make-pipelines ${PROJECT_SOURCE_DIR}/tools/judges/make_pipelines.cpp)
  target_link_libraries(spirula-make-pipelines PRIVATE spirula_settings Vulkan::Vulkan)
endif()
