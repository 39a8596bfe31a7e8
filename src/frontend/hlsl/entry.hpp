#pragma once

#include "frontend/hlsl/unit.hpp"

namespace spry::frontend::hlsl {

/// The whole module: a function that initialises the static variables, reads the stage's inputs, calls the source's
/// function `entry` and writes its outputs.
std::vector<std::uint32_t> compile_entry(Unit& u, const SyntaxTree& tree, const std::string& entry);

}  // namespace spry::frontend::hlsl
