// Gangs take turns at a region, so a load from one address gives them all the same value only if no turn changes it.
// A program without races can see such a change only after it has acquired: after an atomic, a volatile load or a
// fence, with no barrier since.
#include "compiler/passes/passes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

bool may_acquire(const Node& node) {
  return node.op == Op::atomic || node.op == Op::fence || (node.op == Op::load && node.has(flag::is_volatile));
}

class AcquireFlow {
 public:
  explicit AcquireFlow(const Program& program)
      : program_(program), at_start_(program.node_count()), at_end_(program.node_count()) {}

  void run() {
    while (std::exchange(changed_, false)) visit(program_.root->construct->body, false);
  }

 private:
  void visit(const Sequence& sequence, bool acquired) {
    for (Node* node : sequence) {
      if (node->construct) {
        visit(node->construct->body, acquired || at_start_[node->id]);
        visit(node->construct->otherwise, acquired);
        acquired = at_end_[node->id];
      } else if (node->op == Op::leave && acquired) {
        at_end_[node->target->id] = true;
      } else if (node->op == Op::repeat && acquired) {
        changed_ |= !at_start_[node->target->id];
        at_start_[node->target->id] = true;
      } else {
        if (node->op == Op::load && acquired && !may_acquire(*node) && !is_movable(program_, *node))
          node->flags |= flag::after_acquire;
        acquired = node->op != Op::barrier && (acquired || may_acquire(*node));
      }
    }
  }

  const Program& program_;
  // By construct: whether an invocation that has acquired can jump there.
  std::vector<bool> at_start_;
  std::vector<bool> at_end_;
  bool changed_ = true;
};

}  // namespace

void find_acquired_loads(Program& program) {
  if (program.gang_count() > 1) AcquireFlow(program).run();
}

}  // namespace spry::compiler
