// An index past a local array is out of bounds, although the compiler puts another variable there.
// expect: check -DINDEX=3 => verified
// expect: check -DINDEX=4 => violated out-of-bounds
// expect: check -DINDEX=-1 => violated out-of-bounds
// expect: check -DINDEX=4 --engine z3 => violated out-of-bounds
struct Pair {
  int first, second;
};

__device__ void clear(int* item) { *item = 0; }

__global__ void overrun(int index) {
  Pair before{};
  int items[4] = {}, after[40] = {};
  clear(&before.second);
  items[index] = after[0];
}

int main() { overrun<<<1, 1>>>(INDEX); }
