// Which samples primitives cover: assembly, clipping, the fill rule, points and lines.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "common/errors.hpp"
#include "raster/scene.hpp"

namespace spry::testing {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using Indices = std::vector<std::uint32_t>;

class Coverage : public Scene {};
/// For what Vulkan leaves to the device.
class OwnCoverage : public Scene {};

TEST_P(Coverage, TopAndLeftEdgesOwnTheCentresOnThem) {
  EXPECT_EQ(hits({at(0.5, 0.5), at(3.5, 0.5), at(0.5, 3.5)}), "111. 11.. 1... ....");
  EXPECT_EQ(hits({at(3.5, 0.5), at(0.5, 3.5), at(3.5, 3.5)}), ".... ..1. .11. ....");
}

TEST_P(Coverage, RandomTrianglesCoverWhatExactEdgeFunctionsSay) {
  size = 128;
  std::mt19937 random(1);
  Vertices vertices;
  Floats expected(size * size);
  for (int triangle = 0; triangle < 60; ++triangle) {
    // In sixteenths of a pixel, which every device has. Half of the triangles are on a coarse grid, for many ties.
    const std::int64_t step = triangle % 2 == 0 ? 1 : 8;
    std::array<std::array<std::int64_t, 2>, 3> corners{};
    for (auto& [x, y] : corners) {
      x = (static_cast<std::int64_t>(random() % 2560) - 256) / step * step;
      y = triangle % 5 == 0 ? 8 + 512 * static_cast<std::int64_t>(random() % 3)
                            : static_cast<std::int64_t>(random() % 2048) / step * step;
      x = std::clamp<std::int64_t>(x, 0, 2048);
      vertices.push_back(at(static_cast<float>(x) / 16, static_cast<float>(y) / 16));
    }
    const auto side = [&](std::size_t edge, std::int64_t x, std::int64_t y) {
      const auto [from, to] = std::pair(corners[edge], corners[(edge + 1) % 3]);
      return (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
    };
    if (side(0, corners[2][0], corners[2][1]) < 0) std::swap(corners[1], corners[2]);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const auto x = static_cast<std::int64_t>(i % size * 16 + 8);
      const auto y = static_cast<std::int64_t>(i / size * 16 + 8);
      // A centre on an edge is inside if a step right, or else a step down, leads inside.
      const auto inside = [&](std::size_t edge) {
        return std::tuple(side(edge, x, y), side(edge, x + 1, y), side(edge, x, y + 1)) > std::tuple(0, 0, 0);
      };
      if (inside(0) && inside(1) && inside(2)) ++expected[i];
    }
  }
  EXPECT_TRUE(draw(passed_through, ones, counting(), {.vertices = vertices}) == expected);
}

TEST_P(OwnCoverage, AMeshHasNoCracksOrDoubleHitsHoweverItIsClipped) {
  size = 150;
  constexpr std::uint32_t cells = 40;
  std::mt19937 random(2);
  std::uniform_real_distribution<float> jitter(-0.2F, 0.2F);
  Indices indices;
  for (std::uint32_t cell = 0; cell < cells * cells; ++cell) {
    const std::uint32_t corner = cell + cell / cells;
    for (const std::uint32_t step : {0U, 1U, cells + 1, 1U, cells + 2, cells + 1}) indices.push_back(corner + step);
  }
  for (const float rim : {200.0F, 1e5F, 1e9F}) {
    Vertices vertices;
    const auto place = [&](std::uint32_t line) {
      return line == 0 ? -rim : line == cells ? rim : (static_cast<float>(line) + jitter(random)) * 4 - 5;
    };
    for (std::uint32_t i = 0; i < (cells + 1) * (cells + 1); ++i)
      vertices.push_back(at(place(i % (cells + 1)), place(i / (cells + 1)), 0.5F + jitter(random), 1 + jitter(random)));
    for (const std::uint32_t samples : {1, 4}) {
      EXPECT_THAT(
          draw(passed_through, ones, counting({.samples = samples}), {.vertices = vertices, .indices = indices}),
          Each(1))
          << rim << " " << samples;
    }
  }
}

TEST_P(Coverage, NearAndFarClipUnlessDepthIsClamped) {
  const Vertices ramp{at(0, 0, -0.5), at(4, 0, 1.5), at(0, 1, -0.5), at(4, 1, 1.5)};
  EXPECT_EQ(hits(ramp, {.topology = Topology::triangle_strip}), ".11. .... .... ....");
  EXPECT_EQ(hits(ramp, {.topology = Topology::triangle_strip, .depth_clamp = true}), "1111 .... .... ....");
  // A floor that goes on behind the eye.
  EXPECT_EQ(hits({{-90, 1, 8.9F, 9}, {90, 1, 8.9F, 9}, {0, 1, -9.1F, -9}}), ".... .... 1111 1111");
}

TEST_P(Coverage, ClipDistancesCutAndCullDistancesDropWholePrimitives) {
  const std::string_view clipped = R"(
    layout(location = 0) in vec4 p;
    void main() { gl_Position = p; gl_ClipDistance[0] = p.x + 0.5; gl_ClipDistance[1] = 0.5 - p.y; })";
  EXPECT_EQ(hits({at(0, 0), at(8, 0), at(0, 8)}, {}, clipped), ".111 .111 .111 ....");
  if (GetParam() == "webgpu") GTEST_SKIP() << "WebGPU has no cull distances";
  const std::string_view vertex = R"(
    layout(location = 0) in vec4 p;
    out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[2]; float gl_CullDistance[1]; };
    void main() { gl_Position = p; gl_ClipDistance = float[](p.x + 0.5, 0.5 - p.y); gl_CullDistance[0] = p.z - 0.3; })";
  EXPECT_EQ(hits({at(0, 0, 0.4F), at(8, 0, 0), at(0, 8, 0), at(0, 0, 0.2F), at(8, 0, 0), at(0, 8, 0)}, {}, vertex),
            ".111 .111 .111 ....");
}

