// The builder's constructs and jumps, and the forms that it reduces them to:
// - a block that is left only at its end is replaced by its body;
// - a branch between cheap values becomes selects;
// - where one arm of a branch jumps away, the branch is a guard: that arm is its body, and the other follows it.
#include <algorithm>

#include "compiler/ir/builder.hpp"
#include "compiler/limits.hpp"
#include "support/error.hpp"

namespace spry::ir {
namespace {

// About what testing a mask and a wrongly predicted jump cost.
constexpr int cheap_cost = 12;

// A node may run for lanes that would have skipped it only if it is movable: every such operation is total.
int speculation_cost(const Program& program, const Node& node) {
  if (!is_movable(program, node) || node.op == Op::call || is_look_up(node.op)) return cheap_cost + 1;
  if (node.op == Op::load) return node.operands[2]->is_constant() ? 0 : cheap_cost + 1;
  const bool divides = (node.op >= Op::udiv && node.op <= Op::srem) || node.op == Op::fdiv || node.op == Op::sqrt;
  return divides ? 6 : 1;
}

bool ends_by_leaving(const Sequence& sequence, const Node* construct) {
  return sequence.back()->op == Op::leave && sequence.back()->target == construct;
}

}  // namespace

Builder::Builder(Program& program) : program_(program) {
  Node* root = program.make(Op::block);
  frames_.push_back({.construct = root, .sequence = &root->construct->body});
}

void Builder::finish() {
  end_sequence();
  program_.root = root();
}

Node* Builder::open(Op op, Nodes operands) {
  if (frames_.size() >= compiler::nesting_limit)
    unsupported("its control flow and calls nest more than {} deep", compiler::nesting_limit);
  Node* node = program_.make(op, Type::none, std::move(operands));
  node->location = location;
  const bool entered = reachable();
  frames_.push_back({.construct = node, .sequence = &node->construct->body, .entered = entered, .reachable = entered});
  return node;
}

Node* Builder::open_block() { return open(Op::block, {}); }

Node* Builder::open_branch(Node* condition) { return open(Op::branch, {condition}); }

Node* Builder::open_loop(const Nodes& first_values) {
  Node* loop = open(Op::loop, first_values);
  loop_frames_.push_back(frames_.size() - 1);
  for (const Node* first : first_values) {
    program_.add_joined(Op::parameter, loop, first->type)->loop_depth = loop_frames_.size();
  }
  last_write_anywhere_ = ++last_write_;  // An earlier round may have written anything.
  return loop;
}

void Builder::open_otherwise() {
  end_sequence();
  Frame& frame = frames_.back();
  frame.sequence = &frame.construct->construct->otherwise;
  frame.reachable = frame.entered;
}

void Builder::end_sequence() {
  leave(frames_.back().construct);
  for (const Key& key : frames_.back().known) values_.erase(key);
  frames_.back().known.clear();
}

void Builder::leave(Node* construct, Nodes results) { jump(Op::leave, construct, std::move(results)); }

void Builder::repeat(Node* loop, Nodes parameters) { jump(Op::repeat, loop, std::move(parameters)); }

void Builder::jump(Op op, Node* target, Nodes operands) {
  if (!reachable()) return;
  while (merge_with_guard(op, target, operands)) continue;
  frames_.back().sequence->push_back(program_.make_jump(op, target, std::move(operands)));
  frames_.back().reachable = false;
}

bool Builder::is_cheap(Sequence::const_iterator first, Sequence::const_iterator last) const {
  int cost = 0;
  for (; first != last && cost <= cheap_cost; ++first) cost += speculation_cost(program_, **first);
  return cost <= cheap_cost;
}

// `if (c) return a; return b;` becomes one jump with selects.
bool Builder::merge_with_guard(Op op, Node* target, Nodes& operands) {
  Sequence& sequence = *frames_.back().sequence;
  const auto found =
      std::find_if(sequence.rbegin(), sequence.rend(), [](const Node* node) { return !is_pure(node->op); });
  if (found == sequence.rend() || (*found)->op != Op::branch) return false;
  const Node* guard = *found;
  const Construct& arms = *guard->construct;
  Node* earlier = arms.body.back();
  if (earlier->op != op || earlier->target != target || arms.otherwise.size() != 1 || !arms.results.empty() ||
      !ends_by_leaving(arms.otherwise, guard) || !is_cheap(arms.body.begin(), arms.body.end() - 1) ||
      !is_cheap(found.base(), sequence.end())) {
    return false;
  }
  sequence.insert(sequence.erase(found.base() - 1), arms.body.begin(), arms.body.end() - 1);
  std::erase(op == Op::leave ? target->construct->leaves : target->construct->repeats, earlier);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    operands[i] = select(guard->operands[0], earlier->operands[i], operands[i]);
  }
  return true;
}

