// Stands in for <set>, <map> and their unordered kin, as sorted vectors. Unlike the real ones, an
// insertion invalidates references, and the unordered ones iterate in order.
#pragma once

#include "cpp_vector.h"

namespace std {

template <class Key, class Item>
class __sorted {
 public:
  __sorted() = default;
  template <class Source>
  __sorted(Source* first, Source* last) {
    for (; first != last; ++first) insert(*first);
  }
  __sorted(initializer_list<Item> items) : __sorted(items.begin(), items.end()) {}

  size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  Item* begin() const { return items_.begin(); }
  Item* end() const { return items_.end(); }
  Item* lower_bound(const Key& key) const {
    Item *low = begin(), *high = end();
    while (low != high) {
      Item* middle = low + (high - low) / 2;
      key_of(*middle) < key ? low = middle + 1 : high = middle;
    }
    return low;
  }
  Item* find(const Key& key) const {
    Item* found = lower_bound(key);
    return found == end() || key < key_of(*found) ? end() : found;
  }
  size_t count(const Key& key) const { return find(key) != end(); }
  bool contains(const Key& key) const { return count(key); }
  pair<Item*, bool> insert(const Item& item) {
    const bool fresh = !contains(key_of(item));
    if (fresh) items_.insert(lower_bound(key_of(item)), &item, &item + 1);
    return {find(key_of(item)), fresh};
  }
  size_t erase(const Key& key) { return contains(key) && (items_.erase(find(key), find(key) + 1), true); }
  bool operator==(const __sorted& other) const { return items_ == other.items_; }

 private:
  static const Key& key_of(const Item& item) {
    if constexpr (is_same_v<Key, Item>) return item;
    else return item.first;
  }

  vector<Item> items_;
};

template <class Key>
using set = __sorted<Key, Key>;
template <class Key>
using unordered_set = set<Key>;

template <class Key, class T>
struct map : __sorted<Key, pair<Key, T>> {
  using __sorted<Key, pair<Key, T>>::__sorted;
  T& operator[](const Key& key) { return this->insert({key, T()}).first->second; }
  T& at(const Key& key) const { return this->find(key)->second; }
};
template <class Key, class T>
using unordered_map = map<Key, T>;

}  // namespace std