TEST_P(Coverage, PointsAreSquaresAndLinesRectangles) {
  const std::string_view sized = "layout(location = 0) in vec4 p; void main() { gl_Position = p; gl_PointSize = 2; }";
  EXPECT_EQ(hits({at(1, 1), at(2.75, 2.25)}, {.topology = Topology::points}, sized), "11.. 1111 ..11 ....");
  EXPECT_EQ(hits({at(0, 0.5), at(3, 0.5), at(3.5, 4), at(3.5, 2)}, {.topology = Topology::lines}),
            "111. .... ...1 ...1");
  EXPECT_EQ(hits({at(0, 0.5, -0.5), at(4, 0.5, 1.5)}, {.topology = Topology::lines}), ".11. .... .... ....");
  if (GetParam() == "webgpu") GTEST_SKIP() << "WebGPU has no wide lines";
  EXPECT_EQ(hits({at(1, 2), at(3, 2)}, {.topology = Topology::line_strip, .line_width = 2}), ".... .11. .11. ....");
}

TEST_P(Coverage, PolygonModesDrawTheCornersOrEdgesOfWhatIsNotCulled) {
  const Vertices clockwise{at(0.5, 0.5), at(3.5, 0.5), at(0.5, 3.5)};
  EXPECT_EQ(hits(clockwise, {.polygon_mode = PolygonMode::point}), "1..1 .... .... 1...");
  EXPECT_THAT(hits(clockwise, {.polygon_mode = PolygonMode::line}),
              ::testing::MatchesRegex(".11. 1.1. 11\\.\\. .\\.\\.\\."));
  EXPECT_EQ(hits(clockwise, {.polygon_mode = PolygonMode::line, .cull_mode = CullMode::back}), ".... .... .... ....");
  EXPECT_EQ(hits(clockwise, {.cull_mode = CullMode::back, .front_face = FrontFace::clockwise}), "111. 11.. 1... ....");
  EXPECT_EQ(hits(clockwise, {.cull_mode = CullMode::both}), ".... .... .... ....");
}

// Each primitive adds its provoking vertex and its facing to the picture, so any change of order shows.
TEST_P(Coverage, LongStripsAndFansWithRestartsEqualTheirLists) {
  size = 32;
  const std::string_view vertex = R"(
    layout(location = 0) in vec4 p; layout(location = 0) flat out int id;
    void main() { gl_Position = p; gl_Position.x *= 1 - 2 * gl_InstanceIndex; id = gl_VertexIndex; })";
  const std::string_view fragment = R"(
    layout(location = 0) flat in int id; layout(location = 0) out vec4 color;
    void main() { color = vec4(gl_FrontFacing ? id : -id); })";
  std::mt19937 random(3);
  Vertices vertices(100);
  for (Vec4& each : vertices) each = at(static_cast<float>(random() % 33), static_cast<float>(random() % 33));
  Indices indices(2500);
  for (std::uint32_t& index : indices) index = random() % 300 == 0 ? ~0U : random() % vertices.size();
  for (const Topology topology : {Topology::triangle_strip, Topology::triangle_fan}) {
    Indices list;
    for (std::size_t i = 0, start = 0; i < indices.size(); ++i) {
      if (indices[i] == ~0U) start = i + 1;
      if (i < start + 2) continue;
      const std::size_t odd = (i - start) % 2;
      for (const std::size_t each :
           topology == Topology::triangle_fan ? std::array{i - 1, i, start} : std::array{i - 2, i - 1 + odd, i - odd}) {
        list.push_back(indices[each]);
      }
    }
    EXPECT_TRUE(draw(vertex, fragment, counting({.topology = topology, .primitive_restart = true}),
                     {.vertices = vertices, .indices = indices, .instances = 2}) ==
                draw(vertex, fragment, counting(), {.vertices = vertices, .indices = list, .instances = 2}));
  }
}

