// The compiler may fuse the product into the sum, which then keeps the bit that rounding would lose.
// expect: check => violated assertion "fuse"
#include <cassert>

__global__ void residue(float a, float b) { assert(a * a - b == 0); }

int main() { residue<<<1, 1>>>(4097.0f, 4097.0f * 4097.0f); }
