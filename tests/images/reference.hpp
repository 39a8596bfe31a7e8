// Sampling on the host, one step of Vulkan's specification at a time.
#pragma once

#include <array>
#include <vector>

#include "spry/texture.hpp"

namespace spry::testing {

/// For a texture with one channel of floats.
class ReferenceSampler {
 public:
  using Point = std::array<double, 3>;

  ReferenceSampler(const Texture& texture, const SamplerOptions& sampler);

  /// For a cube the point is a direction, and the layer counts whole cubes.
  [[nodiscard]] double sample(Point point, double layer, double detail, const std::array<int, 3>& offset = {}) const;

 private:
  using Index = std::array<int, 3>;

  struct Level {
    Index size;
    std::vector<float> texels;
  };

  [[nodiscard]] double filter(const Level& level, const Point& point, int layer, Filter kind,
                              const Index& offset) const;
  [[nodiscard]] double wrapped(const Level& level, Index index, int layer) const;
  [[nodiscard]] double on_cube(const Level& level, const Index& index, int layer) const;

  TextureOptions texture_;
  SamplerOptions sampler_;
  std::vector<Level> levels_;
};

}  // namespace spry::testing
