// Gangs take turns at a region, which a program without races can notice only after it has acquired: after an atomic, a
// volatile load or a fence, with no barrier since. From there on, two things are no longer done once for the workgroup:
// - a load from one address, since an earlier turn may have changed the value;
// - after a loop that may have waited, a conditional jump. It would end the region, perhaps while a lock is held that
//   the other gangs need to get there.
#include <algorithm>

#include "compiler/passes/passes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

/// What an invocation may have done since the last barrier.
enum class Past : std::uint8_t { nothing, acquired, waited };

bool may_acquire(const Node& node) {
  return node.op == Op::atomic || node.op == Op::fence || (node.op == Op::load && node.has(flag::is_volatile));
}

class AcquireFlow {
 public:
  explicit AcquireFlow(const Program& program)
      : program_(program), at_start_(program.node_count()), at_end_(program.node_count()) {}

  void run() {
    while (std::exchange(changed_, false)) visit(*program_.root, Past::nothing);
  }

 private:
  /// Gives the state at its end.
  Past visit(const Node& construct, Past past) {
    const std::size_t before = acquires_seen_;
    visit(construct, construct.construct->body, std::max(past, at_start_[construct.id]));
    visit(construct, construct.construct->otherwise, past);
    const bool may_wait = construct.op == Op::loop && acquires_seen_ != before;
    return may_wait && at_end_[construct.id] != Past::nothing ? Past::waited : at_end_[construct.id];
  }

  void visit(const Node& owner, const Sequence& sequence, Past past) {
    for (Node* node : sequence) {
      if (node->construct) {
        past = visit(*node, past);
      } else if (node->is_jump()) {
        if (past == Past::waited && owner.op == Op::branch && node->target != &owner)
          node->flags |= flag::after_acquire;
        Past& arriving = (node->op == Op::leave ? at_end_ : at_start_)[node->target->id];
        changed_ |= node->op == Op::repeat && past > arriving;
        arriving = std::max(arriving, past);
      } else if (may_acquire(*node)) {
        ++acquires_seen_;
        past = std::max(past, Past::acquired);
      } else if (node->op == Op::barrier) {
        past = Past::nothing;
      } else if (node->op == Op::load && past != Past::nothing && !is_movable(program_, *node)) {
        node->flags |= flag::after_acquire;
      }
    }
  }

  const Program& program_;
  // By construct.
  std::vector<Past> at_start_;
  std::vector<Past> at_end_;
  std::size_t acquires_seen_ = 0;
  bool changed_ = true;
};

}  // namespace

void mark_acquires(Program& program) {
  if (program.gang_count() > 1) AcquireFlow(program).run();
}

}  // namespace spry::compiler
