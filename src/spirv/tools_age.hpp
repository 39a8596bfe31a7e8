#pragma once

#include <string>

namespace spry::spirv {

/// A line to end a refusal by Khronos's tools with, if this build's are outdated, since a valid shader may be refused
/// for being newer. Otherwise it is empty.
std::string note_on_outdated_tools();

}  // namespace spry::spirv
