// Splits a kernel at its barriers.
//
// Constructs that hold a barrier run once for the workgroup, and what lies between them runs in regions: `gangs`
// constructs. Where the whole workgroup takes a jump together, it stays a real jump. Otherwise its target is
// predicated: an invocation that jumps there is parked, later regions pass it over, and it is woken at the target.
// So invocations that disagree about a barrier never wait for each other.
//
// Parameters and results that differ between invocations move to slots. `carry_across_regions` must follow, since
// other values are still used outside the region that now holds them.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/passes/barrier_forms.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/shapes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

class RegionFormer {
 public:
  explicit RegionFormer(Program& program)
      : program_(program), shapes_(program), per_group_(find_barrier_holders(program)) {
    for (std::size_t known = 0; std::exchange(known, per_group_.size()) != per_group_.size();) {
      include_uniform_jumps(*program.root);
    }
    parks_ = std::ranges::any_of(per_group_, [&](const Node* construct) { return is_predicated(construct); });
  }

  void run() {
    if (parks_) {
      parked_at_ = add_slot(Type::i32, {});
      any_active_ = add_slot(Type::boolean, {.level = Level::group});
    }
    split_construct(*program_.root);
    if (!parks_) return;
    Sequence& body = program_.root->construct->body;
    body.insert(body.begin(), region({store(parked_at_, number(0))}));
  }

 private:
  [[nodiscard]] bool is_predicated(const Node* construct) const {
    return per_group_.contains(construct) && shapes_.flow(construct).leave != Level::group;
  }

  /// A real jump of the workgroup cannot start inside a region, so the constructs that it crosses run per group too.
  void include_uniform_jumps(const Node& node) {
    if (node.is_jump() && per_group_.contains(node.target) && shapes_.arrival(&node) == Level::group) {
      for (auto crossed = open_.rbegin(); *crossed != node.target; ++crossed) per_group_.insert(*crossed);
    }
    if (!node.construct) return;
    open_.push_back(&node);
    for (const Node* inner : node.construct->body) include_uniform_jumps(*inner);
    for (const Node* inner : node.construct->otherwise) include_uniform_jumps(*inner);
    open_.pop_back();
  }

  std::size_t add_slot(Type type, Shape shape) {
    program_.slots.push_back({type, std::move(shape)});
    return program_.slots.size() - 1;
  }

  Node* number(std::uint32_t value) { return program_.constant(Type::i32, value); }
  Node* label(const Node* construct) { return number(construct->id + 1); }
  Node* load(std::size_t slot) { return program_.make(Op::slot_load, program_.slots[slot].type, {}, slot); }
  Node* store(std::size_t slot, Node* value) { return program_.make(Op::slot_store, Type::none, {value}, slot); }

  Node* guard(Node* condition, Node* left) {
    Node* branch = program_.make(Op::branch, Type::none, {condition});
    branch->construct->body = {program_.make_jump(Op::leave, left)};
    branch->construct->otherwise = {program_.make_jump(Op::leave, branch)};
    return branch;
  }

  Node* region(Sequence body) {
    Node* gangs = program_.make(Op::gangs, Type::none, {number(program_.gang_count())});
    body.push_back(program_.make_jump(Op::leave, gangs));
    gangs->construct->body = std::move(body);
    return gangs;
  }

  /// Gives slots to the joined values that are not the same across the workgroup. They stay in their lists until all
  /// jumps have been seen, and then become `slot_load`s in no sequence, which `carry_across_regions` places.
  void assign_slots(const Nodes& joined) {
    for (Node* value : joined) {
      if (shapes_[value].level == Level::group) continue;
      value->op = Op::slot_load;
      value->immediate = add_slot(value->type, shapes_[value]);
    }
  }

