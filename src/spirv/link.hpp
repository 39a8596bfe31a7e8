#pragma once

#include <span>

#include "spirv/module.hpp"

namespace spry::spirv {

/// Joins valid modules into one that has the first one's name. A library keeps its exports and may still import.
Module link(std::span<const Module> modules, bool library);

/// Refuses a shader that still imports something. A kernel's imports may be built-in functions.
void require_no_imports(const Module& module);

}  // namespace spry::spirv
