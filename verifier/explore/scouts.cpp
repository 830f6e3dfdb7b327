#include "verifier/explore/scouts.hpp"

namespace warpproof::explore {

namespace {

// In moves. The search looks at its limits only between batches.
constexpr uint64_t cost_per_scout = 60'000, first_guess_per_state = 1'000;
constexpr size_t max_states_per_claim = 32;
constexpr uint64_t max_bytes_copied = 4096;

// Copies states so that they share their busy parts with each other, but not with the originals.
class Copier {
 public:
  State operator()(const State& original) {
    State copy{.memory = of(original.memory), .epochs = of(original.epochs), .around = of(original.around)};
    copy.threads.reserve(original.threads.size());
    for (const Shared<Thread>& thread : original.threads) copy.threads.push_back(of(thread));
    for (const Shared<History>& history : original.cells) copy.cells.push_back(of(history));
    return copy;
  }

 private:
  template <class T>
  using Copies = boost::unordered_flat_map<const T*, Shared<T>>;

  template <class T>
  Shared<T> of(const Shared<T>& part) {
    if (!part) return {};
    Shared<T>& copy = std::get<Copies<T>>(copies_)[&*part];
    if (!copy) detach((copy = Shared(*part)).edit());
    return copy;
  }

  void detach(View& view) {
    view.detach([&](const auto& entries) { return of(entries); });
  }
  void detach(Releases& releases) {
    for (Release& release : releases) detach(release.view);
  }
  void detach(Thread& thread) { detach(thread.view), detach(thread.observed), detach(thread.released); }
  void detach(History& history) {
    for (Write& write : history) detach(write.releases);
  }
  void detach(Memory& memory) {
    for (Shared<Object>& object : memory.globals)
      if (object->size <= max_bytes_copied) object = of(object);
  }
  void detach(auto& /*has no busy parts*/) {}

  std::tuple<Copies<Thread>, Copies<History>, Copies<Memory>, Copies<Object>, Copies<Epochs>, Copies<Surroundings>,
             Copies<std::vector<View::Entry>>>
      copies_;
};

struct Equipment {
  Equipment(Setting copied, const Machine& leader, const Visited& visited)
      : setting(std::move(copied)), machine(setting, leader, learned), expander(setting, machine, visited) {}

  Setting setting;
  Facts learned;
  Machine machine;
  Expander expander;
};

}  // namespace

struct alignas(128) Scouts::Scout {
  std::unique_ptr<Equipment> equipment;
  std::vector<std::unique_ptr<State>> spent;
  std::vector<uint32_t> share;  // of the batch
  std::atomic<size_t> claimed = 0;
};

Scouts::Scouts(const Setting& setting, const Machine& machine, const Visited& visited)
    : setting_(setting), machine_(machine), visited_(visited), cost_per_state_(first_guess_per_state) {}

Scouts::~Scouts() = default;

const Scouts::Report* Scouts::report_on(uint32_t node, const Frontier& frontier) {
  if (node >= first_ + reports_.size()) {
    if (node < resume_at_ || frontier.size() < 2 || machine_.lessons.contradicted) return nullptr;
    const unsigned members = crew_.recruit();
    if (members == 1) return nullptr;
    first_ = node;
    const bool usable = expand_batch(frontier, members);
    // A search that keeps learning tries again ever more seldom.
    pause_ = usable ? 0 : std::max(2 * pause_, reports_.size());
    resume_at_ = node + pause_;
    if (!usable) return reports_.clear(), nullptr;
  }
  return &reports_[node - first_];
}

void Scouts::discard(Unexpanded spent) { scouts_[spent.maker].spent.push_back(std::move(spent.state)); }

bool Scouts::expand_batch(const Frontier& frontier, unsigned members) {
  reports_.resize(std::min<size_t>(frontier.size(), members * (1 + cost_per_scout / cost_per_state_)));
  while (scouts_.size() < members) scouts_.emplace_back();
  for (Scout& scout : scouts_) scout.share.clear(), scout.claimed = 0;
  for (uint32_t index = 0; index < reports_.size(); ++index) scouts_[frontier[index].maker].share.push_back(index);
  spoilt_ = false;
  crew_.run([&](unsigned member) {
    Scout& scout = scouts_[member];
    scout.spent.clear();
    if (!scout.equipment || !scout.equipment->machine.knows_the_same_as(machine_))
      scout.equipment = std::make_unique<Equipment>(setting_, machine_, visited_);
    try {
      work(member, frontier);
    } catch (const Restart&) {
      spoilt_ = true;
    } catch (const Undecided&) {
      spoilt_ = true;
    }
    if (!scout.equipment->machine.knows_the_same_as(machine_)) spoilt_ = true;
  });
  if (spoilt_) return false;
  uint64_t cost = 0;
  for (const Report& report : reports_) cost += report.expansion.cost;
  cost_per_state_ = 1 + cost / reports_.size();
  return true;
}

void Scouts::work(unsigned member, const Frontier& frontier) {
  const size_t stride = std::clamp<size_t>(reports_.size() / scouts_.size() / 16, 1, max_states_per_claim);
  Expander& expander = scouts_[member].equipment->expander;
  expander.drop_successors();
  Copier copy;
  for (size_t turn = 0; turn < scouts_.size(); ++turn) {
    Scout& maker = scouts_[(member + turn) % scouts_.size()];
    expander.go_back();
    for (size_t next = 0; !spoilt_ && (next = maker.claimed.fetch_add(stride)) < maker.share.size();) {
      setting_.deadline.check();
      for (const uint32_t index : std::span(maker.share).subspan(next, std::min(stride, maker.share.size() - next))) {
        const State& state = *frontier[index].state;
        const uint32_t node = first_ + index;
        reports_[index] = {turn == 0 ? expander.expand(node, state) : expander.expand(node, copy(state)), &expander,
                           member};
      }
    }
  }
}

}  // namespace warpproof::explore
