// What only Kernel modules need: their entries, their variables and their untyped memory.
#pragma once

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

/// Reads the entry's arguments, and calls it.
void call_kernel(Lowering& lowering, const Instruction& entry);

/// A variable outside all functions, other than a built-in.
Value kernel_variable(Lowering& lowering, const Instruction& variable);

/// The components of a kernel's built-in variable; none for one that we lack.
Exprs kernel_built_in(Lowering& lowering, spv::BuiltIn built_in);

/// A private copy of what a ByVal parameter points to.
Place copy_for_callee(Lowering& lowering, const Instruction& parameter, const Address& original);

/// Copies a 64-bit count of bytes, `unit` at a time as far as that goes.
void copy_bytes(Lowering& lowering, const Place& to, const Place& from, Node* count, unsigned unit);

/// Whether a generic pointer lies in a storage class.
Expr is_in(Lowering& lowering, const Address& address, spv::StorageClass storage);

/// Casts between storage classes, and copies of untyped memory.
Lowers lower_physical_pointer(Lowering& lowering, const Instruction& instruction);

/// Whether an instruction takes or gives integers that are not 8, 16, 32 or 64 bits wide.
bool has_odd_integers(Lowering& lowering, const Instruction& instruction);
/// Lowers such an instruction by `lower_plainly`. The values are kept zero-extended to the next whole width.
Lowers lower_odd_integers(Lowering& lowering, const Instruction& instruction,
                          Lowers (*lower_plainly)(Lowering&, const Instruction&));

}  // namespace spry::compiler
