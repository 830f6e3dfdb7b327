#pragma once

#include <unistd.h>

#include <cstdint>
#include <fstream>

namespace warpproof {

// The memory that this process holds now.
inline uint64_t resident_bytes() {
  uint64_t size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace warpproof
