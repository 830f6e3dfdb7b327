#include "cli/saved.hpp"

#include <fmt/format.h>

#include <cstring>
#include <functional>

#include "cli/render/json.hpp"
#include "verifier/support/errors.hpp"

namespace warpproof::cli {

namespace {

// What a killed process leaves: the start of a record, whose braces never close.
bool is_cut_short(std::string_view line) {
  constexpr std::string_view opening = R"({"format":)";
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '\\') ++i;
    else if (line[i] == '"') quoted = !quoted;
    else if (!quoted) depth += (line[i] == '{') - (line[i] == '}');
  }
  return depth > 0 && (line.starts_with(opening) || opening.starts_with(line));
}

// Returns whether the last line is whole.
bool read_records(const std::string& path, std::istream& in, const std::function<void(Result)>& take) {
  bool whole = true;
  std::string line;
  for (unsigned number = 1; std::getline(in, line); ++number) {
    whole = !in.eof();
    if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    if (is_cut_short(line)) {
      fmt::print(stderr, "warpproof: {}:{}: passing over a record that was cut short\n", path, number);
      continue;
    }
    try {
      take(read_json(line));
    } catch (const InputError& error) {
      throw InputError(path, number, error.what());
    }
  }
  if (in.bad()) throw InputError(path + ": " + std::strerror(errno));
  return whole;
}

}  // namespace

std::vector<Result> merge_saved(const std::vector<std::string>& paths) {
  using Test = std::pair<std::string, std::string>;  // a fingerprint, or else a file's name; and a device
  std::map<Test, std::map<std::string, Result>> campaigns;
  for (const std::string& path : paths) {
    std::ifstream in(path);
    if (!in) throw InputError(path + ": " + std::strerror(errno));
    read_records(path, in, [&](Result result) {
      const Hardware hardware = result.hardware.value_or(Hardware{});
      Result& kept =
          campaigns[{hardware.test.empty() ? result.file : hardware.test, hardware.device}][hardware.campaign];
      if (!kept.hardware || kept.hardware->runs <= hardware.runs) kept = std::move(result);
    });
  }
  std::vector<Result> merged;
  for (auto& [test, snapshots] : campaigns) {
    const auto runs = [](const auto& entry) { return entry.second.hardware ? entry.second.hardware->runs : 0; };
    Result& total = merged.emplace_back(snapshots.extract(std::ranges::max_element(snapshots, {}, runs)).mapped());
    if (!total.hardware) continue;
    for (const auto& [campaign, snapshot] : snapshots)
      if (snapshot.hardware && snapshot.hardware->runs) total.hardware->add(*snapshot.hardware);
    cross_check(total);
  }
  std::ranges::stable_sort(merged, {}, &Result::file);
  return merged;
}

SavedRuns::SavedRuns(const std::string& path) {
  std::ifstream in(path);
  const bool whole = read_records(path, in, [&](Result result) {
    if (result.hardware && result.hardware->runs)
      earlier_[{result.hardware->test, result.hardware->device}] = *result.hardware;
  });
  file_.open(path, std::ios::app);
  if (!file_) throw InputError(path + ": " + std::strerror(errno));
  if (!whole) file_ << '\n';
}

std::optional<Hardware> SavedRuns::find(const Hardware& wanted) const {
  const auto found = earlier_.find({wanted.test, wanted.device});
  return found == earlier_.end() ? std::nullopt : std::optional(found->second);
}

bool SavedRuns::append(const Result& result) { return bool(file_ << render_saved(result) + "\n" << std::flush); }

}  // namespace warpproof::cli
