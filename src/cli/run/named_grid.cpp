#include "cli/run/named_grid.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.hpp"

namespace spry::cli {

Grid grid_over(const GridTarget& target, const GridAxes& axes, const std::array<std::uint32_t, 3>& workgroup_size) {
  const auto& [name, shape, is_image] = target;
  const auto& [across, within, reads_size] = axes;
  const auto refuse = [&](const std::string& reason, const std::string& other_way = "") {
    bad_request(
        "--threads {} would not run each element once: {}; {}say how much to run with --threads X[,Y[,Z]] or "
        "--groups X[,Y[,Z]]",
        target.name, reason, other_way);
  };
  const bool reads_ids = across != std::array<bool, 3>{} || within != std::array<bool, 3>{};
  const bool is_linear = !across[1] && !across[2] && (!reads_ids || workgroup_size[1] * workgroup_size[2] == 1);
  if (shape.empty() || (shape.size() > 3 && !is_linear)) {
    bad_request("--threads takes the shape of an array or image of one to three dimensions, and {} is not one", name);
  }
  Grid grid = threads(product(shape));
  if (!is_linear && shape.size() == 2) grid = threads(shape[1], shape[0]);
  if (!is_linear && shape.size() == 3) grid = threads(shape[2], shape[1], shape[0]);
  // Invocations that cannot be told apart, such as those that take tickets from a counter, are only counted.
  if (!reads_ids || product(shape) == 0) return grid;

  for (std::size_t axis = 0; axis < grid.size.size(); ++axis) {
    const char letter = "xyz"[axis];
    if (grid.size[axis] > workgroup_size[axis] && !across[axis]) {
      refuse(fmt::format("it is {} long in {}, but the shader does not read its {} id in {}", grid.size[axis], letter,
                         within[axis] ? "workgroup's" : "invocation's", letter));
    }
    if (workgroup_size[axis] > 1 && !within[axis]) {
      refuse(fmt::format("a workgroup has {} invocations in {}, which the shader does not tell apart",
                         workgroup_size[axis], letter));
    }
    // A flat array may hold rows, of which only the first would run. A shader that asks for the grid's size follows it.
    if (axis >= shape.size() && across[axis] && !is_image && !reads_size && product(shape) > 1) {
      refuse(fmt::format("the shader reads its id in {}, but {} has {}", letter, name,
                         shape.size() == 1 ? "one dimension" : "two dimensions"),
             fmt::format("give it a shape, as in zeros:64x64{}, or ", axis == 2 ? "x64" : ""));
    }
  }
  return grid;
}

}  // namespace spry::cli
