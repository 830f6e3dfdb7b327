// Stands in for <algorithm> and <numeric>.
#pragma once

#include "cpp_utility.h"

namespace std {

template <class T>
constexpr const T& min(const T& a, const T& b) {
  return b < a ? b : a;
}
template <class T>
constexpr const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}
template <class T>
constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return min(max(value, low), high);
}

template <class It, class Test>
constexpr It find_if(It first, It last, Test test) {
  while (first != last && !test(*first)) ++first;
  return first;
}
template <class It, class T>
constexpr It find(It first, It last, const T& value) {
  return find_if(first, last, [&](auto& item) { return item == value; });
}
template <class It, class Test>
constexpr bool any_of(It first, It last, Test test) {
  return find_if(first, last, test) != last;
}
template <class It, class Test>
constexpr bool none_of(It first, It last, Test test) {
  return !any_of(first, last, test);
}
template <class It, class Test>
constexpr bool all_of(It first, It last, Test test) {
  return none_of(first, last, [&](auto& item) { return !test(item); });
}

template <class It, class Visit>
constexpr Visit for_each(It first, It last, Visit visit) {
  for (; first != last; ++first) visit(*first);
  return visit;
}
template <class It, class T>
constexpr void fill(It first, It last, const T& value) {
  for_each(first, last, [&](auto& item) { item = value; });
}
template <class It, class T>
constexpr It fill_n(It first, size_t count, const T& value) {
  return fill(first, first + count, value), first + count;
}
template <class It, class T>
constexpr void iota(It first, It last, T value) {
  for_each(first, last, [&](auto& item) { item = value++; });
}
template <class It, class Make>
constexpr void generate(It first, It last, Make make) {
  for_each(first, last, [&](auto& item) { item = make(); });
}
template <class It, class Out, class Map>
constexpr Out transform(It first, It last, Out out, Map map) {
  return for_each(first, last, [&](auto& item) { *out++ = map(item); }), out;
}
template <class It, class Other, class Out, class Map>
constexpr Out transform(It first, It last, Other other, Out out, Map map) {
  return transform(first, last, out, [&](auto& item) { return map(item, *other++); });
}
template <class It, class Out>
constexpr Out copy(It first, It last, Out out) {
  return transform(first, last, out, [](auto& item) { return item; });
}
template <class It, class Out>
constexpr Out copy_n(It first, size_t count, Out out) {
  return copy(first, first + count, out);
}
template <class It, class Out, class Test>
constexpr Out copy_if(It first, It last, Out out, Test test) {
  for (; first != last; ++first)
    if (test(*first)) *out++ = *first;
  return out;
}

template <class It, class T, class Fold = plus<>>
constexpr T accumulate(It first, It last, T total, Fold fold = {}) {
  return for_each(first, last, [&](auto& item) { total = fold(total, item); }), total;
}
template <class It, class Other, class T>
constexpr T inner_product(It first, It last, Other other, T total) {
  return accumulate(first, last, total, [&](T sum, auto& item) { return sum + item * *other++; });
}
template <class It, class Out>
constexpr Out partial_sum(It first, It last, Out out) {
  for (It item = first; item != last; ++item, ++out) *out = item == first ? *item : out[-1] + *item;
  return out;
}
template <class It, class Out>
constexpr Out inclusive_scan(It first, It last, Out out) {
  return partial_sum(first, last, out);
}
template <class It, class Out, class T>
constexpr Out exclusive_scan(It first, It last, Out out, T total) {
  return transform(first, last, out, [&](auto item) {
    const T before = total;
    total = total + item;
    return before;
  });
}
template <class It, class Test>
constexpr ptrdiff_t count_if(It first, It last, Test test) {
  return accumulate(first, last, ptrdiff_t(0), [&](ptrdiff_t count, auto& item) { return count + bool(test(item)); });
}
template <class It, class T>
constexpr ptrdiff_t count(It first, It last, const T& value) {
  return count_if(first, last, [&](auto& item) { return item == value; });
}
template <class It, class Other>
constexpr bool equal(It first, It last, Other other) {
  return all_of(first, last, [&](auto& item) { return item == *other++; });
}

template <class It, class Less = less<>>
constexpr It min_element(It first, It last, Less before = {}) {
  It least = first;
  for (; first != last; ++first)
    if (before(*first, *least)) least = first;
  return least;
}
template <class It, class Less = less<>>
constexpr It max_element(It first, It last, Less before = {}) {
  return min_element(first, last, [&](auto& a, auto& b) { return before(b, a); });
}
template <class It, class Less = less<>>
constexpr bool is_sorted(It first, It last, Less before = {}) {
  for (It item = first; item != last; ++item)
    if (item != first && before(*item, item[-1])) return false;
  return true;
}
template <class It, class Less = less<>>
constexpr void stable_sort(It first, It last, Less before = {}) {
  for (It next = first; next != last; ++next)
    for (It item = next; item != first && before(*item, item[-1]); --item) swap(*item, item[-1]);
}
// Shell sort, which needs no recursion.
template <class It, class Less = less<>>
constexpr void sort(It first, It last, Less before = {}) {
  for (ptrdiff_t gap = (last - first) / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11)
    for (It next = first + gap; next != last; ++next)
      for (It item = next; item - first >= gap && before(*item, item[-gap]); item -= gap) swap(*item, item[-gap]);
}
template <class It>
constexpr void reverse(It first, It last) {
  while (last - first > 1) swap(*first++, *--last);
}
template <class It>
constexpr It adjacent_find(It first, It last) {
  for (; last - first > 1; ++first)
    if (first[0] == first[1]) return first;
  return last;
}
template <class It>
constexpr It unique(It first, It last) {
  It out = first;
  for (It item = first; item != last; ++item)
    if (out == first || !(out[-1] == *item)) *out++ = *item;
  return out;
}

template <class T>
constexpr T min(initializer_list<T> items) {
  return *min_element(items.begin(), items.end());
}
template <class T>
constexpr T max(initializer_list<T> items) {
  return *max_element(items.begin(), items.end());
}
template <class It, class... Rest>
constexpr auto reduce(It first, It last, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) return accumulate(first, last, decltype (*first + *first)());
  else return accumulate(first, last, rest...);
}
template <class It, class T>
constexpr It lower_bound(It first, It last, const T& value) {
  return find_if(first, last, [&](const auto& item) { return !(item < value); });
}
template <class It, class T>
constexpr It upper_bound(It first, It last, const T& value) {
  return find_if(first, last, [&](const auto& item) { return value < item; });
}
template <class It, class T>
constexpr bool binary_search(It first, It last, const T& value) {
  return lower_bound(first, last, value) != upper_bound(first, last, value);
}
template <class It, class Other>
constexpr bool is_permutation(It first, It last, Other other) {
  return all_of(first, last, [&](const auto& item) {
    return count(first, last, item) == count(other, other + (last - first), item);
  });
}
template <class It>
constexpr auto distance(It first, It last) {
  return last - first;
}

}  // namespace std
