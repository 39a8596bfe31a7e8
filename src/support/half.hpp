// IEEE binary16, held as its bits.
#pragma once

#include <cstdint>

namespace spry {

/// Rounds to nearest, ties to even.
std::uint16_t to_half(double value);

float from_half(std::uint16_t bits);

}  // namespace spry
