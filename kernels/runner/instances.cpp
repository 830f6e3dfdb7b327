#include "kernels/runner/instances.hpp"

#include <fmt/format.h>

namespace warpproof::runner {

namespace {

constexpr uint64_t line_bytes = 128, max_image_bytes = 1 << 30, batch_bytes = 64 << 20;
constexpr uint64_t max_grid_x = INT32_MAX, max_grid_z = 65535;
constexpr uint32_t listed_endings = 1024, listed_stops = 8, helper_threads = 256, helper_blocks = 8;

uint64_t whole_lines(uint64_t bytes) { return (bytes + line_bytes - 1) / line_bytes * line_bytes; }

bool lies_along_x(const LaunchShape& shape) { return shape.grid.y == 1 && shape.grid.z == 1; }

uint64_t claim_bytes(const Batch& batch) {
  return batch.has_claims ? batch.image.writable_bytes / sizeof(uint32_t) * sizeof(device::Claim) : 0;
}

std::optional<uint32_t> thread_named(const LaunchShape& shape, std::string_view name) {
  const uint32_t size = shape.block.count();
  const std::string_view block = name.substr(0, name.find("thread"));
  for (uint32_t first = 0; first < shape.threads(); first += size) {
    if (!shape.thread_name(first).starts_with(block)) continue;
    for (uint32_t thread = first; thread < first + size; ++thread)
      if (shape.thread_name(thread) == name) return thread;
  }
  return std::nullopt;
}

}  // namespace

Image Image::of(const explore::HostRun& host, const std::vector<Variable>& extras) {
  std::vector<explore::HostRun::Object> objects = host.objects();
  for (const Variable& extra : extras)
    objects.insert(objects.begin() + (&extra - extras.data()), {extra.name, extra.size, extra.side});
  Image image{.extras = uint32_t(extras.size())};
  for (const bool writable : {true, false}) {
    for (uint32_t index = 0; index < objects.size(); ++index) {
      const auto& [name, size, side, freed] = objects[index];
      if (freed || side == Side::Host || writable == (side == Side::Constant || side == Side::Literal)) continue;
      const uint64_t offset = image.bytes.size();
      if (index >= device::max_objects || offset + size > max_image_bytes)
        throw Undecided("a GPU run has limits of 2,048 variables and allocations, and 1 GiB in all");
      image.objects.resize(std::max<size_t>(image.objects.size(), index + 1));
      image.objects[index] = {uint32_t(offset), uint32_t(size), writable};
      const std::vector<uint8_t> bytes = index < image.extras ? extras[index].initial : host.read(index - image.extras);
      image.bytes.append(bytes.begin(), bytes.end());
      image.bytes.resize(whole_lines(offset + size));
    }
    if (writable) image.writable_bytes = image.bytes.size();
  }
  return image;
}

void Image::write_back(std::string_view final_bytes, explore::HostRun& host) const {
  for (uint32_t index = extras; index < objects.size(); ++index)
    if (const auto& [offset, size, writable] = objects[index]; writable)
      host.write(index - extras, {reinterpret_cast<const uint8_t*>(final_bytes.data()) + offset, size});
}

uint32_t Batch::capacity() const {
  const Dim3 grid = launch.shape.grid;
  const uint64_t each = image.writable_bytes + claim_bytes(*this) + sizeof(device::Record);
  return std::max<uint64_t>(
      1, std::min(batch_bytes / each, lies_along_x(launch.shape) ? max_grid_x / grid.x : max_grid_z / grid.z));
}

Instances::Instances(Gpu& gpu, const std::string& module, const std::string& bookkeeping, const Batch& batch,
                     uint32_t count)
    : gpu_(gpu), image_bytes_(batch.image.writable_bytes) {
  const LaunchShape& shape = batch.launch.shape;
  const auto setup =
      std::make_unique<device::Setup>(device::Setup{.image_bytes = image_bytes_,
                                                    .seed = batch.seed,
                                                    .patience_ns = uint64_t(batch.patience * 1e9),
                                                    .workspace = shape.workspace,
                                                    .instances = count,
                                                    .script_steps = uint32_t(batch.script.size()),
                                                    .grid = {shape.grid.x, shape.grid.y, shape.grid.z},
                                                    .cluster = {shape.cluster.x, shape.cluster.y, shape.cluster.z},
                                                    .endings = {0, listed_endings, 1},
                                                    .stops = {0, listed_stops, 1},
                                                    .extras = batch.image.extras,
                                                    .objects = uint32_t(batch.image.objects.size())});
  std::ranges::copy(batch.image.objects, setup->object);
  // The parts before `junk` start as zeros.
  const std::pair<device::u64*, uint64_t> parts[] = {{&setup->endings.address, setup->endings.bytes()},
                                                     {&setup->stops.address, setup->stops.bytes()},
                                                     {&setup->records, count * sizeof(device::Record)},
                                                     {&setup->claims, count * claim_bytes(batch)},
                                                     {&setup->junk, line_bytes},
                                                     {&setup->script, batch.script.size_bytes()},
                                                     {&setup->initial, batch.image.bytes.size() + line_bytes},
                                                     {&setup->images, count * image_bytes_ + line_bytes}};
  uint64_t total = 0;
  for (const auto& [address, bytes] : parts) *address = std::exchange(total, total + whole_lines(bytes));
  const uint64_t buffer = gpu.reserve(std::max(total, 2 * batch_bytes));
  for (const auto& [address, bytes] : parts) *address += buffer;
  if (!batch.has_claims) setup->claims = 0;
  images_ = setup->images;
  records_ = setup->records;

  const size_t used = offsetof(device::Setup, object) + setup->objects * sizeof(device::Placed);
  for (const std::string* image : {&module, &bookkeeping}) {
    gpu.use(*image);
    gpu.write(gpu.variable("__warpproof_setup"), bytes_of(*setup).substr(0, used));
  }
  gpu.write(setup->initial, batch.image.bytes);
  gpu.write(setup->script, {reinterpret_cast<const char*>(batch.script.data()), batch.script.size_bytes()});
  gpu.clear(buffer, setup->junk - buffer);
  const Geometry helping{{helper_blocks * gpu.facts().multiprocessors}, {helper_threads}};
  Geometry running{shape.grid, shape.block, shape.cluster, shape.dynamic_shared};
  (lies_along_x(shape) ? running.grid.x : running.grid.z) *= count;
  const std::vector<uint8_t>& parameters = batch.launch.parameters;
  gpu.launch("__warpproof_reset", helping);
  gpu.use(module);
  gpu.launch(batch.kernel, running, std::string(parameters.begin(), parameters.end()));
  gpu.use(bookkeeping);
  gpu.launch("__warpproof_digest", helping);
  gpu.launch("__warpproof_count", helping);
  endings = gpu.read(setup->endings);
  stops = gpu.read(setup->stops);
}

std::string Instances::final_bytes(uint64_t instance) const {
  return gpu_.read(images_ + instance * image_bytes_, image_bytes_);
}

device::Record Instances::record(uint64_t instance) const {
  device::Record record{};
  gpu_.read(records_ + instance * sizeof record, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

std::vector<device::Cue> write_script(const Program& program, const Witness& witness, const LaunchShape& shape,
                                      unsigned launch_number) {
  constexpr std::string_view touches[] = {"read ", "write ", "atomic "};
  const std::string prefix = launch_number == 1 ? "block " : fmt::format("launch {} block ", launch_number);
  std::map<uint32_t, std::optional<uint32_t>> threads;
  std::vector<device::Cue> script;
  for (const Step& step : witness.steps) {
    const std::string_view name = witness.threads[step.thread];
    const auto* touch =
        std::ranges::find_if(touches, [&](std::string_view verb) { return step.text.starts_with(verb); });
    if (touch == std::end(touches) || !name.starts_with(prefix) || script.size() == device::max_script_steps) continue;
    if (!threads.contains(step.thread)) threads[step.thread] = thread_named(shape, name.substr(name.find("block ")));
    if (const auto thread = threads[step.thread])
      script.push_back({*thread, program.sites[step.site].line, uint32_t(touch - touches)});
  }
  return script;
}

}  // namespace warpproof::runner
