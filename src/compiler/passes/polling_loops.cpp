// Gangs take turns on one thread, so a gang that waits for another must let it run. A loop may be waiting when it
// reads atomic or volatile memory, or shared memory beside a fence, and branches on something that came from such a
// read.
#include "compiler/passes/polling_loops.hpp"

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

void find_polls(const Program& program, const Nodes& loops, std::vector<bool>& polls) {
  for (const Node* loop : loops) {
    const bool fenced = is_fenced_loop(*loop);
    walk(loop->construct->body, [&](const Node* node) {
      const Object* object = node->op == Op::load ? program.object_at(node->operands[0]) : nullptr;
      if (fenced && object != nullptr && object->space == Space::workgroup) polls[node->id] = true;
    });
  }
  walk(program, [&](const Node* node) {
    if (node->op == Op::atomic || (node->op == Op::load && node->has(flag::is_volatile))) polls[node->id] = true;
  });
}

/// The polls, and all that comes from them. A base stands for all that its object holds.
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
        if (node->op == Op::store && polled[node->operands[3]->id]) mark(node->operands[0]);
      }
    });
  }
  return polled;
}

}  // namespace

std::vector<PollingLoop> polling_loops_among(const Program& program, const Nodes& loops) {
  std::vector<bool> polls(program.node_count());
  find_polls(program, loops, polls);
  const std::vector<bool> polled = find_polled_values(program, polls);
  std::vector<PollingLoop> found;
  for (Node* loop : loops) {
    PollingLoop candidate{loop};
    bool decides = false;
    walk(loop->construct->body, [&](const Node* node) {
      if (polls[node->id]) candidate.polls.push_back(node);
      decides |= node->op == Op::branch && polled[node->id];
    });
    if (decides && !candidate.polls.empty()) found.push_back(std::move(candidate));
  }
  return found;
}

void find_polling_loops(Program& program) {
  if (program.gang_count() == 1) return;
  Nodes loops;
  walk(program, [&](const Node* region) {
    if (region->op != Op::gangs) return;
    walk(region->construct->body, [&](Node* node) {
      if (node->op == Op::loop) loops.push_back(node);
    });
  });
  for (const PollingLoop& each : polling_loops_among(program, loops)) each.loop->flags |= flag::is_volatile;
}

}  // namespace spry::compiler
