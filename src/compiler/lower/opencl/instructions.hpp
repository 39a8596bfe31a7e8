// The families that the kernels' library is split into. Each gives nothing for another's instruction.
#pragma once

#include <spirv/unified1/OpenCL.std.h>

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

// These take an OpExtInst of OpenCL.std: any but printf, and those of floats.
Lowers lower_opencl_instruction(Lowering& lowering, const Instruction& instruction);
Lowers lower_float_function(Lowering& lowering, const Instruction& instruction);

/// OpFRem and OpFMod, which are exact in a kernel.
Value lower_float_remainder(Lowering& lowering, const Instruction& instruction);
/// A call of a function without a body.
Lowers lower_import(Lowering& lowering, const Instruction& call);

/// The invocations share the elements out and copy them at once; waiting for the copy is then a barrier. The operands
/// start with the destination, the source and the count. The stride is that of the side in global memory.
void copy_as_group(Lowering& lowering, std::span<const Id> operands, const Expr& stride, std::uint64_t element_bytes,
                   unsigned scalar_bytes);

/// Stores scalars one after another.
void store_row(Lowering& lowering, const Address& first, const Exprs& values, ir::Flags flags);

}  // namespace spry::compiler
