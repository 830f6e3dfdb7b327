// A stand-in for libcuda.so.1, which test_run.py builds. It has two GPUs, on which every instance of
// a litmus test observes zeros. A test that observes three values traps, and one with four hangs.
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "kernels/device/litmus.h"

using warpproof::device::u64;

extern "C" {

#define IGNORED(name) \
  int name() { return 0; }
IGNORED(cuInit)
IGNORED(cuDevicePrimaryCtxRetain)
IGNORED(cuCtxSetCurrent)

IGNORED(cuModuleGetFunction)
IGNORED(cuStreamSynchronize)

int cuGetErrorString(int, const char** text) { return *text = "a trap", 0; }
int cuDriverGetVersion(int* version) { return *version = std::getenv("FAKE_CUDA_12") ? 12000 : 13000, 0; }
int cuDeviceGetCount(int* count) { return *count = 2, 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char* name, int size, int device) { return std::snprintf(name, size, "Fake %d", device), 0; }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks) { return *blocks = 2, 0; }
int cuMemAlloc_v2(void** address, size_t size) { return *address = std::malloc(size), 0; }
int cuMemsetD8_v2(void* address, unsigned char byte, size_t size) { return std::memset(address, byte, size), 0; }
int cuMemcpyDtoH_v2(void* target, const void* source, size_t size) { return std::memcpy(target, source, size), 0; }

int cuDeviceGetAttribute(int* value, int which) {
  constexpr int minor_version = 76;
  return *value = which == minor_version ? 0 : std::getenv("FAKE_FUTURE") ? 99 : 9, 0;
}

// CUDA 12.0 knows PTX 8.0, and machine code from its own major version.
int cuModuleLoadDataEx(void*, const char* image) {
  const bool is_machine_code = image[0] == '\177';
  if (!std::getenv("FAKE_CUDA_12")) return 0;
  if (is_machine_code) return image[EI_ABIVERSION] < 8 ? 0 : 200;
  return std::strstr(image, ".version 8.0\n") && !std::strstr(image, "used_bytes_mask") ? 0 : 222;
}

int cuLaunchKernelEx(const void*, const void*, void**, void** extra) {
  warpproof::device::LitmusLaunch launch;
  std::memcpy(&launch, extra[1], sizeof launch);
  if (launch.tally.example_words == 4) return 719;
  if (launch.tally.example_words == 5) {
    const char* sign = std::getenv("FAKE_HANG");
    if (sign && creat(sign, 0600) >= 0) pause();
    std::raise(SIGALRM);
  }
  u64* slot = reinterpret_cast<u64*>(launch.tally.address);
  slot[warpproof::device::Tally::Count] += launch.instances;
  return 0;
}
}
