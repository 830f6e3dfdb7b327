// No modifier, type or operand is passed over.
// expect: check -DCASE=0 => verified
// expect: check -DCASE=1 => unknown "mixed types"
// expect: check -DCASE=2 => unknown "last operand"
// expect: check -DCASE=3 => unknown "this memory order"
// expect: check -DCASE=4 => unknown "lacks a scope"
// expect: check -DCASE=5 => unknown "a vector that acquires"
// expect: check -DCASE=6 => unknown "without .relaxed"
__device__ int2 cell;

__global__ void use() {
  asm volatile(".reg .f32 f; .reg .b16 h; .reg .b32 a, b; .reg .b64 policy;");
  asm volatile("createpolicy.fractional.L2::evict_last.b64 policy, 1.0;");
  asm volatile("ld.L2::cache_hint.b32 a, [%0], policy;" ::"l"(&cell));
  if (CASE == 1) asm volatile("add.f32.f16 f, h, f;");
  if (CASE == 2) asm volatile("add.u32 a, a, a, a;");
  if (CASE == 3) asm volatile("ld.release.b32 a, [%0];" ::"l"(&cell));
  if (CASE == 4) asm volatile("ld.acquire.b32 a, [%0];" ::"l"(&cell));
  if (CASE == 5) asm volatile("ld.acquire.gpu.v2.b32 {a, b}, [%0];" ::"l"(&cell));
  if (CASE == 6) asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed;");
}

int main() { use<<<1, 1>>>(); }
