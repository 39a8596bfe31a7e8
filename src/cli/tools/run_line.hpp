#pragma once

#include <span>
#include <string>
#include <string_view>

#include "spry/module.hpp"

namespace spry::cli {

/// A `spry run` line for the shell, with `options` in it, that gives zeros to everything that an entry reaches.
std::string run_line(const Module& module, const Entry& entry, std::string_view file,
                     std::span<const std::string> options);

}  // namespace spry::cli
