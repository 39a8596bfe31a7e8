#include "runtime/render/pipeline.hpp"

#include <algorithm>

#include "frontend/shadertoy.hpp"
#include "runtime/compute_state.hpp"
#include "runtime/module_state.hpp"
#include "runtime/program_state.hpp"
#include "runtime/render/geometry.hpp"
#include "runtime/render/hlsl_stages.hpp"
#include "support/error.hpp"

namespace spry {
namespace {

bool has_stage(const Module& module, Stage stage) {
  const std::vector<Entry>& entries = module.manifest().entries;
  return std::ranges::find(entries, stage, &Entry::stage) != entries.end();
}

bool declares(const Module& module, const ConstantValue& given) {
  return ModuleState::of(module).has_override(given.name) ||
         std::ranges::any_of(module.manifest().constants, [&](const Constant& constant) {
           return constant.name == given.name || std::to_string(constant.id) == given.name;
         });
}

/// A constant goes to each module that declares it. One that neither declares is left for `own` to refuse.
std::vector<ConstantValue> constants_for(const Module& own, const Module& other, std::vector<ConstantValue> all) {
  const bool own_refuses = !own.manifest().constants.empty() || other.manifest().constants.empty();
  std::erase_if(all, [&](const ConstantValue& given) {
    return !declares(own, given) && (declares(other, given) || !own_refuses);
  });
  return all;
}

/// A float target is a Shadertoy shader's Buffer tab, and any other its opaque picture.
std::vector<ConstantValue> fragment_constants(const Module& fragment, const Module& vertex, const RenderState& state) {
  std::vector<ConstantValue> constants = constants_for(fragment, vertex, state.constants);
  const ConstantValue keeps_alpha{std::string(frontend::shadertoy_alpha_constant), true};
  if (declares(fragment, keeps_alpha) && std::ranges::count(constants, keeps_alpha.name, &ConstantValue::name) == 0 &&
      !state.targets.empty() && !state.targets[0].format.empty() &&
      format_info(state.targets[0].format).name.ends_with("float")) {
    constants.push_back(keeps_alpha);
  }
  return constants;
}

device::Shader generated_vertex(const std::string& source, const std::string& name) {
  const Module module = Module::from_source(source, name, {.language = Language::glsl, .stage = Stage::vertex});
  FrozenModule frozen = ModuleState::of(module).specialise({});
  return {std::move(frozen.module), std::move(frozen.manifest), 0};
}

void refuse_other_stages(const Module& module) {
  if (has_stage(module, Stage::vertex) || has_stage(module, Stage::fragment)) return;
  for (const Entry& entry : module.manifest().entries) {
    if (entry.stage == Stage::compute || entry.stage == Stage::kernel) continue;
    unsupported("{}: \"{}\" is a {} entry; spry draws with vertex and fragment stages alone", module.name(), entry.name,
                to_string(entry.stage));
  }
}

}  // namespace

RenderPipeline ProgramState::render(const std::shared_ptr<ProgramState>& fragment, const RenderState& state) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(render_pipelines_, [](const KnownRenderPipeline& known) { return known.fragment.expired(); });
  for (const KnownRenderPipeline& known : render_pipelines_) {
    if (known.fragment.lock() == fragment && known.pipeline.state() == state) return known.pipeline;
  }
  if (fragment->runtime_ != runtime_) bad_request("{} belongs to another runtime", fragment->module_.name());
  const Module& other = fragment->module_;
  refuse_other_stages(module_);
  refuse_other_stages(other);

  const bool alone = fragment.get() == this;
  const CodeOptions& vertex_code = ModuleState::of(module_).code_options();
  const CodeOptions& fragment_code = ModuleState::of(other).code_options();
  device::RenderDescription description{
      .state = state,
      .fast_math = vertex_code.fast_math && fragment_code.fast_math,
      .debug = {.check = vertex_code.debug.check || fragment_code.debug.check,
                .trace = fragment_code.debug.trace,
                .find_nan = vertex_code.debug.find_nan || fragment_code.debug.find_nan}};
  if (alone && state.vertex_entry.empty() && !has_stage(module_, Stage::vertex) && has_stage(other, Stage::fragment)) {
    description.vertex = generated_vertex(full_screen_source(), "the full-screen triangle");
  } else {
    description.vertex = shader(Stage::vertex, state.vertex_entry, constants_for(module_, other, state.constants));
  }
  if (!alone || !state.fragment_entry.empty() || has_stage(other, Stage::fragment)) {
    description.fragment =
        fragment->shader(Stage::fragment, state.fragment_entry, fragment_constants(other, module_, state));
  }
  follow_direct3d(description);
  const std::string file = module_.name() == other.name() ? other.name() : module_.name() + " with " + other.name();
  render_pipelines_.push_back(
      {fragment, RenderPipelineState::create(runtime_, description, file, {fragment->symbols_, symbols_})});
  return render_pipelines_.back().pipeline;
}

