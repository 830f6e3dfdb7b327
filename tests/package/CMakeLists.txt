# A user's project, which .ci/install-check runs against an installed warpproof.
cmake_minimum_required(VERSION 3.22)
project(counter NONE)
enable_testing()
find_package(warpproof 0.1 REQUIRED)
warpproof_add_test(counter counter.cu)
warpproof_add_test(counter_without_atomics counter.cu EXPECT violated OPTIONS -DPLAIN)
