// One atomic both reads the ticket and moves it on.
#include <cassert>

__device__ int next_ticket, holders[3];

__device__ int take_ticket() { return atomicAdd(&next_ticket, 1); }

__global__ void queue() { assert(atomicAdd(&holders[take_ticket()], 1) == 0); }

int main() { queue<<<3, 1>>>(); }

// expect: check => verified
