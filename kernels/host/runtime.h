// The CUDA runtime, written over the few primitives that the engines implement (RuntimeCall in
// verifier/ir/instruction.hpp). A call that would return an error is a finding instead.
#pragma once

enum __warpproof_side { __warpproof_host, __warpproof_device, __warpproof_managed, __warpproof_pinned };

struct __warpproof_launch_request {
  const void* kernel;
  uint64_t grid[3], block[3], cluster[3], shared_bytes;
  cudaStream_t stream;
  void *workspace, *parameters;
  uint64_t allowed_shared, wide_clusters;
};

extern "C" {
void* __warpproof_allocate(size_t size, int side);
void __warpproof_release(void* pointer, int side);
int __warpproof_side_of(const void* pointer);
void __warpproof_launch(const __warpproof_launch_request* request);
// The offset of a kernel's parameter in the high half and its size in the low; 0 past the last.
uint64_t __warpproof_parameter_layout(const void* kernel, int index);
// Later work in `stream` waits for what `earlier` waits for now. An event is a stream without work.
void __warpproof_order_stream(const void* stream, const void* earlier, int replacing);
void __warpproof_synchronize(const void* stream);
void __warpproof_copy_word(void* target, const void* source);
void __warpproof_copy_byte(void* target, const void* source);
void __warpproof_set_word(void* target, unsigned value);
void __warpproof_set_byte(void* target, unsigned value);
int __warpproof_mentions_cudaStreamCreateWithFlags();
int __warpproof_mentions_cudaDeviceReset();
int __warpproof_mentions_cudaMallocAsync();
}

namespace __warpproof {

// Copies, or without a source fills.
inline void transfer_slowly(char* target, const char* source, unsigned byte, size_t size) {
  size_t done = 0;
  if (((uintptr_t)target | (uintptr_t)source) % 4 == 0)
    for (; done + 4 <= size; done += 4)
      source ? __warpproof_copy_word(target + done, source + done)
             : __warpproof_set_word(target + done, byte * 0x01010101);
  for (; done < size; ++done)
    source ? __warpproof_copy_byte(target + done, source + done) : __warpproof_set_byte(target + done, byte);
}

}  // namespace __warpproof

// An asynchronous copy is a one-thread launch in its stream.
template <int = 0>
__global__ void __warpproof_async_copy(void* target, const void* source, unsigned byte, size_t size) {
  __warpproof::transfer_slowly((char*)target, (const char*)source, byte, size);
}

namespace __warpproof {

// What a stream or an event points to.
struct Handle {
  Handle* next;
  unsigned flags;
  bool destroyed, recorded;
  bool awaited;  // the host has waited for something since the event was recorded
};

struct Allocation {
  Allocation* next;
  const void* pointer;
  int side;
  bool pooled;
};

struct KernelAttributes {
  KernelAttributes* next;
  const void* kernel;
  uint64_t allowed_shared, wide_clusters;
};

struct State {
  Handle *streams, *events;
  Allocation* allocations;  // only if some call needs them
  KernelAttributes* attributes;

