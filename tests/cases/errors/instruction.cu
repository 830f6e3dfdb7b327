// expect: check => unknown "instruction.cu:2: the instruction wgmma"
__global__ void multiply() { asm volatile("wgmma.fence.sync.aligned;"); }

int main() { multiply<<<1, 128>>>(); }
