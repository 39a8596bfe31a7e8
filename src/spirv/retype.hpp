// LLVM's pointers have no pointee, so clang guesses one from their uses, and guesses differently where a symbol is
// imported and where it is defined. The linker wants the same type on both sides.
#pragma once

#include <unordered_set>

#include "spirv/module.hpp"

namespace spry::spirv {

/// Renames imports, so that the linker leaves them unresolved.
Module with_imports_set_aside(const Module& module, const std::unordered_set<Id>& imports);

/// Binds those imports to their exports in the linked module, through casts.
Module with_imports_cast(const Module& linked);

}  // namespace spry::spirv
