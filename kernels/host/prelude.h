// Included before the user's program, so that NVRTC compiles host code too.
#pragma once

#define __WARPPROOF__ 1
// Libraries must be the same as in an ordinary build, although this one is not optimised.
#ifdef __CUDACC_DEBUG__
#define __WARPPROOF_AS_WRITTEN__
#endif
#undef __CUDACC_DEBUG__

// Everything is compiled as device code. An alignment that nobody else uses marks the variables
// that really are on the device (verifier/ptx/linker.hpp).
#undef __device__
#undef __host__
#define __device__ __attribute__((aligned(2048)))
#define __host__

// An execution that comes here has no verdict, for this reason (verifier/ptx/lowering.cpp).
#define __warpproof_unknown(why) asm volatile(".pragma \"unknown: " why "\";")

#include "device_properties.h"
#include "libc.h"
#include "runtime.h"

#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 5
#include "later_ptx.h"
#endif
