// A value shared between search states until one of them changes it. One search owns all copies,
// so the count needs no atomics.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <utility>

namespace warpproof {

template <class T>
class Shared {
 public:
  Shared() = default;
  explicit Shared(T value) : box_(new Box{{}, std::move(value)}) {}

  explicit operator bool() const { return bool(box_); }
  const T& operator*() const { return box_->value; }
  const T* operator->() const { return &box_->value; }
  bool same_as(const Shared& other) const { return box_ == other.box_; }

  T& edit() {
    if (!box_) *this = Shared(T{});
    else if (box_->use_count() > 1) *this = Shared(box_->value);
    return box_->value;
  }

 private:
  struct Box : boost::intrusive_ref_counter<Box, boost::thread_unsafe_counter> {
    Box(std::nullptr_t, T&& held) : value(std::move(held)) {}
    T value;
  };
  boost::intrusive_ptr<Box> box_;
};

}  // namespace warpproof
