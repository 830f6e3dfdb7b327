#include "verifier/support/cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "verifier/support/errors.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cache {

namespace {

namespace fs = std::filesystem;

constexpr uintmax_t max_bytes = 256 << 20;
constexpr unsigned stores_between_trims = 32;
constexpr std::string_view suffix = ".warpproof";

fs::path folder() {
  const auto variable = [](const char* name) { return fs::path(std::getenv(name) ? std::getenv(name) : ""); };
  if (const fs::path chosen = variable("WARPPROOF_CACHE"); !chosen.empty()) return chosen == "off" ? "" : chosen;
  if (const fs::path base = variable("XDG_CACHE_HOME"); base.is_absolute()) return base / "warpproof/compiled";
  const fs::path home = variable("HOME");
  return home.empty() ? "" : home / ".cache/warpproof/compiled";
}

fs::path path_of(Fingerprint key) { return folder() / fmt::format("{:016x}{:016x}{}", key.high, key.low, suffix); }

// Gives the format's version, and shows up an entry that is cut short or under another's name.
std::string heading(Fingerprint key, std::string_view value) {
  return fmt::format("warpproof cache 1 {:016x}\n", fingerprint(key.low, key.high, fingerprint_all(value).low).low);
}

// Keeps the entries that were used last.
void trim() {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const auto& entry : fs::directory_iterator(folder()))
    if (entry.path().extension() == suffix) entries.emplace_back(entry.last_write_time(), entry.path());
  std::ranges::sort(entries, std::greater());
  uintmax_t total = 0;
  for (const auto& [used, path] : entries)
    if ((total += fs::file_size(path)) > max_bytes) fs::remove(path);
}

}  // namespace

bool is_enabled() { return !folder().empty(); }

std::optional<std::string> find(Fingerprint key) try {
  const std::string entry = read_bytes(path_of(key));
  std::string value = entry.substr(entry.find('\n') + 1);
  if (!entry.starts_with(heading(key, value))) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), read_only);
  return value;
} catch (const InputError&) {
  return std::nullopt;
}

void store(Fingerprint key, std::string_view value) try {
  // The entries hold the user's code, compiled.
  if (fs::create_directories(folder())) fs::permissions(folder(), fs::perms::owner_all);
  replace_file(path_of(key), heading(key, value).append(value));
  if (key.low % stores_between_trims == 0) trim();
} catch (const std::runtime_error&) {
  return;
}

}  // namespace warpproof::cache
