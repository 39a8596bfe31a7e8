#include <fmt/format.h>

#include <algorithm>

#include "runtime/compute_state.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/module_state.hpp"
#include "runtime/program_state.hpp"
#include "runtime/wave_size.hpp"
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
    if ((entries[i].stage == Stage::kernel ? Stage::compute : entries[i].stage) != stage) {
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

Program ProgramState::create(const Runtime& runtime, const Module& module) {
  module.validate();
  if (ModuleState::of(module).code_options().debug.any() && runtime.device().kind != DeviceKind::cpu) {
    if (const auto companion = RuntimeState::of(runtime)->open_companion()) return create(companion->handle(), module);
    unsupported("{}: only the CPU device can check, trace or find NaNs, and {} was asked for", module.name(),
                runtime.device().id);
  }
  if (const std::vector<std::string> lacking = runtime.lacks(module); !lacking.empty()) {
    if (ModuleState::of(module).module().declares(spv::CapabilityKernel)) {
      if (const auto companion = RuntimeState::of(runtime)->open_companion())
        return create(companion->handle(), module);
    }
    const auto refuse = [&]() -> Program {
      unsupported("{} needs {}, which {} lacks{}", module.name(), fmt::join(lacking, ", "), runtime.device().id,
                  device_that_has(*ModuleState::of(module).runnable(), runtime.device().kind));
    };
    // A draw needs targets, which stay on the runtime that made them.
    if (std::ranges::count(module.manifest().entries, Stage::compute, &Entry::stage) == 0) return refuse();
    return RuntimeState::of(runtime)->or_on_companion(refuse, [&](const Runtime& cpu) { return create(cpu, module); });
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
  const CodeOptions& code = ModuleState::of(module_).code_options();
  const auto rebuild = [module = module_, options](const Runtime& other) {
    return other.load(module).compute(options);
  };
  const auto here = [&] {
    const device::Shader specialised = shader(Stage::compute, key.entry, options.constants);
    const std::uint32_t subgroup_size =
        required_subgroup_size(*specialised.module, key.entry, options.subgroup_size, runtime_->device().info().limits);
    return ComputeState::create(runtime_,
                                {.shader = specialised,
                                 .subgroup_size = subgroup_size,
                                 .full_subgroups = options.full_subgroups,
                                 .fast_math = code.fast_math,
                                 .debug = code.debug},
                                options.workgroup_size, symbols_, rebuild);
  };
  ComputePipeline pipeline = runtime_->or_on_companion(here, rebuild);
  compute_pipelines_.emplace_back(std::move(key), pipeline);
  return pipeline;
}

const Module& Program::module() const { return state_->module(); }

const Manifest& Program::manifest() const { return state_->module().manifest(); }

Runtime Program::runtime() const { return state_->runtime().handle(); }

Memory Program::symbol(std::string_view name) const {
  return naming_file(module().name(), [&] { return state_->symbols().find(name); });
}

void Program::bind_texture(std::string_view name, const Value& texture) const {
  naming_file(module().name(), [&] { state_->symbols().bind_texture(name, texture); });
}

void Program::unbind_texture(std::string_view name) const { bind_texture(name, {}); }

ComputePipeline Program::compute(const ComputeOptions& options) const { return state_->compute(options); }

ComputePipeline Program::compute(std::string_view entry) const { return compute({.entry = std::string(entry)}); }

}  // namespace spry
