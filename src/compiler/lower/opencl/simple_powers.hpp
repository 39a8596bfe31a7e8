#pragma once

#include <functional>

#include "compiler/ir/expr.hpp"

namespace spry::compiler::precise {

/// `x` to the power `y`: a quotient, a root or a product for -1, 0.5 and 0 to 8, and `general` for other exponents.
/// Whether `y` is a constant depends on clang's optimiser, which a checked run leaves out, so the result does not.
ir::Expr with_simple_powers(const ir::Expr& x, const ir::Expr& y, const std::function<ir::Expr()>& general);

}  // namespace spry::compiler::precise
