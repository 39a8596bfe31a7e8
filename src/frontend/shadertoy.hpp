// Makes a fragment shader of Shadertoy's `mainImage`. The author's text is left as it is, so its lines keep their
// numbers.
#pragma once

#include <string>
#include <string_view>

#include "spirv/module.hpp"

namespace spry::frontend {

/// GLSL for before and after the author's.
std::string shadertoy_preamble(std::string_view text);
extern const std::string_view shadertoy_ending;

/// The specialisation constant that makes such a shader write its own alpha, as into a Buffer tab, and not 1.
constexpr std::string_view shadertoy_alpha_constant = "shadertoy_keeps_alpha";

/// WebGL starts every variable as zero, and terse shaders rely on that.
spirv::Module with_variables_zeroed(const spirv::Module& module);

}  // namespace spry::frontend
