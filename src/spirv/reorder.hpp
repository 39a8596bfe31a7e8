#pragma once

#include "spirv/module.hpp"

namespace spry::spirv {

bool is_from_llvm_translator(const Module& module);

/// Puts each function's variables first, and each block after those that dominate it. The program llvm-spirv keeps
/// LLVM's order, which promises neither.
Module with_functions_in_order(const Module& module);

}  // namespace spry::spirv
