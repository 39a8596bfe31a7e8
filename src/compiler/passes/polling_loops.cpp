// Gangs take turns on one thread, so a gang that waits for another must let it run. A loop may be waiting when it
// reads atomic or volatile memory, or shared memory beside a fence, and branches on something that came from such a
// read.
#include <algorithm>

#include "compiler/passes/passes.hpp"

namespace spry::compiler {

using namespace ir;

namespace {

bool is_fenced_loop(const Node& node) {
  bool fenced = false;
  if (node.op == Op::loop) walk(node.construct->body, [&](const Node* inner) { fenced |= inner->op == Op::fence; });
  return fenced;
}

void find_polls(const Program& program, const Sequence& sequence, bool fenced, std::vector<bool>& polls) {
  for (const Node* node : sequence) {
    const Object* object = node->op == Op::load ? program.object_at(node->operands[0]) : nullptr;
    polls[node->id] = node->op == Op::atomic || (node->op == Op::load && node->has(flag::is_volatile)) ||
                      (fenced && object != nullptr && object->space == Space::workgroup);
    if (!node->construct) continue;
    const bool inside = node->op != Op::gangs && (fenced || is_fenced_loop(*node));
    find_polls(program, node->construct->body, inside, polls);
    find_polls(program, node->construct->otherwise, inside, polls);
  }
}

/// The polls, and all that comes from them.
std::vector<bool> find_polled_values(const Program& program, std::vector<bool> polled) {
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
      } else if (std::ranges::any_of(node->operands, [&](const Node* each) { return polled[each->id]; })) {
        mark(node);
      }
    });
  }
  return polled;
}

}  // namespace

void find_polling_loops(Program& program) {
  if (program.gang_count() == 1) return;
  std::vector<bool> polls(program.node_count());
  find_polls(program, program.root->construct->body, false, polls);
  const std::vector<bool> polled = find_polled_values(program, polls);
  walk(program, [&](const Node* region) {
    if (region->op != Op::gangs) return;
    walk(region->construct->body, [&](Node* loop) {
      if (loop->op != Op::loop) return;
      bool reads = false;
      bool decides = false;
      walk(loop->construct->body, [&](const Node* node) {
        reads |= polls[node->id];
        decides |= node->op == Op::branch && polled[node->id];
      });
      if (reads && decides) loop->flags |= flag::is_volatile;
    });
  });
}

}  // namespace spry::compiler
