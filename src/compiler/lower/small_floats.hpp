// bfloat16, float8 and the microscaling floats. SPIR-V only moves and converts them, so the IR holds their bits as
// integers.
#pragma once

#include "compiler/lower/conversion.hpp"

namespace spry::compiler {

/// The same number as a 32-bit float. Anything of the encoding `ieee` is left as it is.
Expr decode(const Expr& bits, FloatEncoding encoding);

/// The bits of a 32-bit float once it is rounded to `Conversion::to_encoding`.
Expr encode(const Expr& x, const Conversion& how);

}  // namespace spry::compiler
