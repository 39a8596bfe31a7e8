#pragma once

#include "spirv/module.hpp"
#include "spry/manifest.hpp"

namespace spry::manifest {

/// Describes a module with its specialisation constants at their defaults. It need not be valid. Bindings are in the
/// order of their sets and numbers.
Manifest reflect(const spirv::Module& module);

/// What selects a binding: its name, else `@SET.BINDING` or `@push`.
std::string label_of(const Binding& binding);

}  // namespace spry::manifest
