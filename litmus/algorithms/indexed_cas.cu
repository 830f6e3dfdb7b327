// Compare-and-swap on an element of an array, for the four integer types. Two threads compete for
// each element, and exactly one wins. With IGNORE_INDEX every thread swaps element 0.
//
// expect: check => verified
// expect: check -DIGNORE_INDEX => violated assertion
#include <cassert>
#include <type_traits>

template <class T>
__device__ T swap_at(T* array, int index, T expected, T desired) {
#ifdef IGNORE_INDEX
  index = 0;
#endif
  using Bits = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  return T(atomicCAS((Bits*)&array[index], Bits(expected), Bits(desired)));
}

template <class T>
__global__ void claim(T* owners, T vacant, int* wins) {
  const int index = threadIdx.x / 2;
  if (swap_at(owners, index, vacant, T(threadIdx.x)) == vacant) atomicAdd(&wins[index], 1);
}

template <class T>
void check(T vacant) {
  T* owners;
  int* wins;
  cudaMallocManaged(&owners, 2 * sizeof(T));
  cudaMallocManaged(&wins, 2 * sizeof(int));
  for (int i = 0; i < 2; ++i) owners[i] = vacant, wins[i] = 0;
  claim<<<1, 4>>>(owners, vacant, wins);
  cudaDeviceSynchronize();
  for (int i = 0; i < 2; ++i) {
    assert(wins[i] == 1 && owners[i] / 2 == T(i));
    owners[i] = 0;
  }
}

int main() {
  check<int>(-1);
  check<unsigned>(0x80000000u);
  check<long long>(-(1LL << 40));
  check<unsigned long long>(1ULL << 63);
}
