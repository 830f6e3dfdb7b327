// The vector has room for a third element, but holds two.
// expect: check => violated assertion
#include <vector>

int main() {
  std::vector<int> numbers;
  numbers.reserve(3);
  numbers.resize(2);
  numbers[2] = 1;
}
