# A tree that works wherever it is moved: the tool, the libraries it links, the header and a CMake package.
include(CMakePackageConfigHelpers)

# A path that changed on installing would be padded with empty entries, which mean the working folder.
set_target_properties(warpproof PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/warpproof" BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS warpproof RUNTIME_DEPENDENCY_SET libraries DESTINATION bin)
# The C library has to match the machine's loader, so it stays behind.
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/warpproof
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
install(PROGRAMS scripts/warpproof-slurm DESTINATION bin)
install(FILES kernels/include/warpproof.cuh DESTINATION include)
install(DIRECTORY models litmus DESTINATION share/warpproof USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES LICENSE README.md DESTINATION share/doc/warpproof OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/warpproof OPTIONAL)

file(WRITE ${PROJECT_BINARY_DIR}/completion.bash "eval \"$(warpproof completion bash)\"\n")
install(FILES ${PROJECT_BINARY_DIR}/completion.bash DESTINATION share/bash-completion/completions RENAME warpproof)

write_basic_package_version_file(warpproof-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/warpproof-config.cmake ${PROJECT_BINARY_DIR}/warpproof-config-version.cmake
        DESTINATION lib/cmake/warpproof)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME warpproof-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
