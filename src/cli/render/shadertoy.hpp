// What Shadertoy itself would give a `mainImage` shader.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spry/spry.hpp"

namespace spry::cli {

bool is_shadertoy(const Parameters& parameters);

/// Adds to the NAME=VALUE words each uniform and channel that they leave out, and Shadertoy's options for each channel.
void add_shadertoy_defaults(std::vector<std::string>& assignments, const Runtime& runtime, const Parameters& parameters,
                            std::uint32_t width, std::uint32_t height);

}  // namespace spry::cli
