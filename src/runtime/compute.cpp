#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "device/folded_grid.hpp"
#include "manifest/reflect.hpp"
#include "runtime/compute_state.hpp"
#include "support/error.hpp"

namespace spry {
namespace {

using Sizes = ComputeState::Sizes;

/// Kernels often have no guard, so each side divides the threads exactly. They often size local arrays for small
/// groups.
Sizes dividing(const Grid& grid) {
  constexpr std::uint32_t gang = 16;
  std::uint32_t room = ComputeState::usual_group;
  Sizes size{};
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    const std::uint32_t step = axis == 0 && grid.size[0] % gang == 0 ? gang : 1;
    size[axis] = room;
    while (grid.size[axis] % size[axis] != 0) size[axis] -= step;
    room /= size[axis];
  }
  return size;
}

std::string text_of(const Sizes& size) { return fmt::format("{}", fmt::join(size, "x")); }

/// A kernel's arguments. For a shader its bindings by number, and then the members of its push constants.
std::vector<std::string> positional_names(const device::Shader& shader) {
  std::vector<std::string> names;
  for (const BindingUse& use : shader.entry().bindings) {
    const Binding& binding = shader.manifest->bindings[use.index];
    names.push_back(manifest::slot_name(binding));
  }
  names.erase(std::ranges::unique(names).begin(), names.end());
  if (const auto& push = shader.entry().push_constant) {
    const std::size_t members = shader.manifest->push_constants[push->index].layout->members.size();
    for (std::size_t i = 0; i < members; ++i) names.push_back(fmt::format("@push.{}", i));
  }
  return names;
}

}  // namespace

ComputePipeline ComputeState::create(const std::shared_ptr<RuntimeState>& runtime,
                                     const device::ComputeDescription& description,
                                     const std::optional<Sizes>& requested, const std::shared_ptr<Symbols>& symbols,
                                     Rebuild rebuild) {
  const auto state = std::make_shared<ComputeState>();
  state->runtime = runtime;
  state->description = description;
  state->rebuild_ = std::move(rebuild);
  const device::Shader& shader = description.shader;
  const Entry& entry = shader.entry();
  const bool is_kernel = entry.stage == Stage::kernel;
  if (!is_kernel && !entry.workgroup_size) bad_program("{}: \"{}\" declares no group size", state->file(), entry.name);
  state->binder = std::make_shared<Binder>(shader.manifest, manifest::declarations_of(*shader.manifest, entry),
                                           state->file(), std::vector{symbols});
  if (is_kernel) state->variables = symbols->variables_of(shader);
  if (requested) state->require_allowed(*requested);
  state->size_ = requested ? requested : entry.workgroup_size;
  if (state->size_) std::ignore = state->variant(*state->size_);
  // The device names an argument that it cannot take, such as a pipe, before a call is asked for its value.
  for (const BindingUse& use : entry.bindings) {
    if (is_kernel && shader.manifest->bindings[use.index].kind == BindingKind::other) {
      std::ignore = state->variant(entry.workgroup_size.value_or(Sizes{1, 1, 1}));
    }
  }
  return ComputePipeline(state);
}

void ComputeState::require_allowed(const Sizes& size) const {
  if (std::ranges::find(size, 0) != size.end()) bad_request("{}: a group of {} is empty", file(), text_of(size));
  const Entry& entry = description.shader.entry();
  if (!entry.workgroup_size || *entry.workgroup_size == size) return;
  bad_request("{}: \"{}\" fixes its group size at {}, so it cannot be {}", file(), entry.name,
              text_of(*entry.workgroup_size), text_of(size));
}

std::shared_ptr<device::ComputePipeline> ComputeState::variant(const Sizes& size) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = variants_.find(size); known != variants_.end()) return known->second;
  device::ComputeDescription sized = description;
  sized.workgroup_size = size;
  device::require_within_limits(sized, runtime->device().info());
  auto pipeline = naming_file(file(), [&] { return runtime->device().create_compute_pipeline(sized); });
  return variants_[size] = std::move(pipeline);
}

std::shared_ptr<device::ComputePipeline> ComputeState::folded_variant() const {
  const std::scoped_lock lock(mutex_);
  if (folded_) return folded_;
  device::ComputeDescription folded = description;
  const auto module = std::make_shared<const spirv::Module>(device::for_folded_grid(description.shader));
  folded.shader = {module, std::make_shared<const Manifest>(manifest::reflect(*module))};
  folded.workgroup_size = *size_;
  return folded_ = naming_file(file(), [&] { return runtime->device().create_compute_pipeline(folded); });
}

Sizes ComputeState::group_size(const Launch& launch) const {
  if (Sizes size = launch.workgroup_size; size != Sizes{}) {
    std::replace(size.begin() + 1, size.end(), 0U, 1U);
    require_allowed(size);
    return size;
  }
  if (size_) return *size_;
  if (launch.grid.in_threads) return dividing(launch.grid);
  bad_request("{}: \"{}\" does not fix its group size, so give one (--local, or workgroup_size), or count threads",
              file(), description.shader.entry().name);
}

