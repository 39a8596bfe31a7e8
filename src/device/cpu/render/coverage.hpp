// Which samples of a tile a shape covers, exactly and by the top-left rule.
#pragma once

#include <algorithm>

#include "compiler/render_abi.hpp"

namespace spry::device::cpu {

constexpr int subpixel_bits = 8;
constexpr std::int32_t subpixels = 1 << subpixel_bits;
/// Shapes are clipped this many pixels from the origin, which keeps the arithmetic of coverage exact.
constexpr double guard_band = 32768;

/// In subpixels.
struct Point {
  std::int32_t x;
  std::int32_t y;
};

/// In pixels. The right column and the bottom row are outside it.
struct Box {
  std::int32_t left;
  std::int32_t top;
  std::int32_t right;
  std::int32_t bottom;

  [[nodiscard]] bool is_empty() const { return left >= right || top >= bottom; }
  [[nodiscard]] Box within(const Box& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
};

/// A parallelogram, or a triangle that repeats its last corner, clockwise in the picture.
using Corners = std::array<Point, 4>;

struct Outline {
  Corners corners;
  Box box;  // Nothing outside it is covered.
};

/// The pixels that have a sample within the corners' bounds.
Box bounds_of(const Corners& corners, std::uint32_t samples);

/// `cover` may write this many words past the last that it gives.
constexpr std::uint32_t cover_overrun = 4;

/// Appends a `quad_word` for each quad of the tile at `tile` in which a sample is covered, and gives the new end.
std::uint32_t* cover(const Outline& outline, const Box& tile, std::uint32_t samples, std::uint32_t* quads);

}  // namespace spry::device::cpu
