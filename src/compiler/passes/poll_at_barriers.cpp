// All gangs finish a region before any starts the next, and a region also ends where a construct that holds a barrier
// starts or ends. So a gang must not wait for a write that comes after such a cut. Where it might, the program keeps no
// barriers and becomes one region: a gang that reaches a barrier counts itself, and polls until the others have.
#include <algorithm>
#include <unordered_set>

#include "compiler/ir/expr.hpp"
#include "compiler/passes/barrier_forms.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/polling_loops.hpp"
#include "compiler/passes/rewriter.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

/// What an invocation may have passed since the last barrier: a wait, or a wait and then a cut.
enum class Passed : std::uint8_t { barrier, wait, cut };

class CutFinder {
 public:
  explicit CutFinder(const Program& program)
      : program_(program),
        holders_(find_barrier_holders(program)),
        cutting_(holders_),
        at_start_(program.node_count()),
        at_end_(program.node_count()) {}

  bool may_wait_across_cut() {
    Nodes loops;
    bool has_barrier = false;
    walk(program_, [&](Node* node) {
      has_barrier |= node->op == Op::barrier;
      if (node->op == Op::loop && !holders_.contains(node)) loops.push_back(node);
    });
    if (!has_barrier) return false;
    for (const PollingLoop& each : polling_loops_among(program_, loops)) {
      waits_.insert(each.loop);
      for (const Node* poll : each.polls) polled_objects_.insert(distinct_object(*poll));
    }
    while (!waits_.empty() && std::exchange(changed_, false)) follow(*program_.root, Passed::barrier);
    return found_;
  }

 private:
  /// Null where the access could be to any.
  [[nodiscard]] const Object* distinct_object(const Node& access) const {
    const Object* object = program_.object_at(access.operands[0]);
    return object != nullptr && !object->aliased ? object : nullptr;
  }

  [[nodiscard]] bool may_end_wait(const Node& node) const {
    if (node.op != Op::store && node.op != Op::atomic) return false;
    const Object* object = distinct_object(node);
    if (object != nullptr && object->space == Space::invocation) return false;
    return object == nullptr || polled_objects_.contains(object) || polled_objects_.contains(nullptr);
  }

  [[nodiscard]] Passed crossing(const Node* construct, Passed passed) const {
    return passed == Passed::wait && cutting_.contains(construct) ? Passed::cut : passed;
  }

  /// A construct cuts too if a jump of the whole workgroup crosses it. No jump after a wait is one; see
  /// `mark_acquires`.
  void note_crossing_jumps(const Node& construct) {
    const auto note = [&](const Node* node) {
      if (node->is_jump() && cutting_.contains(node->target)) cutting_.insert(&construct);
    };
    walk(construct.construct->body, note);
    walk(construct.construct->otherwise, note);
  }

  /// Gives the state at its end.
  Passed follow(const Node& construct, Passed passed) {
    if (waits_.contains(&construct)) passed = std::max(passed, Passed::wait);
    if (passed == Passed::barrier) note_crossing_jumps(construct);
    if (holders_.contains(&construct)) passed = crossing(&construct, passed);
    follow(construct.construct->body, std::max(passed, at_start_[construct.id]));
    follow(construct.construct->otherwise, passed);
    return at_end_[construct.id];
  }

  void follow(const Sequence& sequence, Passed passed) {
    for (const Node* node : sequence) {
      if (node->construct) {
        passed = follow(*node, passed);
      } else if (node->is_jump()) {
        Passed& arriving = (node->op == Op::leave ? at_end_ : at_start_)[node->target->id];
        const Passed raised = std::max(arriving, crossing(node->target, passed));
        changed_ |= std::exchange(arriving, raised) != raised;
      } else if (node->op == Op::barrier) {
        passed = Passed::barrier;
      } else {
        found_ |= passed == Passed::cut && may_end_wait(*node);
      }
    }
  }

  const Program& program_;
  const std::unordered_set<const Node*> holders_;
  std::unordered_set<const Node*> cutting_;
  std::unordered_set<const Node*> waits_;
  std::unordered_set<const Object*> polled_objects_;
  // By construct.
  std::vector<Passed> at_start_;
  std::vector<Passed> at_end_;
  bool changed_ = true;
  bool found_ = false;
};

/// Gangs change turns only at the end of a polling loop's round, so the counts need no atomics.
class PolledBarriers : public Rewriter {
 public:
  using Rewriter::Rewriter;

  void rewrite_program() {
    link_jumps(program_);
    counts_ = builder_.allocate({.space = Space::workgroup, .size = count_of_counts * sizeof(std::uint32_t)});
    for (const Count count : {arrived, ended, generation}) write(count, builder_.i32(0));
    builder_.emit(Op::barrier, Type::none, {});
    new_nodes_[program_.root->id] = builder_.open_block();
    rewrite(program_.root->construct->body);
    builder_.close();
    write(ended, read(ended) + 1);
    builder_.when(is_first_gang(), [&] { wait_until([&] { return equal(read(ended), program_.gang_count()); }); });
    builder_.finish();
  }

 private:
  /// Of the gangs at the barrier, of those that have returned, and of the barriers that all have passed.
  enum Count : std::uint8_t { arrived, ended, generation, count_of_counts };

  Address place_of(Count count) { return builder_.displace(counts_, count * sizeof(std::uint32_t)); }
  Expr read(Count count) { return {builder_, builder_.load(Type::i32, place_of(count), flag::is_volatile)}; }
  void write(Count count, Node* value) { builder_.store(place_of(count), value, flag::is_volatile); }

  Node* rewrite_value(Node& node, Nodes operands) override {
    if (node.op != Op::barrier) return Rewriter::rewrite_value(node, std::move(operands));
    const Expr own = read(generation);
    write(arrived, read(arrived) + 1);
    wait_until([&] { return !equal(read(generation), own); });
    return nullptr;
  }

  Expr is_first_gang() { return equal(Expr(builder_, program_.floating(Op::gang_index, Type::i32)), 0); }

  /// Only the first gang opens a barrier, so that all leave it in their usual order, which the checker counts on.
  template <class Done>
  void wait_until(const Done& done) {
    Node* loop = builder_.open_loop({});
    loop->flags = flag::yields_at_once;
    const Expr waiting = read(arrived);
    const Expr all_are_in = equal(waiting + read(ended), program_.gang_count());
    builder_.when(all_are_in & is_first_gang(), [&] {
      write(arrived, builder_.i32(0));
      write(generation, read(generation) + 1);
    });
    builder_.when(done(), [&] { builder_.leave(loop); });
    builder_.repeat(loop);
    builder_.close();
  }

  Address counts_;
};

}  // namespace

void poll_at_barriers(Program& program) {
  if (program.gang_count() > 1 && CutFinder(program).may_wait_across_cut()) PolledBarriers(program).rewrite_program();
}

}  // namespace spry::compiler