  /// Stores the operands whose destinations are slots, and drops them.
  void pass_through_slots(Nodes& operands, const Nodes& destinations, Sequence& run) {
    Nodes kept;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (destinations[i]->op != Op::slot_load) {
        kept.push_back(operands[i]);
      } else if (operands[i] != destinations[i]) {
        run.push_back(store(destinations[i]->immediate, operands[i]));
      }
    }
    operands = std::move(kept);
  }

  void split_construct(Node& node) {
    Construct& construct = *node.construct;
    assign_slots(construct.results);
    if (is_predicated(&node)) resume_at_.push_back(&node);
    split(construct.body);
    if (node.op == Op::branch) split(construct.otherwise);
    if (is_predicated(&node)) resume_at_.pop_back();
    const auto in_slot = [](const Node* value) { return value->op == Op::slot_load; };
    std::erase_if(construct.parameters, in_slot);
    std::erase_if(construct.results, in_slot);
  }

  void split(Sequence& sequence) {
    Sequence output;
    Sequence run;
    for (Node* node : sequence) {
      if (node->op == Op::barrier) {
        flush(run, output);
      } else if (per_group_.contains(node)) {
        assign_slots(node->construct->parameters);
        if (node->op == Op::loop) pass_through_slots(node->operands, node->construct->parameters, run);
        flush(run, output);
        split_construct(*node);
        output.push_back(node);
        if (is_predicated(node)) wake(node, output);
      } else if (kind_of(node->op) == OpKind::terminator) {
        end_sequence(node, run, output);
      } else {
        run.push_back(node);
      }
    }
    sequence = std::move(output);
  }

  void end_sequence(Node* terminator, Sequence& run, Sequence& output) {
    const bool parks = terminator->op == Op::leave && is_predicated(terminator->target);
    if (terminator->is_jump()) pass_through_slots(terminator->operands, terminator->destinations(), run);
    if (parks) run.push_back(store(parked_at_, label(terminator->target)));
    const bool nobody_is_left = parks || (terminator->op == Op::unreachable && !resume_at_.empty());
    flush(run, output, /*anyone_goes_on=*/!nobody_is_left);
    output.push_back(nobody_is_left ? program_.make_jump(Op::leave, resume_at_.back()) : terminator);
  }

  /// Turns the jumps out of a region into parking. Gives whether there were any.
  bool park_jumps(Sequence& sequence, Node* gangs) {
    bool found = false;
    for (const Node* node : sequence) {
      if (!node->construct) continue;
      found |= park_jumps(node->construct->body, gangs);
      found |= park_jumps(node->construct->otherwise, gangs);
    }
    if (sequence.empty() || !sequence.back()->is_jump() || !per_group_.contains(sequence.back()->target)) return found;
    Node* jump = sequence.back();
    sequence.pop_back();
    pass_through_slots(jump->operands, jump->destinations(), sequence);
    sequence.insert(sequence.end(), {store(parked_at_, label(jump->target)), program_.make_jump(Op::leave, gangs)});
    return true;
  }

  void flush(Sequence& run, Sequence& output, bool anyone_goes_on = true) {
    inside_.clear();
    bool at_start = true;
    hoist(run, output, at_start);
    if (run.empty()) return;
    Node* gangs = region(std::exchange(run, {}));
    Sequence& body = gangs->construct->body;
    if (parks_) {
      Node* state = load(parked_at_);
      Node* parked = program_.make(Op::ne, Type::boolean, {state, number(0)});
      body.insert(body.begin(), {state, parked, guard(parked, gangs)});
    }
    if (park_jumps(body, gangs) && anyone_goes_on) {
      emit_unless_all_park(gangs, output);
    } else {
      output.push_back(gangs);
    }
  }

  /// Emits a region, and skips to the next waking if no invocation gets to the region's end.
  void emit_unless_all_park(Node* gangs, Sequence& output) {
    Sequence& body = gangs->construct->body;
    body.insert(body.end() - 1, store(any_active_, program_.constant(Type::boolean, 1)));
    Node* active = load(any_active_);
    Node* idle = program_.make(Op::bit_xor, Type::boolean, {active, program_.constant(Type::boolean, 1)});
    output.insert(output.end(), {store(any_active_, program_.constant(Type::boolean, 0)), gangs, active, idle,
                                 guard(idle, resume_at_.back())});
  }

  void wake(const Node* construct, Sequence& output) {
    Node* state = load(parked_at_);
    Node* elsewhere = program_.make(Op::ne, Type::boolean, {state, label(construct)});
    Node* gangs = region({state, elsewhere, store(parked_at_, number(0))});
    gangs->construct->body.insert(gangs->construct->body.begin() + 2, guard(elsewhere, gangs));
    if (shapes_.flow(construct).escape != Level::group) {
      emit_unless_all_park(gangs, output);
    } else {
      output.push_back(gangs);
    }
  }

  /// Moves work that is the same for the whole workgroup to before the region. What depends on memory or on a guard
  /// moves only from the region's start, where no store or guard of the region has come before it.
  void hoist(Sequence& sequence, Sequence& output, bool& at_start) {
    std::erase_if(sequence, [&](Node* node) {
      const bool reads = node->op == Op::load || (node->op == Op::umin && node->has(flag::in_range));
      const bool can_move =
          (is_movable(program_, *node) && node->op != Op::umin) || (reads ? at_start : is_pure(node->op));
      if (can_move && shapes_[node].level == Level::group &&
          std::ranges::none_of(node->operands, [&](const Node* operand) { return inside_.contains(operand); })) {
        output.push_back(node);
        return true;
      }
      inside_.insert(node);
      at_start &= is_pure(node->op) || node->op == Op::load;
      if (node->construct) {
        inside_.insert(node->construct->parameters.begin(), node->construct->parameters.end());
        inside_.insert(node->construct->results.begin(), node->construct->results.end());
        hoist(node->construct->body, output, at_start);
        hoist(node->construct->otherwise, output, at_start);
      }
      return false;
    });
  }

  Program& program_;
  Shapes shapes_;
  std::unordered_set<const Node*> per_group_;
  std::vector<const Node*> open_;
  std::unordered_set<const Node*> inside_;  // The values that stay in the region being formed.
  Nodes resume_at_;                         // The predicated constructs around the current sequence.
  bool parks_ = false;
  std::size_t parked_at_ = 0;  // A slot: zero for an active invocation, else the label that it waits at.
  std::size_t any_active_ = 0;
};

}  // namespace

void form_regions(Program& program) {
  normalise_barrier_flow(program);
  RegionFormer(program).run();
}

}  // namespace spry::compiler
