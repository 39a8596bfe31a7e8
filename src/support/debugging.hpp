#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace spry {

/// What the CPU device adds to a program's code so that its faults can be found. See `LoadOptions`.
struct Debugging {
  bool check = false;
  std::optional<std::array<std::uint32_t, 3>> trace;
  bool find_nan = false;

  [[nodiscard]] bool any() const { return check || trace || find_nan; }
};

/// Whether `SPRY_CHECK` asks that every program be checked, and its findings logged.
inline bool checks_everything() {
  const char* text = std::getenv("SPRY_CHECK");
  return text != nullptr && *text != '\0' && std::string_view(text) != "0";
}

}  // namespace spry
