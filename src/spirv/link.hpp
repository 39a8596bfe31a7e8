#pragma once

#include <span>

#include "spirv/module.hpp"

namespace spry::spirv {

/// Joins valid modules into one that has the first one's name. A library keeps its exports and may still import.
/// So do kernels, whose imports must then be ones that a device could provide.
Module link(std::span<const Module> modules, bool library);

/// A valid shader without its exports and the Linkage capability, which no device has. An import is a `program` error.
Module without_linkage(const Module& module);

}  // namespace spry::spirv
