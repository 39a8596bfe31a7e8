#include <fmt/format.h>

#include <algorithm>

#include "runtime/module_state.hpp"
#include "runtime/program_state.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace spry {
namespace {

std::size_t find_entry(const Module& module, Stage stage, const std::string& name) {
  const std::vector<Entry>& entries = module.manifest().entries;
  std::vector<std::string> candidates;
  std::vector<std::string> others;
  std::size_t last = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].stage != stage) {
      others.push_back(fmt::format("\"{}\" is a {} entry", entries[i].name, to_string(entries[i].stage)));
      continue;
    }
    if (entries[i].name == name) return i;
    candidates.push_back(entries[i].name);
    last = i;
  }
  if (name.empty() && candidates.size() == 1) return last;
  if (candidates.empty()) {
    bad_request("{} has no {} entry{}{}", module.name(), to_string(stage), others.empty() ? "" : "; ",
                fmt::join(others, ", "));
  }
  if (name.empty()) {
    bad_request("{} has {} {} entries, so name one: {}", module.name(), candidates.size(), to_string(stage),
                fmt::join(candidates, ", "));
  }
  const std::string nearest = nearest_word(name, candidates);
  bad_request("{} has no {} entry \"{}\"; {}", module.name(), to_string(stage), name,
              nearest.empty() ? fmt::format("it has {}", fmt::join(candidates, ", "))
                              : fmt::format("did you mean \"{}\"?", nearest));
}

}  // namespace

std::vector<std::string> Runtime::lacks(const Module& module) const {
  return state_->device().lacks(*ModuleState::of(module).runnable());
}

Program Runtime::load(const Module& module) const { return ProgramState::create(*this, module); }

Program Runtime::load(const std::filesystem::path& path, const LoadOptions& options) const {
  return load(Module::load(path, options));
}

Program Runtime::load_source(std::string_view source, const std::string& name, const LoadOptions& options) const {
  return load(Module::from_source(source, name, options));
}

Program Runtime::load_words(std::span<const std::uint32_t> words, const std::string& name,
                            const LoadOptions& options) const {
  return load(Module::from_words(words, name, options));
}

Frame Runtime::frame() const { return FrameState::create(*this); }

Program ProgramState::create(const Runtime& runtime, const Module& module) {
  module.validate();
  if (const std::vector<std::string> lacking = runtime.lacks(module); !lacking.empty()) {
    unsupported("{} needs {}, which {} lacks", module.name(), fmt::join(lacking, ", "), runtime.device().id);
  }
  return Program(std::make_shared<ProgramState>(RuntimeState::of(runtime), module));
}

device::Shader ProgramState::shader(Stage stage, const std::string& name,
                                    std::span<const ConstantValue> constants) const {
  const std::size_t index = find_entry(module_, stage, name);
  FrozenModule frozen = ModuleState::of(module_).specialise(constants);
  return {std::move(frozen.module), std::move(frozen.manifest), index};
}

ComputePipeline ProgramState::compute(const ComputeOptions& options) {
  ComputeOptions key = options;
  key.entry = module_.manifest().entries[find_entry(module_, Stage::compute, options.entry)].name;
  std::ranges::sort(key.constants, {}, &ConstantValue::name);

  const std::scoped_lock lock(mutex_);
  for (const auto& [known, pipeline] : compute_pipelines_) {
    if (known == key) return pipeline;
  }
  const device::Shader entry = shader(Stage::compute, key.entry, options.constants);
  const auto size = entry.entry().workgroup_size;
  if (!size) bad_program("{}: \"{}\" declares no group size", module_.name(), key.entry);
  const CodeOptions& code = ModuleState::of(module_).code_options();
  ComputePipeline pipeline = ComputeState::create(runtime_, {.shader = entry,
                                                             .workgroup_size = *size,
                                                             .subgroup_size = options.subgroup_size,
                                                             .full_subgroups = options.full_subgroups,
                                                             .fast_math = code.fast_math,
                                                             .debug = code.debug});
  compute_pipelines_.emplace_back(std::move(key), pipeline);
  return pipeline;
}

