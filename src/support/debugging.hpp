#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace spry {

/// What the CPU device adds to a program's code so that its faults can be found. See `LoadOptions`.
struct Debugging {
  bool check = false;
  std::optional<std::array<std::uint32_t, 3>> trace;
  bool find_nan = false;

  [[nodiscard]] bool any() const { return check || trace || find_nan; }
};

}  // namespace spry
