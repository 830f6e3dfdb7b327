#include "cli/saved.hpp"

#include <fmt/format.h>

#include <cstring>
#include <functional>

#include "cli/render/json.hpp"
#include "verifier/support/errors.hpp"

namespace warpproof::cli {

namespace {

// Returns whether the last line is whole.
bool read_records(const std::string& path, std::istream& in,
                  const std::function<void(const Result&, std::string_view line)>& take) {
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
      take(read_json(line), line);
    } catch (const InputError& error) {
      throw InputError(path, number, error.what());
    }
  }
  if (in.bad()) throw InputError(path + ": " + std::strerror(errno));
  return whole;
}

}  // namespace

MergedResults::MergedResults(const std::vector<std::string>& paths) {
  struct Snapshot {
    std::string campaign, file;
    uint64_t runs;
    size_t record;
  };
  // By a fingerprint, or else a file's name; and by device.
  std::map<std::pair<std::string, std::string>, std::vector<Snapshot>> tests;
  for (const std::string& path : paths) {
    std::ifstream in(path);
    if (!in) throw InputError(path + ": " + std::strerror(errno));
    read_records(path, in, [&](const Result& result, std::string_view line) {
      const Hardware hardware = result.hardware.value_or(Hardware{});
      std::vector<Snapshot>& campaigns = tests[{hardware.test.empty() ? result.file : hardware.test, hardware.device}];
      Snapshot snapshot{hardware.campaign, result.file, hardware.runs, records_.add(line)};
      const auto earlier = std::ranges::find(campaigns, hardware.campaign, &Snapshot::campaign);
      if (earlier == campaigns.end()) campaigns.push_back(std::move(snapshot));
      else if (earlier->runs <= hardware.runs) *earlier = std::move(snapshot);
    });
  }
  const std::string* previous = nullptr;
  for (auto& [key, campaigns] : tests) {
    const bool has_rival = previous && *previous == key.first;
    if (has_rival) tests_.back().has_rival = true;
    previous = &key.first;
    std::ranges::stable_sort(campaigns, std::greater(), &Snapshot::runs);
    Test& test = tests_.emplace_back(Test{.file = std::move(campaigns[0].file), .has_rival = has_rival});
    for (const Snapshot& snapshot : campaigns)
      if (test.records.empty() || snapshot.runs) test.records.push_back(snapshot.record);
  }
  std::ranges::stable_sort(tests_, {}, &Test::file);
}

Result MergedResults::read(size_t index) const {
  const std::vector<size_t>& records = tests_[index].records;
  Result total = read_json(records_.read(records[0]));
  for (size_t i = 1; i < records.size(); ++i)
    total.hardware.value().add(read_json(records_.read(records[i])).hardware.value());
  if (records.size() > 1) cross_check(total);
  return total;
}

SavedRuns::SavedRuns(const std::string& path) {
  std::ifstream in(path);
  const bool whole = read_records(path, in, [&](const Result& result, std::string_view /*line*/) {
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
