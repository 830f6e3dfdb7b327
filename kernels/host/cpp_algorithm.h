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
  if (first == last) return out;
  auto total = *first;
  for (*out++ = total; ++first != last; *out++ = total) total = total + *first;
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
  for (It item = first; item != last && ++item != last; ++first)
    if (before(*item, *first)) return false;
  return true;
}
template <class It, class Less = less<>>
constexpr void stable_sort(It first, It last, Less before = {}) {
  for (It next = first; next != last; ++next)
    for (It item = next; item != first && before(*item, item[-1]); --item) swap(*item, item[-1]);
}
template <class T>
constexpr T __copy(T value) {
  return value;
}
template <class T>
constexpr bool __surely_equal(const T& a, const T& b) {
  if constexpr (
      is_arithmetic_v<T> || requires { a.first == b.first && a.second == b.second && a == b; } ||
      requires { a.size() == b.size() && a == b; })
    return a == b;
  else return __has_unique_object_representations(T) && memcmp(&a, &b, sizeof a) == 0;
}
// Shell sort, which needs no recursion.
template <class It, class Less = less<>>
constexpr void sort(It first, It last, Less before = {}) {
  for (ptrdiff_t gap = (last - first) / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11)
    for (It next = first + gap; next != last; ++next)
      for (It item = next; item - first >= gap && before(*item, item[-gap]); item -= gap) swap(*item, item[-gap]);
  if constexpr (!is_arithmetic_v<decltype(__copy(*first))> || !(is_same_v<Less, less<>> || is_same_v<Less, greater<>>))
    for (It item = first; last - item > 1; ++item)
      if (!before(item[0], item[1]) && !__surely_equal(item[0], item[1]))
        __warpproof_unknown(
            "std::sort may put elements that tie in any order, so use std::stable_sort or break the tie");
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
// Groups the terms as GCC's library does.
template <class It, class T = decltype(__copy(*It())), class Fold = plus<>>
constexpr T reduce(It first, It last, T total = T(), Fold fold = {}) {
  for (; last - first >= 4; first += 4)
    total = fold(total, T(fold(T(fold(first[0], first[1])), T(fold(first[2], first[3])))));
  return accumulate(first, last, total, fold);
}
template <class It, class Test>
constexpr It partition_point(It first, It last, Test test) {
  while (first != last) {
    const It middle = first + (last - first) / 2;
    test(*middle) ? first = middle + 1 : last = middle;
  }
  return first;
}
template <class It, class T>
constexpr It lower_bound(It first, It last, const T& value) {
  return partition_point(first, last, [&](const auto& item) { return item < value; });
}
template <class It, class T>
constexpr It upper_bound(It first, It last, const T& value) {
  return partition_point(first, last, [&](const auto& item) { return !(value < item); });
}
template <class It, class T>
constexpr bool binary_search(It first, It last, const T& value) {
  first = lower_bound(first, last, value);
  return first != last && !(value < *first);
}
template <class It, class Other>
constexpr bool is_permutation(It first, It last, Other other) {
  return all_of(first, last, [&](const auto& item) {
    return count(first, last, item) == count(other, other + distance(first, last), item);
  });
}

}  // namespace std
