// Heap sort with three children to a node, verified for every input of four keys.
//
// expect: check => verified
#include <cassert>
#include <warpproof.cuh>

constexpr int size = 4, arity = 3;

__device__ void exchange(int& a, int& b) {
  const int held = a;
  a = b;
  b = held;
}

__device__ void sink(int* keys, int parent, int end) {
  while (arity * parent + 1 < end) {
    int child = arity * parent + 1;
    for (int other = child + 1; other <= arity * parent + arity && other < end; ++other)
      if (keys[child] < keys[other]) child = other;
    if (keys[parent] >= keys[child]) return;
    exchange(keys[parent], keys[child]);
    parent = child;
  }
}

__global__ void sort(int* keys) {
  for (int parent = (size - 2) / arity; parent >= 0; --parent) sink(keys, parent, size);
  for (int end = size - 1; end > 0; --end) {
    exchange(keys[0], keys[end]);
    sink(keys, 0, end);
  }
}

int main() {
  int* keys;
  cudaMallocManaged(&keys, size * sizeof(int));
  // Any one value occurs as often afterwards as before, so the result is a permutation.
  const int witness = warpproof::any<int>();
  int occurrences = 0;
  for (int i = 0; i < size; ++i) occurrences += (keys[i] = warpproof::any<int>()) == witness;
  sort<<<1, 1>>>(keys);
  cudaDeviceSynchronize();
  for (int i = 0; i < size; ++i) occurrences -= keys[i] == witness;
  for (int i = 1; i < size; ++i) assert(keys[i - 1] <= keys[i]);
  assert(occurrences == 0);
}
