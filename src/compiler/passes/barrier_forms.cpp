#include "compiler/passes/barrier_forms.hpp"

#include <algorithm>

#include "compiler/passes/shapes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;
using Holders = std::unordered_set<const Node*>;

bool find_holders(const Node& node, Holders& holders) {
  if (!node.construct) return node.op == Op::barrier;
  bool holds = false;
  for (const Node* inner : node.construct->body) holds |= find_holders(*inner, holders);
  for (const Node* inner : node.construct->otherwise) holds |= find_holders(*inner, holders);
  if (holds) holders.insert(&node);
  return holds;
}

/// Wraps a sequence from `first` on in a block that the jumps like `model` leave; one such jump then follows it.
void gather_jumps(Program& program, Sequence& sequence, Sequence::iterator first, const Node& model) {
  const Op op = model.op;
  Node* target = model.target;
  Node* block = program.make(Op::block);
  for (const Node* destination : model.destinations()) program.add_joined(Op::result, block, destination->type);
  block->construct->body.assign(first, sequence.end());
  walk(block->construct->body, [&](Node* node) {
    if (node->op != op || node->target != target) return;
    node->op = Op::leave;
    node->target = block;
  });
  sequence.erase(first, sequence.end());
  sequence.insert(sequence.end(), {block, program.make_jump(op, target, block->construct->results)});
}

/// An early `return` or `continue` after the last barrier parts nobody who has a barrier ahead.
void gather_tail_jumps(Program& program, Sequence& sequence, const Holders& holders) {
  const auto tail = std::find_if(sequence.rbegin(), sequence.rend(), [&](const Node* node) {
                      return node->op == Op::barrier || holders.contains(node);
                    }).base();
  const Node* model = nullptr;
  bool alike = true;
  std::size_t count = 0;
  walk(Sequence(tail, sequence.end()), [&](const Node* node) {
    if (!node->is_jump() || !holders.contains(node->target)) return;
    alike &= model == nullptr || (node->op == model->op && node->target == model->target);
    model = node;
    ++count;
  });
  if (count > 1 && alike) gather_jumps(program, sequence, tail, *model);
}

/// `if (c) a else b` becomes `{ { if (!c) leave; a } b }`.
void flatten_branch(Program& program, Node& branch) {
  Construct& arms = *branch.construct;
  Node* first_arm = program.make(Op::block);
  Node* guard = program.make(Op::branch, Type::none, std::exchange(branch.operands, {}));
  guard->construct->body = {program.make_jump(Op::leave, guard)};
  guard->construct->otherwise = {program.make_jump(Op::leave, first_arm)};
  first_arm->construct->body = std::move(arms.body);
  first_arm->construct->body.insert(first_arm->construct->body.begin(), guard);
  branch.op = Op::block;
  arms.body = std::exchange(arms.otherwise, {});
  arms.body.insert(arms.body.begin(), first_arm);
}

Nodes in_program_order(const Program& program, const Holders& holders) {
  Nodes ordered;
  walk(program, [&](Node* node) {
    if (holders.contains(node)) ordered.push_back(node);
  });
  return ordered;
}

}  // namespace

Holders find_barrier_holders(const Program& program) {
  Holders holders{program.root};
  find_holders(*program.root, holders);
  return holders;
}

void normalise_barrier_flow(Program& program) {
  const Holders holders = find_barrier_holders(program);
  const Nodes constructs = in_program_order(program, holders);
  for (const Node* node : constructs) {
    gather_tail_jumps(program, node->construct->body, holders);
    gather_tail_jumps(program, node->construct->otherwise, holders);
  }
  if (constructs.size() == 1) return;

  link_jumps(program);
  const Shapes shapes(program);
  for (Node* node : constructs) {
    Construct& construct = *node->construct;
    if (node->op == Op::branch && shapes[node->operands[0]].level != Level::group) flatten_branch(program, *node);
    if (node->op == Op::loop && shapes.flow(node).repeat != Level::group) {
      gather_jumps(program, construct.body, construct.body.begin(), *construct.repeats[0]);
    }
  }
}

}  // namespace spry::compiler
