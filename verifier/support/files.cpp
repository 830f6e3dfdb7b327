#include "verifier/support/files.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "verifier/support/errors.hpp"

namespace warpproof {

namespace {
constexpr std::uintmax_t max_file_bytes = 64 << 20;
}

std::string read_text(const std::string& path) {
  std::error_code problem;
  const auto size = std::filesystem::file_size(path, problem);
  if (problem) throw InputError(path + ": cannot read: " + problem.message());
  if (size > max_file_bytes) throw InputError(path + ": larger than the limit of 64 MiB");
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::streamsize(size)))
    throw InputError(path + ": cannot read the file");
  if (text.find('\0') != std::string::npos) throw InputError(path + ": holds NUL bytes; save it as UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos && text.find('\r') != std::string::npos)
    throw InputError(path + ": its lines end in CR alone; save it with LF or CRLF");
  std::erase(text, '\r');
  return text;
}

void replace_file(const std::string& path, std::string_view content) {
  const std::string draft = path + "." + std::to_string(gettid()) + ".tmp";
  std::ofstream file(draft, std::ios::binary);
  file << content;
  file.close();
  std::error_code problem;
  if (file) std::filesystem::rename(draft, path, problem);
  if (file && !problem) return;
  std::filesystem::remove(draft, problem);
  throw InputError(path + ": cannot write the file");
}

std::string_view line_of(std::string_view text, unsigned number) {
  for (; number > 1; --number) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find('\n'));
}

std::optional<std::string_view> built_in_file(std::string_view path) {
  for (const BuiltInFile& file : built_in_files())
    if (file.path == path) return file.text;
  return std::nullopt;
}

}  // namespace warpproof
