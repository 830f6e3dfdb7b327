// What a Gpu and its worker process say to each other. A request or a reply is followed by `bytes`
// bytes. After a failure the worker replies with the message, and ends.
#pragma once

#include <cstdint>

namespace warpproof::runner {

enum class Command : uint8_t {
  Describe,   // replies with DeviceFacts
  Reserve,    // `size` bytes; replies with their address
  Load,       // module `target` from the image that follows, and replies when done
  Select,     // module `target`
  UnloadAll,  //
  Find,       // replies with the address of the variable whose name follows
  Occupancy,  // replies with how many blocks of `size` threads of the named kernel fit on a multiprocessor
  Write,      // what follows, at `target`
  Clear,      // `size` bytes at `target`
  Read,       // replies with `size` bytes at `target`, once earlier work has ended
  Launch,     // a Geometry, the kernel's name of `size` bytes, and its parameters follow
};

struct Request {
  Command command = Command::Describe;
  uint64_t target = 0, size = 0, bytes = 0;
};

struct Reply {
  uint64_t failed = 0, bytes = 0;
};

struct DeviceFacts {
  char name[128];
  int devices;  // on this machine
  int architecture, multiprocessors, driver_version;
};

}  // namespace warpproof::runner
