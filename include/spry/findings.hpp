// What a checked run finds. docs/debugging.md says what is and is not detected.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spry/export.hpp"

namespace spry {

enum class FindingKind { out_of_bounds, race, uninitialized, barrier_divergence, undefined_arithmetic, non_finite };

/// One invocation at one place in a program.
struct Occurrence {
  std::string file;               ///< The module's name where it has no line information.
  std::uint32_t line = 0;         ///< Zero without line information.
  std::uint32_t instruction = 0;  ///< Its index in the module.
  std::string text;               ///< The line's, else the instruction's.
  /// The global id. For a vertex its index and instance; for a fragment its pixel.
  std::array<std::uint32_t, 3> invocation{};
};

/// There is one for each kind and place.
struct Finding {
  FindingKind kind = FindingKind::out_of_bounds;
  Occurrence at;                    ///< The lowest invocation that met it. In a race with a read, the read.
  std::optional<Occurrence> other;  ///< A race's other side.
  std::string variable;             ///< By its source name. It is empty where none is involved.
  std::string element;              ///< With its indices and members: `partial[3]`.
  std::uint64_t count = 0;          ///< How often it was met.
  std::string message;              ///< What happened, as one sentence.
};

/// `out-of-bounds`, `race`, `uninitialized`, `barrier-divergence`, `undefined-arithmetic` or `non-finite`.
SPRY_API std::string_view to_string(FindingKind kind);
/// The place, the message and the source lines, for people to read. It does not end with a newline.
SPRY_API std::string to_string(const Finding& finding);

}  // namespace spry
