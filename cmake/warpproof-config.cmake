# What find_package(warpproof) gives:
#
#   warpproof::warpproof   the tool
#   warpproof::header      an interface library for programs that include warpproof.cuh
#   warpproof_add_test(<name> <file> [COMMAND check|prove|run] [EXPECT verified|violated] [OPTIONS <option>...])
#                          a CTest test that passes only if warpproof gives that verdict (default: verified)

if(NOT TARGET warpproof::warpproof)
  get_filename_component(_warpproof_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_executable(warpproof::warpproof IMPORTED GLOBAL)
  set_target_properties(warpproof::warpproof PROPERTIES IMPORTED_LOCATION "${_warpproof_prefix}/bin/warpproof")
  add_library(warpproof::header INTERFACE IMPORTED GLOBAL)
  target_include_directories(warpproof::header INTERFACE "${_warpproof_prefix}/include")
  unset(_warpproof_prefix)
endif()

function(warpproof_add_test name file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "COMMAND;EXPECT" "OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "warpproof_add_test: put ${arg_UNPARSED_ARGUMENTS} after OPTIONS")
  endif()
  if(NOT arg_COMMAND)
    set(arg_COMMAND check)
  endif()
  if(NOT arg_EXPECT)
    set(arg_EXPECT verified)
  endif()
  add_test(NAME ${name} COMMAND warpproof::warpproof ${arg_COMMAND} --expect ${arg_EXPECT} ${arg_OPTIONS} "${file}"
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES LABELS warpproof)
endfunction()