TEST_P(Coverage, ViewportsMayBeUpsideDownAndScissorsCut) {
  const Texture target = picture("r32float");
  const RenderPipeline counts = pipeline(passed_through, ones, counting());
  const Vertices upper_half{at(-8, 2), at(12, 2), at(2, -8)};
  Frame frame = runtime().frame();
  RenderPass pass = frame.pass({{{target}}});
  pass.viewport({1, 4, 2, -4}).draw(counts, {}, {.vertices = upper_half});
  pass.viewport({0, 0, 4, 4}).scissor({3, 1, 1, 3}).draw(counts, {}, {.vertices = upper_half});
  frame.submit();
  EXPECT_EQ(digits(target.read()), ".... ...1 .11. .11.");
}

TEST_P(OwnCoverage, HostileVerticesAndIndicesAreHarmless) {
  size = 70;
  const Floats numbers{0, -0.0F, 1, -1, 0.5, 1e-45F, 1e-20F, -1e-20F, 1e20F, 3e38F, -3e38F, INFINITY, -INFINITY, NAN};
  std::mt19937 random(4);
  Vertices vertices(600);
  for (Vec4& vertex : vertices) std::ranges::generate(vertex, [&] { return numbers[random() % numbers.size()]; });
  Indices indices(3000);
  for (std::uint32_t& index : indices) index = random() % 10 == 0 ? random() : random() % vertices.size();
  const std::string_view vertex = R"(
    layout(location = 0) in vec4 p;
    void main() { gl_Position = p; gl_PointSize = p.x; gl_ClipDistance[0] = p.y + 1; })";
  for (const RenderState& state : {RenderState{.topology = Topology::points},
                                   {.topology = Topology::line_strip, .line_width = 9},
                                   {.topology = Topology::triangle_fan, .samples = 4},
                                   {.polygon_mode = PolygonMode::line, .depth_clamp = true}}) {
    EXPECT_THAT(draw(vertex, ones, counting(state), {.vertices = vertices, .indices = indices, .base_vertex = -3}),
                Each(::testing::Le(3 * indices.size())));
  }
  EXPECT_EQ(hits({at(0, 0), at(70, 0), {0, NAN, 0, 1}, at(1, 1), at(2, 2), at(3, 3)}).find('1'), std::string::npos);
  EXPECT_THAT(draw(passed_through, ones, counting(),
                   {.vertices = Vertices{{-2, -2, 0, 1}, {3e38F, -2, 0, 1}, {-2, 3e38F, 0, 1}}}),
              Each(1));
}

// There are enough triangles for several rounds, and each blend depends on all before it.
TEST_P(OwnCoverage, PicturesDoNotDependOnTheThreadCount) {
  const auto render = [](std::uint32_t threads) {
    const Runtime cpu = create_runtime({.devices = {"cpu"}, .cpu_threads = threads});
    const Program vertex = cpu.load_source(R"(#version 450
      layout(location = 0) out vec4 shade;
      vec2 noise(uint n) { n *= 2654435761u; return unpackSnorm2x16((n ^ n >> 15) * 2246822519u); }
      void main() {
        shade = vec4(abs(noise(gl_InstanceIndex + 7)), 0.5, 0.3);
        float reach = gl_InstanceIndex % 100 == 0 ? 0.2 : 0;
        gl_Position = vec4(noise(gl_InstanceIndex) + reach * noise(3 * gl_InstanceIndex + gl_VertexIndex), 0, 1);
      })",
                                           "a.vert");
    const Program fragment = cpu.load_source("#version 450\n" + std::string(shaded), "b.frag");
    const Texture target = cpu.texture({.width = 301, .height = 203, .format = "rgba32float"});
    vertex.render(fragment, {.targets = {{"rgba32float", Blend::over()}}})
        .draw({{{target}}}, {}, {.count = 3, .instances = 300'000});
    return target.read();
  };
  const Floats alone = render(1);
  EXPECT_LT(std::ranges::count(alone, 0), alone.size() / 20);
  EXPECT_TRUE(render(5) == alone);
}

TEST_P(OwnCoverage, EndlessDrawsAndShadersCanBeCancelled) {
  const Texture target = picture("rgba8unorm");
  const RenderPipeline endless = full_screen(R"(
    layout(location = 0) out vec4 color;
    void main() { color = gl_FragCoord; while (color.w > 0) color.x += 1; })");
  for (const bool in_shader : {true, false}) {
    const Completion work = in_shader ? endless.draw({{{target}}})
                                      : full_screen(ones).draw({{{target}}}, {}, {.count = 3, .instances = ~0U});
    EXPECT_FALSE(work.wait_for(std::chrono::milliseconds(5)));
    runtime().cancel();
    EXPECT_THAT(message_of(ErrorKind::stopped, [&] { work.wait(); }), HasSubstr("stopped"));
  }
  EXPECT_EQ(hits({at(0, 0), at(2, 0), at(0, 2)}), "1... .... .... ....");
}

SPRY_ON_EACH_DEVICE(Coverage);
INSTANTIATE_TEST_SUITE_P(, OwnCoverage, ::testing::Values("cpu"), [](const auto& device) { return device.param; });

}  // namespace
}  // namespace spry::testing
