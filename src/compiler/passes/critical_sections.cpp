// A gang's lanes wait for each other at the end of a loop, so a lane that wins a spin lock would hold it for ever while
// the others spin. CUDA code counts on such lanes going on. So the code from the loop's end to the lock's release moves
// into the loop, in front of its one way out. Each lane does the same work in the same order, so this is safe wherever
// that code holds no barrier or subgroup operation, even if the loop was no lock.
#include <algorithm>

#include "compiler/passes/passes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

template <class Wanted>
const Node* find_within(Node* outer, const Wanted& wanted) {
  const Node* found = nullptr;
  walk(Sequence{outer}, [&](const Node* node) {
    if (found == nullptr && wanted(*node)) found = node;
  });
  return found;
}

bool swaps(const Node& node) { return node.op == Op::atomic && node.immediate >= Update::exchange; }

bool needs_all_lanes(const Node& node) {
  return node.op == Op::barrier || node.has(flag::joins_lanes) || kind_of(node.op) == OpKind::gang;
}

/// Whether the swap stores something that the loop works out, as an update that is retried does and few locks do.
bool is_retried_update(Node* loop, const Node& swap) {
  const Node* stored = swap.operands[3];
  return find_within(loop, [&](const Node& node) { return &node == stored || &node == stored->target; }) != nullptr;
}

/// The node that holds the release, or `last` where there is none.
Sequence::iterator find_release(Sequence::iterator first, Sequence::iterator last, Node* loop, const Node& acquire) {
  const auto is_at_lock = [&](const Node& node) {
    return is_access(node.op) && node.operands[0] == acquire.operands[0] && node.operands[2] == acquire.operands[2];
  };
  const bool is_update = is_retried_update(loop, acquire);
  // A loop that looks at the updated place again may be waiting for the other lanes' updates.
  const auto ends_section = [&](const Node& node) {
    const auto looks = [&](Node* inner) { return find_within(inner, is_at_lock) != nullptr; };
    return needs_all_lanes(node) ||
           (is_update && node.op == Op::loop && std::ranges::any_of(node.construct->body, looks));
  };
  const auto limit = std::find_if(first, last, [&](Node* node) { return find_within(node, ends_section) != nullptr; });
  const auto search = [&](const auto& wanted) {
    return std::find_if(first, limit, [&](Node* node) { return find_within(node, wanted) != nullptr; });
  };
  auto release = search([&](const Node& node) { return is_at_lock(node) && node.op != Op::load; });
  // Its address may have been loaded again.
  if (release == limit && !is_update) release = search(swaps);
  return release == limit ? last : release;
}

void insert_before(Sequence& sequence, const Node* jump, const Sequence& inserted) {
  if (sequence.empty()) return;
  if (sequence.back() == jump) {
    sequence.insert(sequence.end() - 1, inserted.begin(), inserted.end());
    return;
  }
  for (const Node* node : sequence) {
    if (!node->construct) continue;
    insert_before(node->construct->body, jump, inserted);
    insert_before(node->construct->otherwise, jump, inserted);
  }
}

void move_into(const Node& loop, const Sequence& section) {
  const Node* exit = loop.construct->leaves[0];
  const Nodes& results = loop.construct->results;
  walk(section, [&](Node* node) {
    for (Node*& operand : node->operands) {
      const auto result = std::ranges::find(results, operand);
      if (result != results.end()) operand = exit->operands[result - results.begin()];
    }
  });
  insert_before(loop.construct->body, exit, section);
}

bool enclose_in(Sequence& sequence) {
  bool changed = false;
  for (std::size_t i = 0; i < sequence.size(); ++i) {
    Node* node = sequence[i];
    if (!node->construct) continue;
    changed |= enclose_in(node->construct->body);
    changed |= enclose_in(node->construct->otherwise);
    if (node->op != Op::loop || node->construct->leaves.size() != 1) continue;
    const Node* acquire = find_within(node, swaps);
    if (acquire == nullptr) continue;
    const auto first = sequence.begin() + static_cast<std::ptrdiff_t>(i) + 1;
    const auto release = find_release(first, sequence.end(), node, *acquire);
    if (release == sequence.end() || release[1]->op == Op::unreachable) continue;
    move_into(*node, {first, release + 1});
    sequence.erase(first, release + 1);
    changed = true;
  }
  return changed;
}

}  // namespace

void enclose_critical_sections(Program& program) {
  link_jumps(program);
  if (!enclose_in(program.root->construct->body)) return;
  close_scopes(program);
  promote_variables(program);
  simplify(program);
}

}  // namespace spry::compiler
