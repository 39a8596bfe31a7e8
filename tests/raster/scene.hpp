// What the rasteriser's tests share. Those that Vulkan's rules decide run on Vulkan too, which checks the tests.
#pragma once

#include "render/drawing.hpp"

namespace spry::testing {

using Floats = std::vector<float>;
using Vertices = std::vector<Vec4>;

/// Takes positions in clip coordinates.
constexpr std::string_view passed_through = R"(
  layout(location = 0) in vec4 position;
  void main() { gl_Position = position; gl_PointSize = 1; })";
constexpr std::string_view ones = "layout(location = 0) out vec4 color; void main() { color = vec4(1); }";

/// Counts the fragments of each sample.
inline RenderState counting(RenderState state = {}) {
  state.targets = {{"r32float", Blend::additive()}};
  return state;
}

class Scene : public Drawing {
 protected:
  /// A place in a picture of `size` by `size` pixels.
  [[nodiscard]] Vec4 at(float x, float y, float depth = 0.5F, float w = 1) const {
    const float half = static_cast<float>(size) / 2;
    return {(x / half - 1) * w, (y / half - 1) * w, depth * w, w};
  }

  [[nodiscard]] Texture picture(const std::string& format, std::uint32_t samples = 1) const {
    return runtime().texture({.width = size, .height = size, .format = format, .samples = samples});
  }

  /// The first target's numbers after one draw, resolved where there are several samples.
  [[nodiscard]] Floats draw(std::string_view vertex, std::string_view fragment, const RenderState& state,
                            const Geometry& geometry, const Bindings& bindings = {}) const {
    const std::string& format = state.targets[0].format;
    ColorAttachment color{picture(format, state.samples)};
    if (state.samples > 1) color.resolve = picture(format);
    pipeline(vertex, fragment, state).draw({{color}}, bindings, geometry);
    return (state.samples > 1 ? color.resolve : color.texture).read();
  }

  /// A digit for each pixel, or a dot for zero, with a space between rows.
  [[nodiscard]] std::string digits(const Floats& numbers) const {
    std::string text;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (i != 0 && i % size == 0) text += ' ';
      text += numbers[i] == 0 ? '.' : static_cast<char>('0' + static_cast<int>(numbers[i]));
    }
    return text;
  }

  [[nodiscard]] std::string hits(const Vertices& vertices, const RenderState& state = {},
                                 std::string_view vertex = passed_through) const {
    return digits(draw(vertex, ones, counting(state), {.vertices = vertices}));
  }

  std::uint32_t size = 4;
};

}  // namespace spry::testing
