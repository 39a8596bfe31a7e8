// Making values, taking them apart, and HLSL's conversions between them.
#pragma once

#include <span>

#include "frontend/hlsl/layout.hpp"

namespace spry::frontend::hlsl {

using Values = std::vector<Value>;

/// In every component of a numeric type.
Value constant_of(Context& c, const Type& type, double number);
Value integer_constant(Context& c, Scalar scalar, std::uint64_t bits);
/// From a token such as `0x10u`, `1.5h`, `'a'` or `true`.
Value literal_value(Context& c, std::string_view text);
/// The value of a constant of one integer or bool.
std::optional<std::int64_t> known_integer(Context& c, const Value& value);

Value part_of(Context& c, const Value& whole, std::uint32_t index);
Value composed(Context& c, const Type& type, const Values& parts);
/// Its numbers and objects in order; a matrix goes row by row.
Values leaves_of(Context& c, const Value& value);
/// Converts as many leaves as the type takes.
Value from_leaves(Context& c, const Type& type, std::span<const Value> leaves);

/// Applies a function of scalars or vectors to operands of one shape, a row at a time if they are matrices.
Value each_row(Context& c, const Values& operands, const std::function<Value(const Values&)>& function);
/// One instruction on operands of one shape, whose result has that shape too.
Value apply(Context& c, spv::Op opcode, Scalar result, const Values& operands);
Value apply(Context& c, GLSLstd450 function, const Values& operands);

/// Gives a literal the type that it has where nothing asks for another.
Value concrete(Context& c, const Value& value);

bool converts_implicitly(const Type& from, const Type& to);
Value convert(Context& c, const Value& value, const Type& to);
/// Keeps the shape.
Value convert_each(Context& c, const Value& value, Scalar to);
Value cast(Context& c, const Value& value, const Type& to);

/// The usual arithmetic conversions: the shape that all are spread or cut to, and the scalar of the highest rank.
Type common_type(Context& c, const Values& operands);

}  // namespace spry::frontend::hlsl
