// No verdict rests on an order that the C++ library leaves open, or on where an exception is caught.
// expect: check -DCASE=0 => verified
// expect: check -DCASE=1 => unknown "unordered container"
// expect: check -DCASE=2 => unknown "stable_sort"
// expect: check -DCASE=3 => unknown "exception"
#include <algorithm>
#include <cassert>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <unordered_set>

int main() {
  std::unordered_set<int> seen{2, 1};
  assert(!seen.insert(1).second && seen.find(3) == seen.end() && seen.erase(2) && *seen.begin() == 1);
  seen.insert(2);
  if (CASE == 1) assert(*seen.begin() == 1);

  std::map<int, int> counts;
  int& five = counts[5];
  counts[1] = 1, counts[2] = 2, five = 7;
  assert(counts.at(5) == 7 && counts.at(1) == 1);

  std::pair<int, int> pairs[] = {{2, 0}, {1, 0}, {1, CASE == 2}};
  std::sort(pairs, pairs + 3, [](auto a, auto b) { return a.first < b.first; });

  char text[12];
  assert(snprintf(text, sizeof text, "%s %d %.2f %ld", "ab", -3, 0.5f, 1234L) == 15 && !strcmp(text, "ab -3 0.50 "));
  try {
    if (CASE == 3) throw std::runtime_error(text);
  } catch (const std::exception& error) {
    puts(error.what());
  } catch (...) {
    return 1;
  }
}
