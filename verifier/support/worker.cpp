#include "verifier/support/worker.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>
#include <utility>

#include "verifier/support/errors.hpp"

namespace warpproof {

WorkerProcess::WorkerProcess(std::vector<std::string> arguments) {
  const auto refusal = [name = arguments[0]](int error) {
    return Undecided("the process `warpproof " + name + "` did not start: " + std::generic_category().message(error));
  };
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) throw refusal(errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  arguments.insert(arguments.begin(), "warpproof");
  std::vector<char*> words(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) words[i] = arguments[i].data();
  const int error = posix_spawn(&id_, "/proc/self/exe", &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  throw refusal(error);
}

bool WorkerProcess::answers_within(int milliseconds) const {
  pollfd answer{socket_, POLLIN, 0};
  return poll(&answer, 1, milliseconds) > 0;
}

uint64_t WorkerProcess::private_bytes() const {
  uint64_t size = 0, resident = 0, mapped = 0;
  std::ifstream("/proc/" + std::to_string(id_) + "/statm") >> size >> resident >> mapped;
  return (resident - std::min(resident, mapped)) * sysconf(_SC_PAGESIZE);
}

int WorkerProcess::stop() {
  int status = 0;
  if (socket_ < 0) return status;
  close(std::exchange(socket_, -1));
  waitpid(id_, &status, 0);
  return status;
}

void end_with_parent() {
  std::thread([] {
    for (pollfd parent{STDIN_FILENO, POLLRDHUP, 0}; poll(&parent, 1, -1) <= 0;) continue;
    std::_Exit(0);
  }).detach();
}

void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

bool receive_all(int socket, void* target, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = recv(socket, static_cast<char*>(target) + done, size - done, MSG_WAITALL);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) done += got;
  }
  return true;
}

}  // namespace warpproof
