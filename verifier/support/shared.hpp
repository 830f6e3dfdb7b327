// A value shared between search states until one of them changes it.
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
  Shared(const Shared&) = default;
  Shared(Shared&&) noexcept = default;
  Shared& operator=(Shared&&) noexcept = default;
  ~Shared() = default;
  // Neighbouring states have most parts in common, and several cores would fight over their counts.
  Shared& operator=(const Shared& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    if (!same_as(other)) box_ = other.box_;
    return *this;
  }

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
  struct Box : boost::intrusive_ref_counter<Box, boost::thread_safe_counter> {
    Box(std::nullptr_t, T&& held) : value(std::move(held)) {}
    T value;
  };
  boost::intrusive_ptr<Box> box_;
};

}  // namespace warpproof
