// Questions about the GPU. There is one, and it can run code for compute capability 9.0. What is the same
// on all such GPUs has a value; the rest is unknowable, between limits that leave room for future ones.
#pragma once

// The examples are for the GPUs in verifier/ptx/example.hpp.
extern "C" int __warpproof_property_int(int least, int most, int on_h100, int on_rtx_5090);
extern "C" int __warpproof_other_property();
extern "C" size_t __warpproof_property_size(size_t least, size_t most, size_t on_h100, size_t on_rtx_5090);

#define cudaDeviceProp __warpproof_cudaDeviceProp
struct cudaDeviceProp {
  char name[256];
  int warpSize, maxThreadsPerBlock, regsPerBlock, maxThreadsDim[3], maxGridSize[3];
  int cooperativeLaunch, clusterLaunch, managedMemory, canMapHostMemory, unifiedAddressing, concurrentKernels;
  size_t sharedMemPerBlock, totalConstMem, totalGlobalMem, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  int major, minor, multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, l2CacheSize;
};

inline cudaError_t cudaSetDevice(int device) {
  if (device != 0) __warpproof_unknown("only programs for one GPU can be checked");
  return cudaSuccess;
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {
      .name = "GPU",
      .warpSize = 32,
      .maxThreadsPerBlock = 1024,
      .regsPerBlock = 65536,
      .maxThreadsDim = {1024, 1024, 64},
      .maxGridSize = {2147483647, 65535, 65535},
      .cooperativeLaunch = 1,
      .clusterLaunch = 1,
      .managedMemory = 1,
      .canMapHostMemory = 1,
      .unifiedAddressing = 1,
      .concurrentKernels = 1,
      .sharedMemPerBlock = 48 << 10,
      .totalConstMem = 64 << 10,
      .totalGlobalMem = __warpproof_property_size(1UL << 31, 1UL << 50, 79UL << 30, 31UL << 30),
      .sharedMemPerBlockOptin = __warpproof_property_size(99 << 10, 1 << 24, 227 << 10, 99 << 10),
      .sharedMemPerMultiprocessor = __warpproof_property_size(100 << 10, 1 << 24, 228 << 10, 100 << 10),
      .major = __warpproof_property_int(9, 999, 9, 12),
      .minor = __warpproof_property_int(0, 9, 0, 0),
      .multiProcessorCount = __warpproof_property_int(4, 1 << 14, 132, 170),
      .maxThreadsPerMultiProcessor = __warpproof_property_int(1024, 1 << 14, 2048, 1536),
      .maxBlocksPerMultiProcessor = __warpproof_property_int(16, 1 << 10, 32, 24),
      .l2CacheSize = __warpproof_property_int(1 << 20, 2147483647, 50 << 20, 96 << 20),
  };
  return cudaSetDevice(device);
}

// NVRTC declares these for kernels, with other meanings.
#define cudaDeviceGetAttribute __warpproof_cudaDeviceGetAttribute
#define cudaGetDevice __warpproof_cudaGetDevice
#define cudaGetDeviceCount __warpproof_cudaGetDeviceCount

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  cudaDeviceProp gpu;
  cudaGetDeviceProperties(&gpu, device);
  switch (which) {
    case cudaDevAttrWarpSize: *value = gpu.warpSize; break;
    case cudaDevAttrMaxThreadsPerBlock: *value = gpu.maxThreadsPerBlock; break;
    case cudaDevAttrMaxRegistersPerBlock: *value = gpu.regsPerBlock; break;
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
    case cudaDevAttrMaxBlockDimZ: *value = gpu.maxThreadsDim[which - cudaDevAttrMaxBlockDimX]; break;
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ: *value = gpu.maxGridSize[which - cudaDevAttrMaxGridDimX]; break;
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrClusterLaunch:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrConcurrentKernels: *value = 1; break;
    case cudaDevAttrMaxSharedMemoryPerBlock: *value = gpu.sharedMemPerBlock; break;
    case cudaDevAttrTotalConstantMemory: *value = gpu.totalConstMem; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = gpu.sharedMemPerBlockOptin; break;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: *value = gpu.sharedMemPerMultiprocessor; break;
    case cudaDevAttrComputeCapabilityMajor: *value = gpu.major; break;
    case cudaDevAttrComputeCapabilityMinor: *value = gpu.minor; break;
    case cudaDevAttrMultiProcessorCount: *value = gpu.multiProcessorCount; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = gpu.maxThreadsPerMultiProcessor; break;
    case cudaDevAttrMaxBlocksPerMultiprocessor: *value = gpu.maxBlocksPerMultiProcessor; break;
    case cudaDevAttrL2CacheSize: *value = gpu.l2CacheSize; break;
    default: *value = __warpproof_other_property();
  }
  return cudaSuccess;
}

inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
