// A tree reduction halves its working invocations at each barrier; without this, its last steps visit every gang to
// find one with work.
#include <algorithm>
#include <unordered_set>

#include "compiler/passes/passes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

// Conditions share their parts, so a search to any depth could take exponential time.
constexpr int deepest_gate = 12;

/// A condition that an invocation must meet, or must fail, to have any effect.
struct Gate {
  const Node* condition = nullptr;
  bool holds = true;
};

bool only_leaves(const Sequence& sequence, const Node* construct) {
  return sequence.size() == 1 && sequence[0]->op == Op::leave && sequence[0]->target == construct;
}

// A gang may be skipped only if nothing with an effect, such as a store to a slot, lies outside the gate.
Gate find_gate(const Node& construct) {
  const Sequence& body = construct.construct->body;
  const auto is_idle = [](const Node* node) {
    return is_pure(node->op) || node->op == Op::load || node->op == Op::slot_load;
  };
  const auto first = std::ranges::find_if_not(body, is_idle);
  const Node& node = **first;
  if (!node.construct) return {};
  const bool is_branch = node.op == Op::branch;
  if (is_branch && only_leaves(node.construct->body, &construct)) return {node.operands[0], false};
  if (!only_leaves(Sequence(first + 1, body.end()), &construct)) return {};
  if (is_branch && only_leaves(node.construct->otherwise, &node)) return {node.operands[0], true};
  if (is_branch && only_leaves(node.construct->body, &node)) return {node.operands[0], false};
  return node.op == Op::block ? find_gate(node) : Gate();
}

class Trimmer {
 public:
  Trimmer(Program& program, Node& gangs, Sequence& before) : program_(program), gangs_(gangs), before_(before) {
    walk(gangs.construct->body, [&](const Node* node) { inside_.insert(node); });
  }

  void trim(const Gate& gate, int depth = deepest_gate) {
    const Node& condition = *gate.condition;
    if (condition.op == (gate.holds ? Op::bit_and : Op::bit_or) && depth > 0) {
      for (const Node* part : condition.operands) trim({part, gate.holds}, depth - 1);
      return;
    }
    if (condition.op < Op::eq || condition.op > Op::sle) return;
    // Failing `a < b` is meeting `b <= a`.
    const bool is_equality = condition.op == Op::eq || condition.op == Op::ne;
    const bool swapped = is_equality ? is_local_index(condition.operands[1]) : !gate.holds;
    Node* bound = condition.operands[swapped ? 0 : 1];
    if (is_equality && (condition.op == Op::eq) != gate.holds) return;
    if (!is_local_index(condition.operands[swapped ? 1 : 0]) || !is_per_group(bound)) return;
    const bool inclusive = is_equality || (condition.op == Op::ule || condition.op == Op::sle) == gate.holds;
    if (condition.op == Op::slt || condition.op == Op::sle) bound = emit(Op::smax, bound, 0);
    bound = emit(Op::add, emit(Op::umin, bound, program_.invocations), program_.width - (inclusive ? 0 : 1));
    gangs_.operands[0] = emit(Op::umin, emit(Op::udiv, bound, program_.width), program_.gang_count());
  }

 private:
  [[nodiscard]] bool is_per_group(const Node* value) const {
    return value->is_constant() ||
           (!value->is_floating() && !inside_.contains(value) && !inside_.contains(value->target));
  }

  [[nodiscard]] bool is_local_index(const Node* value) const {
    const auto is_first_lane = [&](const Node* node) {
      return node->op == Op::mul && node->operands[0]->op == Op::gang_index &&
             node->operands[1]->is_constant(program_.width);
    };
    return value->op == Op::add && std::ranges::any_of(value->operands, is_first_lane) &&
           std::ranges::count(value->operands, Op::lane_index, &Node::op) == 1;
  }

  Node* emit(Op op, Node* value, std::uint32_t constant) {
    return before_.emplace_back(program_.make(op, Type::i32, {value, program_.constant(Type::i32, constant)}));
  }

  Program& program_;
  Node& gangs_;
  Sequence& before_;
  std::unordered_set<const Node*> inside_;
};

void trim_in(Program& program, Sequence& sequence) {
  Sequence output;
  for (Node* node : sequence) {
    if (node->op == Op::gangs) {
      if (const Gate gate = find_gate(*node); gate.condition != nullptr) Trimmer(program, *node, output).trim(gate);
    } else if (node->construct) {
      trim_in(program, node->construct->body);
      trim_in(program, node->construct->otherwise);
    }
    output.push_back(node);
  }
  sequence = std::move(output);
}

}  // namespace

void trim_regions(Program& program) { trim_in(program, program.root->construct->body); }

}  // namespace spry::compiler
