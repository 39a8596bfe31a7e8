// The grid of `--threads NAME`, which has one invocation for each element of an array or image.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "cli/data/arrays.hpp"
#include "spry/grid_axes.hpp"
#include "spry/spry.hpp"

namespace spry::cli {

struct GridTarget {
  std::string name;
  Shape shape;
  bool is_image = false;
};

/// Refuses a shape whose elements a shader with these axes and this workgroup size would not reach once each.
Grid grid_over(const GridTarget& target, const GridAxes& axes, const std::array<std::uint32_t, 3>& workgroup_size);

}  // namespace spry::cli
