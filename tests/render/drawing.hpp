// What the tests of the render API share.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/devices.hpp"

namespace spry::testing {

using Vec2 = std::array<float, 2>;
using Vec4 = std::array<float, 4>;

constexpr Vec4 red{1, 0, 0, 1};
constexpr Vec4 green{0, 1, 0, 1};
constexpr Vec4 blue{0, 0, 1, 1};

constexpr std::string_view positioned = R"(
  layout(location = 0) in vec2 position;
  void main() { gl_Position = vec4(position, 0.5, 1); })";
constexpr std::string_view tinted = R"(
  layout(push_constant) uniform Paint { vec4 tint; };
  layout(location = 0) out vec4 color;
  void main() { color = tint; })";
constexpr std::string_view painted_vertices = R"(
  layout(location = 0) in vec2 position;
  layout(location = 1) in vec4 paint;
  layout(location = 0) out vec4 shade;
  void main() { gl_Position = vec4(position, 0.5, 1); gl_PointSize = 1; shade = paint; })";
constexpr std::string_view shaded = R"(
  layout(location = 0) in vec4 shade;
  layout(location = 0) out vec4 color;
  void main() { color = shade; })";

class Drawing : public OnDevice {
 protected:
  /// From GLSL without its version line.
  [[nodiscard]] Program program(std::string_view source, const std::string& name) const {
    return runtime().load_source("#version 450\n" + std::string(source), name);
  }
  [[nodiscard]] RenderPipeline pipeline(std::string_view vertex, std::string_view fragment,
                                        const RenderState& state = {}) const {
    return program(vertex, "a.vert").render(program(fragment, "b.frag"), state);
  }
  [[nodiscard]] RenderPipeline full_screen(std::string_view fragment, const RenderState& state = {}) const {
    return program(fragment, "b.frag").render(state);
  }

  [[nodiscard]] Texture row(std::uint32_t width, const std::string& format = "rgba8unorm") const {
    return runtime().texture({.width = width, .format = format});
  }

  /// The centre of a pixel in a row of four.
  static Vec2 pixel(int x) { return {-0.75F + 0.5F * static_cast<float>(x), 0}; }

  /// A letter for each pixel: `r`, `g`, `b`, `y` (red and green) and so on, `.` for black, and `?` for anything else.
  static std::string letters(const Texture& texture, const TextureRegion& region = {}) {
    const std::vector<float> channels = texture.read(region);
    std::string text;
    for (std::size_t start = 0; start < channels.size(); start += 4) {
      std::size_t index = 0;
      for (std::size_t i = 0; i < 3; ++i) index |= channels[start + i] == 1 ? 1 << i : channels[start + i] == 0 ? 0 : 8;
      text += std::string_view(".rgybmcw????????")[index];
    }
    return text;
  }
};

}  // namespace spry::testing
