// What a source is, where the caller does not say: by its name's extensions, else by its text.
#pragma once

#include <string>
#include <string_view>

#include "spry/module.hpp"

namespace spry::frontend {

Language detect_language(std::string_view text, const std::string& name);

/// Whether it has `mainImage` in place of `main`.
bool is_shadertoy(std::string_view text);

Stage detect_glsl_stage(std::string_view text, const std::string& name);

/// `main`, else the only function with an attribute that marks an entry. Several such are a `request` error.
std::string detect_hlsl_entry(std::string_view text, const std::string& name);

Stage detect_hlsl_stage(std::string_view text, const std::string& name, const std::string& entry);

}  // namespace spry::frontend
