// Gangs take turns on one thread, so a gang that waits for another must let it run. A loop may be waiting when it
// reads atomic or volatile memory and branches on something that came from such a read.
#include <algorithm>

#include "compiler/passes/passes.hpp"

namespace spry::compiler {

using namespace ir;

namespace {

bool polls(const Node& node) { return node.op == Op::atomic || (node.op == Op::load && node.has(flag::is_volatile)); }

std::vector<bool> find_polled_values(const Program& program) {
  std::vector<bool> polled(program.node_count());
  for (bool changed = true; std::exchange(changed, false);) {
    const auto mark = [&](const Node* node) {
      changed |= !polled[node->id];
      polled[node->id] = true;
    };
    walk(program, [&](const Node* node) {
      if (node->is_jump()) {
        for (std::size_t i = 0; i < node->operands.size(); ++i) {
          if (polled[node->operands[i]->id]) mark(node->destinations()[i]);
        }
      } else if (polls(*node) ||
                 std::ranges::any_of(node->operands, [&](const Node* each) { return polled[each->id]; })) {
        mark(node);
      }
    });
  }
  return polled;
}

}  // namespace

void find_polling_loops(Program& program) {
  if (program.gang_count() == 1) return;
  const std::vector<bool> polled = find_polled_values(program);
  walk(program, [&](const Node* region) {
    if (region->op != Op::gangs) return;
    walk(region->construct->body, [&](Node* loop) {
      if (loop->op != Op::loop) return;
      bool reads = false;
      bool decides = false;
      walk(loop->construct->body, [&](const Node* node) {
        reads |= polls(*node);
        decides |= node->op == Op::branch && polled[node->id];
      });
      if (reads && decides) loop->flags |= flag::is_volatile;
    });
  });
}

}  // namespace spry::compiler
