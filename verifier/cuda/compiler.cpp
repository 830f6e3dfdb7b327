#include "verifier/cuda/compiler.hpp"

#include <fmt/format.h>
#include <nvrtc.h>
#include <sys/wait.h>

#include <cstring>
#include <filesystem>
#include <mutex>
#include <utility>

#include "verifier/support/deadline.hpp"
#include "verifier/support/library.hpp"
#include "verifier/support/resources.hpp"
#include "verifier/support/worker.hpp"

namespace warpproof::cuda {

namespace {

// A request is {"find"}, or {"ptx" or "cubin", the number of flags, the flags, then a name and a
// text for the source and for each header}. A reply is {"done", results} or {"error" or "unknown", why}.
using Message = std::vector<std::string>;

std::vector<std::string> places_to_look() {
  if (const char* chosen = std::getenv("WARPPROOF_NVRTC"); chosen && *chosen) return {chosen};
  std::vector<std::string> folders, places{WARPPROOF_NVRTC_PATH};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
    if (const char* root = std::getenv(variable); root && *root)
      folders.insert(folders.end(), {root + std::string("/lib64/"), root + std::string("/lib/")});
  folders.insert(folders.end(), {"", "/usr/local/cuda/lib64/"});
  for (const std::string& folder : folders)
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12"}) places.push_back(folder + name);
  return places;
}

#define NVRTC(name) WARPPROOF_IMPORT(library_, name)

class Nvrtc {
 public:
  Nvrtc() : library_(places_to_look()) {
    if (!library_)
      throw InputError(
          "NVRTC was not found. Install it (Debian and Ubuntu: nvidia-cuda-dev; NVIDIA's and conda-forge's packages: "
          "cuda-nvrtc-dev), or set WARPPROOF_NVRTC to the path of libnvrtc.so");
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(NVRTC(nvrtcVersion)), &info);
    path_ = std::filesystem::canonical(info.dli_fname);
    require(NVRTC(nvrtcVersion)(&major_, &minor_));
    // NVRTC opens this by its bare name, which fails under the address sanitizer unless it is loaded already.
    const Library built_ins({path_.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major_, minor_)});
  }

  Message describe() const { return {"done", path_, std::to_string(major_), std::to_string(minor_)}; }

  Message compile(const Message& request) const {
    std::vector<const char*> flags, names, texts;
    const size_t files = 2 + std::stoul(request[1]);
    for (size_t i = 2; i < request.size(); ++i)
      (i < files ? flags : (i - files) % 2 ? texts : names).push_back(request[i].c_str());
    // NVRTC's own cache would start the GPU driver, which takes longer than compiling.
    if (std::pair(major_, minor_) >= std::pair(12, 9)) flags.push_back("--no-cache");
    nvrtcProgram program = nullptr;
    require(NVRTC(nvrtcCreateProgram)(&program, texts[0], names[0], int(names.size() - 1), texts.data() + 1,
                                      names.data() + 1));
    const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, NVRTC(nvrtcDestroyProgram));
    const auto take = [&](auto* get_size, auto* get) {
      size_t size = 0;
      require(get_size(program, &size));
      std::string output(size, '\0');
      require(get(program, output.data()));
      return output;
    };
    const nvrtcResult status = NVRTC(nvrtcCompileProgram)(program, int(flags.size()), flags.data());
    if (status != NVRTC_SUCCESS && status != NVRTC_ERROR_OUT_OF_MEMORY)
      if (const std::string log = take(NVRTC(nvrtcGetProgramLogSize), NVRTC(nvrtcGetProgramLog)); log[0] != '\0')
        throw InputError(log);
    require(status);
    if (request[0] == "cubin") return {"done", take(NVRTC(nvrtcGetCUBINSize), NVRTC(nvrtcGetCUBIN))};
    std::string ptx = take(NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX));
    if (ptx.ends_with('\0')) ptx.pop_back();
    return {"done", ptx};
  }

 private:
  void require(nvrtcResult status) const {
    if (status == NVRTC_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (status != NVRTC_SUCCESS) throw Undecided(std::string("NVRTC failed: ") + NVRTC(nvrtcGetErrorString)(status));
  }

  Library library_;
  std::filesystem::path path_;
  int major_ = 0, minor_ = 0;
};

Message answer(const Message& request) try {
  static const Nvrtc nvrtc;
  return request[0] == "find" ? nvrtc.describe() : nvrtc.compile(request);
} catch (const InputError& error) {
  return {"error", error.what()};
} catch (const std::bad_alloc&) {
  return {"unknown", "memory ran out while compiling"};
} catch (const std::exception& error) {
  return {"unknown", error.what()};
}

