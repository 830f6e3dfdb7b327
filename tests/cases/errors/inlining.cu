// Inlining stops, although it would double the code at every level.
// expect: check => unknown "too deep to inline"
// expect: check -DCHAIN => unknown "limit of 4 million"
template <int depth>
__device__ void chain() {
  if constexpr (depth > 0) chain<depth - 1>(), chain<depth - 1>();
}

__device__ void recursion() { recursion(), recursion(), recursion(); }

#ifdef CHAIN
__global__ void grow() { chain<40>(); }
#else
__global__ void grow() { recursion(); }
#endif

int main() { grow<<<1, 1>>>(); }