  bool busy, launched, reset_after_launch;
  __warpproof_launch_request request;
  alignas(16) char parameters[32768];
};
static State state;

template <class Node>
Node* make(const Node& node) {
  return &(*(Node*)malloc(sizeof node) = node);
}

inline Handle* handle(const void* stream_or_event) {
  const bool the_stream_or_event_exists = stream_or_event && !((Handle*)stream_or_event)->destroyed;
  assert(the_stream_or_event_exists);
  return (Handle*)stream_or_event;
}

// The default stream waits for every blocking stream, and they for it.
inline cudaStream_t enter(cudaStream_t stream) {
  if (stream && stream != cudaStreamLegacy) {
    if (stream == cudaStreamPerThread || !(handle(stream)->flags & cudaStreamNonBlocking))
      __warpproof_order_stream(stream, nullptr, false);
    return stream;
  }
  __warpproof_order_stream(nullptr, cudaStreamPerThread, false);
  for (const Handle* other = state.streams; other; other = other->next)
    if (!(other->flags & cudaStreamNonBlocking)) __warpproof_order_stream(nullptr, other, false);
  return nullptr;
}

inline cudaError_t synchronize(const void* stream_or_event) {
  __warpproof_synchronize(stream_or_event);
  for (Handle* event = state.events; event; event = event->next) event->awaited = true;
  return cudaSuccess;
}

inline cudaError_t create_stream(cudaStream_t* stream, unsigned flags) {
  return *stream = (cudaStream_t)(state.streams = make(Handle{state.streams, flags})), cudaSuccess;
}

inline KernelAttributes* attributes_of(const void* kernel) {
  KernelAttributes* found = state.attributes;
  while (found && found->kernel != kernel) found = found->next;
  return found;
}

inline cudaError_t synchronize_all() {
  state.busy = false;
  return synchronize((void*)~0ULL);
}

inline void* configure(const void* kernel, dim3 grid, dim3 block, size_t shared_bytes) {
  state.request = {kernel,  {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, {}, shared_bytes, nullptr,
                   nullptr, state.parameters};
  return state.parameters;
}

inline cudaError_t launch(cudaStream_t stream) {
  if (state.reset_after_launch) __warpproof_unknown("a launch after cudaDeviceReset is not modelled");
  if (const KernelAttributes* granted = attributes_of(state.request.kernel))
    state.request.allowed_shared = granted->allowed_shared, state.request.wide_clusters = granted->wide_clusters;
  state.request.stream = enter(stream);
  state.busy = state.launched = true;
  __warpproof_launch(&state.request);
  return cudaSuccess;
}

inline cudaError_t launch(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                          cudaStream_t stream, bool cooperative, dim3 cluster = {0, 0, 0}) {
  configure(kernel, grid, block, shared_bytes);
  state.request.cluster[0] = cluster.x, state.request.cluster[1] = cluster.y, state.request.cluster[2] = cluster.z;
  for (int i = 0; const uint64_t layout = __warpproof_parameter_layout(kernel, i); ++i)
    transfer_slowly(state.parameters + (layout >> 32), (const char*)arguments[i], 0, uint32_t(layout));
  if (cooperative)
    transfer_slowly((char*)(state.request.workspace = __warpproof_allocate(8, __warpproof_device)), nullptr, 0, 8);
  return launch(stream);
}

inline void transfer_now(void* target, const void* source, unsigned byte, size_t size) {
  if (source ? __warpproof_bulk_copy(target, source, size) : __warpproof_bulk_fill(target, byte, size)) return;
  transfer_slowly((char*)target, (const char*)source, byte, size);
}

inline bool on_host(const void* pointer) {
  const int side = __warpproof_side_of(pointer);
  return side != __warpproof_device && side != __warpproof_managed;
}

// Follows "API synchronization behavior" in the runtime's reference: only some copies make the
// host wait, and pageable memory is read before the call returns.
template <int = 0>
cudaError_t transfer(void* target, const void* source, unsigned byte, size_t size, cudaStream_t stream, bool blocking) {
  const bool pageable_source = source && __warpproof_side_of(source) == __warpproof_host;
  const bool to_device = __warpproof_side_of(target) == __warpproof_device;
  const bool between_hosts = source && on_host(source) && on_host(target);
  const bool waits = between_hosts || (source && __warpproof_side_of(target) == __warpproof_host) ||
                     (blocking && (on_host(target) || (source && (!to_device || on_host(source)))));
  if (waits) synchronize(enter(stream));
  // Work in the default stream is ahead of all that follows, unless some stream does not wait for it. Even
  // cudaMemcpy may return before pageable memory has reached the device.
  const bool goes_first = !stream && !__warpproof_mentions_cudaStreamCreateWithFlags();
  if (waits ? goes_first || !(pageable_source && to_device)
            : goes_first && to_device && !state.busy && (!source || pageable_source || blocking)) {
    transfer_now(target, source, byte, size);
    return cudaSuccess;
  }
  if (pageable_source) {
    void* staged = __warpproof_allocate(size, __warpproof_pinned);
    transfer_now(staged, source, 0, size);
    source = staged;
  }
  __warpproof_async_copy<><<<1, 1, 0, stream>>>(target, source, byte, size);
  return cudaSuccess;
}

inline cudaError_t copy(void* target, const void* source, size_t size, cudaMemcpyKind kind, cudaStream_t stream,
                        bool blocking) {
  if (size == 0) return cudaSuccess;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool the_copy_direction_matches_its_pointers =
      source && !(from_device && __warpproof_side_of(source) == __warpproof_host) &&
      !(to_device && __warpproof_side_of(target) == __warpproof_host);
  assert(the_copy_direction_matches_its_pointers);
  const bool the_ends_of_the_copy_do_not_overlap = target == source || (uintptr_t(target) - uintptr_t(source) >= size &&
                                                                        uintptr_t(source) - uintptr_t(target) >= size);
  assert(the_ends_of_the_copy_do_not_overlap);
  return transfer(target, source, 0, size, stream, blocking);
}

inline cudaError_t fill(void* target, int byte, size_t size, cudaStream_t stream, bool blocking) {
  if (size == 0) return cudaSuccess;
  const bool the_device_can_reach_what_is_set = __warpproof_side_of(target) != __warpproof_host;
  assert(the_device_can_reach_what_is_set);
  return transfer(target, nullptr, uint8_t(byte), size, stream, blocking);
}

inline bool lists_allocations() {
  return __warpproof_mentions_cudaDeviceReset() || __warpproof_mentions_cudaMallocAsync();
}

template <class T>
cudaError_t allocate(T** pointer, size_t size, int side, bool pooled = false) {
  *pointer = (T*)__warpproof_allocate(size, side);
  if (lists_allocations()) state.allocations = make(Allocation{state.allocations, (const void*)*pointer, side, pooled});
  return cudaSuccess;
}

// Waits for the device, unless the memory is from cudaMallocAsync.
inline cudaError_t release(const void* pointer, int side) {
  if (!pointer) return cudaSuccess;
  for (Allocation** link = &state.allocations; lists_allocations() && *link; link = &(*link)->next) {
    if ((*link)->pointer != pointer) continue;
    if ((*link)->pooled && state.busy)
      __warpproof_unknown(
          "cudaFree does not wait for users of memory from cudaMallocAsync, so call cudaDeviceSynchronize first");
    *link = (*link)->next;
    break;
  }
  synchronize_all();
  __warpproof_release((void*)pointer, side);
  return cudaSuccess;
}

}  // namespace __warpproof

// What <<<...>>> compiles to. NVRTC hides these names behind empty macros.
#undef __cudaCDP2GetParameterBufferV2
#undef __cudaCDP2LaunchDeviceV2
extern "C" inline void* __cudaCDP2GetParameterBufferV2(void* kernel, dim3 grid, dim3 block, unsigned shared_bytes) {
  return __warpproof::configure(kernel, grid, block, shared_bytes);
}
extern "C" inline cudaError_t __cudaCDP2LaunchDeviceV2(void*, cudaStream_t stream) {
  return __warpproof::launch(stream);
}

// NVRTC declares these for kernels, with other meanings.
#define cudaMalloc __warpproof_cudaMalloc
#define cudaFree __warpproof_cudaFree
#define cudaMemcpyAsync __warpproof_cudaMemcpyAsync
#define cudaMemsetAsync __warpproof_cudaMemsetAsync
#define cudaDeviceSynchronize __warpproof_cudaDeviceSynchronize
#define cudaGetLastError __warpproof_cudaGetLastError
#define cudaPeekAtLastError __warpproof_cudaGetLastError
#define cudaGetErrorString __warpproof_cudaGetErrorString
#define cudaGetErrorName __warpproof_cudaGetErrorString
#define cudaStreamCreateWithFlags __warpproof_cudaStreamCreateWithFlags
#define cudaStreamDestroy __warpproof_cudaDestroy
#define cudaStreamWaitEvent __warpproof_cudaStreamWaitEvent
#define cudaEventCreateWithFlags __warpproof_cudaEventCreate
#define cudaEventCreate __warpproof_cudaEventCreate
#define cudaEventRecord __warpproof_cudaEventRecord
#define cudaEventDestroy __warpproof_cudaDestroy

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t size) {
  return __warpproof::allocate(pointer, size, __warpproof_device);
}
template <class T>
cudaError_t cudaMallocManaged(T** pointer, size_t size, unsigned = 0) {
  return __warpproof::allocate(pointer, size, __warpproof_managed);
}
template <class T>
cudaError_t cudaMallocHost(T** pointer, size_t size, unsigned = 0) {
  return __warpproof::allocate(pointer, size, __warpproof_pinned);
}
template <class T>
cudaError_t cudaHostAlloc(T** pointer, size_t size, unsigned) {
  return cudaMallocHost(pointer, size);
}
template <class T>
cudaError_t cudaHostGetDevicePointer(T** pointer, void* host, unsigned) {
  return *pointer = (T*)host, cudaSuccess;
}
template <class T>
cudaError_t cudaGetSymbolAddress(void** pointer, T& symbol) {
  return *pointer = (void*)&symbol, cudaSuccess;
}
inline cudaError_t cudaFree(const void* pointer) { return __warpproof::release(pointer, __warpproof_device); }
inline cudaError_t cudaFreeHost(const void* pointer) { return __warpproof::release(pointer, __warpproof_pinned); }