void send(int socket, const Message& message) {
  std::string bytes(bytes_of(message.size()));
  for (const std::string& part : message) bytes.append(bytes_of(part.size())).append(part);
  send_all(socket, bytes);
}

std::optional<Message> receive(int socket) {
  size_t size = 0;
  if (!receive_all(socket, &size, sizeof size)) return std::nullopt;
  Message message(size);
  for (std::string& part : message) {
    if (!receive_all(socket, &size, sizeof size)) return std::nullopt;
    part.resize(size);
    if (!receive_all(socket, part.data(), size)) return std::nullopt;
  }
  return message;
}

// Starting NVRTC costs a third of a small compilation, so a worker is kept for the next one.
class Workers {
 public:
  Workers(double seconds, uint64_t memory_bytes) : seconds_(seconds), memory_bytes_(memory_bytes) {}

  Message exchange(const Message& request, bool limited) {
    constexpr uint64_t max_idle_bytes = 256 << 20;
    std::unique_ptr<WorkerProcess> worker = hire();
    send(worker->socket(), request);
    wait_for(*worker, limited);
    std::optional<Message> reply = receive(worker->socket());
    if (!reply) {
      const int status = worker->stop();
      throw Undecided(fmt::format("NVRTC crashed ({})", WIFSIGNALED(status)
                                                            ? strsignal(WTERMSIG(status))
                                                            : "status " + std::to_string(WEXITSTATUS(status))));
    }
    if (worker->private_bytes() <= std::min(max_idle_bytes, memory_bytes_ / 4)) {
      const std::lock_guard guard(mutex_);
      idle_.push_back(std::move(worker));
    }
    return std::move(*reply);
  }

 private:
  // One worker's part of a total, for as long as it works.
  struct Share {
    std::atomic<uint64_t>& total;
    uint64_t bytes = 0;

    ~Share() { set(0); }
    void set(uint64_t now) { total += now - std::exchange(bytes, now); }
  };

  std::unique_ptr<WorkerProcess> hire() {
    const std::lock_guard guard(mutex_);
    if (idle_.empty()) return std::make_unique<WorkerProcess>(std::vector<std::string>{worker_command});
    std::unique_ptr<WorkerProcess> worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }

  void wait_for(const WorkerProcess& worker, bool limited) {
    constexpr int milliseconds_between_looks = 20;
    const Deadline deadline(seconds_);
    for (Share share{busy_bytes_}; !worker.answers_within(milliseconds_between_looks);) {
      if (interrupted) throw Exhausted("interrupted");
      if (!limited) continue;
      if (deadline.passed()) throw Exhausted("time ran out while compiling (see --timeout)");
      share.set(worker.private_bytes());
      if (resident_bytes() + busy_bytes_ > memory_bytes_)
        throw Exhausted("memory ran out while compiling (see --memory)");
    }
  }

  double seconds_;
  uint64_t memory_bytes_;
  std::atomic<uint64_t> busy_bytes_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<WorkerProcess>> idle_;
};

std::optional<Workers> workers;

Message ask(const Message& request, bool limited) {
  Message reply = workers ? workers->exchange(request, limited) : answer(request);
  if (reply[0] == "error") throw InputError(reply[1]);
  if (reply[0] == "unknown") throw Undecided(reply[1]);
  return reply;
}

}  // namespace

Compiler find_nvrtc() {
  const Message reply = ask({"find"}, false);
  return {reply[1], std::stoi(reply[2]), std::stoi(reply[3])};
}

std::string call_nvrtc(const Compilation& compilation, Product product, bool is_users) {
  Message request{product == Product::Ptx ? "ptx" : "cubin", std::to_string(compilation.flags.size())};
  request.insert(request.end(), compilation.flags.begin(), compilation.flags.end());
  request.insert(request.end(), {compilation.source.path, compilation.source.text});
  for (const SourceFile& header : compilation.headers) request.insert(request.end(), {header.path, header.text});
  return std::move(ask(request, is_users)[1]);
}

void compile_in_workers(double seconds, uint64_t memory_bytes) { workers.emplace(seconds, memory_bytes); }

void serve_compilations() {
  end_with_parent();
  while (const std::optional<Message> request = receive(STDIN_FILENO)) send(STDIN_FILENO, answer(*request));
  std::_Exit(0);
}

}  // namespace warpproof::cuda
