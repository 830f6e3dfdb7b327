#include "verifier/explore/view.hpp"

namespace warpproof::explore {

namespace {

constexpr auto latest_first = [](const View::Entry& a, const View::Entry& b) {
  return a.key != b.key ? a.key < b.key : a.time > b.time;
};

void keep_latest(std::vector<View::Entry>& sorted) {
  sorted.erase(std::ranges::unique(sorted, {}, &View::Entry::key).begin(), sorted.end());
}

}  // namespace

View::View(std::vector<Entry> entries) {
  std::ranges::sort(entries, latest_first);
  keep_latest(entries);
  if (!entries.empty()) entries_ = Shared(std::move(entries));
}

uint64_t View::operator[](uint32_t key) const {
  if (!entries_) return 0;
  const auto found = std::ranges::lower_bound(*entries_, key, {}, &Entry::key);
  return found != entries_->end() && found->key == key ? found->time : 0;
}

void View::raise(uint32_t key, uint64_t time) {
  if ((*this)[key] >= time) return;
  auto& all = entries_.edit();
  const auto found = std::ranges::lower_bound(all, key, {}, &Entry::key);
  if (found != all.end() && found->key == key) found->time = time;
  else all.insert(found, {key, time});
}

void View::join(const View& other) {
  if (same_as(other) || other.entries().empty()) return;
  if (entries().empty()) return void(*this = other);
  std::vector<Entry> merged(entries().size() + other.entries().size());
  std::ranges::merge(entries(), other.entries(), merged.begin(), latest_first);
  keep_latest(merged);
  if (merged == other.entries()) *this = other;
  else if (merged != entries()) entries_ = Shared(std::move(merged));
}

void add_release(Releases& releases, Release release, uint32_t cell) {
  if (release.view.entries().empty()) return;
  release.cell = cell;
  const auto found = std::ranges::find_if(releases, [&](const Release& held) { return held.merges_with(release); });
  if (found == releases.end()) releases.push_back(std::move(release));
  else found->view.join(release.view);
}

}  // namespace warpproof::explore
