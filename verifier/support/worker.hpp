// A second process of this program, for calls of libraries that cannot be stopped from inside.
// It has a socket to its parent as its standard input, and ends as soon as that closes.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace warpproof {

class WorkerProcess {
 public:
  // `arguments` start with a hidden subcommand. Throws Undecided if the process cannot be started.
  explicit WorkerProcess(std::vector<std::string> arguments);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { stop(); }

  int socket() const { return socket_; }
  // Whether it has sent something, or has ended, within that time.
  bool answers_within(int milliseconds) const;
  // Its memory, without the files that it has mapped.
  uint64_t private_bytes() const;
  // Returns its wait status.
  int stop();

 private:
  pid_t id_ = 0;
  int socket_ = -1;
};

// The worker's first call.
void end_with_parent();

// If the other side has gone, sending does nothing and receiving returns false.
void send_all(int socket, std::string_view bytes);
bool receive_all(int socket, void* target, size_t size);

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace warpproof
