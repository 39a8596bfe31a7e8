// Which axes of its grid a compute entry or kernel looks at, for tools that choose a grid for it.
#pragma once

#include <array>
#include <string>

#include "spry/export.hpp"

namespace spry {

class Module;

/// Each array has an element for X, Y and Z. Where an id is used whole, all its axes count as read.
struct GridAxes {
  std::array<bool, 3> across_groups{};  ///< It reads a global id or a workgroup's id.
  std::array<bool, 3> within_group{};   ///< It reads a global, local or subgroup id.
  bool reads_size = false;              ///< It reads the count of workgroups, or a kernel's global size.
};

/// For the entry of that name, and all that it calls.
SPRY_API GridAxes grid_axes(const Module& module, const std::string& entry);

}  // namespace spry
