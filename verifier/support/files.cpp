#include "verifier/support/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "verifier/support/draft.hpp"
#include "verifier/support/errors.hpp"

namespace warpproof {

namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_file_bytes = 64 << 20;

[[noreturn]] void cannot(std::string_view verb, const std::string& path, int error) {
  throw InputError(fmt::format("{}: cannot {}: {}", path, verb, std::generic_category().message(error)));
}

// A device or a pipe, such as /dev/stdout, is written to and never replaced.
bool is_stream(const std::string& path) {
  std::error_code absent;
  return fs::is_other(path, absent) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
}

}  // namespace

std::string read_bytes(const std::string& path) {
  std::error_code problem;
  if (fs::is_other(path, problem)) throw InputError(path + ": is a device or a pipe; save the text in a file");
  const auto size = fs::file_size(path, problem);
  if (problem) cannot("read", path, problem.value());
  if (size > max_file_bytes) throw InputError(path + ": larger than the limit of 64 MiB");
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file) cannot("read", path, errno);
  if (!file.read(bytes.data(), std::streamsize(size))) throw InputError(path + ": changed while it was being read");
  return bytes;
}

std::string read_text(const std::string& path) {
  std::string text = read_bytes(path);
  if (text.find('\0') != std::string::npos)
    throw InputError(path + ": holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  // Some editors show a CR alone as the end of a line, so what follows it may or may not be in a comment.
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at)) {
    at = text.find_first_not_of('\r', at);
    if (at != std::string::npos && text[at] != '\n')
      throw InputError(path, 1 + std::count(text.data(), text.data() + at, '\n'),
                       "this line ends in CR alone; save the file with LF or CRLF");
  }
  std::erase(text, '\r');
  return text;
}

void require_writable(const std::string& path) {
  std::error_code absent;
  if (fs::is_directory(path, absent)) cannot("write", path, EISDIR);
  if (!is_stream(path) && access((fs::path(path).parent_path() / ".").c_str(), W_OK) != 0) cannot("write", path, errno);
}

Draft::Draft(std::string path) : path_(std::move(path)) {
  if (is_stream(path_)) {
    file_.open(path_, std::ios::app | std::ios::binary);
  } else {
    std::error_code ignored;
    target_ = fs::is_symlink(path_, ignored) ? fs::weakly_canonical(path_, ignored).native() : path_;
    // Machines that share a folder can have equal process numbers.
    std::random_device random;
    temporary_ = fmt::format("{}.{:08x}{:08x}.tmp", target_, random(), random());
    file_.open(temporary_, std::ios::binary);
  }
  if (!file_) cannot("write", path_, errno);
}

Draft::~Draft() {
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void Draft::write(std::string_view bytes) {
  if (!(file_ << bytes)) cannot("write", path_, errno);
}

void Draft::commit() {
  file_.close();
  if (!file_ || (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0))
    cannot("write", path_, errno);
  temporary_.clear();
}

void replace_file(const std::string& path, std::string_view content) {
  Draft draft(path);
  draft.write(content);
  draft.commit();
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
