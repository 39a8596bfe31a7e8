// A textured, lit knot and its shadow: one pass draws depth from the lamp, and a second draws the picture with it.
// Run it in this folder, with the name of the PNG to write.
#include <array>
#include <cmath>
#include <iostream>
#include <numbers>
#include <spry/spry.hpp>

#include "../save_png.hpp"

namespace {

using Vec3 = std::array<float, 3>;

/// Its fields feed the vertex shaders' inputs in order.
struct Vertex {
  Vec3 position;
  Vec3 normal;
  std::array<float, 2> uv;
};

Vec3 sum(const Vec3& a, float weight, const Vec3& b) {
  return {a[0] + weight * b[0], a[1] + weight * b[1], a[2] + weight * b[2]};
}

Vec3 unit_cross(const Vec3& a, const Vec3& b) {
  const Vec3 c{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  return sum({}, 1 / std::hypot(c[0], c[1], c[2]), c);
}

Vec3 trefoil(float t) {
  return {0.42F * (std::sin(t) + 2 * std::sin(2 * t)), 1.35F + 0.42F * (std::cos(t) - 2 * std::cos(2 * t)),
          -0.42F * std::sin(3 * t)};
}

/// A tube around the trefoil, which stays on the device for both passes.
spry::Geometry knot() {
  constexpr std::uint32_t rings = 240;
  constexpr std::uint32_t sides = 24;
  constexpr float turn = 2 * std::numbers::pi_v<float>;
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> indices;
  for (std::uint32_t ring = 0; ring <= rings; ++ring) {
    const float along = static_cast<float>(ring) / rings;
    const Vec3 centre = trefoil(turn * along);
    const Vec3 tangent = sum(trefoil(turn * along + 0.01F), -1, centre);
    const Vec3 across = unit_cross(tangent, {0, 0, 1});
    for (std::uint32_t side = 0; side <= sides; ++side) {
      const float around = static_cast<float>(side) / sides;
      const Vec3 normal =
          sum(sum({}, std::cos(turn * around), across), std::sin(turn * around), unit_cross(tangent, across));
      vertices.push_back({sum(centre, 0.22F, normal), normal, {30 * along, 3 * around}});
      if (ring == rings || side == sides) continue;
      const std::uint32_t here = ring * (sides + 1) + side;
      indices.insert(indices.end(), {here, here + 1, here + sides + 1, here + 1, here + sides + 2, here + sides + 1});
    }
  }
  return {.vertices = spry::resident(std::move(vertices)), .indices = spry::resident(std::move(indices))};
}

spry::Geometry ground() {
  std::vector<Vertex> corners;
  for (const float x : {-10.0F, 10.0F}) {
    for (const float z : {-10.0F, 10.0F}) corners.push_back({{x, 0, z}, {0, 1, 0}, {x * 0.75F, z * 0.75F}});
  }
  return {.vertices = corners, .indices = {0, 1, 2, 1, 3, 2}};
}

spry::Texture chequers(const spry::Runtime& runtime) {
  constexpr std::uint32_t side = 128;
  std::vector<float> texels;
  for (std::uint32_t y = 0; y < side; ++y) {
    for (std::uint32_t x = 0; x < side; ++x) texels.push_back((x < side / 2) == (y < side / 2) ? 1 : 0);
  }
  spry::Texture texture = runtime.texture({.width = side, .height = side, .format = "r8unorm", .levels = 0});
  texture.write(texels);
  texture.generate_levels();
  return texture;
}

spry::Texture draw(const spry::Runtime& runtime, std::uint32_t width, std::uint32_t height) {
  const std::string format = "rgba8unorm-srgb";
  const auto depth_only =
      runtime.load("depth.vert").render({.depth_format = "depth32float", .depth_bias = {.constant = 4, .slope = 3}});
  const auto lit =
      runtime.load("lit.vert")
          .render(
              runtime.load("lit.frag"),
              {.cull_mode = spry::CullMode::back, .samples = 4, .targets = {{format}}, .depth_format = "depth32float"});

  const auto shadow_map = runtime.texture({.width = 1024, .height = 1024, .format = "depth32float"});
  const auto samples = runtime.texture({.width = width, .height = height, .format = format, .samples = 4});
  const auto depth = runtime.texture({.width = width, .height = height, .format = "depth32float", .samples = 4});
  auto picture = runtime.texture({.width = width, .height = height, .format = format});

  const Vec3 lamp{-1.5F, 6, 5.5F};
  const Vec3 haze{0.02F, 0.03F, 0.06F};
  const auto tiling = runtime.sampler({.address_u = spry::AddressMode::repeat, .address_v = spry::AddressMode::repeat});
  const auto comparing = runtime.sampler({.compare = spry::Compare::less_equal});
  spry::Bindings scene{{"eye", {2, 2.7, 6}},
                       {"zoom", {3.1 * height / width, 3.1}},
                       {"lamp", lamp},
                       {"haze", haze},
                       {"pattern", spry::sampled(chequers(runtime), tiling)},
                       {"shadow_map", spry::sampled(shadow_map, comparing)}};
  const spry::Geometry mesh = knot();

  spry::Frame frame = runtime.frame();
  frame.pass({.depth = {shadow_map}}).draw(depth_only, {{"lamp", lamp}}, mesh);
  spry::RenderPass pass =
      frame.pass({.colors = {{.texture = samples, .clear = {{haze[0], haze[1], haze[2], 1}}, .resolve = picture}},
                  .depth = {depth}});
  pass.draw(lit, scene.set("Material", {{0.75, 0.08, 0.02}, {0.95, 0.55, 0.1}, 0.9}), mesh);
  pass.draw(lit, scene.set("Material", {{0.3, 0.34, 0.4}, {0.5, 0.54, 0.6}, 0}), ground());
  frame.submit();
  return picture;
}

}  // namespace

int main(int count, char** arguments) try {
  save_png(draw(spry::runtime(), 640, 360), count > 1 ? arguments[1] : "shadows.png");
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
