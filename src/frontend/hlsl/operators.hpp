// HLSL's operators. Each works on every component, of matrices too.
#pragma once

#include "frontend/hlsl/values.hpp"

namespace spry::frontend::hlsl {

Value unary(Context& c, std::string_view sign, const Value& operand);
Value binary(Context& c, const Value& left, std::string_view sign, const Value& right);
/// With a literal on the right.
Value binary(Context& c, const Value& left, std::string_view sign, std::int64_t right);
/// `test ? yes : no` on numbers.
Value select(Context& c, const Value& test, const Value& yes, const Value& no);

/// The one bool that an `if` or a loop tests.
Value as_condition(Context& c, const Value& value);
/// Runs `yes` only where the condition holds.
void emit_if(Context& c, const Value& condition, const std::function<void()>& yes, const std::function<void()>& no = {},
             std::uint32_t control = 0);

}  // namespace spry::frontend::hlsl
