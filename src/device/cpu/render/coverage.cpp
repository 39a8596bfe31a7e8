// A row of a tile is a span between the left and the right edges, kept as 64 bits. An edge crosses a row at a multiple
// of one over its height in subpixels. It is moved left by half of that, far more than doubles lose, so that rounding
// down is exact: a sample on a left edge is inside, and one on a right edge is not.
#include "device/cpu/render/coverage.hpp"

#include <bit>

namespace spry::device::cpu {
namespace {

using compiler::quads_across;
using compiler::tile_size;
namespace quad_word = compiler::quad_word;

static_assert(tile_size == 64);

constexpr std::array<std::uint64_t, tile_size + 1> columns_before = [] {
  std::array<std::uint64_t, tile_size + 1> masks{};
  for (std::uint32_t i = 0; i < tile_size; ++i) masks[i + 1] = masks[i] << 1 | 1;
  return masks;
}();

constexpr Point sample_at(std::uint32_t sample, std::uint32_t samples) {
  if (samples == 1) return {subpixels / 2, subpixels / 2};
  const auto [x, y] = compiler::sample_positions[sample];
  return {x * subpixels / 8, y * subpixels / 8};
}

constexpr std::int32_t pixel_from(std::int32_t subpixel) { return (subpixel + subpixels - 1) >> subpixel_bits; }

/// `column`, rounded down, is the tile's first column whose sample is not left of the edge.
struct Edge {
  double column;
  double per_row;
};

using Rows = std::array<std::uint64_t, tile_size>;

/// Fills the rows from `first` to before `last`, for one sample of each pixel. `box` is relative to the tile.
void scan(const Corners& corners, const Box& box, Point sample, std::int32_t first, std::int32_t last, Rows& rows) {
  const double least = box.left;
  const double most = box.right;
  std::array<Edge, 2> lefts{{{least, 0}, {least, 0}}};
  std::array<Edge, 2> rights{{{most, 0}, {most, 0}}};
  unsigned left_count = 0;
  unsigned right_count = 0;
  const auto [highest, lowest] = std::minmax({corners[0].y, corners[1].y, corners[2].y, corners[3].y});
  const std::int32_t top = std::max(box.top, pixel_from(highest - sample.y));
  const std::int32_t bottom = std::min(box.bottom, pixel_from(lowest - sample.y));
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Point from = corners[i];
    const Point to = corners[(i + 1) % corners.size()];
    if (from.y == to.y) continue;
    const double inverse_height = 1.0 / (to.y - from.y);
    const double per_row = (to.x - from.x) * inverse_height;
    const double crossing = from.x - sample.x + (top * subpixels + sample.y - from.y) * per_row;
    const Edge edge{(crossing - std::abs(inverse_height) / 2) / subpixels + 1, per_row};
    (to.y > from.y ? rights[right_count++ % 2] : lefts[left_count++ % 2]) = edge;
  }
  for (std::int32_t row = first; row < std::min(top, last); ++row) rows[row] = 0;
  for (std::int32_t row = top; row < bottom; ++row) {
    const double left = std::min(std::max(std::max(lefts[0].column, lefts[1].column), least), most);
    const double right = std::max(std::min(std::min(rights[0].column, rights[1].column), most), least);
    rows[row] = columns_before[static_cast<int>(right)] & ~columns_before[static_cast<int>(left)];
    lefts[0].column += lefts[0].per_row;
    lefts[1].column += lefts[1].per_row;
    rights[0].column += rights[0].per_row;
    rights[1].column += rights[1].per_row;
  }
  for (std::int32_t row = std::max(bottom, first); row < last; ++row) rows[row] = 0;
}

template <std::uint32_t samples>
std::uint32_t* list_quads(const std::array<Rows, samples>& rows, std::int32_t top, std::uint32_t* quads) {
  constexpr std::uint64_t even_columns = 0x5555'5555'5555'5555;
  constexpr std::uint32_t next_quad = 1U << quad_word::index_shift;
  std::uint64_t some = 0;
  std::uint64_t all = ~0ULL;
  for (const Rows& sample : rows) {
    some |= sample[top] | sample[top + 1];
    all &= sample[top] & sample[top + 1];
  }
  some = (some | some >> 1) & even_columns;
  all &= all >> 1 & even_columns;
  const std::uint32_t row_start = top / 2 * quads_across * next_quad;
  const auto list_partly_covered = [&](std::uint64_t columns) {
    for (; columns != 0; columns &= columns - 1) {
      const int column = std::countr_zero(columns);
      std::uint32_t word = row_start + column / 2 * next_quad;
      for (std::uint32_t i = 0; i < samples; ++i) {
        word |= ((rows[i][top] >> column & 3) | (rows[i][top + 1] >> column & 3) << 2) << 4 * i;
      }
      *quads++ = word;
    }
  };
  // The whole quads are one run, as the shape is convex. A short one is not worth another loop.
  if ((all & all >> 8) == 0) {
    list_partly_covered(some);
    return quads;
  }
  const int first = std::countr_zero(all);
  const int last = static_cast<int>(tile_size) + 1 - std::countl_zero(all);
  list_partly_covered(some & columns_before[first]);
  std::uint32_t word = row_start + first / 2 * next_quad + ((1U << 4 * samples) - 1);
  std::uint32_t* const end = quads + (last - first) / 2;
  for (; quads < end; quads += cover_overrun, word += cover_overrun * next_quad) {
    for (std::uint32_t i = 0; i < cover_overrun; ++i) quads[i] = word + i * next_quad;
  }
  quads = end;
  list_partly_covered(some & ~columns_before[last]);
  return quads;
}

template <std::uint32_t samples>
std::uint32_t* cover_samples(const Corners& corners, const Box& box, std::uint32_t* quads) {
  const std::int32_t first = box.top & ~1;
  const std::int32_t last = (box.bottom + 1) & ~1;
  std::array<Rows, samples> rows;
  for (std::uint32_t i = 0; i < samples; ++i) scan(corners, box, sample_at(i, samples), first, last, rows[i]);
  for (std::int32_t top = first; top < last; top += 2) quads = list_quads<samples>(rows, top, quads);
  return quads;
}

}  // namespace

Box bounds_of(const Corners& corners, std::uint32_t samples) {
  const auto [left, right] = std::minmax({corners[0].x, corners[1].x, corners[2].x, corners[3].x});
  const auto [top, bottom] = std::minmax({corners[0].y, corners[1].y, corners[2].y, corners[3].y});
  const std::int32_t first_sample = sample_at(0, samples).y;  // The pattern is as wide as it is high.
  const std::int32_t last_sample = subpixels - first_sample;
  return {pixel_from(left - last_sample), pixel_from(top - last_sample), pixel_from(right - first_sample),
          pixel_from(bottom - first_sample)};
}

std::uint32_t* cover(const Outline& outline, const Box& tile, std::uint32_t samples, std::uint32_t* quads) {
  const Box part = outline.box.within(tile);
  const Box box{part.left - tile.left, part.top - tile.top, part.right - tile.left, part.bottom - tile.top};
  Corners corners = outline.corners;
  for (Point& corner : corners) corner = {corner.x - tile.left * subpixels, corner.y - tile.top * subpixels};
  return samples == 1 ? cover_samples<1>(corners, box, quads) : cover_samples<4>(corners, box, quads);
}

}  // namespace spry::device::cpu
