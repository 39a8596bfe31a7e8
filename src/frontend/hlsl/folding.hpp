// Instructions that give a constant in place of code where their operands are constants. The lengths of arrays, the
// labels of cases and the arguments of attributes are ordinary expressions that fold in this way.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include "frontend/hlsl/builder.hpp"
#include "spirv/constants.hpp"

namespace spry::frontend::hlsl {

/// A count of one gives the scalar.
Id number_type(Builder& code, const spirv::NumberType& number, std::uint32_t count = 1);
Id pointer_type(Builder& code, spv::StorageClass storage, Id pointee);

Id scalar_constant(Builder& code, const spirv::NumberType& number, std::uint64_t bits);
Id uint_constant(Builder& code, std::uint32_t value);
Id zero_of(Builder& code, Id type);

/// A specialisation constant is not one.
bool is_constant(const Builder& code, Id id);
bool is_specialised(const Builder& code, Id id);
/// Of a scalar constant.
std::optional<std::uint64_t> constant_bits(const Builder& code, Id id);

Id construct(Builder& code, Id type, const std::vector<Id>& parts);
Id extract(Builder& code, Id type, Id composite, std::uint32_t index);
/// An operation on each component of scalars or vectors.
Id compute(Builder& code, spv::Op opcode, Id type, const std::vector<Id>& operands);
Id compute(Builder& code, GLSLstd450 function, Id type, const std::vector<Id>& operands);

}  // namespace spry::frontend::hlsl
