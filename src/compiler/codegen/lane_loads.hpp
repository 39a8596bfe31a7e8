// Builds vectors from one load for each lane, where the lanes' places are too far apart for a wide load.
#pragma once

#include "compiler/codegen/accesses.hpp"
#include "compiler/codegen/emitter.hpp"

namespace spry::compiler {

/// A vector for each member of the group, given each lane's pointer to the lowest. Four neighbouring words are loaded
/// at once and transposed, which may read up to 12 bytes past the group's extent.
std::vector<Value*> load_from_lanes(Emitter& emitter, const AccessGroup& group, const std::vector<Value*>& pointers);

}  // namespace spry::compiler
