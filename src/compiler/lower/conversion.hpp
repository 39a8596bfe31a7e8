#pragma once

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

struct Conversion {
  Type to = Type::none;
  bool from_signed = false;
  bool to_signed = false;
  bool saturates = false;  // A float that becomes an integer always does.
  /// Without one, a float result is rounded to nearest and an integer result towards zero.
  std::optional<spv::FPRoundingMode> rounding;
  FloatEncoding to_encoding = FloatEncoding::ieee;
};

Expr convert_number(const Expr& x, const Conversion& how);

}  // namespace spry::compiler
