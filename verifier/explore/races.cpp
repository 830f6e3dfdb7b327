// Finds accesses that conflict with no synchronisation between them. Their bytes become a contended
// cell, and unless the two are morally strong they are a data race as well.
#include <bit>

#include "verifier/explore/machine.hpp"

namespace warpproof::explore {

namespace {

// Shorter inexact sums are tried in every order, which lists their exact results.
constexpr uint32_t max_summands_ordered = 10;

// The exponent of a positive float's lowest set bit.
int lowest_bit(uint64_t bits, Format format) {
  const FloatLayout layout = layout_of(format);
  return int(bits >> layout.fraction_bits) + std::countr_zero(bits | 1ULL << layout.fraction_bits) -
         int(layout.fraction_bits);
}

// A float sum is exact, whatever the order, while every partial sum spans few enough bits.
bool stays_exact(Addends& addends, Format format, Word old, Word addend, Word sum) {
  const FloatLayout layout = layout_of(format);
  for (const Word term : {old, addend}) {
    const uint64_t size = term.bits & ~layout.sign();
    if (term.poison || size >= layout.infinity() || (size != 0 && size >> layout.fraction_bits == 0)) return false;
    if (size != 0) addends.finest = std::min(addends.finest, lowest_bit(size, format));
    addends.any_negative |= size != term.bits;
  }
  addends.magnitude += decode(addend.bits & ~layout.sign(), format);
  addends.largest_old = std::max(addends.largest_old, decode(old.bits & ~layout.sign(), format));
  const uint64_t bound =
      addends.any_negative ? encode(addends.magnitude + addends.largest_old, format, Rounding::Up) : sum.bits;
  return bound == 0 || (bound < layout.infinity() && addends.finest > 0 &&
                        int(bound >> layout.fraction_bits) - addends.finest <= int(layout.fraction_bits));
}

}  // namespace

// May widen `sum` to a range.
bool Machine::commutes_as_sum(const Instruction& instruction, uint64_t address, Word old, Word& sum) {
  const Format format = instruction.operation.format;
  const Word addend = read(instruction.operands[1]);
  Summands& summands = state_->memory.edit().edit(address).granule(address::offset(address)).summands;
  setting_.intervals.count_summand(summands, format, old, addend);
  if (stays_exact(lessons.addends[{state_->around->phase, address}], format, old, addend, sum)) return true;
  if (known_.choices || format > Format::Double || (sum.poison && !sum.is_approximate())) return false;
  if (known_.ranged_sums)
    return sum = setting_.intervals.sum_in_any_order(format, old, addend, summands).part(0, instruction.access.size),
           true;
  if (summands.count <= max_summands_ordered) return false;
  learned_.ranged_sums = true;
  throw Restart{};
}

uint8_t Machine::record_kind(const Instruction& instruction, uint64_t address, Word old, Word& stored) {
  if (instruction.code == Opcode::Load) return Record::Read;
  if (instruction.code != Opcode::Atomic || !instruction.result.known() || !setting_.reductions) return Record::Write;
  const auto update = instruction.kind<Update>();
  const bool adds_floats = update == Update::FloatAdd || update == Update::FloatAddFlushing;
  if (adds_floats ? !commutes_as_sum(instruction, address, old, stored) : !commutes(update)) return Record::Write;
  return Record::Commuting + 4 * unsigned(update) + std::countr_zero(instruction.access.size);
}

// Reads of an object that the phase never writes need no records.
bool Machine::needs_record(uint64_t address, bool writes) {
  if (address::space(address) == Space::Shared) return true;
  const uint32_t index = address::object(address);
  if (const Side side = state_->memory->globals[index]->side; side == Side::Host || side == Side::Literal) return false;
  auto& objects = learned_now().objects;
  if (index >= objects.size()) objects.resize(index + 1);
  if (objects[index] == PhaseFacts::Written) return true;
  lessons.contradicted |= writes && objects[index] == PhaseFacts::ReadUnrecorded;
  objects[index] = writes ? PhaseFacts::Written : PhaseFacts::ReadUnrecorded;
  return writes;
}

bool Machine::knows(const View& view, const Record& record) const {
  if (view[record.thread] >= record.epoch) return true;
  return state_->around->launches.size() > 1 || on_host()
             ? record.thread != host_thread && view[View::first_launch + state_->launch_of(record.thread).id]
             : false;
}

bool Machine::morally_strong(const Record& earlier, const Record& later) const {
  return earlier.strong && later.strong &&
         placement(earlier.thread).shared_with(thread_->place) <= std::min(earlier.scope, later.scope);
}

void Machine::track(const Access& access, uint8_t kind, uint64_t address, bool on_cell) {
  const unsigned at = address % granule_bytes;
  if (at + access.size > granule_bytes) give_up("an unaligned access overlaps a running kernel");
  const Record record{index_, thread_->epoch, site_,           uint8_t(low_bits(access.size) << at),
                      kind,   access.scope,   access.strong(), access.read_only};
  Granule& granule = state_->memory.edit().edit(address).granule(address::offset(address));
  const auto compare = [&](const Record& other) {
    if ((other.mask & record.mask) == 0) return;
    if (other.kind == kind && (kind == Record::Read || (kind >= Record::Commuting && morally_strong(other, record))))
      return;
    if (other.thread != index_ && !knows(thread_->view, other)) conflict(other, record, address, access.size, on_cell);
    else if ((record.read_only || other.read_only) && other.thread != host_thread &&
             state_->launch_of(other.thread).first == state_->launch_of(index_).first)
      note_race(other, address, access.size, true);
  };
  std::ranges::for_each(granule.writers, compare);
  const auto& sharers = granule.sharers;
  const bool alike =
      !sharers.empty() && !granule.diverse && sharers.front().kind == kind &&
      (kind == Record::Read || (morally_strong(sharers.front(), record) && morally_strong(sharers.back(), record)));
  if (!alike) std::ranges::for_each(sharers, compare);
  if (kind == Record::Write) add_writer(granule, record, address - at);
  else add_sharer(granule, record, address - at);
}

void Machine::conflict(const Record& earlier, const Record& later, uint64_t address, unsigned size, bool on_cell) {
  const bool strong = morally_strong(earlier, later);
  // Bytes that were not known to be contended carried no synchronisation, so this may be no race.
  if (!strong && lessons.lost_synchronisation) return;
  lessons.lost_synchronisation |= strong && !on_cell;
  PhaseFacts& facts = learned_now();
  const uint8_t both = earlier.mask | later.mask;
  const unsigned low = std::countr_zero(both);
  if (!on_cell) {
    facts.contend(address - address % granule_bytes + low, std::bit_width(both) - low);
    lessons.contradicted = true;
  }
  const bool both_write = earlier.kind != Record::Read && later.kind != Record::Read;
  const bool one_instruction = setting_.lockstep && both_write && earlier.site == later.site &&
                               placement(earlier.thread).warp == thread_->place.warp;
  if (strong || one_instruction) return;
  if (const auto index = facts.cell_at(address, size)) {
    Cell& cell = facts.cells[*index];
    lessons.contradicted |= !cell.racy && known_.histories;
    cell.racy = true;
    cell.writes_race |= both_write;
  }
  note_race(earlier, address, size, false);
}

void Machine::note_race(const Record& earlier, uint64_t address, unsigned size, bool read_only) {
  if (!lessons.raced_sites.insert(std::minmax(earlier.site, site_)).second) return;
  effects.races.push_back(
      {{state_->around->phase, address}, size, earlier.site, site_, location_name(*state_, address, size), read_only});
  if (trace) trace->race(effects.races.back(), traced(earlier.thread));
}

void Machine::count_record(const Record& record, uint64_t granule, bool adding) {
  const uint32_t launch = record.thread == host_thread ? 0 : state_->launch_of(record.thread).first;
  const Fingerprint print =
      fingerprint(granule, launch, setting_.narrow_scopes && record.strong ? placement(record.thread).block : 0,
                  record.mask | record.kind << 8 | unsigned(record.scope) << 16 | record.strong << 20 |
                      record.unique << 21 | record.read_only << 22);
  Epochs& epochs = state_->epochs.edit();
  const auto entry = epochs.try_emplace({record.thread, record.epoch}).first;
  Epoch& epoch = entry->second;
  if (adding) epoch.records += print, ++epoch.count, epoch.unique += record.unique;
  else epoch.records -= print, --epoch.count, epoch.unique -= record.unique;
  if (epoch.count == 0) epochs.erase(entry);
  effects.changed = true;
}

void Machine::add_sharer(Granule& granule, Record record, uint64_t start) {
  auto& sharers = granule.sharers;
  auto own = std::ranges::lower_bound(sharers, record.thread, {}, &Record::thread);
  for (; own != sharers.end() && own->thread == record.thread; ++own) {
    if (own->mask != record.mask || own->kind != record.kind || own->scope != record.scope ||
        own->strong != record.strong || own->read_only != record.read_only)
      continue;
    if (own->epoch == record.epoch) return;
    count_record(record, start, true);
    return count_record(std::exchange(*own, record), start, false);
  }
  const bool differs = !sharers.empty() && (sharers[0].kind != record.kind ||
                                            (record.kind != Record::Read && sharers[0].scope != record.scope));
  granule.diverse = !sharers.empty() && (granule.diverse || differs);
  sharers.insert(own, record);
  count_record(record, start, true);
}

// A write replaces the records that can race with nothing that it cannot race with itself.
void Machine::add_writer(Granule& granule, Record record, uint64_t start) {
  const bool is_atomic = next_instruction(*thread_).code == Opcode::Atomic;
  const auto replaces = [&](const Record& other) {
    if (!record.strong) return true;
    const bool as_strong = other.strong && other.scope >= record.scope &&
                           placement(other.thread).shared_with(thread_->place) <= std::min(record.scope, Scope::Gpu);
    const bool observed =
        is_atomic && !granule.writers.empty() && &other == &granule.writers.back() && !known_.histories;
    return as_strong && (other.thread == index_ || observed || knows(thread_->view, other));
  };
  record.unique = std::ranges::none_of(
      granule.writers, [&](const Record& other) { return other.mask & record.mask && !replaces(other); });
  count_record(record, start, true);
  for (std::vector<Record>* records : {&granule.sharers, &granule.writers}) {
    for (Record& other : *records) {
      if ((other.mask & record.mask) == 0 || !replaces(other)) continue;
      const Record whole = other;
      other.mask &= ~record.mask;
      if (other.mask) count_record(other, start, true);
      count_record(whole, start, false);
    }
    std::erase_if(*records, [](const Record& other) { return other.mask == 0; });
  }
  granule.writers.push_back(record);
}

void Machine::for_each_record(const Object& object, uint64_t start,
                              const std::function<void(const Record&, uint64_t)>& visit) {
  for (uint64_t offset = 0; offset < object.shadow.size() * page_bytes; offset += granule_bytes)
    if (const Granule* granule = object.find_granule(offset))
      for (const std::vector<Record>* records : {&granule->writers, &granule->sharers})
        for (const Record& record : *records) visit(record, start + offset);
}

// Ends the thread's epoch, and gives the entry by which others will know all that it has done.
View::Entry Machine::end_epoch(uint32_t index) {
  Thread& thread = state_->threads[index].edit();
  if (state_->epochs->contains({index, thread.epoch})) state_->epochs.edit()[{index, thread.epoch++}].released = true;
  return {index, thread.epoch - 1};
}

View Machine::release_view() {
  View view = thread_->view;
  view.raise(index_, end_epoch(index_).time);
  drop_dead_epochs(view);
  return view;
}

void Machine::drop_dead_epochs(View& view) const {
  const Epochs& epochs = *state_->epochs;
  view.drop([&](const View::Entry& entry) {
    if (entry.key >= View::first_cell) return false;
    const auto oldest = epochs.lower_bound({entry.key, 0});
    return oldest == epochs.end() || oldest->first.first != entry.key || oldest->first.second > entry.time;
  });
}

}  // namespace warpproof::explore
