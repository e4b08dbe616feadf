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
