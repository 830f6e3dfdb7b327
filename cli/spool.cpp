#include "cli/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "verifier/support/errors.hpp"

namespace warpproof::cli {

Spool::~Spool() {
  if (file_ >= 0) close(file_);
}

size_t Spool::add(std::string_view text, std::string key) {
  constexpr size_t megabyte = 1 << 20;
  const std::lock_guard guard(mutex_);
  pieces_.push_back({spilled_ + recent_.size(), text.size(), std::move(key)});
  const size_t before = recent_.size();
  if (recent_.append(text).size() / megabyte > before / megabyte) spill();
  return pieces_.size() - 1;
}

// What the disk does not take stays in memory, so that a full disk loses no result.
void Spool::spill() {
  if (file_ < 0) {
    const char* folder = std::getenv("TMPDIR");
    std::string name = std::string(folder && *folder ? folder : "/tmp") + "/warpproof.XXXXXX";
    if ((file_ = mkostemp(name.data(), O_CLOEXEC)) < 0) return;
    unlink(name.c_str());
  }
  if (pwrite(file_, recent_.data(), recent_.size(), off_t(spilled_)) != std::ssize(recent_)) return;
  spilled_ += recent_.size();
  recent_.clear();
}

std::string Spool::read(size_t number) const {
  const std::lock_guard guard(mutex_);
  const Piece& piece = pieces_[number];
  if (piece.offset >= spilled_) return recent_.substr(piece.offset - spilled_, piece.size);
  std::string text(piece.size, '\0');
  if (pread(file_, text.data(), text.size(), off_t(piece.offset)) != std::ssize(text))
    throw InputError(std::string("cannot read a temporary file: ") + std::strerror(errno));
  return text;
}

void Spool::replay(const Write& write) const {
  std::vector<size_t> numbers(pieces_.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::stable_sort(numbers, {}, [&](size_t number) { return std::string_view(pieces_[number].key); });
  for (const size_t number : numbers) write(read(number));
}

}  // namespace warpproof::cli
