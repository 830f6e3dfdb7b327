// Concrete values in place of clocks and of what differs between GPUs, to show that a fault can really occur.
#pragma once

#include <string_view>

namespace warpproof::ptx {

// kernels/host/device_properties.h has their figures, in this order.
constexpr std::string_view example_gpus[] = {"an H100", "an RTX 5090"};

struct Example {
  unsigned gpu = 0;
  bool clocks = true;  // if not, they stay unknowable
};

}  // namespace warpproof::ptx
