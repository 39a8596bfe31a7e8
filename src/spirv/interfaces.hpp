// The variables that an OpEntryPoint lists.
#pragma once

#include <cstdint>
#include <span>

#include "spirv/module.hpp"

namespace spry::spirv {

std::span<const Id> interface_of(const Instruction& entry_point);

bool is_global_variable(const Instruction& instruction);
/// An Input or Output variable: before version 1.4, the only kinds that an entry may list.
bool is_stage_variable(const Instruction& instruction);

/// Such a module cannot be newer than version 1.3.
bool uses_buffer_block(const Module& module);

/// The module as the given version, with each entry listing just what that version asks for, through all its calls.
Module with_complete_interfaces(const Module& module, std::uint32_t version);

}  // namespace spry::spirv
