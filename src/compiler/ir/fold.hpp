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

/// The parts of `fold` that do 64-bit work in 32 bits.
Node* fold_wide(Builder& builder, Op op, Node* a, Node* b);
Node* fold_narrowing(Builder& builder, Type type, Node* x);

}  // namespace spry::ir
