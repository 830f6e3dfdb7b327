// Stands in for <set>, <map> and their unordered kin, as sorted vectors of pointers to the items.
#pragma once

#include "cpp_vector.h"

namespace std {

template <class Key, class Item, bool ordered>
class __tree {
 public:
  // Holds the item and not its position, so that it outlasts insertions.
  struct iterator {
    const __tree* tree;
    Item* item;

    Item& operator*() const { return *item; }
    Item* operator->() const { return item; }
    bool operator==(const iterator& other) const { return item == other.item; }
    iterator& operator++() { return *this = tree->in_order(tree->position(key_of(*item)) + 1); }
    iterator& operator--() { return *this = tree->in_order((item ? tree->position(key_of(*item)) : tree->size()) - 1); }
    iterator operator++(int) {
      const iterator before = *this;
      return ++*this, before;
    }
  };
  using const_iterator = iterator;

  __tree() = default;
  template <class It>
  __tree(It first, It last) {
    insert(first, last);
  }
  __tree(initializer_list<Item> items) : __tree(items.begin(), items.end()) {}
  __tree(const __tree& other) {
    for (const Item* item : other.items_) insert(*item);
  }
  __tree& operator=(__tree other) { return items_.swap(other.items_), *this; }
  ~__tree() { clear(); }

  size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  iterator begin() const { return in_order(0); }
  iterator end() const { return {this, nullptr}; }
  iterator lower_bound(const Key& key) const { return in_order(position(key)); }
  iterator find(const Key& key) const { return found_at(position(key), key); }
  size_t count(const Key& key) const { return find(key) != end(); }
  bool contains(const Key& key) const { return count(key); }

  pair<iterator, bool> insert(const Item& item) {
    const size_t index = position(key_of(item));
    if (const iterator found = found_at(index, key_of(item)); found != end()) return {found, false};
    Item* added = new Item(item);
    items_.insert(items_.begin() + index, &added, &added + 1);
    return {{this, added}, true};
  }
  template <class It>
  void insert(It first, It last) {
    for (; first != last; ++first) insert(*first);
  }
  size_t erase(const Key& key) {
    if (!contains(key)) return 0;
    Item** slot = items_.begin() + position(key);
    delete *slot;
    return items_.erase(slot, slot + 1), 1;
  }
  void clear() {
    for (; !empty(); items_.pop_back()) delete items_.back();
  }

  bool operator==(const __tree& other) const {
    for (size_t i = 0; i < size() && size() == other.size(); ++i)
      if (!(*items_[i] == *other.items_[i])) return false;
    return size() == other.size();
  }

 private:
  static const Key& key_of(const Item& item) {
    if constexpr (is_same_v<Key, Item>) return item;
    else return item.first;
  }

  size_t position(const Key& key) const {
    size_t low = 0, high = size();
    while (low != high) {
      const size_t middle = low + (high - low) / 2;
      key_of(*items_[middle]) < key ? low = middle + 1 : high = middle;
    }
    return low;
  }
  iterator found_at(size_t index, const Key& key) const {
    return index == size() || key < key_of(*items_[index]) ? end() : iterator{this, items_[index]};
  }
  iterator in_order(size_t index) const {
    if (!ordered && size() > 1)
      __warpproof_unknown("an unordered container may be visited in any order, so use std::map or std::set");
    return index == size() ? end() : iterator{this, items_[index]};
  }

  vector<Item*> items_;
};

template <class Key, class T, bool ordered>
struct __map : __tree<Key, pair<Key, T>, ordered> {
  using __tree<Key, pair<Key, T>, ordered>::__tree;
  T& operator[](const Key& key) { return this->insert({key, T()}).first->second; }
  T& at(const Key& key) const {
    if (!this->contains(key)) __warpproof_throwing();
    assert(this->contains(key));
    return this->find(key)->second;
  }
};

template <class Key>
using set = __tree<Key, Key, true>;
template <class Key>
using unordered_set = __tree<Key, Key, false>;
template <class Key, class T>
using map = __map<Key, T, true>;
template <class Key, class T>
using unordered_map = __map<Key, T, false>;

}  // namespace std
