cmake_minimum_required(VERSION 3.22)
project(warpproof VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZE "-O0 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS")
option(WARPPROOF_TESTS "Build the tests, which need Catch2" OFF)
option(WARPPROOF_FUZZ "Add the libFuzzer targets, which need Clang and the build type Sanitize" OFF)
include(cmake/dependencies.cmake)

file(GLOB_RECURSE built_in RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
     models/*.cat kernels/host/* kernels/include/* kernels/device/* cli/page/*)
add_custom_command(
  OUTPUT built_in_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${built_in}" -DOUTPUT=built_in_files.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${built_in} cmake/embed.cmake
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS verifier/*.cpp kernels/runner/*.cpp cli/*.cpp)
list(FILTER sources EXCLUDE REGEX "cli/main.cpp$")
add_library(warpproof_core STATIC ${sources} built_in_files.cpp)
target_include_directories(warpproof_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(warpproof_core SYSTEM PUBLIC ${BOOST_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${Z3_INCLUDE_DIR}
                           ${NVRTC_INCLUDE_DIR})
target_link_libraries(warpproof_core PUBLIC fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads
                      ${XXHASH_LIBRARY} ${Z3_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_definitions(warpproof_core PUBLIC WARPPROOF_VERSION="${PROJECT_VERSION}"
                           PRIVATE WARPPROOF_NVRTC_PATH="${NVRTC_LIBRARY}")
# Contraction would change the float semantics that the verifier computes.
target_compile_options(warpproof_core PUBLIC -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# conda-forge's Z3 needs a newer C++ library than its g++ 13 links with, and finds it at run time.
target_link_options(warpproof_core PUBLIC LINKER:--allow-shlib-undefined)

set(common_headers <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory> <ranges> <set> <fmt/ranges.h>
    <boost/container/small_vector.hpp> <boost/unordered/unordered_flat_map.hpp>)
# ccache cannot share precompiled headers between checkouts, and saves more than they do.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  target_precompile_headers(warpproof_core PRIVATE ${common_headers})
endif()

add_executable(warpproof cli/main.cpp)
target_link_libraries(warpproof PRIVATE warpproof_core)

include(cmake/install.cmake)
if(WARPPROOF_FUZZ)
  include(cmake/fuzz.cmake)
endif()

if(WARPPROOF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
