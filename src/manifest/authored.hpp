// Compilers decorate the names that authors type, and wrap values in structs of their own. This file knows their
// habits.
#pragma once

#include <string>
#include <string_view>

namespace spry::manifest {

/// `type.ConstantBuffer.Params` from DXC and `Params_std140` from Slang are both `Params`.
std::string authored_type_name(std::string_view name);

/// Empty for the member that a compiler makes up to hold a structured buffer's elements.
std::string authored_member_name(std::string_view name);

/// `in.var.POSITION` from DXC is `POSITION`.
std::string authored_variable_name(std::string_view name);

/// Whether a struct only wraps an array or a matrix, as Slang's do.
bool is_wrapper_type(std::string_view name);

}  // namespace spry::manifest
