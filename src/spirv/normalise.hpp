// Producers and validators of different ages disagree, mostly about words that carry no meaning. Those are removed or
// respelt here, once, so that neither the validator nor a device meets them.
#pragma once

#include <cstdint>
#include <vector>

#include "spirv/module.hpp"

namespace spry::spirv {

struct Normalised {
  Module module;
  std::vector<std::uint32_t> origins;  // For each instruction, its index in the module that it was made from.
};

/// - A source language that SPIRV-Tools does not know becomes Unknown.
/// - NonSemantic and debug instructions go, except DebugPrintf; DebugLine becomes OpLine.
/// - HLSL's reflection decorations go, with their extensions.
/// - A null integer becomes the OpConstant 0, which a struct index must be.
/// - A kernel's entries list every variable that they use, and what mend.hpp and reorder.hpp describe is put right.
Normalised normalise(const Module& module);

/// The first of those changes alone.
std::vector<std::uint32_t> words_with_known_languages(const Module& module);

}  // namespace spry::spirv
