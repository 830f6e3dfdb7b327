find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/unordered/unordered_flat_map.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_path(Z3_INCLUDE_DIR z3++.h REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)

# NVRTC and the driver are loaded at run time, so the build needs only their headers. Looking for
# the library itself passes over toolkits that have nvcc but no NVRTC.
set(toolkits ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH}
    $ENV{CONDA_PREFIX}/targets/x86_64-linux /usr/local/cuda)
find_library(NVRTC_LIBRARY nvrtc HINTS ${toolkits} PATH_SUFFIXES lib lib64)
if(NVRTC_LIBRARY)
  file(REAL_PATH "${NVRTC_LIBRARY}" nvrtc_path)
  find_path(NVRTC_INCLUDE_DIR nvrtc.h HINTS "${nvrtc_path}/../../include" ${toolkits} PATH_SUFFIXES include)
endif()
if(NOT NVRTC_LIBRARY OR NOT NVRTC_INCLUDE_DIR)
  message(FATAL_ERROR
    "NVRTC was not found. Install CUDA 12.4 or later with it (NVIDIA's or conda-forge's package "
    "cuda-nvrtc-dev; Debian's and Ubuntu's nvidia-cuda-dev), and set CUDAToolkit_ROOT to the folder "
    "that holds include/nvrtc.h if that is not /usr/local/cuda.")
endif()
