// Prepares the control flow around barriers for `form_regions`.
#pragma once

#include <unordered_set>

#include "compiler/ir/program.hpp"

namespace spry::compiler {

/// The root, and every construct with a barrier somewhere inside.
std::unordered_set<const ir::Node*> find_barrier_holders(const ir::Program& program);

/// Afterwards, every branch and every repeat of a construct with a barrier is taken by the whole workgroup together;
/// invocations part only by leaving.
void normalise_barrier_flow(ir::Program& program);

}  // namespace spry::compiler
