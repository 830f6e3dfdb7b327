// Texts that are needed again when a run ends. Beyond a megabyte they wait in a temporary file.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <string>

namespace warpproof::cli {

using Write = std::function<void(std::string_view)>;

// Several threads can use it at once.
class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  // Returns the text's number.
  size_t add(std::string_view text, std::string key = {});
  std::string read(size_t number) const;
  // Every text, in order of key and then of number. Nothing may be added meanwhile.
  void replay(const Write& write) const;

 private:
  struct Piece {
    uint64_t offset, size;
    std::string key;
  };

  void spill();

  mutable std::mutex mutex_;
  std::deque<Piece> pieces_;
  int file_ = -1;
  uint64_t spilled_ = 0;  // bytes in the file
  std::string recent_;    // what follows them
};

}  // namespace warpproof::cli
