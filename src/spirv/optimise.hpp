#pragma once

#include "spirv/module.hpp"

namespace spry::spirv {

enum class Goal {
  speed,
  size,
  legality,  // Turns what an HLSL front end emits into valid SPIR-V.
};

/// Keeps every binding and specialisation constant, with its names and its members. The module must be valid, unless
/// the goal is to make it so.
Module optimise(const Module& module, Goal goal);

}  // namespace spry::spirv
