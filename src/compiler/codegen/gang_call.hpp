#pragma once

#include "compiler/codegen/emitter.hpp"

namespace spry::compiler {

/// Calls the host once for all active lanes, with the operands of a `GangCall`. Each lane gets the same result.
Value* emit_gang_call(Emitter& emitter, const Node& node);

}  // namespace spry::compiler
