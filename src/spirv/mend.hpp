// LLVM's pointers have no pointee. Its SPIR-V back end guesses one for each, and its guesses can disagree.
#pragma once

#include "spirv/module.hpp"

namespace spry::spirv {

bool is_from_llvm_back_end(const Module& module);

/// Casts each pointer whose pointee is not the one that its use needs, and makes constant byte offsets step by bytes.
Module with_pointees_mended(const Module& module);

}  // namespace spry::spirv
