// Evaluates a GLSL expression on a device, once for each of a list of inputs.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "common/devices.hpp"

namespace spry::testing {

using Vec4 = std::array<float, 4>;
using Vec4s = std::vector<Vec4>;
using Floats = std::vector<float>;

class Probe : public OnDevice {
 protected:
  void SetUp() override {
    ::setenv("SPRY_DEBUG", "verify", /*overwrite=*/0);
    OnDevice::SetUp();
  }

  /// The expression sees its input as `p`. The declarations' bindings start at 2.
  [[nodiscard]] ComputePipeline probe(const std::string& declarations, const std::string& expression) const {
    return compute("#extension GL_EXT_nonuniform_qualifier : require\n" + declarations + R"(
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer In { vec4 inputs[]; };
layout(binding = 1) buffer Out { vec4 results[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= inputs.length()) return;
  vec4 p = inputs[i];
  results[i] = vec4()" +
                   expression + ");\n}");
  }

  static Vec4s evaluate(const ComputePipeline& pipeline, Bindings bindings, const Vec4s& inputs) {
    const auto results = resident_zeros<Vec4>(inputs.size());
    pipeline.run(bindings.set("inputs", inputs).set("results", results), threads(inputs.size()));
    return results.read();
  }

  /// With one binding, `image`, of this GLSL type.
  [[nodiscard]] Vec4s evaluate(const std::string& type, const std::string& expression, const Value& image,
                               const Vec4s& inputs = {{}}) const {
    return evaluate(probe("layout(binding = 2) uniform " + type + " image;", expression), {{"image", image}}, inputs);
  }

  /// Each texel holds its own index in its level, plus a hundred times the level.
  [[nodiscard]] Texture numbered(TextureOptions options, const std::string& format = "r32float") const {
    options.format = format;
    Texture texture = runtime().texture(options);
    for (std::uint32_t level = 0; level < texture.options().levels; ++level) {
      const auto [width, height, depth] = texture.size(level);
      Floats numbers;
      while (numbers.size() < std::size_t{width} * height * depth * options.layers) {
        numbers.push_back(static_cast<float>(numbers.size() + std::size_t{100} * level));
      }
      texture.write(numbers, {.level = level});
    }
    return texture;
  }
};

inline Floats reds(const Vec4s& colors) {
  Floats result;
  for (const Vec4& color : colors) result.push_back(color[0]);
  return result;
}

}  // namespace spry::testing

#define SPRY_ON_THE_CPU(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("cpu"), [](const auto&) { return "cpu"; })
