// The counter's additions commute, yet they carry the synchronisation that protects the notes.
// expect: check => verified outcomes=1
__device__ int arrived, note[2], got[2];

__global__ void meet() {
  note[blockIdx.x] = 1;
  __threadfence();
  atomicAdd(&arrived, 1);
  while (*(volatile int*)&arrived < 2) {
  }
  __threadfence();
  got[blockIdx.x] = note[1 - blockIdx.x];
}

int main() { meet<<<2, 1>>>(); }
