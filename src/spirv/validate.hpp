#pragma once

#include "spirv/assembly.hpp"
#include "spirv/environment.hpp"
#include "spirv/module.hpp"

namespace spry::spirv {

/// Gives the module normalised, if it keeps the universal rules and the environment's.
/// An error shows the instruction, and its line where the listing or the module's line information has it.
Module validate(const Module& module, const Environment& environment, const Listing& listing = {});

/// For a module that spry made from a valid one: what is wrong with it, or nothing.
std::string fault_after_change(const Module& module);

/// For a module that could not be read, as `message` says. Throws an `unsupported` error if it declares a capability
/// that SPIRV-Tools does not know, or an extension that it does not know and the message is about an unknown word.
void refuse_if_too_new(const Module& module, std::string_view message);

}  // namespace spry::spirv
