// Variables and access chains, read alike whether their pointers are typed or, by SPV_KHR_untyped_pointers, untyped.
#pragma once

#include <optional>
#include <span>

#include "spirv/module.hpp"

namespace spry::spirv {

bool is_pointer_type(spv::Op opcode);
bool is_variable(spv::Op opcode);

/// The type of what a variable or a typed pointer points to. Zero for any other untyped pointer.
Id data_type_of(const Module& module, Id pointer);
/// Zero where it has none.
Id initialiser_of(const Instruction& variable);

struct AccessChain {
  Id base_type = 0;  // Zero where the base's own type gives it.
  Id base = 0;
  Id element = 0;  // The step over whole pointees, or zero.
  std::span<const Id> indices;
};

/// Nothing for any other instruction.
std::optional<AccessChain> as_access_chain(const Instruction& instruction);

}  // namespace spry::spirv
