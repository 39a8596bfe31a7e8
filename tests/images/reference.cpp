#include "images/reference.hpp"

#include <algorithm>
#include <cmath>

namespace spry::testing {
namespace {

using Point = ReferenceSampler::Point;

/// For each face, the directions of its two axes and of its centre.
constexpr Point face_axes[6][3] = {
    {{0, 0, -1}, {0, -1, 0}, {1, 0, 0}}, {{0, 0, 1}, {0, -1, 0}, {-1, 0, 0}}, {{1, 0, 0}, {0, 0, 1}, {0, 1, 0}},
    {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}}, {{1, 0, 0}, {0, -1, 0}, {0, 0, 1}},  {{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}},
};

/// The face, and the position on it.
std::pair<int, Point> project(const Point& direction) {
  const auto along = [&](int face, int axis) {
    const Point& unit = face_axes[face][axis];
    return unit[0] * direction[0] + unit[1] * direction[1] + unit[2] * direction[2];
  };
  int best = 0;
  for (int face = 1; face < 6; ++face) {
    if (along(face, 2) >= along(best, 2)) best = face;
  }
  return {best, {along(best, 0) / along(best, 2) / 2 + 0.5, along(best, 1) / along(best, 2) / 2 + 0.5, 0}};
}

int modulo(int a, int b) { return (a % b + b) % b; }
int mirror(int a) { return a >= 0 ? a : -(1 + a); }

int wrap(AddressMode mode, int index, int size) {
  switch (mode) {
    case AddressMode::repeat: return modulo(index, size);
    case AddressMode::mirror_repeat: return size - 1 - mirror(modulo(index, 2 * size) - size);
    case AddressMode::clamp: return std::clamp(index, 0, size - 1);
    case AddressMode::mirror_clamp: return std::min(mirror(index), size - 1);
    default: return index;
  }
}

std::size_t axes_of(const TextureOptions& texture) {
  return texture.dimension == ImageDimension::one ? 1 : texture.dimension == ImageDimension::three ? 3 : 2;
}

}  // namespace

ReferenceSampler::ReferenceSampler(const Texture& texture, const SamplerOptions& sampler)
    : texture_(texture.options()), sampler_(sampler) {
  for (std::uint32_t number = 0; number < texture_.levels; ++number) {
    Level& level = levels_.emplace_back(Level{.texels = texture.read({.level = number})});
    std::ranges::copy(texture.size(number), level.size.begin());
  }
}

double ReferenceSampler::wrapped(const Level& level, Index index, int layer) const {
  const std::array modes{sampler_.address_u, sampler_.address_v, sampler_.address_w};
  for (std::size_t axis = 0; axis < axes_of(texture_); ++axis) {
    const bool is_cube = texture_.dimension == ImageDimension::cube;
    index[axis] = wrap(is_cube ? AddressMode::clamp : modes[axis], index[axis], level.size[axis]);
    if (index[axis] < 0 || index[axis] >= level.size[axis]) return sampler_.border == BorderColor::opaque_white ? 1 : 0;
  }
  return level.texels.at(((layer * level.size[2] + index[2]) * level.size[1] + index[1]) * level.size[0] + index[0]);
}

double ReferenceSampler::on_cube(const Level& level, const Index& index, int layer) const {
  const int size = level.size[0];
  const int x = std::clamp(index[0], 0, size - 1);
  const int y = std::clamp(index[1], 0, size - 1);
  if (x != index[0] && y != index[1]) {
    return (on_cube(level, {x, y}, layer) + on_cube(level, {index[0], y}, layer) +
            on_cube(level, {x, index[1]}, layer)) /
           3;
  }
  // The texel that a ray meets just past the edge.
  const auto coordinate = [&](int texel) { return std::clamp((2.0 * texel + 1) / size - 1, -1.0001, 1.0001); };
  const auto& [across, down, out] = face_axes[layer % 6];
  Point direction{};
  for (std::size_t i = 0; i < 3; ++i)
    direction[i] = across[i] * coordinate(index[0]) + down[i] * coordinate(index[1]) + out[i];
  const auto [face, position] = project(direction);
  return wrapped(level, {static_cast<int>(position[0] * size), static_cast<int>(position[1] * size)},
                 layer / 6 * 6 + face);
}

double ReferenceSampler::filter(const Level& level, const Point& point, int layer, Filter kind,
                                const Index& offset) const {
  const bool linear = kind == Filter::linear;
  double sum = 0;
  for (int corner = 0; corner < (linear ? 1 << axes_of(texture_) : 1); ++corner) {
    Index index{};
    double weight = 1;
    for (std::size_t axis = 0; axis < axes_of(texture_); ++axis) {
      const double u =
          point[axis] * (sampler_.normalized_coordinates ? level.size[axis] : 1) + offset[axis] - (linear ? 0.5 : 0);
      const int step = corner >> axis & 1;
      index[axis] = static_cast<int>(std::floor(u)) + step;
      if (linear) weight *= step == 1 ? u - std::floor(u) : 1 - (u - std::floor(u));
    }
    sum += weight * (linear && texture_.dimension == ImageDimension::cube ? on_cube(level, index, layer)
                                                                          : wrapped(level, index, layer));
  }
  return sum;
}

double ReferenceSampler::sample(Point point, double layer, double detail, const Index& offset) const {
  const int step = texture_.dimension == ImageDimension::cube ? 6 : 1;
  int first =
      std::clamp(static_cast<int>(std::nearbyint(layer)), 0, static_cast<int>(texture_.layers) / step - 1) * step;
  if (step == 6) {
    const auto [face, position] = project(point);
    first += face;
    point = position;
  }
  detail = std::clamp<double>(detail + sampler_.level_bias, sampler_.min_level, sampler_.max_level);
  const Filter kind = detail <= 0 ? sampler_.mag_filter : sampler_.min_filter;
  const auto at = [&](double level) {
    return filter(levels_.at(static_cast<std::size_t>(level)), point, first, kind, offset);
  };
  const double level = std::clamp<double>(detail, 0, texture_.levels - 1);
  if (sampler_.mip_filter == Filter::nearest) return at(std::ceil(level + 0.5) - 1);
  return std::lerp(at(std::floor(level)), at(std::ceil(level)), level - std::floor(level));
}

}  // namespace spry::testing