device::Dispatch ComputeState::plan(const Launch& launch) const {
  const Grid& grid = launch.grid;
  if (launch.shared_bytes != 0 && description.shader.entry().stage != Stage::kernel) {
    bad_request("{}: only a kernel takes shared memory at its launch", file());
  }
  device::Dispatch dispatch{.arguments = {.shared_bytes = launch.shared_bytes}, .dimensions = grid.dimensions};
  if (std::ranges::find(grid.size, 0) != grid.size.end()) return dispatch;
  const Sizes size = group_size(launch);
  std::array<std::uint64_t, 3> counts = grid.size;
  for (std::size_t axis = 0; axis < size.size() && grid.in_threads; ++axis) {
    counts[axis] = (counts[axis] - 1) / size[axis] + 1;
  }
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    if (const std::uint32_t most = runtime->limits().workgroup_count[axis]; counts[axis] > most) {
      // The CPU device's limits are spry's own.
      const bool can_fold = runtime->device().info().kind != DeviceKind::cpu;
      if (const auto folded = can_fold ? device::fold_grid(counts, runtime->limits()) : std::nullopt) {
        return {folded_variant(), {.slots = {folded->slot}}, folded->groups};
      }
      bad_request("{}: {} groups along {} are too many; {} takes at most {}", file(), counts[axis], "xyz"[axis],
                  runtime->device().info().id, most);
    }
    dispatch.groups[axis] = static_cast<std::uint32_t>(counts[axis]);
  }
  dispatch.pipeline = variant(size);
  return dispatch;
}

void ComputeState::require_room(const device::Arguments& arguments, std::uint64_t shared_bytes) const {
  const device::Shader& shader = description.shader;
  if (shader.entry().stage != Stage::kernel) return;
  // Each part is capped, so that the sum cannot wrap.
  std::uint64_t total =
      std::min(shader.entry().shared_bytes, manifest::largest_value) + std::min(shared_bytes, manifest::largest_value);
  for (const BindingUse& use : shader.entry().bindings) {
    const Binding& binding = shader.manifest->bindings[use.index];
    if (binding.kind != BindingKind::local_memory) continue;
    std::uint64_t size = 0;
    std::memcpy(&size, &arguments.push_constants[binding.argument->offset], sizeof size);
    total += std::min(size, manifest::largest_value);
  }
  if (const std::uint64_t most = runtime->limits().shared_memory_bytes; total > most) {
    bad_request("{}: \"{}\" would take {} bytes of local memory, but {} has {}", file(), shader.entry().name, total,
                runtime->device().info().id, most);
  }
}

void ComputeState::record(device::Dispatch planned, device::Arguments arguments, Batch& batch) const {
  arguments.shared_bytes = planned.arguments.shared_bytes;
  require_room(arguments, arguments.shared_bytes);
  if (!planned.pipeline) return;
  for (const Symbols::Variable& variable : variables) {
    arguments.slots.push_back(variable.slot);
    batch.will_write(variable.writers);
  }
  std::ranges::move(planned.arguments.slots, std::back_inserter(arguments.slots));
  planned.arguments = std::move(arguments);
  batch.add(std::move(planned));
}

std::shared_ptr<const ComputeState> ComputeState::on_companion(const Runtime& companion) const {
  const std::scoped_lock lock(mutex_);
  if (!on_companion_) on_companion_ = of(rebuild_(companion));
  return on_companion_;
}

Completion ComputeState::run(const Bindings& bindings, const Launch& launch) const {
  const std::shared_ptr<const Sources> sources = Binder::resolve(binder, bindings);
  const auto here = [&] {
    device::Dispatch planned = plan(launch);
    Batch batch(*runtime);
    record(std::move(planned), binder->arguments(*sources, batch), batch);
    return naming_file(file(), [&] { return batch.submit(); });
  };
  // Residents follow a call from one runtime to another.
  return runtime->or_on_companion(here, [&](const Runtime& cpu) { return on_companion(cpu)->run(bindings, launch); });
}

Bindings ComputeState::by_position(std::span<const Value> values) const {
  const std::vector<std::string> names = positional_names(description.shader);
  if (names.size() != values.size()) {
    bad_request("{}: \"{}\" takes {} argument{}, not {}", file(), description.shader.entry().name, names.size(),
                names.size() == 1 ? "" : "s", values.size());
  }
  Bindings bindings;
  for (std::size_t i = 0; i < names.size(); ++i) bindings.set(names[i], values[i]);
  return bindings;
}

Completion ComputePipeline::run(const Bindings& bindings, const Grid& grid) const {
  return state_->run(bindings, {grid});
}

Completion ComputePipeline::launch_values(const Launch& shape, std::span<const Value> arguments) const {
  return state_->run(state_->by_position(arguments), shape);
}

Completion ComputePipeline::launch_bytes(const Launch& shape, std::span<const std::byte> block) const {
  const std::string& file = state_->file();
  if (entry().stage != Stage::kernel) bad_request("{}: only a kernel takes a block of arguments", file);
  std::uint64_t size = 0;
  for (const BindingUse& use : entry().bindings) {
    const Binding& binding = manifest().bindings[use.index];
    if (!binding.layout)
      bad_request("{}: \"{}\" takes an image or a sampler, which bytes cannot hold", file, entry().name);
    size = binding.argument->offset + binding.argument->size;
  }
  if (block.size() < size) {
    bad_request("{}: the arguments of \"{}\" take {} bytes, but {} were given", file, entry().name, size, block.size());
  }
  Batch batch(*state_->runtime);
  state_->record(state_->plan(shape), {.push_constants = {block.data(), block.data() + size}}, batch);
  return naming_file(file, [&] { return batch.submit(); });
}

const Manifest& ComputePipeline::manifest() const { return *state_->description.shader.manifest; }

const Entry& ComputePipeline::entry() const { return state_->description.shader.entry(); }

Parameters ComputePipeline::parameters() const { return Parameters(state_->binder); }

}  // namespace spry
