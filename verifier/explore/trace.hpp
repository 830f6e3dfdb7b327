// Records a replayed execution, and turns it into a witness with an execution graph.
#pragma once

#include <map>

#include "verifier/cat/model.hpp"
#include "verifier/explore/word.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::explore {

// A phase and an address.
using Location = std::pair<uint32_t, uint64_t>;

struct Race {
  Location location;
  uint32_t size = 0, earlier_site = 0, later_site = 0;
  std::string name;
  bool read_only = false;  // one access is an `ld.global.nc`, which no ordering makes safe
};

class Trace {
 public:
  // Recording stops when `race` happens, if one is given, and else at the first fault.
  Trace(const Program& program, std::optional<Race> race);

  uint32_t thread(uint32_t phase, uint32_t number, const std::string& name, Placement place);
  // `source` is the write that a cell's access reads or follows. Returns the event of the access's write.
  uint32_t access(uint32_t thread, const Instruction& instruction, Location location, const std::string& name, Word old,
                  Word stored, std::optional<uint32_t> source);
  void fence(uint32_t thread, const Instruction& instruction);
  uint32_t barrier(uint32_t thread, uint32_t site);
  void meet(const std::vector<uint32_t>& arrivals, const std::vector<uint32_t>& waits);
  void note(uint32_t thread, uint32_t site, std::string text);
  // A note that the finding should point to.
  void cause(uint32_t thread, uint32_t site, const std::string& text);
  void spin(uint32_t thread, uint32_t site);
  void fail(uint32_t thread, uint32_t site);
  void race(const Race& race, uint32_t earlier_thread);
  void freeze() { frozen_ |= !race_; }
  void begin_cycle() { cycle_start_ = entries_.size(); }

  // Gives the finding its witness, and a race its description. Returns false if the model rejects them.
  bool complete(Finding& finding, const cat::Model& model);

  bool hides_barriers = false;

 private:
  struct Entry {
    Event event{};
    bool is_event = true, essential = true, shown = true;
    uint32_t source = no_event;
    std::string label{}, step{};
    std::vector<std::pair<std::string, std::string>> changes{};
  };
  struct Place {
    Location location;
    std::string initially;
    uint32_t last_write = no_event;
  };

  uint32_t add(Entry entry);
  std::vector<bool> entries_to_keep() const;
  void relate(Graph& graph, const std::vector<uint32_t>& event_of, const std::map<uint32_t, uint32_t>& initial) const;

  const Program& program_;
  bool floats_, frozen_ = false;
  std::optional<Race> race_;
  std::optional<std::pair<uint32_t, uint32_t>> racing_;
  std::optional<size_t> cycle_start_;
  size_t incidental_ = 0;
  std::vector<Entry> entries_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> thread_numbers_;
  std::vector<std::pair<std::string, Placement>> threads_;
  std::map<Location, uint32_t> place_numbers_;
  std::vector<Place> places_;
  std::vector<std::pair<std::vector<uint32_t>, std::vector<uint32_t>>> meetings_;
  std::vector<Annotation> causes_;
};

}  // namespace warpproof::explore
