#pragma once

#include <vector>

#include "manifest/layouts.hpp"

namespace spry::manifest {

/// An Input or Output variable: itself or, for a block, each of its members.
std::vector<InterfaceVariable> describe_stage_variable(const spirv::Module& module, Layouts& layouts,
                                                       const spirv::Instruction& variable);

}  // namespace spry::manifest
