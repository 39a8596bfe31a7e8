// Gives every cycle of a graph one way in. A cycle with several gets a dispatcher: a new node that each edge to one of
// its entries goes through. No code is copied, so the graph at most doubles.
#pragma once

#include <cstddef>
#include <vector>

namespace spry::compiler {

using Graph = std::vector<std::vector<std::size_t>>;  // Each node's successors. Node zero is the start.

/// Appends the dispatchers, whose successors are the entries, and bends the other edges to them.
void make_reducible(Graph& graph);

}  // namespace spry::compiler
