#include "support/small_float.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace spry {
namespace {

// In the order of `FloatEncoding`.
constexpr SmallFloat small_floats[] = {
    {"bfloat16_t", "bf16", 16, 7, 127, 0x7F7F, 0x7F80, 0x7FC0},
    {"floate4m3_t", "fe4m3", 8, 3, 7, 0x7E, {}, 0x7F},
    {"floate5m2_t", "fe5m2", 8, 2, 15, 0x7B, 0x7C, 0x7E},
    {"floate2m1_t", "fe2m1", 4, 1, 1, 0x7, {}, {}},
    {"floate2m3_t", "fe2m3", 6, 3, 1, 0x1F, {}, {}},
    {"floate3m2_t", "fe3m2", 6, 2, 3, 0x1F, {}, {}},
    {"floatue8m0_t", "fue8m0", 8, 0, 127, 0xFE, {}, 0xFF},
    {"floatmxint8_t", "fmxint8", 8, 6, 0, 0x7F, {}, {}},
};

/// Whatever the caller's rounding mode is.
double round_to_even(double value) {
  const double below = std::floor(value);
  const double rest = value - below;
  return rest > 0.5 || (rest == 0.5 && std::fmod(below, 2) != 0) ? below + 1 : below;
}

}  // namespace

const SmallFloat& small_float(FloatEncoding encoding) { return small_floats[static_cast<std::size_t>(encoding) - 1]; }

std::optional<std::uint32_t> to_small_float(FloatEncoding encoding, double value) {
  const SmallFloat& format = small_float(encoding);
  const int fraction_bits = static_cast<int>(format.fraction_bits);
  if (std::isnan(value)) return format.nan;
  const std::uint32_t sign = std::signbit(value) ? format.sign_bit() : 0;
  if (std::isinf(value)) return format.infinity ? std::optional(sign | *format.infinity) : std::nullopt;
  if (encoding == FloatEncoding::mxint8) {
    const double steps = round_to_even(std::ldexp(value, fraction_bits));
    if (!(steps >= INT8_MIN && steps <= INT8_MAX)) return std::nullopt;
    return static_cast<std::uint8_t>(static_cast<int>(steps));
  }
  if (encoding == FloatEncoding::e8m0) {
    if (value < 0) return std::nullopt;
    value = std::max(value, std::ldexp(1.0, -format.bias));  // It has no zero.
    const int below = std::ilogb(value);
    const int code = below + format.bias + (std::ldexp(value, -below) >= 1.5 ? 1 : 0);
    return code > static_cast<int>(format.largest) ? std::nullopt : std::optional<std::uint32_t>(code);
  }
  if (value == 0) return sign;
  const int exponent = std::max(std::ilogb(value), 1 - format.bias);
  // The implicit bit adds one to the exponent field, and so does a carry from rounding.
  const std::uint32_t code =
      (static_cast<std::uint32_t>(exponent + format.bias - 1) << fraction_bits) +
      static_cast<std::uint32_t>(round_to_even(std::ldexp(std::fabs(value), fraction_bits - exponent)));
  return code > format.largest ? std::nullopt : std::optional(sign | code);
}

float from_small_float(FloatEncoding encoding, std::uint32_t bits) {
  const SmallFloat& format = small_float(encoding);
  const int fraction_bits = static_cast<int>(format.fraction_bits);
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  if (encoding == FloatEncoding::mxint8)
    return std::ldexp(static_cast<float>(static_cast<std::int8_t>(bits)), -fraction_bits);
  if (encoding == FloatEncoding::e8m0)
    return bits == format.nan ? nan : std::ldexp(1.0F, static_cast<int>(bits) - format.bias);
  const std::uint32_t code = bits & (format.sign_bit() - 1);
  float magnitude = code == format.infinity ? std::numeric_limits<float>::infinity() : nan;
  if (code <= format.largest) {
    const int exponent = std::max(static_cast<int>(code >> fraction_bits), 1);
    const std::uint32_t significand = code - ((exponent - 1) << fraction_bits);
    magnitude = std::ldexp(static_cast<float>(significand), exponent - format.bias - fraction_bits);
  }
  return (bits & format.sign_bit()) != 0 ? -magnitude : magnitude;
}

}  // namespace spry
