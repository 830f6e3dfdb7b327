#include "kernels/runner/gpu.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>

#include "verifier/support/errors.hpp"
#include "verifier/support/hash.hpp"

namespace warpproof::runner {

namespace {

constexpr size_t max_modules = 256;

// A driver refuses PTX of a version newer than its own, even if it knows every instruction in it.
std::string for_driver(std::string image, int driver_version) {
  constexpr std::string_view directive = ".version ";
  // CUDA 11.8 has PTX 7.8, 12.0 has 8.0, and so on, but 12.6 brought no new version.
  const int major = driver_version / 1000, minor = driver_version % 1000 / 10;
  const std::string newest = fmt::format("{}.{}", major - 4, minor - (major == 12 && minor > 5));
  const size_t at = image.starts_with("\177ELF") ? std::string::npos : image.find(directive);
  if (at == std::string::npos) return image;
  const size_t start = at + directive.size(), length = image.find('\n', start) - start;
  if (strverscmp(image.substr(start, length).c_str(), newest.c_str()) <= 0) return image;
  image.replace(start, length, newest);
  // This hint, which needs PTX 8.3, is all that is new in what NVRTC 13 makes of plain code.
  for (size_t hint = 0; (hint = image.find(".pragma \"used_bytes_mask", hint)) != std::string::npos;)
    image.erase(hint, image.find(';', hint) + 1 - hint);
  return image;
}

}  // namespace

Gpu::Gpu(int ordinal) : ordinal_(ordinal) { facts_ = ask<DeviceFacts>({Command::Describe}); }

std::string Gpu::description() const { return fmt::format("{} (sm_{})", facts_.name, facts_.architecture); }

// Returns the worker's wait status.
int Gpu::stop() {
  const int status = worker_.value().stop();
  worker_.reset();
  modules_.clear();
  buffer_bytes_ = 0;
  return status;
}

std::string Gpu::driver() const {
  return fmt::format("CUDA {}.{}", facts_.driver_version / 1000, facts_.driver_version % 1000 / 10);
}

void Gpu::queue(Request request, std::string_view payload) {
  request.bytes = payload.size();
  queued_.append(bytes_of(request)).append(payload);
}

std::string Gpu::exchange(Request request, std::string_view payload) {
  queue(request, payload);
  const std::string requests = std::exchange(queued_, {});
  try {
    if (!worker_) worker_.emplace(std::vector<std::string>{worker_command, std::to_string(ordinal_)});
  } catch (const Undecided& refusal) {
    throw GpuFault(refusal.what());
  }
  const int socket = worker_->socket();
  send_all(socket, requests);
  Reply reply;
  std::string answer;
  if (receive_all(socket, &reply, sizeof reply)) {
    answer.resize(reply.bytes);
    if (receive_all(socket, answer.data(), answer.size()) && !reply.failed) return answer;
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
  exchange({Command::Load, modules_.size()}, for_driver(image, facts_.driver_version));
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
