#include "support/half.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace spry {

std::uint16_t to_half(double value) {
  const unsigned sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (std::isnan(value)) return sign | 0x7E00;
  if (magnitude >= 65520.0) return sign | 0x7C00;
  if (magnitude == 0) return sign;
  const int exponent = std::max(std::ilogb(magnitude), -14);
  const double steps = std::ldexp(magnitude, 10 - exponent);
  auto rounded = static_cast<unsigned>(steps);
  const double rest = steps - rounded;
  if (rest > 0.5 || (rest == 0.5 && rounded % 2 == 1)) ++rounded;
  // The implicit bit adds one to the exponent field, and so does a carry from rounding.
  return sign | ((static_cast<unsigned>(exponent + 14) << 10) + rounded);
}

float from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  float magnitude =
      std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024), std::max(exponent, 1) - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace spry
