// The nearest result passes, but it is not the only one within the documented error.
// expect: check => violated assertion "exp may return"
#include <cassert>

__global__ void grow(float x) { assert(expf(x) == 2.7182817f); }

int main() { grow<<<1, 1>>>(1); }
