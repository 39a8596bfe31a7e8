#pragma once

#include "spirv/module.hpp"

namespace spry::spirv {

/// Makes each specialisation constant a plain constant with its default, folds OpSpecConstantOp, and turns
/// LocalSizeId into LocalSize. Ids and names are kept. Only a kernel's operations on pointers stay as they were.
/// The module need not be valid.
Module freeze(const Module& module);

bool is_local_size_id(const Instruction& instruction);

/// Whether `freeze` would change nothing.
bool is_frozen(const Module& module);

}  // namespace spry::spirv
