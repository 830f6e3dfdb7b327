#include "verifier/explore/memory.hpp"

#include <cstring>

namespace warpproof::explore {

Bytes::Page Bytes::blank() const {
  Page page;
  page.poison.fill(blank_poison_);
  return page;
}

Word Bytes::load(uint64_t offset, unsigned size) const {
  const uint64_t index = offset / page_bytes, at = offset % page_bytes;
  if (const unsigned room = page_bytes - at; size > room)
    return load(offset, room).with(room, size - room, load(offset + room, size - room));
  if (index >= pages_.size() || !pages_[index]) return blank_poison_ ? Word::undefined(8 * size) : Word{};
  Word value;
  std::memcpy(&value.bits, &pages_[index]->bits[at], size);
  std::memcpy(&value.poison, &pages_[index]->poison[at], size);
  return value;
}

void Bytes::store(uint64_t offset, unsigned size, Word value) {
  const uint64_t index = offset / page_bytes, at = offset % page_bytes;
  if (const unsigned room = page_bytes - at; size > room) {
    store(offset, room, value);
    return store(offset + room, size - room, value.part(room, size - room));
  }
  if (index >= pages_.size()) pages_.resize(index + 1);
  if (!pages_[index]) pages_[index] = Shared(blank());
  Page& page = pages_[index].edit();
  std::memcpy(&page.bits[at], &value.bits, size);
  std::memcpy(&page.poison[at], &value.poison, size);
  page.print.reset();
  print_.reset();
}

void Bytes::copy(uint64_t offset, const Bytes& source, uint64_t source_offset, uint64_t size) {
  for (uint64_t done = 0; done < size; done += 8) {
    const unsigned count = std::min<uint64_t>(8, size - done);
    store(offset + done, count, source.load(source_offset + done, count));
  }
}

void Bytes::fill(uint64_t offset, uint64_t size, Word byte) {
  const bool blanks = byte.bits == 0 && uint8_t(byte.poison) == blank_poison_;
  for (uint64_t done = 0; done < size && !(blanks && offset + done >= extent()); done += 8)
    store(offset + done, std::min<uint64_t>(8, size - done), byte);
}

Fingerprint Bytes::print() const {
  if (print_) return *print_;
  Fingerprint sum;
  for (size_t index = 0; index < pages_.size(); ++index) {
    if (!pages_[index]) continue;
    const Page& page = *pages_[index];
    if (!page.print) {
      const Page untouched = blank();
      const Fingerprint content = fingerprint_bytes(&page, sizeof page.bits + sizeof page.poison);
      page.print = page.bits == untouched.bits && page.poison == untouched.poison
                       ? Fingerprint{}
                       : fingerprint(index, content.low, content.high);
    }
    sum += *page.print;
  }
  return *(print_ = sum);
}

const Granule* Object::find_granule(uint64_t offset) const {
  const uint64_t index = offset / page_bytes;
  return index < shadow.size() && shadow[index] ? &(*shadow[index])[offset % page_bytes / granule_bytes] : nullptr;
}

Granule& Object::granule(uint64_t offset) {
  if (offset / page_bytes >= shadow.size()) shadow.resize(offset / page_bytes + 1);
  return shadow[offset / page_bytes].edit()[offset % page_bytes / granule_bytes];
}

const Object* Memory::find(uint64_t address) const {
  if (address::space(address) == Space::Global)
    return address::object(address) < globals.size() ? &*globals[address::object(address)] : nullptr;
  const auto found = shared.find(start_of(address));
  return found == shared.end() ? nullptr : &*found->second;
}

Object& Memory::edit(uint64_t address) {
  changed();
  return (address::space(address) == Space::Global ? globals[address::object(address)] : shared[start_of(address)])
      .edit();
}

Word Memory::load(uint64_t address, unsigned size) const {
  const Object* object = find(address);
  return object ? object->bytes.load(address::offset(address), size) : Word::undefined(8 * size);
}

Fingerprint Memory::print() const {
  if (print_) return *print_;
  Fingerprint sum;
  for (size_t index = 0; index < globals.size(); ++index) {
    const Object& object = *globals[index];
    const Fingerprint content = object.bytes.print();
    sum += fingerprint(index, object.size, object.side, object.freed, content.low, content.high);
  }
  for (const auto& [start, object] : shared)
    if (const Fingerprint content = object->bytes.print(); content != Fingerprint{})
      sum += fingerprint(start, content.low, content.high);
  return *(print_ = sum);
}

}  // namespace warpproof::explore
