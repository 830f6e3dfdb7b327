// The ternary heap sort, counting the nodes of a level with pow(). On the device pow(3, 1) may be just
// under 3, which truncates to 2, and so one parent is never sunk.
//
// expect: check => violated assertion "pow may return 2.99999999999999"
#include <cassert>
#include <cmath>

constexpr int size = 13;

__device__ void exchange(int& a, int& b) {
  const int held = a;
  a = b;
  b = held;
}

__device__ void sink(int* keys, int parent, int end) {
  while (3 * parent + 1 < end) {
    int child = 3 * parent + 1;
    for (int other = child + 1; other <= 3 * parent + 3 && other < end; ++other)
      if (keys[child] < keys[other]) child = other;
    if (keys[parent] >= keys[child]) return;
    exchange(keys[parent], keys[child]);
    parent = child;
  }
}

__global__ void sort(int* keys, double arity, double last_inner_level) {
  const int last_parent = int(pow(arity, last_inner_level));
  for (int parent = last_parent; parent >= 0; --parent) sink(keys, parent, size);
  for (int end = size - 1; end > 0; --end) {
    exchange(keys[0], keys[end]);
    sink(keys, 0, end);
  }
}

int main() {
  int* keys;
  cudaMallocManaged(&keys, size * sizeof(int));
  for (int i = 0; i < size; ++i) keys[i] = i;
  sort<<<1, 1>>>(keys, 3, 1);
  cudaDeviceSynchronize();
  for (int i = 0; i < size; ++i) assert(keys[i] == i);
}
