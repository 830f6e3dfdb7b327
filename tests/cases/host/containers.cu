// The random numbers are the first that glibc and GCC's library give.
// expect: check => verified
#include <algorithm>
#include <cassert>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <vector>

int main() {
  std::vector<int> numbers{3, 1, 2, 3};
  const std::set<int> distinct(numbers.begin(), numbers.end());
  assert(distinct.size() == 3 && distinct.count(2) && *distinct.begin() == 1);
  std::map<int, int> counts;
  for (int number : numbers) ++counts[number];
  for (const auto& [number, count] : counts) assert(count == 1 + (number == 3));
  std::sort(numbers.begin(), numbers.end());
  assert(std::binary_search(numbers.begin(), numbers.end(), 2) && std::reduce(numbers.begin(), numbers.end()) == 9);
  assert("n=" + std::to_string(-120) == "n=-120");

  assert(std::accumulate(distinct.begin(), distinct.end(), 0.5, std::plus<int>()) == 6);
  const float terms[] = {1e8f, 0, -1e8f, 1};
  assert(std::reduce(terms, terms + 4) == 0 && std::accumulate(terms, terms + 4, 0.0f) == 1);

  std::mt19937 generator;
  assert(rand() == 1804289383 && generator() == 3499211612);
  assert(std::uniform_int_distribution<int>(1, 100)(generator) == 14);
  assert(std::uniform_real_distribution<float>(0, 2)(generator) == 1.81158388f);
}
