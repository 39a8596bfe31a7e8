// Faults that show in a manifest, and that the validator does not look for.
#pragma once

#include <string>

#include "spry/manifest.hpp"

namespace spry::manifest {

/// Refuses an entry that uses resources of different kinds on one binding, and names both.
void require_distinct_bindings(const Manifest& manifest, const std::string& module_name);

/// Says which members of a block that an entry reaches lie over each other, or nothing. A constant that lengthens an
/// array moves no offset and changes no stride.
std::string find_overlap(const Manifest& manifest);

}  // namespace spry::manifest
