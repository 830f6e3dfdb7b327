// Each thread backs off when it sees the other, and they can do so in step for ever.
// expect: check => violated non-termination "repeat for ever"
__device__ int interested;

__global__ void enter() {
  while (atomicAdd(&interested, 1) != 0) atomicSub(&interested, 1);
  atomicSub(&interested, 1);
}

int main() { enter<<<3, 1>>>(); }
