// Modules from a file's bytes, and the limits that keep every later step quick.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spirv/module.hpp"

namespace spry::spirv {

/// Whether bytes start with the magic number, in either byte order.
bool is_binary(std::string_view bytes);

/// Takes either byte order, and checks the header and the limits.
Module read_binary(std::string_view bytes, const std::string& name);
Module read_words(std::vector<std::uint32_t> words, const std::string& name);

/// Refuses types that are nested too deeply, have too many parts when written out, or hold too many elements.
void require_within_limits(const Module& module);

/// Refuses a module that was cut short between two instructions, as far as that can be told.
void require_whole(const Module& module);

}  // namespace spry::spirv
