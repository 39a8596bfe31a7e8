// What Shadertoy itself would give a `mainImage` shader.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spry/spry.hpp"

namespace spry::cli {

/// For such a shader, adds to the NAME=VALUE words each uniform that they leave out, and Shadertoy's options for each
/// channel. For any other it does nothing.
void add_shadertoy_defaults(std::vector<std::string>& assignments, const Runtime& runtime, const Parameters& parameters,
                            std::uint32_t width, std::uint32_t height);

}  // namespace spry::cli
