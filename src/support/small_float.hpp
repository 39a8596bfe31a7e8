// The floats of machine learning, which are not IEEE's: bfloat16, the two float8 formats, and OCP's microscaling types.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "spry/manifest.hpp"

namespace spry {

/// But for E8M0 and MXINT8, each is a sign, an exponent and a fraction, with denormals.
struct SmallFloat {
  std::string_view name;    // As GLSL spells it.
  std::string_view prefix;  // What GLSL puts before `vec`.
  unsigned bits;
  unsigned fraction_bits;
  int bias;
  // These are without the sign. Every code above `largest` is a NaN, unless it is `infinity`.
  std::uint32_t largest;
  std::optional<std::uint32_t> infinity;
  std::optional<std::uint32_t> nan;

  [[nodiscard]] constexpr std::uint32_t sign_bit() const { return 1U << (bits - 1); }
  /// What a conversion makes of a magnitude that is too large.
  [[nodiscard]] constexpr std::uint32_t overflow() const { return infinity.value_or(nan.value_or(largest)); }
};

/// Of any encoding but `ieee`, as below.
const SmallFloat& small_float(FloatEncoding encoding);

/// Rounds to nearest, ties to even. Nothing for a number beyond the format's range, or an infinity or NaN that it
/// lacks.
std::optional<std::uint32_t> to_small_float(FloatEncoding encoding, double value);

float from_small_float(FloatEncoding encoding, std::uint32_t bits);

}  // namespace spry
