#include "render_scenes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "support/error.hpp"

namespace spry::bench {
namespace {

constexpr std::uint32_t width = 1280;
constexpr std::uint32_t height = 720;

struct Vertex {
  std::array<float, 3> position;
  std::array<float, 2> uv;
  std::array<float, 4> paint;
};

/// The same numbers on every machine.
class Random {
 public:
  float between(float least, float most) {
    return std::lerp(least, most, static_cast<float>(engine_() >> 8) * 0x1p-24F);
  }

 private:
  std::mt19937 engine_{1};  // NOLINT(bugprone-random-generator-seed)
};

Program load(const Runtime& runtime, const char* name) {
  return runtime.load(std::filesystem::path(SPRY_BENCH_FOLDER) / "scenes" / name);
}

Texture target(const Runtime& runtime, const std::string& format = "rgba8unorm") {
  return runtime.texture({.width = width, .height = height, .format = format});
}

/// Takes depths from 1 to 3, and divides by them.
Value perspective() { return {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1.5, 1}, {0, 0, -1.5, 0}}; }

Texture smooth_pattern(const Runtime& runtime) {
  constexpr std::uint32_t side = 512;
  std::vector<double> texels;
  for (std::uint32_t y = 0; y < side; ++y) {
    for (std::uint32_t x = 0; x < side; ++x) {
      texels.insert(texels.end(), {0.5 + 0.5 * std::sin(x * 0.11), 0.5 + 0.5 * std::sin(y * 0.09), x * y * 0x1p-18, 1});
    }
  }
  Texture texture = runtime.texture({.width = side, .height = side, .levels = 0});
  texture.write(std::move(texels));
  texture.generate_levels();
  return texture;
}

Drawing full_screen_shader(const Runtime& runtime) {
  return {load(runtime, "march.frag").render(), {.colors = {{target(runtime)}}}};
}

/// Scattered, about 30 pixels each, with depth tested and a trilinear texture that is seen at several levels.
Drawing small_triangles(const Runtime& runtime) {
  constexpr int triangles = 50'000;
  Random random;
  std::vector<Vertex> vertices;
  for (int i = 0; i < triangles; ++i) {
    const std::array centre{random.between(-1, 1), random.between(-1, 1), random.between(1.1F, 2.9F)};
    const std::array uv{random.between(0, 1), random.between(0, 1)};
    const float turn = random.between(0, 6.3F);
    const float light = random.between(0.5F, 1);
    for (const float corner : {0.0F, 2.1F, 4.2F}) {
      const float x = std::cos(turn + corner);
      const float y = std::sin(turn + corner);
      const float z = centre[2] + 0.05F * x;
      vertices.push_back({{(centre[0] + x * 10 / width) * z, (centre[1] + y * 10 / height) * z, z},
                          {uv[0] + x * z * 0.01F, uv[1] + y * z * 0.01F},
                          {light, light, light, 1}});
    }
  }
  return {load(runtime, "mesh.vert").render(load(runtime, "textured.frag"), {.depth_format = "depth32float"}),
          {.colors = {{target(runtime)}}, .depth = {target(runtime, "depth32float")}},
          {{"transform", perspective()}, {"picture", smooth_pattern(runtime)}},
          {.vertices = resident(std::move(vertices))}};
}

/// Large translucent squares, which cover each pixel about 35 times.
Drawing blended_overdraw(const Runtime& runtime) {
  constexpr int squares = 300;
  Random random;
  std::vector<Vertex> vertices;
  for (int i = 0; i < squares; ++i) {
    const std::array centre{random.between(-1, 1), random.between(-1, 1)};
    const std::array paint{random.between(0, 1), random.between(0, 1), random.between(0, 1), 0.5F};
    for (const int corner : {0, 1, 2, 1, 3, 2}) {
      const float x = (corner & 1) != 0 ? 1 : -1;
      const float y = (corner & 2) != 0 ? 1 : -1;
      vertices.push_back({{2 * (centre[0] + x * 360 / width), 2 * (centre[1] + y * 360 / height), 2}, {x, y}, paint});
    }
  }
  return {load(runtime, "mesh.vert").render(load(runtime, "soft.frag"), {.targets = {{"rgba8unorm", Blend::over()}}}),
          {.colors = {{target(runtime)}}},
          {{"transform", perspective()}},
          {.vertices = resident(std::move(vertices))}};
}

}  // namespace

void Drawing::check(const Drawing& expected) const {
  constexpr int slight = 8;
  const std::vector<std::byte> got = targets.colors[0].texture.read_bytes();
  const std::vector<std::byte> wanted = expected.targets.colors[0].texture.read_bytes();
  if (std::ranges::count(got, std::byte{}) > std::ssize(got) / 2) bad_program("most of the picture is blank");
  std::size_t different = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    different += std::abs(std::to_integer<int>(got[i]) - std::to_integer<int>(wanted[i])) > slight ? 1 : 0;
  }
  if (different > got.size() / 200) bad_program("{} of {} channels differ from lavapipe's", different, got.size());
}

std::vector<Scene> render_scenes() {
  return {{"full-screen", full_screen_shader}, {"triangles", small_triangles}, {"overdraw", blended_overdraw}};
}

}  // namespace spry::bench
