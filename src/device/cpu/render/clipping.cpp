#include "device/cpu/render/clipping.hpp"

#include <cmath>

namespace spry::device::cpu {
namespace {

constexpr std::uint32_t near_plane = 4;
constexpr std::uint32_t depth_planes = 3U << near_plane;

/// Negative outside.
double distance_to(std::uint32_t plane, const std::array<double, 4>& position) {
  const auto [x, y, z, w] = position;
  switch (plane) {
    case 0: return guard_band * w + x;
    case 1: return guard_band * w - x;
    case 2: return guard_band * w + y;
    case 3: return guard_band * w - y;
    case near_plane: return z;
    default: return w - z;
  }
}

/// To the nearest subpixel. A NaN gives the guard band's edge.
std::int32_t snap(double pixels) {
  constexpr double limit = guard_band * subpixels;
  const double clamped = std::min(limit, std::max(-limit, pixels * subpixels));
  return static_cast<std::int32_t>(clamped + (limit + 0.5)) - static_cast<std::int32_t>(limit);
}

template <std::size_t count>
std::array<double, count> mix(std::array<double, count> from, const std::array<double, count>& to, double share) {
  for (std::size_t i = 0; i < count; ++i) from[i] += share * (to[i] - from[i]);
  return from;
}

}  // namespace

struct Clipper::Vertex {
  Position position;
  std::array<double, 2> weights;
  std::array<double, compiler::most_distances> distances;

  [[nodiscard]] double distance(std::uint32_t plane) const {
    return plane < fixed_planes ? distance_to(plane, position) : distances[plane - fixed_planes];
  }

  // The ends are put in order, so that primitives that share an edge cut it at the very same place. Starting from the
  // nearer one, and then landing on the plane exactly, keeps the precision where the other end is huge.
  static Vertex cut(const Vertex& inside, const Vertex& outside, std::uint32_t plane) {
    const bool from_inside = inside.distance(plane) <= -outside.distance(plane);
    const Vertex& from = from_inside ? inside : outside;
    const Vertex& to = from_inside ? outside : inside;
    const double share = from.distance(plane) / (from.distance(plane) - to.distance(plane));
    Vertex result{mix(from.position, to.position, share), mix(from.weights, to.weights, share),
                  mix(from.distances, to.distances, share)};
    const double reach[fixed_planes] = {-guard_band, guard_band, -guard_band, guard_band, 0, 1};
    if (plane < fixed_planes) result.position[plane / 2] = reach[plane] * result.position[3];
    return result;
  }
};

Clipper::Clipper(const Viewport& viewport, bool clips_depth, const compiler::Linkage& linkage, VertexOutputs outputs)
    : viewport_(viewport), ignored_planes_(clips_depth ? 0 : depth_planes), linkage_(linkage), outputs_(outputs) {}

inline Clipper::Position Clipper::position_of(std::uint32_t vertex) const {
  const auto axis = [&](std::uint32_t i) -> double { return outputs_.real(compiler::position_row + i, vertex); };
  const double w = axis(3);
  return {viewport_.x * w + 0.5 * viewport_.width * (axis(0) + w),
          viewport_.y * w + 0.5 * viewport_.height * (axis(1) + w), axis(2), w};
}

inline Corner Clipper::corner_at(const Position& position) const {
  const double inverse_w = 1 / position[3];
  const double depth_range = double{viewport_.max_depth} - viewport_.min_depth;
  return {{snap(position[0] * inverse_w), snap(position[1] * inverse_w)},
          static_cast<float>(viewport_.min_depth + depth_range * position[2] * inverse_w),
          static_cast<float>(inverse_w)};
}

void Clipper::project(std::span<Projected> vertices) const {
  for (std::uint32_t vertex = 0; vertex < vertices.size(); ++vertex) {
    const Position position = position_of(vertex);
    const auto [x, y, z, w] = position;
    std::uint32_t outside = 0;
    if (!(std::abs(x) + std::abs(y) < guard_band * w && z >= 0 && z <= w && std::isfinite(w))) {
      for (std::uint32_t plane = 0; plane < fixed_planes; ++plane) {
        if (distance_to(plane, position) < 0) outside |= 1U << plane;
      }
      outside = (outside & ~ignored_planes_) | (w > 0 ? 0 : behind_eye) | (std::isfinite(x + y + z) ? 0 : not_finite);
    }
    for (std::uint32_t i = 0; i < linkage_.clip_distances; ++i) {
      const float distance = outputs_.real(compiler::first_distance_row + i, vertex);
      outside |= (distance < 0 ? 1U << (fixed_planes + i) : 0) | (std::isnan(distance) ? not_finite : 0);
    }
    for (std::uint32_t i = 0; i < linkage_.cull_distances; ++i) {
      const float distance = outputs_.real(compiler::first_distance_row + linkage_.clip_distances + i, vertex);
      if (distance < 0) outside |= first_cull_distance << i;
    }
    vertices[vertex] = {corner_at(position), outside};
  }
}

std::size_t Clipper::clip(std::span<const std::uint16_t> vertices, std::uint32_t outside, Polygon& corners) const {
  // Rounding can make a sliver cross a plane more than twice, so there is room to spare.
  using Vertices = std::array<Vertex, 2 * std::tuple_size_v<Polygon>>;
  std::array<Vertices, 2> both;
  Vertex* now = both[0].data();
  Vertex* next = both[1].data();
  std::size_t count = vertices.size();
  for (std::size_t i = 0; i < count; ++i) {
    now[i] = {position_of(vertices[i]), {i == 1 ? 1.0 : 0.0, i == 2 ? 1.0 : 0.0}};
    for (std::uint32_t j = 0; j < linkage_.clip_distances; ++j) {
      constexpr float largest = std::numeric_limits<float>::max();
      now[i].distances[j] = std::clamp(outputs_.real(compiler::first_distance_row + j, vertices[i]), -largest, largest);
    }
  }
  // Near and far go first: they leave less for the guard band, whose cuts are the least precise.
  for (std::uint32_t turn = 0; turn < most_planes; ++turn) {
    const std::uint32_t plane = (turn + near_plane) % most_planes;
    if ((outside >> plane & 1) == 0) continue;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Vertex& from = now[i];
      const Vertex& to = now[(i + 1) % count];
      const bool is_inside = from.distance(plane) >= 0;
      if (is_inside) next[kept++] = from;
      if (is_inside == (to.distance(plane) >= 0) || (vertices.size() == 2 && i == 1)) continue;
      next[kept++] = is_inside ? Vertex::cut(from, to, plane) : Vertex::cut(to, from, plane);
    }
    if (kept < vertices.size()) return 0;
    count = std::min(kept, corners.size());
    std::swap(now, next);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (!(now[i].position[3] > 0)) return 0;  // It passes through the eye, and is seen edge on.
    corners[i] = corner_at(now[i].position);
    corners[i].weights = {static_cast<float>(now[i].weights[0]), static_cast<float>(now[i].weights[1])};
  }
  return count;
}

}  // namespace spry::device::cpu
