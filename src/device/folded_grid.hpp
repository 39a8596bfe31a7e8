// A grid with more workgroups on an axis than a device takes, folded into rows that fit.
//
// It stays one dispatch, so its workgroups share their buffers and start in their usual order. The shader gets a new
// entry, which works out from its place in the rows which workgroup it is, and then calls the old one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "device/device.hpp"

namespace spry::device {

/// Of the uniform buffer that a folded shader takes, at binding 0. It sorts after a shader's own sets.
constexpr std::uint32_t folded_grid_set = ~0U - 1;

struct FoldedGrid {
  std::array<std::uint32_t, 3> groups;  // To dispatch. The last row may have some that do nothing.
  Slot slot;                            // To add to the arguments.
};

/// Nothing where even the rows would pass the limits. No count is zero.
std::optional<FoldedGrid> fold_grid(const std::array<std::uint64_t, 3>& groups, const DeviceLimits& limits);

/// The module with only the shader's entry, for any folded grid.
spirv::Module for_folded_grid(const Shader& shader);

}  // namespace spry::device
