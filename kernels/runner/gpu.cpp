#include "kernels/runner/gpu.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "verifier/support/hash.hpp"

namespace warpproof::runner {

namespace {

constexpr size_t max_modules = 256;

}  // namespace

Gpu::Gpu(int ordinal) : ordinal_(ordinal) { facts_ = ask<DeviceFacts>({Command::Describe}); }

std::string Gpu::description() const { return fmt::format("{} (sm_{})", facts_.name, facts_.architecture); }

void Gpu::start() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw GpuFault(fmt::format("no socket for the GPU's process: {}", std::strerror(errno)));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  std::string program = "warpproof", command = worker_command, ordinal = std::to_string(ordinal_);
  char* arguments[] = {program.data(), command.data(), ordinal.data(), nullptr};
  const int error = posix_spawn(&worker_, "/proc/self/exe", &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error == 0) {
    socket_ = ends[0];
    return;
  }
  close(ends[0]);
  throw GpuFault(fmt::format("the GPU's process did not start: {}", std::strerror(error)));
}

// Returns the worker's wait status.
int Gpu::stop() {
  int status = 0;
  if (socket_ < 0) return status;
  close(std::exchange(socket_, -1));
  waitpid(worker_, &status, 0);
  modules_.clear();
  buffer_bytes_ = 0;
  return status;
}

void Gpu::queue(Request request, std::string_view payload) {
  request.bytes = payload.size();
  queued_.append(bytes_of(request)).append(payload);
}

std::string Gpu::exchange(Request request, std::string_view payload) {
  queue(request, payload);
  const std::string requests = std::exchange(queued_, {});
  if (socket_ < 0) start();
  send_all(socket_, requests);
  Reply reply;
  std::string answer;
  if (receive_all(socket_, &reply, sizeof reply)) {
    answer.resize(reply.bytes);
    if (receive_all(socket_, answer.data(), answer.size()) && !reply.failed) return answer;
  }
  const int status = stop();
  if (reply.failed) throw GpuFault(answer);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) throw GpuFault("the GPU did not answer in time");
  throw GpuFault("the GPU's process ended unexpectedly");
}

void Gpu::use(const std::string& image) {
  const uint64_t hash = fingerprint_all(image).low;
  if (const auto loaded = modules_.find(hash); loaded != modules_.end())
    return queue({Command::Select, loaded->second});
  if (modules_.size() == max_modules) {
    queue({Command::UnloadAll});
    modules_.clear();
  }
  exchange({Command::Load, modules_.size()}, image);
  modules_.emplace(hash, modules_.size());
}

unsigned Gpu::resident_blocks(std::string_view kernel, unsigned threads) {
  return ask<unsigned>({Command::Occupancy, 0, threads}, kernel) * facts_.multiprocessors;
}

uint64_t Gpu::reserve(uint64_t bytes) {
  if (bytes > buffer_bytes_) {
    buffer_ = ask<uint64_t>({Command::Reserve, 0, bytes});
    buffer_bytes_ = bytes;
  }
  return buffer_;
}

void Gpu::launch(std::string_view kernel, const Geometry& geometry, std::string_view parameters) {
  queue({Command::Launch, 0, kernel.size()}, std::string(bytes_of(geometry)).append(kernel).append(parameters));
}

std::vector<Gpu::Count> Gpu::read(const device::Tally& tally) {
  using device::Tally;
  const std::string bytes = read(tally.address, tally.bytes());
  std::vector<uint64_t> slot(tally.slot_words());
  std::vector<Count> counts;
  for (uint32_t index = 0; index <= tally.capacity; ++index) {
    std::memcpy(slot.data(), bytes.data() + index * slot.size() * sizeof slot[0], slot.size() * sizeof slot[0]);
    if (slot[Tally::Count] == 0) continue;
    const auto example = index == tally.capacity ? slot.end() : slot.begin() + Tally::Example;
    counts.push_back({slot[Tally::Key], slot[Tally::Count], {example, slot.end()}});
  }
  return counts;
}

}  // namespace warpproof::runner
