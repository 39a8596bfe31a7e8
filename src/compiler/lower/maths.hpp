// Elementary functions as plain IR, so that they vectorise and fold like the rest of a shader.
//
// Those of 32-bit floats are within Vulkan's precision. Denormal results of `exp2` and operands of `log2` count as
// zero. The polynomials are minimax fits over each function's reduced range.
#pragma once

#include "compiler/ir/expr.hpp"

namespace spry::compiler::maths {

using ir::Expr;

/// The constant term comes first.
Expr polynomial(const Expr& x, std::initializer_list<double> coefficients);

Expr exp2(const Expr& x);
Expr exp(const Expr& x);
Expr log2(const Expr& x);
Expr log(const Expr& x);
Expr pow(const Expr& x, const Expr& y);
Expr sin(const Expr& x);
Expr cos(const Expr& x);
Expr tan(const Expr& x);
Expr asin(const Expr& x);
Expr acos(const Expr& x);
Expr atan(const Expr& x);
Expr atan2(const Expr& y, const Expr& x);
Expr sinh(const Expr& x);
Expr cosh(const Expr& x);
Expr tanh(const Expr& x);
Expr asinh(const Expr& x);
Expr acosh(const Expr& x);
Expr atanh(const Expr& x);

// These take floats of any width.
Expr copy_sign(const Expr& magnitude, const Expr& sign);
Expr ldexp(const Expr& x, const Expr& exponent);
/// The fraction in [0.5, 1) and a 32-bit exponent.
std::pair<Expr, Expr> frexp(const Expr& x);

}  // namespace spry::compiler::maths
