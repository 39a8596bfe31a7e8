// Marks what stores, calls and branches depend on, through the jumps that feed parameters and results, and sweeps the
// rest. A loop stays even where nothing in it is live, since it may never end.
#include <algorithm>

#include "compiler/passes/passes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

bool has_effect(const Node& node) {
  if (node.has(flag::traps)) return true;
  if (node.op == Op::load || node.op == Op::slot_load || node.has(flag::no_effect)) return false;
  return kind_of(node.op) == OpKind::memory;
}

class DeadCode {
 public:
  explicit DeadCode(Program& program) : live_(program.node_count()), index_(program.node_count()) {
    link_jumps(program);
    walk(program, [&](Node* node) {
      if (has_effect(*node) || node->op == Op::branch || node->op == Op::gangs) keep(node);
      if (!node->construct) return;
      for (const Nodes* joined : {&node->construct->parameters, &node->construct->results}) {
        for (std::size_t i = 0; i < joined->size(); ++i) index_[(*joined)[i]->id] = i;
      }
    });
    while (!pending_.empty()) {
      const Node* node = pending_.back();
      pending_.pop_back();
      keep_sources(*node);
    }
  }

  void sweep(Node& node) {
    Construct& construct = *node.construct;
    for (Sequence* sequence : {&construct.body, &construct.otherwise}) {
      for (Node* inner : *sequence) {
        if (inner->construct) sweep(*inner);
        if (inner->is_jump()) drop_dead(inner->operands, inner->destinations());
      }
      std::erase_if(*sequence, [&](const Node* inner) {
        if (inner->op == Op::gangs) return inner->construct->body.size() == 1;
        return !inner->construct && kind_of(inner->op) != OpKind::terminator && !live_[inner->id];
      });
    }
    if (node.op == Op::loop) drop_dead(node.operands, construct.parameters);
    std::erase_if(construct.parameters, [&](const Node* joined) { return !live_[joined->id]; });
    std::erase_if(construct.results, [&](const Node* joined) { return !live_[joined->id]; });
  }

 private:
  void keep(const Node* node) {
    if (live_[node->id]) return;
    live_[node->id] = true;
    pending_.push_back(node);
  }

  void keep_sources(const Node& node) {
    for (const Node* operand : node.operands) keep(operand);
    if (kind_of(node.op) != OpKind::joined) return;
    const Construct& construct = *node.target->construct;
    if (node.op == Op::parameter) keep(node.target->operands[index_[node.id]]);
    for (const Node* jump : node.op == Op::parameter ? construct.repeats : construct.leaves) {
      keep(jump->operands[index_[node.id]]);
    }
  }

  void drop_dead(Nodes& operands, const Nodes& destinations) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (live_[destinations[i]->id]) operands[kept++] = operands[i];
    }
    operands.resize(kept);
  }

  std::vector<bool> live_;
  std::vector<std::uint32_t> index_;  // Of a parameter or result among its construct's.
  std::vector<const Node*> pending_;
};

}  // namespace

void remove_dead_code(Program& program) { DeadCode(program).sweep(*program.root); }

}  // namespace spry::compiler