const Module& Program::module() const { return state_->module(); }

const Manifest& Program::manifest() const { return state_->module().manifest(); }

ComputePipeline Program::compute(const ComputeOptions& options) const { return state_->compute(options); }

ComputePipeline Program::compute(std::string_view entry) const { return compute({.entry = std::string(entry)}); }

ComputePipeline ComputeState::create(const std::shared_ptr<RuntimeState>& runtime,
                                     const device::ComputeDescription& description) {
  const device::Shader& shader = description.shader;
  const std::string& file = shader.module->name();
  device::require_within_limits(description, runtime->device().info());
  auto binder =
      std::make_shared<Binder>(shader.manifest, manifest::declarations_of(*shader.manifest, shader.entry()), file);
  auto pipeline = naming_file(file, [&] { return runtime->device().create_compute_pipeline(description); });
  return ComputePipeline(
      std::make_shared<ComputeState>(ComputeState{runtime, shader, std::move(binder), std::move(pipeline)}));
}

std::array<std::uint32_t, 3> ComputeState::group_counts(const Grid& grid) const {
  std::array<std::uint32_t, 3> counts{};
  if (std::ranges::find(grid.size, 0) != grid.size.end()) return counts;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t group = grid.in_threads ? (*shader.entry().workgroup_size)[axis] : 1;
    const std::uint64_t count = (grid.size[axis] - 1) / group + 1;
    if (const std::uint32_t most = runtime->limits().workgroup_count[axis]; count > most) {
      bad_request("{}: {} groups along {} are too many; {} takes at most {}", shader.module->name(), count, "xyz"[axis],
                  runtime->device().info().id, most);
    }
    counts[axis] = static_cast<std::uint32_t>(count);
  }
  return counts;
}

void ComputeState::record(const Sources& sources, const std::array<std::uint32_t, 3>& groups, Batch& batch) const {
  device::Arguments arguments = binder->arguments(sources, batch);
  if (groups[0] != 0) batch.add(device::Dispatch{pipeline, std::move(arguments), groups});
}

Completion ComputePipeline::run(const Bindings& bindings, const Grid& grid) const {
  const std::shared_ptr<const Sources> sources = Binder::resolve(state_->binder, bindings);
  Batch batch(*state_->runtime);
  state_->record(*sources, state_->group_counts(grid), batch);
  return naming_file(state_->shader.module->name(), [&] { return batch.submit(); });
}

const Manifest& ComputePipeline::manifest() const { return *state_->shader.manifest; }

const Entry& ComputePipeline::entry() const { return state_->shader.entry(); }

Parameters ComputePipeline::parameters() const { return Parameters(state_->binder); }

void FrameState::require_open(const RuntimeState& owner) const {
  if (submitted_) bad_request("this frame was already submitted; make a new one with Runtime::frame");
  if (&owner != runtime_.get()) bad_request("the pipeline belongs to another runtime than the frame");
}

Completion FrameState::submit(CommandSink sink) {
  require_open(*runtime_);
  submitted_ = true;
  Batch batch(*runtime_, std::move(sink));
  for (const Step& step : std::exchange(steps_, {})) step(batch);
  return batch.submit();
}

Frame& Frame::run(const ComputePipeline& pipeline, const Bindings& bindings, const Grid& grid) {
  const std::shared_ptr<const ComputeState>& compute = ComputeState::of(pipeline);
  state_->require_open(*compute->runtime);
  std::shared_ptr<const Sources> sources = Binder::resolve(compute->binder, bindings);
  const std::array<std::uint32_t, 3> groups = compute->group_counts(grid);
  Batch rehearsal(state_->runtime());
  std::ignore = compute->binder->arguments(*sources, rehearsal, true);
  state_->add(
      [compute, sources = std::move(sources), groups](Batch& batch) { compute->record(*sources, groups, batch); });
  return *this;
}

Completion Frame::submit() { return state_->submit(); }

}  // namespace spry
