// What a checked run found, for people and as JSON.
#pragma once

#include <span>
#include <string>

#include "spry/findings.hpp"

namespace spry::cli {

/// Each ends with a newline.
std::string findings_text(std::span<const Finding> findings);
/// An array.
std::string findings_json(std::span<const Finding> findings);

}  // namespace spry::cli
