# libFuzzer targets, built by `./dev fuzz`. They take only the front ends, which need neither Z3 nor NVRTC.
set(front_ends ${sources})
list(FILTER front_ends INCLUDE REGEX "/verifier/(cat|graph|ir|litmus|ptx|semantics|support)/[^/]*$")
add_library(front_ends STATIC ${front_ends} built_in_files.cpp)
target_include_directories(front_ends SYSTEM PUBLIC $<TARGET_PROPERTY:warpproof_core,INCLUDE_DIRECTORIES>)
target_link_libraries(front_ends PUBLIC fmt::fmt ${XXHASH_LIBRARY})
target_compile_options(front_ends PUBLIC -O1 -gline-tables-only -fsanitize=fuzzer-no-link)
target_precompile_headers(front_ends PRIVATE ${common_headers})

foreach(language cat litmus ptx)
  add_executable(fuzz_${language} tests/fuzz/${language}.cpp)
  target_link_libraries(fuzz_${language} PRIVATE front_ends -fsanitize=fuzzer)
endforeach()
