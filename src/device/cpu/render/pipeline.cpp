#include "device/cpu/render/pipeline.hpp"

#include <algorithm>

#include "device/cpu/render/setup.hpp"
#include "support/error.hpp"

namespace spry::device::cpu {
namespace {

using compiler::Argument;
using compiler::StageRange;

compiler::StageOptions checked_options(const RenderDescription& description) {
  const RenderState& state = description.state;
  if (state.samples != 1 && state.samples != 4) unsupported("a pipeline has 1 or 4 samples, not {}", state.samples);
  if (state.targets.size() > most_color_targets)
    unsupported("cpu draws to at most {} targets at once, not {}", most_color_targets, state.targets.size());
  if (state.line_width > greatest_width)
    unsupported("a line on cpu is at most {} pixels wide, not {}", greatest_width, state.line_width);
  for (const ColorTarget& target : state.targets) {
    if (target.blend && !target.format.empty() && format::named(target.format).kind() != ScalarKind::floating)
      unsupported("cpu cannot blend the format {}", target.format);
  }
  const auto entry_of = [](const Shader& shader) {
    return compiler::StageEntry{shader.module.get(), shader.entry().name};
  };
  const compiler::StageEntry fragment = description.fragment ? entry_of(*description.fragment) : compiler::StageEntry();
  return {.state = state,
          .vertex_layouts = description.vertex_layouts,
          .linkage = compiler::link_stages(entry_of(description.vertex), fragment, state)};
}

compiler::LowerOptions lowering_of(const CpuRenderPipeline& pipeline, const RenderDescription& description,
                                   bool is_fragment) {
  auto stage = std::make_shared<compiler::StageOptions>(pipeline.options);
  stage->is_fragment = is_fragment;
  const Shader* shader = !is_fragment ? &description.vertex : description.fragment ? &*description.fragment : nullptr;
  return {.entry = shader != nullptr ? shader->entry().name : "",
          .workgroup_size = {pipeline.gang_width, 1, 1},
          .gang_width = pipeline.gang_width,
          .fast_math = description.fast_math,
          .debug = description.debug,
          .stage = std::move(stage)};
}

/// Both stages pad the one block of push constants, which must not move when the second does.
Arguments& with_room_for_push_constants(Draw& draw) {
  std::size_t bytes = draw.arguments.push_constants.size();
  for (const Argument& argument : pipeline_of(draw).fragment_kernel(draw.arguments).arguments()) {
    if (argument.kind == Argument::Kind::push_constants) bytes = std::max<std::size_t>(bytes, argument.least_size);
  }
  draw.arguments.push_constants.resize(bytes);
  return draw.arguments;
}

}  // namespace

CpuRenderPipeline::CpuRenderPipeline(const RenderDescription& description, const compiler::Target& target)
    : name(description.fragment.value_or(description.vertex).module->name()),
      options(checked_options(description)),
      depth_format(compiler::TileLayout::of(description.state).attachments[0].format),
      gang_width(target.default_width()),
      modules{description.vertex.module, description.fragment.value_or(description.vertex).module},
      vertex_(description.vertex, lowering_of(*this, description, false), target) {
  if (description.fragment) {
    fragment_.emplace(*description.fragment, lowering_of(*this, description, true), target);
  } else {
    depth_only_.emplace(*description.vertex.module, lowering_of(*this, description, true), target);
  }
}

BoundDraw::BoundDraw(Draw& draw, Host& host, const std::atomic<std::uint32_t>& stop)
    : draw(draw),
      pipeline(pipeline_of(draw)),
      indices(draw, pipeline.options.state, draw.indices ? range_of(draw.indices->source) : compiler::Range()),
      vertex(pipeline.vertex_kernel(draw.arguments), with_room_for_push_constants(draw), host),
      fragment(pipeline.fragment_kernel(draw.arguments), draw.arguments, host) {
  vertex.arguments.launch.stop = fragment.arguments.launch.stop = &stop;
  if (Watch* watch = Checker::watch_of(vertex.arguments.launch)) watch->module = pipeline.modules[0];
  if (Watch* watch = Checker::watch_of(fragment.arguments.launch)) watch->module = pipeline.modules[1];
  for (GeometrySource& source : draw.vertices) vertex_buffers.push_back(range_of(source));
  const auto [least, greatest] = std::minmax(draw.viewport.min_depth, draw.viewport.max_depth);
  constants.values = {draw.indices ? draw.base_vertex : static_cast<std::int32_t>(draw.first), draw.first_instance,
                      least, greatest};
}

void StageCall::bind(const BoundDraw& draw, const BoundDraw::Stage& stage, const OwnRanges& own) {
  const std::vector<Argument>& arguments = stage.kernel.arguments();
  function_ = stage.kernel.function();
  launch_ = stage.arguments.launch;
  ranges_.assign(launch_.ranges, launch_.ranges + arguments.size());
  launch_.ranges = ranges_.data();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::uint32_t which = arguments[i].binding;
    if (arguments[i].kind != Argument::Kind::stage) continue;
    if (which >= own.size()) {
      ranges_[i] = draw.vertex_buffers.at(which - own.size());
    } else {
      const void* start = static_cast<StageRange>(which) == StageRange::draw ? &draw.constants : own[which];
      ranges_[i] = {static_cast<std::byte*>(const_cast<void*>(start)), arguments[i].least_size};
    }
  }
}

}  // namespace spry::device::cpu
