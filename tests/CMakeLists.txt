find_package(Catch2 REQUIRED)
file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpproof_tests ${test_sources})
target_link_libraries(warpproof_tests PRIVATE warpproof_core Catch2::Catch2WithMain)
target_compile_definitions(warpproof_tests PRIVATE WARPPROOF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
include(Catch)
catch_discover_tests(warpproof_tests)

# Each test_*.py drives the built tool, which it finds through WARPPROOF.
find_package(Python3 REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -m unittest ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
                       "WARPPROOF=$<TARGET_FILE:warpproof>;WARPPROOF_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache")
endforeach()
