#pragma once

#include <functional>

#include "amber/amber.hpp"
#include "amber/script.hpp"

namespace spry::amber {

/// Gives each expectation that does not hold to `failed`, which says whether to go on. Anything else that goes wrong is
/// thrown as a `LineError`.
void execute(Script script, const Runtime& runtime, const Options& options,
             const std::function<bool(const LineError&)>& failed);

}  // namespace spry::amber
