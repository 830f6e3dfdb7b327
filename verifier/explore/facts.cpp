#include "verifier/explore/facts.hpp"

#include <set>

#include "verifier/explore/memory.hpp"
#include "verifier/support/components.hpp"

namespace warpproof::explore {

std::optional<uint32_t> PhaseFacts::cell_at(uint64_t address, unsigned size) const {
  if (cells.empty()) return std::nullopt;
  const auto found = cells_in_granule.find(address / granule_bytes);
  if (found == cells_in_granule.end()) return std::nullopt;
  for (const uint32_t index : found->second)
    if (cells[index].address < address + size && address < cells[index].address + cells[index].size) return index;
  return std::nullopt;
}

bool PhaseFacts::contend(uint64_t address, unsigned size) {
  uint64_t end = address + size;
  while (const auto index = cell_at(address, end - address)) {
    Cell& cell = cells[*index];
    if (cell.address <= address && end <= cell.address + cell.size) return false;
    end = std::max(end, cell.address + cell.size);
    address = std::min(address, cell.address);
    cell = {};
    --cell_count;
  }
  cells_in_granule[address / granule_bytes].push_back(cells.size());
  cells.push_back({address, uint8_t(end - address)});
  ++cell_count;
  return true;
}

// Morally strong accesses of one location are sequentially consistent, so a stale value can be told
// from an interleaving only by a race, or by threads that communicate through a second location too.
bool PhaseFacts::needs_histories() const {
  if (std::ranges::any_of(cells, &Cell::racy)) return true;
  if (cell_count < 2 || std::ranges::none_of(cells, &Cell::may_be_stale)) return false;
  std::set<uint32_t> blocks;
  return !std::ranges::all_of(cells, [&](const Cell& cell) {
    return cell.size == 0 || (address::space(cell.address) == Space::Shared && span == Scope::Block &&
                              blocks.insert(block_of(cell.address)).second);
  });
}

// A cycle of reads-from and program order is forbidden if it stays in one location that has no race, if it
// synchronises at every step, or if every step is a dependency.
std::optional<uint32_t> PhaseFacts::load_buffering_site() const {
  std::vector<std::vector<uint32_t>> written_after(cells.size());
  for (const auto& [pair, ordering] : read_then_written) written_after[pair.first].push_back(pair.second);
  const std::vector<uint32_t> component =
      strong_components(cells.size(), [&](uint32_t cell) { return std::span<const uint32_t>(written_after[cell]); });
  std::map<uint32_t, Ordering> within;
  std::set<uint32_t> with_several_cells;
  for (const auto& [pair, ordering] : read_then_written) {
    if (component[pair.first] != component[pair.second]) continue;
    if (pair.first != pair.second || cells[pair.first].racy) with_several_cells.insert(component[pair.first]);
    Ordering& all = within[component[pair.first]];
    all.by_dependency &= ordering.by_dependency;
    all.by_synchronisation &= ordering.by_synchronisation;
    if (!ordering.by_synchronisation) all.site = ordering.site;
  }
  for (const uint32_t index : with_several_cells)
    if (!within[index].by_dependency && !within[index].by_synchronisation) return within[index].site;
  return std::nullopt;
}

}  // namespace warpproof::explore
