#pragma once

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

struct Conversion {
  Type to = Type::none;
  bool from_signed = false;
  bool to_signed = false;
  bool saturates = false;  // A float always does.
  /// Without one, a float result is rounded to nearest and an integer result towards zero.
  std::optional<spv::FPRoundingMode> rounding;
};

Expr convert_number(const Expr& x, const Conversion& how);

}  // namespace spry::compiler
