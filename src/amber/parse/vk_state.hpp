#pragma once

#include "amber/parse/reader.hpp"
#include "amber/script.hpp"

namespace spry::amber {

/// Reads the statement if it is one of VkScript's pipeline settings, such as `depthTestEnable true`.
bool accept_state(Reader& reader, FixedState& state);

}  // namespace spry::amber
