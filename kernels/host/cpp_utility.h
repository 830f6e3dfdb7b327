// Stands in for <utility>, <type_traits>, <limits>, <functional> and <array>.
#pragma once

namespace std {

template <class T, T v>
struct integral_constant {
  static constexpr T value = v;
  constexpr operator T() const { return v; }
};
using true_type = integral_constant<bool, true>;
using false_type = integral_constant<bool, false>;

template <class A, class B>
struct is_same : false_type {};
template <class A>
struct is_same<A, A> : true_type {};
template <class A, class B>
constexpr bool is_same_v = is_same<A, B>::value;
template <class T, class... Any>
constexpr bool __is_any = (is_same_v<const T, const Any> || ...);
template <class T>
constexpr bool is_floating_point_v = __is_any<T, float, double>;
template <class T>
constexpr bool is_integral_v = __is_any<T, bool, char, signed char, unsigned char, short, unsigned short, int, unsigned,
                                        long, unsigned long, long long, unsigned long long>;
template <class T>
constexpr bool is_arithmetic_v = is_integral_v<T> || is_floating_point_v<T>;
template <class T>
constexpr bool is_signed_v = T(-1) < T(0);
template <class T>
constexpr bool is_unsigned_v = !is_signed_v<T>;
template <class T>
struct is_integral : integral_constant<bool, is_integral_v<T>> {};
template <class T>
struct is_floating_point : integral_constant<bool, is_floating_point_v<T>> {};
template <class T>
struct is_signed : integral_constant<bool, is_signed_v<T>> {};
template <bool, class T = void>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
  using type = T;
};
template <bool b, class T = void>
using enable_if_t = typename enable_if<b, T>::type;
template <bool, class A, class B>
struct conditional {
  using type = A;
};
template <class A, class B>
struct conditional<false, A, B> {
  using type = B;
};
template <bool b, class A, class B>
using conditional_t = typename conditional<b, A, B>::type;

template <class To, class From>
constexpr To bit_cast(const From& value) {
  return __builtin_bit_cast(To, value);
}

template <class T>
struct numeric_limits {
  static_assert(is_arithmetic_v<T>, "only the limits of built-in types can be read");
  static constexpr bool is_signed = is_signed_v<T>;
  static constexpr T max() {
    if constexpr (is_floating_point_v<T>) return sizeof(T) == 4 ? T(FLT_MAX) : T(DBL_MAX);
    else return T(~0ULL >> (64 - 8 * sizeof(T) + is_signed_v<T>));
  }
  static constexpr T lowest() { return is_floating_point_v<T> ? -max() : is_signed_v<T> ? -max() - 1 : 0; }
  static constexpr T min() { return is_floating_point_v<T> ? T(sizeof(T) == 4 ? FLT_MIN : DBL_MIN) : lowest(); }
  static constexpr T epsilon() { return T(sizeof(T) == 4 ? FLT_EPSILON : DBL_EPSILON); }
  static constexpr T infinity() { return is_floating_point_v<T> ? T(INFINITY) : 0; }
  static constexpr T quiet_NaN() { return is_floating_point_v<T> ? T(NAN) : 0; }
};

template <class T>
constexpr void swap(T& a, T& b) {
  T held = move(a);
  a = move(b);
  b = move(held);
}

template <class A, class B>
struct pair {
  A first{};
  B second{};
  constexpr bool operator==(const pair& other) const { return first == other.first && second == other.second; }
  constexpr bool operator<(const pair& other) const {
    return first < other.first || (!(other.first < first) && second < other.second);
  }
};
template <class A, class B>
constexpr pair<A, B> make_pair(A a, B b) {
  return {a, b};
}

template <class T, class From>
constexpr decltype(auto) __as(const From& value) {
  if constexpr (is_same_v<T, void> || is_same_v<T, From>) return value;
  else return T(value);
}
template <class T = void>
struct less {
  constexpr bool operator()(const auto& a, const auto& b) const { return __as<T>(a) < __as<T>(b); }
};
template <class T = void>
struct greater {
  constexpr bool operator()(const auto& a, const auto& b) const { return __as<T>(a) > __as<T>(b); }
};
template <class T = void>
struct plus {
  constexpr auto operator()(const auto& a, const auto& b) const { return __as<T>(__as<T>(a) + __as<T>(b)); }
};
template <class T = void>
struct multiplies {
  constexpr auto operator()(const auto& a, const auto& b) const { return __as<T>(__as<T>(a) * __as<T>(b)); }
};

template <class T, size_t n>
constexpr T* begin(T (&items)[n]) {
  return items;
}
template <class T, size_t n>
constexpr T* end(T (&items)[n]) {
  return items + n;
}
template <class T, size_t n>
constexpr size_t size(T (&)[n]) {
  return n;
}
template <class C>
constexpr auto begin(C& items) -> decltype(items.begin()) {
  return items.begin();
}
template <class C>
constexpr auto end(C& items) -> decltype(items.end()) {
  return items.end();
}
template <class C>
constexpr auto size(const C& items) -> decltype(items.size()) {
  return items.size();
}

template <class It>
constexpr ptrdiff_t distance(It first, It last) {
  if constexpr (requires { last - first; }) return last - first;
  ptrdiff_t count = 0;
  for (; first != last; ++first) ++count;
  return count;
}

template <class T, size_t n>
struct array {
  T items[n];
  using value_type = T;
  constexpr size_t size() const { return n; }
  constexpr T* data() const { return (T*)items; }
  constexpr T* begin() const { return data(); }
  constexpr T* end() const { return data() + n; }
  constexpr T& operator[](size_t index) const {
    assert(index < size());
    return data()[index];
  }
  constexpr bool operator==(const array&) const = default;
  constexpr void fill(const T& value) {
    for (T& item : items) item = value;
  }
};

}  // namespace std
