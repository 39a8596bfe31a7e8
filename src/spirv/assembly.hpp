// A module as text, and back.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spirv/module.hpp"

namespace spry::spirv {

/// An instruction as its author typed it.
struct TypedInstruction {
  std::uint32_t line = 0;
  std::string text;
};

/// One for each of a module's instructions, or none where the module was not assembled from text.
using Listing = std::vector<TypedInstruction>;

struct Assembled {
  Module module;
  Listing listing;
};

/// The module's version is `version`; if that is zero, what a `; Version: 1.3` comment says; else `fallback_version`;
/// if that is zero too, the one that the instructions were evidently written for.
Assembled assemble(std::string_view text, const std::string& name, std::uint32_t version,
                   std::uint32_t fallback_version);

std::string disassemble(const Module& module, bool friendly_names, bool colour);

}  // namespace spry::spirv
