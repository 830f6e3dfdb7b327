// The process that owns a GPU's context, and the only file that calls the CUDA driver.
#include <cuda.h>
#include <fmt/format.h>
#include <unistd.h>

#include "kernels/runner/gpu.hpp"
#include "verifier/support/library.hpp"

namespace warpproof::runner {

namespace {

// Loops have budgets, so only a deadlock at a barrier should meet the second limit.
constexpr unsigned seconds_to_load = 300, seconds_to_answer = 20;
constexpr int oldest_architecture = 70;

const Library& driver() {
  static const Library library({"libcuda.so.1"});
  if (!library) throw GpuFault("no NVIDIA driver was found (libcuda.so.1)");
  return library;
}

void require(CUresult status, const char* call, std::string_view log = {}) {
  if (status == CUDA_SUCCESS) return;
  const char* meaning = "an unknown error";
  WARPPROOF_IMPORT(driver(), cuGetErrorString)(status, &meaning);
  throw GpuFault(fmt::format("{} (error {} in {}){}{}", meaning ? meaning : "an unknown error", int(status), call,
                             log.empty() ? "" : ": ", log));
}

#define DRIVER(name, ...)                                           \
  do {                                                              \
    static auto* const function = WARPPROOF_IMPORT(driver(), name); \
    require(function(__VA_ARGS__), #name);                          \
  } while (false)

class Worker {
 public:
  explicit Worker(int ordinal) {
    DRIVER(cuInit, 0);
    DRIVER(cuDeviceGetCount, &facts_.devices);
    if (ordinal >= facts_.devices)
      throw GpuFault(fmt::format("there is no GPU {}; this machine has {}", ordinal, facts_.devices));
    CUdevice device = 0;
    DRIVER(cuDeviceGet, &device, ordinal);
    DRIVER(cuDeviceGetName, facts_.name, sizeof facts_.name, device);
    DRIVER(cuDriverGetVersion, &facts_.driver_version);
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      DRIVER(cuDeviceGetAttribute, &value, which, device);
      return value;
    };
    facts_.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    facts_.architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    if (facts_.architecture < oldest_architecture)
      throw GpuFault(fmt::format("{} is older than sm_70, where the PTX memory model begins", facts_.name));
    CUcontext context = nullptr;
    DRIVER(cuDevicePrimaryCtxRetain, &context, device);
    DRIVER(cuCtxSetCurrent, context);
  }

  // The reply, if the request has one.
  std::optional<std::string> perform(const Request& request, std::string& payload) {
    switch (request.command) {
      case Command::Describe: return std::string(bytes_of(facts_));
      case Command::Reserve: return reserve(request.size);
      case Command::Load: return load(request.target, payload);
      case Command::Find: return find(payload);
      case Command::Occupancy: return occupancy(payload, int(request.size));
      case Command::Read: return read(request.target, request.size);
      case Command::Select: current_ = modules_.at(request.target); break;
      case Command::UnloadAll: unload_all(); break;
      case Command::Write: DRIVER(cuMemcpyHtoD, request.target, payload.data(), payload.size()); break;
      case Command::Clear: DRIVER(cuMemsetD8, request.target, 0, request.size); break;
      case Command::Launch: launch(payload, request.size); break;
    }
    return std::nullopt;
  }

 private:
  std::string reserve(uint64_t bytes) {
    if (buffer_) DRIVER(cuMemFree, buffer_);
    DRIVER(cuMemAlloc, &buffer_, bytes);
    return std::string(bytes_of(buffer_));
  }

  std::string load(uint64_t index, const std::string& image) {
    char log[1024] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void* values[] = {log, reinterpret_cast<void*>(sizeof log)};  // NOLINT(performance-no-int-to-ptr)
    const CUresult status =
        WARPPROOF_IMPORT(driver(), cuModuleLoadDataEx)(&current_, image.c_str(), 2, options, values);
    require(status, "cuModuleLoadDataEx", {log, std::strcspn(log, "\n")});
    modules_[index] = current_;
    return "";
  }

  void unload_all() {
    DRIVER(cuStreamSynchronize, nullptr);
    for (const auto& [index, module] : std::exchange(modules_, {})) DRIVER(cuModuleUnload, module);
  }

  std::string find(const std::string& name) const {
    CUdeviceptr address = 0;
    DRIVER(cuModuleGetGlobal, &address, nullptr, current_, name.c_str());
    return std::string(bytes_of(address));
  }

  CUfunction kernel(const std::string& name) const {
    CUfunction found = nullptr;
    DRIVER(cuModuleGetFunction, &found, current_, name.c_str());
    return found;
  }

  std::string occupancy(const std::string& name, int threads) const {
    int blocks = 0;
    DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel(name), threads, 0);
    return std::string(bytes_of(blocks));
  }

  static std::string read(uint64_t address, uint64_t size) {
    std::string bytes(size, '\0');
    if (size) DRIVER(cuMemcpyDtoH, bytes.data(), address, size);
    else DRIVER(cuStreamSynchronize, nullptr);
    return bytes;
  }

  void launch(std::string& payload, size_t name_size) const {
    Geometry geometry;
    payload.copy(reinterpret_cast<char*>(&geometry), sizeof geometry);
    const auto& [grid, block, cluster, shared_bytes] = geometry;
    CUfunction launched = kernel(payload.substr(sizeof geometry, name_size));
    if (shared_bytes)
      DRIVER(cuFuncSetAttribute, launched, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, int(shared_bytes));
    if (cluster.count() > 8)
      DRIVER(cuFuncSetAttribute, launched, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    CUlaunchAttribute clustering{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    clustering.value.clusterDim = {cluster.x, cluster.y, cluster.z};
    const CUlaunchConfig config{grid.x,  grid.y,       grid.z,  block.x,     block.y,
                                block.z, shared_bytes, nullptr, &clustering, cluster.count() > 1};
    size_t size = payload.size() - sizeof geometry - name_size;
    void* parameters[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, payload.data() + sizeof geometry + name_size,
                          CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    DRIVER(cuLaunchKernelEx, &config, launched, nullptr, size ? parameters : nullptr);
  }

  DeviceFacts facts_{};
  std::map<uint64_t, CUmodule> modules_;
  CUmodule current_ = nullptr;
  CUdeviceptr buffer_ = 0;
};

void reply(bool failed, std::string_view bytes) {
  send_all(STDIN_FILENO, std::string(bytes_of(Reply{failed, bytes.size()})).append(bytes));
}

}  // namespace

void serve_gpu(int ordinal) {
  end_with_parent();
  try {
    alarm(seconds_to_load);
    Worker worker(ordinal);
    std::string payload;
    for (Request request; alarm(0), receive_all(STDIN_FILENO, &request, sizeof request);) {
      payload.resize(request.bytes);
      if (!receive_all(STDIN_FILENO, payload.data(), payload.size())) break;
      alarm(request.command == Command::Load ? seconds_to_load : seconds_to_answer);
      if (const auto answer = worker.perform(request, payload)) reply(false, *answer);
    }
  } catch (const std::exception& error) {
    reply(true, error.what());
  }
  alarm(seconds_to_answer);
}

}  // namespace warpproof::runner
