// Elementary functions as plain IR, so that they vectorise and fold like the rest of a shader.
//
// Those of 32-bit floats are within Vulkan's precision, with denormals. The polynomials are minimax fits over each
// function's reduced range.
#pragma once

#include <limits>

#include "compiler/ir/expr.hpp"

namespace spry::compiler::maths {

using ir::Expr;
using Exprs = std::vector<Expr>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct FloatFormat {
  int fraction_bits;
  int bias;
};

FloatFormat format_of(ir::Type type);
/// For an exponent of a normal number; one below gives zero and one above infinity.
Expr power_of_two(const Expr& exponent, ir::Type type);
/// Unlike `clamp`, it lets a NaN through.
Expr limit(const Expr& x, double low, double high);
/// The constant term comes first.
Expr polynomial(const Expr& x, const std::vector<double>& coefficients);

/// `usual`, except where a condition holds; there, what `compute` builds.
template <class Compute>
Exprs replaced_where(const Expr& condition, Exprs usual, const Compute& compute) {
  ir::Builder& builder = condition.builder();
  ir::Node* branch = builder.open_branch(condition);
  const Exprs replacements = compute();
  builder.leave(branch, {replacements.begin(), replacements.end()});
  builder.open_otherwise();
  builder.leave(branch, {usual.begin(), usual.end()});
  const ir::Nodes joined = builder.close();
  for (std::size_t i = 0; i < joined.size(); ++i) usual[i] = condition.like(joined[i]);
  return usual;
}

Expr exp2(const Expr& x);
Expr exp(const Expr& x);
Expr log2(const Expr& x);
Expr log(const Expr& x);
Expr pow(const Expr& x, const Expr& y);
Expr sin(const Expr& x);
Expr cos(const Expr& x);
Expr tan(const Expr& x);
Expr sinh(const Expr& x);
Expr cosh(const Expr& x);
Expr tanh(const Expr& x);
Expr asinh(const Expr& x);
Expr acosh(const Expr& x);
Expr atanh(const Expr& x);

// These take doubles too, and are within OpenCL's precision.
Expr asin(const Expr& x);
Expr acos(const Expr& x);
Expr atan(const Expr& x);
Expr atan2(const Expr& y, const Expr& x);

// These take floats of any width.
Expr copy_sign(const Expr& magnitude, const Expr& sign);
/// `-x` where the sign bit of `sign` is set.
Expr flip_sign(const Expr& x, const Expr& sign);
Expr ldexp(const Expr& x, const Expr& exponent);
/// The fraction in [0.5, 1) and a 32-bit exponent.
std::pair<Expr, Expr> frexp(const Expr& x);

}  // namespace spry::compiler::maths
