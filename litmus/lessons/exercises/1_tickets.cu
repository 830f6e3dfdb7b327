// Every access here is atomic, yet two threads can get one ticket. Change only take_ticket.
#include <cassert>

__device__ int next_ticket, holders[3];

__device__ int take_ticket() {
  int ticket = atomicAdd(&next_ticket, 0);
  atomicAdd(&next_ticket, 1);
  return ticket;
}

__global__ void queue() { assert(atomicAdd(&holders[take_ticket()], 1) == 0); }

int main() { queue<<<3, 1>>>(); }

// expect: check => violated assertion
