// The primitives under kernels/host/runtime.h, and printf.
#include <fmt/printf.h>

#include <bit>

#include "verifier/explore/machine.hpp"

namespace warpproof::explore {

namespace {

constexpr size_t max_printed = 1 << 20, max_threads_in_phase = 1 << 23;

}  // namespace

bool Machine::runtime_call(const Instruction& instruction) {
  const auto given = [&](unsigned index) { return argument(instruction, index); };
  uint64_t result = 0;
  switch (instruction.kind<RuntimeCall>()) {
    case RuntimeCall::Allocate: result = allocate(given(0), Side(given(1))); break;
    case RuntimeCall::Release: free(given(0), Side(given(1))); break;
    case RuntimeCall::SideOf: {
      const Object* object = address::space(given(0)) == Space::Global ? state_->memory->find(given(0)) : nullptr;
      result = uint64_t(object ? side_for_copies(object->side) : Side::Host);
      break;
    }
    case RuntimeCall::BulkCopy: result = bulk_transfer(given(0), given(1), {}, given(2)); break;
    case RuntimeCall::BulkFill:
      result = bulk_transfer(given(0), std::nullopt, {uint8_t(given(1)) * 0x0101010101010101ULL}, given(2));
      break;
    case RuntimeCall::Launch:
      enqueue_launch(given(0));
      if (leaves_launches) return ++thread_->pc, park(Status::Blocked);
      break;
    case RuntimeCall::ParameterLayout: result = parameter_layout(program_, given(0), given(1)); break;
    case RuntimeCall::OrderStream: state_->edit_around().streams.order_after(given(0), given(1), given(2)); break;
    case RuntimeCall::Synchronize: return synchronize(given(0));
    case RuntimeCall::Format: result = allocate_text(formatted(given(0), given(1))); break;
    case RuntimeCall::Print:
      return registers_[instruction.result.id] = print(formatted(given(0), read(instruction.operands[1]).bits)), true;
  }
  registers_[instruction.result.id] = {result};
  return true;
}

uint64_t Machine::allocate(uint64_t size, Side side) {
  if (size >= address::bias) give_up("this allocation is over the limit of 2 GiB");
  Memory& memory = state_->memory.edit();
  if (memory.globals.size() > 0xffffff) give_up("the program makes more than the limit of 16 million allocations");
  memory.globals.emplace_back(Object{.size = size, .side = side, .site = site_});
  memory.changed();
  effects.changed = true;
  return address::of(Space::Global, memory.globals.size() - 1);
}

void Machine::free(uint64_t pointer, Side kind) {
  if (pointer == 0) return;
  const Object* object = address::space(pointer) == Space::Global ? state_->memory->find(pointer) : nullptr;
  if (!object || address::object(pointer) < program_.globals.size() || address::offset(pointer) != 0 ||
      !frees(kind, object->side))
    fail(FindingKind::UseAfterFree, "this frees memory that its kind of call did not allocate");
  if (object->freed) fail(FindingKind::UseAfterFree, object_name(*state_, pointer) + " is freed twice");
  // Freeing conflicts with every access, as a write does.
  if (!on_host() && needs_record(pointer, true))
    for (uint64_t offset = 0, size = object->size; offset < size; offset += granule_bytes)
      track({.size = granule_bytes}, Record::Write, pointer + offset, true);
  state_->memory.edit().edit(pointer).freed = true;
  effects.changed = true;
}

// While kernels run, the caller copies word by word, so that races show.
bool Machine::bulk_transfer(uint64_t target, std::optional<uint64_t> source, Word byte, uint64_t size) {
  if (!state_->around->launches.empty() || !on_host()) return false;
  const auto locate = [&](uint64_t pointer, Opcode code) {
    return address::on_stack(pointer)
               ? stack_offset(pointer, size)
               : uint64_t(address::offset(resolve({.code = code, .access = {.copies = true}}, pointer, size)));
  };
  const uint64_t to = locate(target, Opcode::Store), from = source ? locate(*source, Opcode::Load) : 0;
  const Bytes copied = !source                      ? Bytes()
                       : address::on_stack(*source) ? thread_->stack
                                                    : state_->memory->find(*source)->bytes;
  Bytes& bytes = address::on_stack(target) ? thread_->stack : state_->memory.edit().edit(target).bytes;
  if (source) bytes.copy(to, copied, from, size);
  else bytes.fill(to, size, byte);
  return effects.changed = true;
}

void Machine::enqueue_launch(uint64_t request) {
  const LaunchShape shape =
      LaunchShape::read(program_, [&](unsigned index) { return decided(peek(request + 8ULL * index, 8)); });
  if (const std::string why = shape.refusal(program_); !why.empty())
    fail(FindingKind::InvalidLaunch, "this launch fails: " + why);
  const View view = release_view();
  Surroundings& around = state_->edit_around();
  const uint32_t first = around.launches.empty() ? 1 : around.launches.back().first + around.launches.back().count;
  if (first > max_threads_in_phase) give_up("more than the limit of 8 million threads are launched without a wait");
  Launch launch{.shape = shape,
                .id = around.next_launch++,
                .site = site_,
                .first = first,
                .count = shape.threads(),
                .after = around.streams.awaited(shape.stream),
                .view = view};
  launch.parameters.copy(0, state_->memory->find(shape.parameters)->bytes, address::offset(shape.parameters),
                         parameter_bytes(program_.routines[shape.kernel]));
  around.streams.enqueue(shape.stream, launch.id);
  around.launches.push_back(std::move(launch));
  effects.changed = true;
}

bool Machine::synchronize(uint64_t stream) {
  const std::set<uint32_t> awaited = state_->around->streams.awaited(stream);
  if (!has_finished(awaited)) return park(Status::Blocked);
  join_launches(thread_->view, awaited);
  const auto& launches = state_->around->launches;
  if (!launches.empty() && std::ranges::count(launches, Launch::Finished, &Launch::stage) == std::ssize(launches) &&
      knows_finished_launches(thread_->view))
    end_phase(*state_);
  return true;
}

std::string Machine::string_at(uint64_t pointer) {
  std::string text;
  while (const char character = char(decided(peek(pointer++, 1)))) text += character;
  return text;
}

Machine::Text Machine::formatted(uint64_t format_pointer, uint64_t arguments) {
  const std::string format = string_at(format_pointer);
  Text result;
  std::string& text = result.characters;
  bool unknown = false;
  const auto next = [&](unsigned size) {
    arguments = (arguments + size - 1) / size * size + size;
    const Word value = peek(arguments - size, size);
    unknown |= value.is_approximate() || value.is_unknowable();
    lessons.inexact_outcomes |= value.is_approximate();
    result.known &= !unknown;
    ++result.arguments;
    return unknown ? 0 : decided(value);
  };
  for (size_t at = 0; at < format.size(); ++at) {
    const size_t end = format[at] == '%' ? format.find_first_of("%diouxXcspfFeEgGaA", at + 1) : std::string::npos;
    if (end == std::string::npos || format[end] == '%') {
      text += format[at];
      if (end != std::string::npos) at = end;
      continue;
    }
    std::string conversion;
    unsigned size = 4;
    for (; at < end; ++at) {
      if (format[at] == '*') conversion += std::to_string(std::clamp(int(next(4)), -4096, 4096));
      else if (std::string_view("ljzt").find(format[at]) != std::string_view::npos) size = 8;
      else conversion += format[at];
    }
    const char kind = format[end];
    const bool is_float = std::string_view("fFeEgGaA").find(kind) != std::string_view::npos;
    const uint64_t bits = next(is_float || kind == 's' || kind == 'p' ? 8 : size);
    try {
      if (std::exchange(unknown, false)) text += '?';
      else if (is_float) text += fmt::sprintf(conversion + kind, std::bit_cast<double>(bits));
      else if (kind == 's') text += fmt::sprintf(conversion + kind, string_at(bits));
      else if (kind == 'p') text += "(pointer)";
      else if (size == 8) text += fmt::sprintf(conversion + "ll" + kind, bits);
      else text += fmt::sprintf(conversion + kind, int(bits));
    } catch (const fmt::format_error&) {
      give_up("printf does not know the conversion " + conversion + kind);
    }
  }
  return result;
}

uint64_t Machine::allocate_text(const Text& text) {
  if (!text.known) give_up("this makes a string of a value that is not exact; print it with printf");
  const uint64_t pointer = allocate(text.characters.size() + 1, Side::Host);
  Bytes& bytes = state_->memory.edit().edit(pointer).bytes = Bytes::zeroed();
  for (size_t at = 0; at < text.characters.size(); ++at) bytes.store(at, 1, {uint8_t(text.characters[at])});
  return pointer;
}

// The host's printf returns the number of characters, and a kernel's that of arguments.
Word Machine::print(const Text& text) {
  const Word result = !on_host()   ? Word{text.arguments}
                      : text.known ? Word{text.characters.size()}
                                   : Word::unknowable();
  Surroundings& around = state_->edit_around();
  auto& by_kernels = around.printed_by_kernels;
  if (around.printed.size() > max_printed || by_kernels.size() > max_printed / 16)
    return lessons.inexact_outcomes = true, result;
  if (on_host()) around.printed += text.characters;
  else by_kernels.insert(std::ranges::upper_bound(by_kernels, text.characters), text.characters);
  effects.changed = true;
  return result;
}

}  // namespace warpproof::explore
