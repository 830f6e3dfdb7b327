name: warpproof
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=13
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - libz3=5.1
  - catch2=3
  - cli11=2.7
  - fmt=12.2
  - nlohmann_json=3.12
  - libboost-headers=1.91
  - xxhash=0.8
  - cuda-version=13.0
  - cuda-nvrtc-dev
  - cuda-cudart-dev
  - cuda-cccl
  - cuda-crt-dev_linux-64
  - cuda-driver-dev
  - cuda-nvcc-impl
  - python=3.11
