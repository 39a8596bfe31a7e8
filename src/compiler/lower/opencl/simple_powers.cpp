#include "compiler/lower/opencl/simple_powers.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/ir/evaluate.hpp"

namespace spry::compiler::precise {
namespace {

constexpr double simple_exponents[] = {-1, 0.5, 0, 1, 2, 3, 4, 5, 6, 7, 8};

ir::Expr simple_power(const ir::Expr& x, double exponent) {
  if (exponent == -1) return 1 / x;
  if (exponent == 0.5) return select(equal(x, -HUGE_VAL), HUGE_VAL, abs(sqrt(x)));
  ir::Expr power = x.like(1);
  for (int i = 0; i < exponent; ++i) power = power * x;
  return power;
}

}  // namespace

ir::Expr with_simple_powers(const ir::Expr& x, const ir::Expr& y, const std::function<ir::Expr()>& general) {
  if (y.node()->is_constant()) {
    const double exponent = ir::float_value(y.type(), y.node()->immediate);
    return std::ranges::count(simple_exponents, exponent) != 0 ? simple_power(x, exponent) : general();
  }
  ir::Builder& builder = x.builder();
  ir::Expr power = general();
  ir::Node* other = power;
  ir::Node* branch = builder.open_branch(equal(y, 0.5) | equal(y, clamp(floor(y), -1, 8)));
  for (const double exponent : simple_exponents) power = select(equal(y, exponent), simple_power(x, exponent), power);
  builder.leave(branch, {power});
  builder.open_otherwise();
  builder.leave(branch, {other});
  const ir::Nodes results = builder.close();
  return x.like(results.empty() ? other : results[0]);
}

}  // namespace spry::compiler::precise