Nodes Builder::close() {
  Node* node = frames_.back().construct;
  Construct& construct = *node->construct;
  if (node->op == Op::branch && frames_.back().sequence == &construct.body) open_otherwise();
  end_sequence();
  frames_.pop_back();
  if (node->op == Op::loop) loop_frames_.pop_back();
  if (!reachable()) return {};
  if (node->op == Op::branch) return close_branch(node);
  if (node->op == Op::block && construct.leaves.size() == (ends_by_leaving(construct.body, node) ? 1 : 0)) {
    return splice(construct.body, node);
  }
  return place_construct(node);
}

/// Moves a sequence of `construct` to the current one, and gives what it left the construct with.
Nodes Builder::splice(Sequence& sequence, const Node* construct) {
  Frame& frame = frames_.back();
  const bool continues = ends_by_leaving(sequence, construct);
  frame.sequence->insert(frame.sequence->end(), sequence.begin(), sequence.end() - (continues ? 1 : 0));
  frame.reachable = continues;
  return continues ? sequence.back()->operands : Nodes();
}

Nodes Builder::close_branch(Node* branch) {
  Construct& arms = *branch->construct;
  const bool body_stays = ends_by_leaving(arms.body, branch);
  const bool otherwise_stays = ends_by_leaving(arms.otherwise, branch);
  if (body_stays && otherwise_stays && is_cheap(arms.body.begin(), arms.body.end() - 1) &&
      is_cheap(arms.otherwise.begin(), arms.otherwise.end() - 1)) {
    Nodes results = splice(arms.body, branch);
    const Nodes others = splice(arms.otherwise, branch);
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = select(branch->operands[0], results[i], others[i]);
    return results;
  }
  if (arms.leaves.size() > (body_stays || otherwise_stays ? 1U : 0U)) return place_construct(branch);

  // A loop's own `repeat` is best last in its body, where it lets rounds be counted.
  const auto weight = [](const Sequence& arm) { return std::pair(arm.back()->op == Op::repeat, arm.size()); };
  if (body_stays || (!otherwise_stays && weight(arms.body) > weight(arms.otherwise))) {
    std::swap(arms.body, arms.otherwise);
    branch->operands[0] = logical_not(branch->operands[0]);
  }
  Sequence following = std::move(arms.otherwise);
  arms.leaves.clear();
  arms.otherwise = {program_.make_jump(Op::leave, branch)};
  frames_.back().sequence->push_back(branch);
  return splice(following, branch);
}

Nodes Builder::place_construct(Node* construct) {
  Frame& frame = frames_.back();
  frame.sequence->push_back(construct);
  const Nodes& leaves = construct->construct->leaves;
  if (leaves.empty()) {
    frame.sequence->push_back(program_.make(Op::unreachable));
    frame.reachable = false;
    return {};
  }
  // A value from before the construct that every jump gives needs no result. The result stays, for dead code removal.
  Nodes results = leaves[0]->operands;
  for (std::size_t i = 0; i < results.size(); ++i) {
    Node* joined = program_.add_joined(Op::result, construct, results[i]->type);
    joined->loop_depth = loop_frames_.size();
    const bool agreed = std::ranges::all_of(leaves, [&](const Node* jump) { return jump->operands[i] == results[i]; });
    if (!agreed || !(results[i]->is_floating() || results[i]->id < construct->id)) results[i] = joined;
  }
  return results;
}

}  // namespace spry::ir
