// One state of a whole program. Copies are cheap, since their parts are shared until changed. Hashing a
// state fills all its cached fingerprints, and from then on several threads can read it.
//
// A phase is a stretch of the run in which something is concurrent; all of one phase happens
// before all of the next. Thread numbers, cells and access records last for one phase.
#pragma once

#include <boost/container/small_vector.hpp>

#include "verifier/explore/memory.hpp"
#include "verifier/explore/view.hpp"
#include "verifier/ir/launch.hpp"

namespace warpproof::explore {

constexpr uint32_t host_thread = 0, no_cell = ~0U;

enum class Status : uint8_t {
  Running,   // its next steps commute with everything, so it takes them at once
  Ready,     // the search must choose when, and how, it takes its next step
  Blocked,   // at a barrier, a warp collective or a stream
  Turn,      // lock-step: waits for its warp
  Spinning,  // repeats for ever without looking at anything contended
  Failed,
  Excluded,  // by assume()
};

// An earlier read of a cell, and how far it is from being ordered before the thread's next write.
struct PastRead {
  enum Stage : uint8_t { Foreign, Read, Acquired, Released };
  uint32_t cell = 0;
  Stage stage = Read;
  bool decides_loop = false;
};
// Keeps one entry for each cell: the least ordered.
void add_past_read(std::vector<PastRead>& reads, PastRead read);

struct Thread {
  uint32_t routine = 0, pc = 0;
  uint32_t epoch = 1;
  uint32_t cell = no_cell;  // what a Ready thread is about to access
  Placement place;
  Status status = Status::Running;
  bool guaranteed = false;                       // the scheduler has to keep running it
  bool granted = false;                          // lock-step: may make one access
  std::optional<Word> delivered;                 // the result of the barrier or collective that it may now pass
  boost::container::small_vector<Word, 4> live;  // the registers that are live before `pc`
  Bytes stack;
  View view;
  Releases observed, released;
  std::vector<PastRead> past_reads;
  Fingerprint print;  // of all but the views, and of as much identity as the rest of its code can tell
};

struct Write {
  Word value;
  uint64_t stamp = 0;
  Placement place{};
  Scope scope = Scope::System;
  bool strong = false, atomic = false;
  bool partial = false;  // of some of the cell's bytes; `value` repeats the rest
  uint32_t event = ~0U;  // in a trace
  Releases releases{};
};
// The writes of a cell that some thread may still read, in coherence order.
using History = boost::container::small_vector<Write, 1>;

// The live records that a thread made between two of its releases.
struct Epoch {
  Fingerprint records;
  uint32_t count = 0, unique = 0;
  bool released = false;
};
using Epochs = boost::container::flat_map<std::pair<uint32_t, uint32_t>, Epoch>;

struct Launch {
  enum Stage : uint8_t { Waiting, Running, Finished };
  struct Claim {
    const Instruction* instruction;
    Word expected;
  };
  LaunchShape shape;
  uint32_t id = 0, site = 0, first = 0, count = 0;
  Stage stage = Waiting;
  bool alone = false;  // nothing else runs until it ends, and all that follows waits for it
  Bytes parameters{};
  std::set<uint32_t> after{};
  View view{};  // what its threads start with, and then what they ended with
  Shared<Memory> memory_before{};
  boost::container::flat_map<uint64_t, Claim> claims{};
};

// A thread's part in a barrier that it does not wait at.
struct Arrival {
  enum Kind : uint8_t { Named, Cluster, Permit, Exit };
  Kind kind = Named;
  uint32_t thread = 0, number = 0, count = 0;
  View view{};
  std::vector<uint32_t> events{};  // in a trace
};

// The parts that seldom change.
struct Surroundings {
  uint32_t phase = 0, next_launch = 0;
  std::vector<Launch> launches;
  StreamOrder streams;
  std::vector<Arrival> arrivals;
  Releases sc_fences;
  std::string printed;
  std::vector<std::string> printed_by_kernels;  // sorted
  std::vector<Word> observed;                   // a litmus test's final registers
  mutable std::optional<Fingerprint> print;     // of all but the views
};

struct State {
  std::vector<Shared<Thread>> threads;  // null once ended
  boost::container::small_vector<Shared<History>, 2> cells;
  Shared<Memory> memory;
  Shared<Epochs> epochs;
  Shared<Surroundings> around;

  Surroundings& edit_around() {
    around.edit().print.reset();
    return around.edit();
  }
  const Launch& launch_of(uint32_t thread) const {
    return *std::ranges::partition_point(
        around->launches, [thread](const Launch& launch) { return launch.first + launch.count <= thread; });
  }
  bool is(uint32_t thread, Status status) const { return threads[thread] && threads[thread]->status == status; }
  bool has_thread(Status status) const;
  std::vector<uint32_t> ready_threads() const;
};

// Equal for states that differ only in the names of interchangeable threads, of epochs and of stamps.
class StateHasher {
 public:
  Fingerprint operator()(const State& state);
  // Of the last state. Threads with equal signatures are interchangeable.
  const std::vector<Fingerprint>& signatures() const { return signatures_; }

 private:
  Fingerprint known_epochs(uint32_t thread, uint64_t up_to) const;
  Fingerprint of(const View& view);
  Fingerprint of(const Releases& releases);
  Fingerprint of(const Surroundings& around);

  const State* state_ = nullptr;
  std::vector<Fingerprint> signatures_, names_;
  const std::vector<View::Entry>* last_view_ = nullptr;
  Fingerprint last_print_;
};

}  // namespace warpproof::explore
