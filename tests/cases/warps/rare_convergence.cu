// Only one way of converging fails. With many lanes it is not tried, and the verdict must say so.
// expect: check -DLANES=8 => violated assertion
// expect: check -DLANES=16 --engine explore --timeout 20 => unknown "only some of the ways"
#include <cassert>

__global__ void converge() { assert(__activemask() != 0x5555 >> (16 - LANES)); }

int main() { converge<<<1, LANES>>>(); }
