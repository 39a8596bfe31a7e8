// Local algebra: what is known of a node from its operands alone.
#pragma once

#include "compiler/ir/program.hpp"

namespace spry::ir {

class Builder;

/// Sets a new node's `max` and `zeros`.
void derive_bounds(const Program& program, Node& node);

/// A simpler value for a pure operation, built with `builder`, or null where there is none. Constants end up as the
/// outermost right-hand term of a sum, so that neighbouring addresses differ only there.
Node* fold(Builder& builder, Op op, Type type, const Nodes& operands, Flags flags);

}  // namespace spry::ir
