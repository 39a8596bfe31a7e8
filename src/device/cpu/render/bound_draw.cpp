#include "device/cpu/render/bound_draw.hpp"

#include <algorithm>

namespace spry::device::cpu {
namespace {

using compiler::Argument;
using compiler::StageRange;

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
  kernel_ = &stage.kernel;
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
