#include "amber/run/drawing.hpp"

#include <algorithm>
#include <cmath>

#include "support/error.hpp"

namespace spry::amber {
namespace {

using Point = std::array<float, 2>;

Texture written_texture(Memory& memory, std::size_t buffer) {
  Texture texture = memory.texture(buffer);
  memory.changed(buffer, Place::texture);
  return texture;
}

ClearColor clear_for(const Buffer& buffer, ClearColor color) {
  if (format_info(texel_format(buffer)).kind == ScalarKind::floating) return color;
  for (double& channel : color) channel = std::round(channel);
  return color;
}

IndexType index_type_of(const Buffer& buffer) {
  const DataType& type = buffer.type;
  if (type.fields.size() == 1 && !type.fields[0].is_float()) {
    if (type.stride == 1) return IndexType::uint8;
    if (type.stride == 2) return IndexType::uint16;
    if (type.stride == 4) return IndexType::uint32;
  }
  bad_program("indices are integers of 8, 16 or 32 bits, but {} holds {}", buffer.name, type.name);
}

}  // namespace

PassTargets targets_of(const Pipeline& pipeline, Memory& memory, const std::optional<ClearValues>& clear) {
  PassTargets targets{.width = pipeline.width, .height = pipeline.height};
  auto resolve = pipeline.resolves.begin();
  for (const auto& [location, target] : pipeline.colors) {
    const Buffer& buffer = memory.declared(target.buffer);
    targets.colors.resize(location + 1);
    ColorAttachment& attachment = targets.colors[location];
    attachment = {written_texture(memory, target.buffer), std::nullopt, target.level};
    if (clear) attachment.clear = clear_for(buffer, clear->color);
    if (buffer.samples != 1 && resolve != pipeline.resolves.end())
      attachment.resolve = written_texture(memory, *resolve++);
  }
  if (resolve != pipeline.resolves.end())
    bad_program("the pipeline has more resolve targets than multisampled colours");
  if (pipeline.depth_stencil) {
    targets.depth = {written_texture(memory, *pipeline.depth_stencil), std::nullopt, std::nullopt};
    if (clear) targets.depth = {targets.depth.texture, clear->depth, clear->stencil};
  }
  return targets;
}

RenderState state_of(const Pipeline& pipeline, const Memory& memory, Topology topology) {
  const FixedState& fixed = pipeline.state;
  RenderState state = fixed.render;
  state.topology = topology;
  state.vertex_entry = pipeline.shaders.at(Stage::vertex).entry;
  if (pipeline.shaders.contains(Stage::fragment)) state.fragment_entry = pipeline.shaders.at(Stage::fragment).entry;

  state.targets.clear();
  for (const auto& [location, target] : pipeline.colors) {
    const Buffer& buffer = memory.declared(target.buffer);
    state.targets.resize(location, {.format = ""});
    state.targets.push_back({texel_format(buffer), std::nullopt, fixed.write_mask});
    // Vulkan passes integers through unblended.
    if (fixed.blending && format_info(buffer.type.format).kind == ScalarKind::floating)
      state.targets.back().blend = fixed.blend;
    state.samples = buffer.samples;
  }
  if (pipeline.depth_stencil) state.depth_format = texel_format(memory.declared(*pipeline.depth_stencil));
  if (!fixed.depth_test) {
    state.depth_compare = Compare::always;
    state.depth_write = false;
  }
  if (!fixed.depth_bias) state.depth_bias = {};
  if (!fixed.stencil_test) state.stencil_front = state.stencil_back = {};
  return state;
}

Topology topology_of(const DrawRectangle& draw) { return draw.cells ? Topology::triangles : Topology::triangle_strip; }

// Shaders can see the order of the vertices, and a pixel's centre may lie on an edge. So the order and the arithmetic
// in floats are those that scripts were written against.
Geometry geometry_of(const DrawRectangle& draw, const Pipeline& pipeline) {
  auto [left, top, width, height] = draw.box;
  if (draw.in_pixels) {
    const Point whole{static_cast<float>(pipeline.width), static_cast<float>(pipeline.height)};
    left = left / whole[0] * 2 - 1;
    top = top / whole[1] * 2 - 1;
    width = width / whole[0] * 2;
    height = height / whole[1] * 2;
  }
  const auto [columns, rows] = draw.cells.value_or(std::array<std::uint32_t, 2>{1, 1});
  const Point origin{left, top};
  const Point cell{width / static_cast<float>(columns), height / static_cast<float>(rows)};
  const auto corner = [&](std::uint32_t column, std::uint32_t row) {
    return Point{origin[0] + cell[0] * static_cast<float>(column), origin[1] + cell[1] * static_cast<float>(row)};
  };

  std::vector<Point> points;
  if (!draw.cells) points = {corner(0, 1), corner(0, 0), corner(1, 1), corner(1, 0)};
  for (std::uint32_t y = 0; draw.cells && y < rows; ++y) {
    for (std::uint32_t x = 0; x < columns; ++x) {
      points.insert(points.end(), {corner(x + 1, y + 1), corner(x, y + 1), corner(x, y)});
      points.insert(points.end(), {corner(x + 1, y + 1), corner(x, y), corner(x + 1, y)});
    }
  }
  const VertexLayout layout{.stride = sizeof(Point), .attributes = {{0, "rg32float"}}};
  return {.buffers = {{raw_bytes(std::as_bytes(std::span(points))), layout}}, .count = points.size(), .instances = 1};
}

Geometry geometry_of(const DrawArray& draw, const Pipeline& pipeline, Memory& memory) {
  Geometry geometry{.count = draw.count, .instances = draw.instances, .first_instance = draw.first_instance};
  for (const auto& [buffer, layout] : pipeline.vertices) geometry.buffers.push_back({memory.resident(buffer), layout});
  if (!draw.indexed) {
    geometry.first = draw.first_vertex;
    return geometry;
  }
  if (!pipeline.indices) bad_program("an indexed draw needs indices");
  geometry.indices = memory.resident(*pipeline.indices);
  geometry.index_type = index_type_of(memory.declared(*pipeline.indices));
  geometry.base_vertex = static_cast<std::int32_t>(draw.first_vertex);
  return geometry;
}

}  // namespace spry::amber
