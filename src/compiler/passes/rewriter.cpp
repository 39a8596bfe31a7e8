#include "compiler/passes/rewriter.hpp"

#include <algorithm>

namespace spry::compiler {

using namespace ir;

Rewriter::Rewriter(Program& program) : program_(program), new_nodes_(program.node_count()), builder_(program) {}

void Rewriter::run() {
  link_jumps(program_);
  new_nodes_[program_.root->id] = builder_.root();
  rewrite(program_.root->construct->body);
  builder_.finish();
}

Node* Rewriter::mapped(Node* old) { return old->is_floating() ? rewrite_value(*old, {}) : new_nodes_[old->id]; }

Nodes Rewriter::mapped(const Nodes& old) {
  Nodes values;
  values.reserve(old.size());
  for (Node* each : old) values.push_back(mapped(each));
  return values;
}

void Rewriter::map(const Nodes& old, const Nodes& values) {
  for (std::size_t i = 0; i < values.size(); ++i) new_nodes_[old[i]->id] = values[i];
}

Node* Rewriter::rewrite_value(Node& node, Nodes operands) {
  if (node.is_floating()) return &node;
  return builder_.emit(node.op, node.type, std::move(operands), node.immediate, node.flags);
}

void Rewriter::rewrite(const Sequence& sequence) {
  for (Node* node : sequence) rewrite(*node);
}

void Rewriter::rewrite(Node& node) {
  if (!builder_.reachable()) return;
  builder_.location = node.location;
  switch (node.op) {
    case Op::block:
      new_nodes_[node.id] = builder_.open_block();
      rewrite(node.construct->body);
      return close(node);
    case Op::branch: return rewrite_branch(node);
    case Op::loop: return rewrite_loop(node);
    case Op::leave: return builder_.leave(mapped(node.target), mapped(node.operands));
    case Op::repeat: return builder_.repeat(mapped(node.target), mapped(node.operands));
    default: new_nodes_[node.id] = rewrite_value(node, mapped(node.operands));
  }
}

void Rewriter::rewrite_branch(Node& branch) {
  const Construct& arms = *branch.construct;
  Node* condition = mapped(branch.operands[0]);
  if (condition->is_constant()) {
    new_nodes_[branch.id] = builder_.open_block();
    rewrite(condition->immediate != 0 ? arms.body : arms.otherwise);
  } else {
    new_nodes_[branch.id] = builder_.open_branch(condition);
    rewrite(arms.body);
    builder_.open_otherwise();
    rewrite(arms.otherwise);
  }
  close(branch);
}

void Rewriter::open_loop(Node& loop) {
  const Construct& old = *loop.construct;
  Nodes values = mapped(loop.operands);
  Node* copy = new_nodes_[loop.id] = old.repeats.empty() ? builder_.open_block() : builder_.open_loop(values);
  copy->flags = loop.flags;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool changes = std::ranges::any_of(old.repeats, [&](const Node* repeat) {
      return repeat->operands[i] != old.parameters[i] && repeat->operands[i] != loop.operands[i];
    });
    if (changes) values[i] = copy->construct->parameters[i];
  }
  map(old.parameters, values);
}

void Rewriter::rewrite_loop(Node& loop) {
  open_loop(loop);
  rewrite(loop.construct->body);
  close(loop);
}

}  // namespace spry::compiler