void ProgramState::build(const Entry& entry, std::span<const ConstantValue> constants) {
  if (entry.stage == Stage::compute || entry.stage == Stage::kernel) {
    ComputeOptions options{.entry = entry.name, .constants = {constants.begin(), constants.end()}};
    if (!entry.workgroup_size) options.workgroup_size = {ComputeState::usual_group, 1, 1};
    std::ignore = compute(options);
    return;
  }
  if (entry.stage != Stage::vertex && entry.stage != Stage::fragment) {
    unsupported("{}: \"{}\" is a {} entry, and spry has no such stage", module_.name(), entry.name,
                to_string(entry.stage));
  }
  device::RenderDescription description{.vertex = shader(entry.stage, entry.name, constants),
                                        .state = {.depth_format = "depth32float"},
                                        .fast_math = ModuleState::of(module_).code_options().fast_math};
  if (entry.stage == Stage::fragment) {
    naming_file(module_.name(), [&] {
      description.fragment = description.vertex;
      description.vertex =
          generated_vertex(partner_source(*description.fragment), module_.name() + " (a stand-in vertex stage)");
      description.state.targets = targets_for(*description.fragment);
    });
  }
  std::ignore = RenderPipelineState::create(runtime_, description, module_.name(), {});
}

RenderPipeline Program::render(const RenderState& state) const { return state_->render(state_, state); }

RenderPipeline Program::render(const Program& fragment, const RenderState& state) const {
  return state_->render(fragment.state_, state);
}

void Program::build(const Entry& entry, std::span<const ConstantValue> constants) const {
  state_->build(entry, constants);
}

RenderPipelineState::RenderPipelineState(std::shared_ptr<RuntimeState> runtime,
                                         const device::RenderDescription& description, std::string file,
                                         std::vector<std::shared_ptr<Symbols>> symbols)
    : runtime(std::move(runtime)),
      file(std::move(file)),
      description(description),
      requested(description.state),
      bindings(description.vertex, description.fragment, this->file, std::move(symbols)) {
  const auto& [vertex, fragment] = std::tie(description.vertex, description.fragment);
  inputs = naming_file(vertex.module->name(), [&] { return inputs_of(vertex); });
  naming_file((fragment ? *fragment : vertex).module->name(), [&] {
    if (description.fragment) require_linked(description.vertex, *description.fragment);
    this->description.state = checked(requested, description.fragment);
    if (const std::uint32_t most = this->runtime->limits().color_targets; requested.targets.size() > most) {
      unsupported("{} draws to at most {} targets at once, not {}", this->runtime->device().info().id, most,
                  requested.targets.size());
    }
  });
}

RenderPipeline RenderPipelineState::create(std::shared_ptr<RuntimeState> runtime,
                                           const device::RenderDescription& description, std::string file,
                                           std::vector<std::shared_ptr<Symbols>> symbols) {
  auto state =
      std::make_shared<const RenderPipelineState>(std::move(runtime), description, std::move(file), std::move(symbols));
  std::vector<std::string> formats;
  for (const ColorTarget& target : state->description.state.targets) formats.push_back(target.format);
  std::ignore = state->variant(interleaved_layouts(state->inputs), formats);
  return RenderPipeline(std::move(state));
}

std::shared_ptr<device::RenderPipeline> RenderPipelineState::variant(const std::vector<VertexLayout>& layouts,
                                                                     const std::vector<std::string>& formats) const {
  const std::scoped_lock lock(mutex_);
  for (const Variant& known : variants_) {
    if (known.layouts == layouts && known.formats == formats) return known.pipeline;
  }
  device::RenderDescription wanted = description;
  wanted.vertex_layouts = layouts;
  wanted.state.targets.resize(formats.size(), {.write_mask = {}});
  for (std::size_t i = 0; i < formats.size(); ++i) wanted.state.targets[i].format = formats[i];
  try {
    variants_.push_back({layouts, formats, runtime->device().create_render_pipeline(wanted)});
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (message.starts_with(wanted.vertex.module->name())) throw;
    if (wanted.fragment && message.starts_with(wanted.fragment->module->name())) throw;
    throw Error(error.kind(), fmt::format("{}: {}", file, message));
  }
  return variants_.back().pipeline;
}

const RenderState& RenderPipeline::state() const { return state_->requested; }

const Entry& RenderPipeline::vertex_entry() const { return state_->description.vertex.entry(); }

const Entry* RenderPipeline::fragment_entry() const {
  return state_->description.fragment ? &state_->description.fragment->entry() : nullptr;
}

Parameters RenderPipeline::parameters() const { return Parameters(state_->bindings.binder()); }

}  // namespace spry
