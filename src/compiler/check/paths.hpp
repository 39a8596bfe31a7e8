// How the source spells what a pointer points to, and whether its indices are inside their arrays.
#pragma once

#include "compiler/check/check.hpp"
#include "compiler/lower/lowering.hpp"

namespace spry::compiler::check {

/// Notes the pointer or image that an instruction gives, if it gives one.
void note_pointer(Lowering& lowering, const Instruction& instruction);

/// For an access through a pointer, or to an image.
PointerNote accessed_pointer(Lowering& lowering, Id id);

Space space_behind(Lowering& lowering, Id pointer);

/// The members on the way to one of a struct's scalars: `.velocity`.
std::string members_to(const spirv::Module& module, const TypeInfo& type, std::uint64_t part);

}  // namespace spry::compiler::check
