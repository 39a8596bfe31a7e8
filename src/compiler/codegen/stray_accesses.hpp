// The rare paths of accesses with `ir::flag::flat`, which go to the host with a `StrayAccess`.
#pragma once

#include "compiler/codegen/addressing.hpp"

namespace spry::compiler {

/// One active lane's place: `direct` where that is inside, else where the host says.
Addressing::Place emit_flat_place(Emitter& emitter, const AccessGroup& group, const Node& access, Value* base,
                                  Value* size, Value* offset, const Addressing::Place& direct);

/// For a piece that is partly outside its object, whether only idle lanes are. That is usual at a guarded edge.
Value* only_idle_lanes_stray(Emitter& emitter, const AccessGroup& group, const Piece& piece, unsigned first_lane);

/// Has the host copy what the active lanes of a piece load, as it lies in memory.
void emit_stray_copy(Emitter& emitter, const AccessGroup& group, const Piece& piece, unsigned first_lane, Value* copy);

/// Whether each mask holds in all active lanes.
Value* all_active_inside(Emitter& emitter, const std::vector<Value*>& masks);

}  // namespace spry::compiler
