// What a listing's functions and variables were in the CUDA source.
#pragma once

#include <string>
#include <string_view>

#include "cli/cc/llvm_listing.hpp"

namespace spry::cli::cc {

bool is_managed(const Global& global);
/// The host's LLVM IR with `cuda::managed_gap` on either side of each managed variable.
std::string with_managed_gaps(std::string_view listing);
bool is_shared(const Global& global);
bool starts_as_zero(const Global& variable);
/// Whether the device itself provides the function of this name.
bool is_built_in(std::string_view name);

/// As the source spells it, without parameters.
std::string source_name(const std::string& name);

}  // namespace spry::cli::cc
