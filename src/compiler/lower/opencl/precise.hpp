// Elementary functions within OpenCL's precision, with its results for zeros, denormals, infinities and NaNs.
//
// They take 32- or 64-bit floats, and must be built with `ir::flag::exact`: they count on the order of their steps and
// on a fused multiply-add. The series are Taylor's, cut where the rest is a fraction of a unit in the last place.
#pragma once

#include "compiler/lower/maths.hpp"

namespace spry::compiler::precise {

using ir::Expr;
using maths::Exprs;

Expr exp(const Expr& x);
Expr exp2(const Expr& x);
Expr exp10(const Expr& x);
Expr expm1(const Expr& x);
Expr log(const Expr& x);
Expr log2(const Expr& x);
Expr log10(const Expr& x);
Expr log1p(const Expr& x);

/// For `x` that is not negative.
Expr powr(const Expr& x, const Expr& y);
/// C's `pow`, given `powr` of the magnitude of `x`.
Expr signed_power(const Expr& x, const Expr& y, const Expr& magnitude);
Expr pow(const Expr& x, const Expr& y);
Expr pown(const Expr& x, const Expr& n);
Expr rootn(const Expr& x, const Expr& n);

Expr sinh(const Expr& x);
Expr cosh(const Expr& x);
Expr tanh(const Expr& x);
Expr asinh(const Expr& x);
Expr acosh(const Expr& x);
Expr atanh(const Expr& x);

Expr sin(const Expr& x);
Expr cos(const Expr& x);
Expr tan(const Expr& x);
Expr sinpi(const Expr& x);
Expr cospi(const Expr& x);

Expr erf(const Expr& x);
Expr erfc(const Expr& x);
Expr tgamma(const Expr& x);
Expr lgamma(const Expr& x);

struct Division {
  Expr remainder;  // Exact.
  Expr quotient;   // Its sign and its seven lowest bits, as a 32-bit integer.
};

/// The quotient is rounded to nearest, or else towards zero.
Division divide(const Expr& x, const Expr& y, bool to_nearest);

// These neither overflow nor underflow on the way.
Expr length(const Exprs& vector);
Exprs normalize(const Exprs& vector);

}  // namespace spry::compiler::precise
