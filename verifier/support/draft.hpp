// A file that is written piece by piece, and replaces the old one in one step.
#pragma once

#include <fstream>
#include <string>

namespace warpproof {

// Its functions throw InputError.
class Draft {
 public:
  explicit Draft(std::string path);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  // Without a call of commit(), the old file stays.
  ~Draft();

  void write(std::string_view bytes);
  void commit();

 private:
  std::string path_, target_, temporary_;
  std::ofstream file_;
};

}  // namespace warpproof
