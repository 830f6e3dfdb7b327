// The last operand of cp.async is a number of bytes or a predicate, and only those bytes are read.
// expect: check -DFAULT=0 => verified
// expect: check -DFAULT=1 => violated assertion "larger than the copy"
// expect: check -DFAULT=2 => violated misaligned-access
#include <cassert>

__device__ char bytes[10] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};

__device__ long long fetch(const char* source, int size, int ignored) {
  __shared__ long long slot;
  const unsigned target = __cvta_generic_to_shared(&slot);
  if (size) asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(target), "l"(source), "r"(size));
  else
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; cp.async.ca.shared.global [%0], [%1], 8, p; }" ::"r"(target),
                 "l"(source), "r"(ignored));
  asm volatile("cp.async.wait_all;" ::: "memory");
  return slot;
}

__global__ void copy() {
  assert(fetch(bytes, 0, false) == 0x0807060504030201 && fetch(bytes, 0, true) == 0);
  assert(fetch(bytes + 8, 2, false) == 0x0a09);
  fetch(bytes + (FAULT == 2 ? 4 : 0), FAULT == 1 ? 9 : 4, false);
}

int main() { copy<<<1, 1>>>(); }
