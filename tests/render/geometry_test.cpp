// The ways in which vertices, instances and indices reach a draw. Most tests draw points into a row of four pixels.
#include <gmock/gmock.h>

#include "common/errors.hpp"
#include "render/drawing.hpp"

namespace spry::testing {
namespace {

using ::testing::HasSubstr;

struct Vertex {
  Vec2 position;
  Vec4 paint;
};

class Geometries : public Drawing {
 protected:
  [[nodiscard]] std::string points(const Geometry& geometry, std::string_view vertex = painted_vertices) const {
    const Texture target = row(4);
    pipeline(vertex, shaded, {.topology = Topology::points}).draw({{{target}}}, {}, geometry);
    return letters(target);
  }
  [[nodiscard]] std::string refusal(const Geometry& geometry) const {
    return message_of(ErrorKind::request, [&] { std::ignore = points(geometry); });
  }

  const std::vector<Vertex> vertices{{pixel(0), red}, {pixel(1), green}, {pixel(3), blue}};
  const std::vector<Vec2> positions{pixel(0), pixel(1), pixel(3)};
  const std::vector<Vec4> paints{red, green, blue};
};

TEST_P(Geometries, StructsFeedTheInputsInOrder) {
  EXPECT_EQ(points({.vertices = vertices}), "rg.b");
  EXPECT_EQ(points({.vertices = resident(vertices)}), "rg.b");
  EXPECT_EQ(points({.vertices = resident(vertices).range(1, 2)}), ".g.b");
  EXPECT_EQ(points({.vertices = std::vector<double>{-0.25, 0, 1, 1, 0, 1}}), ".y..");
  EXPECT_EQ(points({.vertices = raw_bytes(std::as_bytes(std::span(vertices)))}), "rg.b");
}

TEST_P(Geometries, InputsGoByNameOrLocation) {
  EXPECT_EQ(points({.inputs = {{"paint", paints}, {"position", resident(positions)}}}), "rg.b");
  EXPECT_EQ(points({.vertices = paints, .inputs = {{"@0", positions}}}), "rg.b");
}

TEST_P(Geometries, CountAndFirstPickVertices) {
  EXPECT_EQ(points({.vertices = vertices, .count = 2}), "rg..");
  EXPECT_EQ(points({.vertices = vertices, .first = 1}), ".g.b");
  EXPECT_EQ(points({.vertices = vertices, .count = 0}), "....");
  EXPECT_EQ(points({.vertices = std::vector<Vertex>{}}), "....");
}

TEST_P(Geometries, IndicesOfEveryWidth) {
  EXPECT_EQ(points({.vertices = vertices, .indices = std::vector<std::uint8_t>{2, 0}}), "r..b");
  EXPECT_EQ(points({.vertices = vertices, .indices = resident(std::vector<std::uint16_t>{2, 1})}), ".g.b");
  EXPECT_EQ(points({.vertices = vertices, .indices = resident(std::vector<std::int64_t>{1})}), ".g..");
  EXPECT_EQ(points({.vertices = vertices, .indices = {0, 0, 1}, .first = 1, .base_vertex = 1}), ".g.b");
  const std::array<std::uint16_t, 3> raw{0, 2, 1};
  EXPECT_EQ(points({.vertices = vertices,
                    .indices = AnyResident(raw_bytes(std::as_bytes(std::span(raw)))).byte_range(2, 2),
                    .index_type = IndexType::uint16}),
            "...b");
}

TEST_P(Geometries, WildIndicesAreHarmless) {
  const std::string drawn = points({.vertices = resident(vertices), .indices = {4'000'000'000U, 1'000'000, 0}});
  EXPECT_EQ(drawn[0], 'r');
}

TEST_P(Geometries, InstancesTakeAnElementEachAndMatricesSeveralLocations) {
  constexpr std::string_view instanced = R"(
    layout(location = 0) in mat2 place;
    layout(location = 2) in vec4 paint;
    layout(location = 0) out vec4 shade;
    void main() { gl_Position = vec4(place[1], 0.5, 1); gl_PointSize = 1; shade = paint; })";
  const std::vector<std::array<Vec2, 2>> places{{pixel(0), pixel(3)}, {pixel(0), pixel(2)}, {pixel(0), pixel(1)}};
  Geometry geometry{.instance_inputs = {{"place", places}, {"paint", paints}}, .count = 1};
  EXPECT_EQ(points(geometry, instanced), ".bgr");
  geometry.first_instance = 1;
  geometry.instances = 1;
  EXPECT_EQ(points(geometry, instanced), "..g.");
}

TEST_P(Geometries, AnExplicitLayoutReadsAnyFormat) {
  struct Packed {
    float x;
    std::array<std::uint8_t, 4> paint;
  };
  const std::vector<Packed> packed{{-0.75F, {0, 0, 255, 255}}, {0.25F, {255, 255, 0, 255}}};
  const VertexLayout layout{8, false, {{0, "r32float", 0}, {1, "rgba8unorm", 4}, {7, "r32uint", 0}}};
  EXPECT_EQ(points({.buffers = {{packed, layout}}}), "b.y.");
  EXPECT_EQ(points({.buffers = {{resident(packed).range(1, 1), layout}}}), "..y.");
  EXPECT_EQ(points({.vertices = positions, .buffers = {{green, {0, false, {{1, "rgb32float", 0}}}}}}), "gg.g");
}

TEST_P(Geometries, InputsMayShareALocationOrGoUnread) {
  constexpr std::string_view shared = R"(
    layout(location = 0, component = 0) in vec2 position;
    layout(location = 0, component = 2) in float level;
    layout(location = 1) in ivec3 unread;
    layout(location = 0) out vec4 shade;
    void main() { gl_Position = vec4(position, 0.5, 1); gl_PointSize = 1; shade = vec4(level); })";
  EXPECT_EQ(points({.vertices = {0.25, 0, 1, 7, 8, 9}}, shared), "..w.");
  EXPECT_EQ(points({.buffers = {{Vec4{0.75, 0, 1, 0}, {16, false, {{0, "rgb32float", 0}}}}}}, shared), "...w");
}

TEST_P(Geometries, WhatAComputePassWroteIsDrawnWithoutLeavingTheDevice) {
  const ComputePipeline move = compute(R"(
    struct Particle { vec4 paint; float speed; vec3 position; };
    layout(binding = 0) buffer Particles { Particle particles[]; };
    void main() { particles[gl_GlobalInvocationID.x].position.x += particles[gl_GlobalInvocationID.x].speed; })");
  struct Particle {
    Vec4 paint;
    float speed;
    std::array<float, 3> position;
  };
  const auto particles = resident(std::vector<Particle>{{red, 0.5F, {-0.75F, 0, 0}}, {blue, 1, {-0.25F, 0, 0}}});
  const RenderPipeline dots = pipeline(painted_vertices, shaded, {.topology = Topology::points});
  const Texture target = row(4);
  Frame frame = runtime().frame();
  frame.run(move, {{"particles", particles}}, threads(2));
  frame.pass({{{target}}}).draw(dots, {}, {.vertices = particles});
  frame.submit().wait();
  EXPECT_EQ(runtime().counters().uploads, 1);
  EXPECT_EQ(runtime().counters().downloads, 0);
  EXPECT_EQ(letters(target), ".r.b");
}

TEST_P(Geometries, MistakesAreRefusedByName) {
  EXPECT_THAT(refusal({}), HasSubstr(R"(a.vert: no data was given for the vertex inputs "position" (vec2), "paint")"));
  EXPECT_THAT(refusal({.inputs = {{"positon", positions}}}), HasSubstr(R"(did you mean "position"?)"));
  EXPECT_THAT(refusal({.vertices = positions}), HasSubstr("vertices"));
  EXPECT_THAT(refusal({.vertices = paints, .inputs = {{"position", {{1, 2, 3}}}}}), HasSubstr("position[0] is a vec2"));
  EXPECT_THAT(refusal({.vertices = {red}, .inputs = {{"position", positions}}}),
              HasSubstr("position has 3 elements, but vertices has 1"));
  EXPECT_THAT(refusal({.vertices = vertices, .count = 3, .first = 1}), HasSubstr("vertices has only 3"));
  EXPECT_THAT(refusal({.vertices = vertices, .indices = {0, 1}, .count = 3}), HasSubstr("index buffer has only 2"));
  EXPECT_THAT(refusal({.vertices = vertices, .indices = {0, -1}}), HasSubstr("indices[1]"));
  EXPECT_THAT(refusal({.vertices = vertices, .base_vertex = 1}), HasSubstr("base vertex"));
  EXPECT_THAT(refusal({.vertices = row(1)}), HasSubstr("a texture"));
  EXPECT_THAT(refusal({.inputs = {{"position", positions}, {"@0", positions}}}),
              HasSubstr("location 0 is given twice"));
  EXPECT_THAT(refusal({.vertices = vertices, .inputs = {{"position", positions}, {"paint", paints}}}),
              HasSubstr("no other input"));
  EXPECT_THAT(refusal({.vertices = paints, .buffers = {{positions, {8, false, {{0, "rg32uint", 0}}}}}}),
              HasSubstr(R"("position" is a vec2, which rg32uint cannot feed)"));
  EXPECT_THAT(
      refusal({.vertices = vertices, .indices = AnyResident(raw_bytes(std::vector<std::byte>(8))).byte_range(2, 4)}),
      HasSubstr("not a multiple of 4"));
}

SPRY_ON_EACH_DEVICE(Geometries);

}  // namespace
}  // namespace spry::testing
