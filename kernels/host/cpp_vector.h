// Stands in for <vector>, and for the unique_ptr of <memory>.
#pragma once

#include "cpp_utility.h"

namespace std {

template <class T>
class vector {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = T*;
  using const_iterator = const T*;

  vector() = default;
  explicit vector(size_t count, const T& value = T()) { resize(count, value); }
  template <class It>
    requires(!is_arithmetic_v<It>)
  vector(It first, It last) {
    insert(end(), first, last);
  }
  vector(initializer_list<T> items) : vector(items.begin(), items.end()) {}
  vector(const vector& other) : vector(other.begin(), other.end()) {}
  vector(vector&& other) { swap(other); }
  vector& operator=(vector other) { return swap(other), *this; }
  ~vector() { clear(), free(items_); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() const { return items_; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  const T* cbegin() const { return begin(); }
  const T* cend() const { return end(); }
  T& front() const { return (*this)[0]; }
  T& back() const { return (*this)[size_ - 1]; }
  T& operator[](size_t index) const {
    assert(index < size());
    return items_[index];
  }
  T& at(size_t index) const {
    if (index >= size()) __warpproof_throwing();
    return (*this)[index];
  }

  void swap(vector& other) {
    std::swap(items_, other.items_), std::swap(size_, other.size_), std::swap(room_, other.room_);
  }
  void reserve(size_t count) {
    if (count <= room_) return;
    T* larger = (T*)malloc(count * sizeof(T));
    for (size_t i = 0; i < size_; ++i) new (larger + i) T(move(items_[i])), items_[i].~T();
    free(items_);
    items_ = larger, room_ = count;
  }
  void push_back(T value) {
    grow_by(1);
    new (items_ + size_++) T(move(value));
  }
  template <class... Parts>
  void emplace_back(Parts&&... parts) {
    push_back(T(forward<Parts>(parts)...));
  }
  void pop_back() { back().~T(), --size_; }
  void clear() {
    while (size_) pop_back();
  }
  void resize(size_t count, T value = T()) {
    if (count > size_) grow_by(count - size_);
    for (size_t i = size_; i < count; ++i) new (items_ + i) T(value);
    while (size_ > count) pop_back();
    size_ = count;
  }
  void assign(size_t count, T value) { clear(), resize(count, value); }
  template <class It>
  void insert(T* position, It first, It last) {
    const size_t index = position - items_, count = distance(first, last);
    grow_by(count);
    for (; first != last; ++first) push_back(*first);
    for (size_t moved = 0; moved < count; ++moved)
      for (size_t i = size_ - count + moved; i > index + moved; --i) std::swap(items_[i], items_[i - 1]);
  }
  T* erase(T* first, T* last) {
    for (T *to = first, *from = last; from != end();) *to++ = move(*from++);
    for (T* gone = first; gone != last; ++gone) pop_back();
    return first;
  }

  bool operator==(const vector& other) const {
    for (size_t i = 0; i < size_ && size_ == other.size_; ++i)
      if (!(items_[i] == other.items_[i])) return false;
    return size_ == other.size_;
  }

 private:
  // As in GCC's library, so that the same pointers are left dangling.
  void grow_by(size_t count) {
    if (size_ + count > room_) reserve(size_ + (count > size_ ? count : size_));
  }

  T* items_ = nullptr;
  size_t size_ = 0, room_ = 0;
};

template <class T>
class unique_ptr;

template <class T>
class unique_ptr<T[]> {
 public:
  explicit unique_ptr(T* items = nullptr) : items_(items) {}
  unique_ptr(unique_ptr&& other) : items_(other.items_) { other.items_ = nullptr; }
  ~unique_ptr() { delete[] items_; }
  T* get() const { return items_; }
  T& operator[](size_t index) const { return items_[index]; }

 private:
  T* items_;
};

template <class T>
struct __element;
template <class T>
struct __element<T[]> {
  using type = T;
};
template <class T>
unique_ptr<T> make_unique(size_t count) {
  return unique_ptr<T>(new typename __element<T>::type[count]());
}

}  // namespace std