inline cudaError_t cudaMemcpy(void* target, const void* source, size_t size, cudaMemcpyKind kind) {
  return __warpproof::copy(target, source, size, kind, nullptr, true);
}
inline cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t size, cudaMemcpyKind kind,
                                   cudaStream_t stream = nullptr) {
  return __warpproof::copy(target, source, size, kind, stream, false);
}
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* source, size_t size, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpy((char*)&symbol + offset, source, size, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* target, const T& symbol, size_t size, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpy(target, (const char*)&symbol + offset, size, kind);
}
inline cudaError_t cudaMemset(void* target, int byte, size_t size) {
  return __warpproof::fill(target, byte, size, nullptr, true);
}
inline cudaError_t cudaMemsetAsync(void* target, int byte, size_t size, cudaStream_t stream = nullptr) {
  return __warpproof::fill(target, byte, size, stream, false);
}

template <class Kernel>
cudaError_t cudaLaunchKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes = 0,
                             cudaStream_t stream = nullptr) {
  return __warpproof::launch((const void*)kernel, grid, block, arguments, shared_bytes, stream, false);
}
template <class Kernel>
cudaError_t cudaLaunchCooperativeKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
  return __warpproof::launch((const void*)kernel, grid, block, arguments, shared_bytes, stream, true);
}
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  dim3 cluster(0, 0, 0);
  bool cooperative = false;
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    const auto& [id, padding, value] = config->attrs[i];
    if (id != cudaLaunchAttributeClusterDimension && id != cudaLaunchAttributeCooperative)
      __warpproof_unknown("this launch attribute is not modelled");
    if (id == cudaLaunchAttributeCooperative) cooperative = value.cooperative;
    else cluster = dim3(value.clusterDim.x, value.clusterDim.y, value.clusterDim.z);
  }
  return [&](Parameters... converted) {
    void* pointers[] = {&converted..., nullptr};
    return __warpproof::launch((const void*)kernel, config->gridDim, config->blockDim, pointers,
                               config->dynamicSmemBytes, config->stream, cooperative, cluster);
  }(arguments...);
}
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
  using namespace __warpproof;
  KernelAttributes* granted = attributes_of((const void*)kernel);
  if (!granted) granted = state.attributes = make(KernelAttributes{state.attributes, (const void*)kernel});
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) granted->allowed_shared = value;
  else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) granted->wide_clusters = value;
  else if (attribute != cudaFuncAttributePreferredSharedMemoryCarveout &&
           attribute != cudaFuncAttributeClusterSchedulingPolicyPreference)
    __warpproof_unknown("this kernel attribute is not modelled");
  return cudaSuccess;
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return __warpproof::create_stream(stream, flags);
}
inline cudaError_t cudaStreamCreate(cudaStream_t* stream) { return __warpproof::create_stream(stream, 0); }
inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags = 0) {
  using namespace __warpproof;
  return *event = (cudaEvent_t)(state.events = make(Handle{state.events, flags})), cudaSuccess;
}
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr) {
  __warpproof::handle(event)->recorded = true;
  __warpproof::handle(event)->awaited = false;
  return __warpproof_order_stream(event, __warpproof::enter(stream), true), cudaSuccess;
}
inline cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned = 0) {
  return __warpproof_order_stream(__warpproof::enter(stream), __warpproof::handle(event), false), cudaSuccess;
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return __warpproof::synchronize(__warpproof::enter(stream));
}
inline cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return __warpproof::synchronize(__warpproof::handle(event));
}
inline cudaError_t cudaDeviceSynchronize() { return __warpproof::synchronize_all(); }
inline cudaError_t cudaThreadSynchronize() { return __warpproof::synchronize_all(); }
inline cudaError_t cudaDeviceReset() {
  using namespace __warpproof;
  while (const Allocation* last = state.allocations)
    synchronize_all(), release(last->pointer, last->side == __warpproof_pinned ? last->side : __warpproof_device);
  state.reset_after_launch = state.launched;
  return synchronize_all();
}
inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  using namespace __warpproof;
  const auto is_timed = [](const Handle* event) { return event->recorded && !(event->flags & cudaEventDisableTiming); };
  if (!is_timed(handle(start)) || !is_timed(handle(stop))) return cudaErrorInvalidResourceHandle;
  const long long ticks = __warpproof_unknowable();
  *milliseconds = ticks;
  return cudaError_t(handle(stop)->awaited ? 0 : ticks % 2 * cudaErrorNotReady);
}
inline cudaError_t __warpproof_cudaDestroy(const void* stream_or_event) {
  return __warpproof::handle(stream_or_event)->destroyed = true, cudaSuccess;
}
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t error) { return error == cudaSuccess ? "no error" : "error"; }
template <class... Arguments>
cudaError_t cudaMemPrefetchAsync(Arguments...) {
  return cudaSuccess;
}
template <class... Arguments>
cudaError_t cudaMemAdvise(Arguments...) {
  return cudaSuccess;
}
template <class T>
cudaError_t cudaMallocAsync(T** pointer, size_t size, cudaStream_t stream) {
  using namespace __warpproof;
  // Until the stream gets here the memory is someone else's, as if undefined bytes were copied to it.
  allocate(pointer, size, __warpproof_device, true);
  return stream ? copy(*pointer, __warpproof_allocate(size, __warpproof_device), size, cudaMemcpyDeviceToDevice, stream,
                       false)
                : cudaSuccess;
}
template <class Kernel, class Preference>
cudaError_t cudaFuncSetCacheConfig(Kernel*, Preference) {
  return cudaSuccess;
}
inline cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return __warpproof_unknowable() % 2 ? cudaErrorNotReady : cudaStreamSynchronize(stream);
}
inline cudaError_t cudaEventQuery(cudaEvent_t event) {
  return __warpproof_unknowable() % 2 ? cudaErrorNotReady : cudaEventSynchronize(event);
}
inline cudaError_t cudaSetDeviceFlags(unsigned) { return cudaSuccess; }
