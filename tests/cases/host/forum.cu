// What pasted programs do around their kernels.
// expect: check => verified outcomes=1 "prints"
#include <algorithm>
#include <chrono>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

using namespace std;

#define check(call) report((call), __FILE__, __LINE__)
inline void report(cudaError_t code, const char* file, int line) {
  if (code != cudaSuccess)
    throw runtime_error(string(cudaGetErrorString(code)) + " at " + file + ":" + to_string(line));
}

struct Point {
  float x, y;
  __host__ __device__ float dot(Point other) const { return x * other.x + y * other.y; }
};
__constant__ Point axis;
__managed__ int visited;

__global__ void project(const Point* points, float* lengths, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  lengths[i] = points[i].dot(axis);
  atomicAdd(&visited, 1);
}

int main() {
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, 0));
  mt19937 generator(42);
  uniform_int_distribution<int> coordinate(0, 9);
  const int n = 10;
  vector<Point> points;
  for (int i = 0; i < n; ++i) points.push_back({float(coordinate(generator)), float(i)});
  const Point diagonal{1, 1};
  check(cudaMemcpyToSymbol(axis, &diagonal, sizeof diagonal));
  Point* device_points;
  float* device_lengths;
  check(cudaMalloc(&device_points, n * sizeof(Point)));
  check(cudaMallocManaged(&device_lengths, n * sizeof(float)));
  check(cudaMemcpy(device_points, &points[0], n * sizeof(Point), cudaMemcpyHostToDevice));
  const auto start = chrono::high_resolution_clock::now();
  project<<<1, properties.warpSize>>>(device_points, device_lengths, n);
  check(cudaDeviceSynchronize());
  const chrono::duration<double, milli> elapsed = chrono::high_resolution_clock::now() - start;
  vector<float> lengths(device_lengths, device_lengths + n), expected(n);
  transform(points.begin(), points.end(), expected.begin(), [&](Point point) { return point.dot(diagonal); });
  const string verdict = lengths == expected && visited == n ? "PASSED" : "FAILED";
  cout << verdict << " in " << fixed << setprecision(1) << elapsed.count() << " ms\n";
  return verdict == "PASSED" ? 0 : 1;
}
