// Beyond what the builder does, this runs the counters of loops ahead of time. A short loop is then unrolled, which
// turns its indices into constants; in a longer one the counters' bounds are noted, which can spare bounds tests.
#include <algorithm>
#include <unordered_map>

#include "compiler/ir/evaluate.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/rewriter.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

constexpr std::size_t counted_rounds_limit = 1024;
// In nodes, after unrolling. Code for memory is large, but constant offsets make it far smaller and faster.
constexpr std::size_t unrolled_size_limit = 96;
constexpr std::size_t unrolled_size_limit_with_memory = 400;
constexpr std::size_t unrolled_size_limit_with_private_arrays = 1200;

// Once a pass has built this many nodes it unrolls no more, since a program of many loops could grow a hundredfold.
constexpr std::size_t unrolled_program_limit = 100'000;

using Highest = std::unordered_map<const Node*, std::uint64_t>;  // Of each counter.

/// What is known of a loop that one of its guards ends after a constant number of rounds.
struct Count {
  const Node* guard = nullptr;
  std::size_t rounds = 0;
  Highest passing;   // In the rounds that pass the guard.
  Highest starting;  // In the last one too.
};

class Counter {
 public:
  /// `outside` holds the new values of the nodes before the loop.
  Counter(const Node& loop, const Nodes& outside) : loop_(*loop.construct), firsts_(loop.operands), outside_(outside) {}

  std::optional<Count> count(const Node& guard) {
    if (!include(guard.operands[0], 0)) return std::nullopt;
    const Nodes& nexts = loop_.body.back()->operands;
    for (std::size_t followed = 0; followed < counters_.size();) {  // It grows meanwhile.
      if (!include(nexts[counters_[followed++]], 0)) return std::nullopt;
    }
    Count result{.guard = &guard};
    for (; result.rounds <= counted_rounds_limit; ++result.rounds) {
      for (const Node* step : steps_) compute(*step);
      raise(result.starting);
      if (values_[guard.operands[0]] != 0) return result;
      raise(result.passing);
      std::vector<std::uint64_t> following;
      for (const std::size_t counter : counters_) {
        following.push_back(values_[nexts[counter]]);
      }
      for (std::size_t i = 0; i < counters_.size(); ++i) values_[loop_.parameters[counters_[i]]] = following[i];
    }
    return std::nullopt;
  }

 private:
  void raise(Highest& highest) {
    for (const std::size_t counter : counters_) {
      const Node* parameter = loop_.parameters[counter];
      highest[parameter] = std::max(highest[parameter], values_[parameter]);
    }
  }

  [[nodiscard]] const Node* known(const Node* node) const {
    const Node* value = node->is_floating() ? node : outside_[node->id];
    return value != nullptr && value->is_constant() ? value : nullptr;
  }

  /// Whether a value follows from constants and counters alone.
  bool include(const Node* node, int depth) {
    if (values_.contains(node)) return true;
    const auto parameter = std::ranges::find(loop_.parameters, node);
    const bool is_counter = parameter != loop_.parameters.end();
    if (const Node* constant = known(is_counter ? firsts_[parameter - loop_.parameters.begin()] : node)) {
      if (is_counter) counters_.push_back(parameter - loop_.parameters.begin());
      values_[node] = constant->immediate;
      return true;
    }
    const auto included = [&](const Node* operand) { return include(operand, depth + 1); };
    // The count is right only if `evaluate` rounds as the code will, which fast math does not promise, nor
    // an `fma` that the builder has yet to split.
    if (!is_pure(node->op) || node->op == Op::fma || node->has(flag::fast)) return false;
    if (depth > 6 || !std::ranges::all_of(node->operands, included)) return false;
    values_[node] = 0;
    steps_.push_back(node);
    return true;
  }

  void compute(const Node& node) {
    std::array<std::uint64_t, 3> operands{};
    for (std::size_t i = 0; i < node.operands.size(); ++i) operands[i] = values_[node.operands[i]];
    values_[&node] =
        evaluate(node.op, node.type, node.operands[0]->type, std::span(operands).first(node.operands.size()));
  }

  const Construct& loop_;
  const Nodes& firsts_;
  const Nodes& outside_;
  std::vector<std::size_t> counters_;
  std::vector<const Node*> steps_;
  std::unordered_map<const Node*, std::uint64_t> values_;
};

class Simplifier : public Rewriter {
 public:
  using Rewriter::Rewriter;

  bool unrolled = false;

 private:
  Node* rewrite_value(Node& node, Nodes operands) override {
    return node.op == Op::undefined ? builder_.constant(node.type, 0)
                                    : Rewriter::rewrite_value(node, std::move(operands));
  }

  void rewrite_loop(Node& loop) override {
    const std::optional<Count> count = count_rounds(loop);
    if (count && worth_unrolling(loop, count->rounds)) return unroll(loop, count->rounds);
    open_loop(loop);
    if (count) mapped(&loop)->flags |= flag::in_range;
    // LLVM moves a loop's test to its end.
    if (count && program_.is_kernel) note_bounds(loop, count->starting);
    for (Node* node : loop.construct->body) {
      rewrite(*node);
      if (count && node == count->guard && builder_.reachable()) note_bounds(loop, count->passing);
    }
    close(loop);
  }

  // The counters are then the same in all lanes: they start as constants, and one `repeat` ends the body.
  std::optional<Count> count_rounds(const Node& loop) {
    const Construct& parts = *loop.construct;
    if (parts.repeats.size() != 1 || parts.repeats[0] != parts.body.back()) return std::nullopt;
    for (const Node* node : parts.body) {
      if (node->op != Op::branch || node->construct->leaves != node->construct->otherwise) continue;
      if (std::optional<Count> count = Counter(loop, new_nodes_).count(*node)) return count;
    }
    return std::nullopt;
  }

  bool worth_unrolling(const Node& loop, std::size_t rounds) {
    std::size_t size = 0;
    std::size_t limit = unrolled_size_limit;
    bool possible = true;
    walk(loop.construct->body, [&](const Node* node) {
      size += node->is_jump() || node->op == Op::sext ? 0 : 1;
      possible &= node->op != Op::loop && node->op != Op::barrier;
      if (!is_access(node->op)) return;
      const Object* object = program_.object_at(node->operands[0]);
      const bool is_private = object != nullptr && object->space == Space::invocation;
      limit = std::max(limit, is_private ? unrolled_size_limit_with_private_arrays : unrolled_size_limit_with_memory);
    });
    const bool has_room = program_.node_count() - new_nodes_.size() < unrolled_program_limit;
    return possible && (rounds <= 1 || (has_room && size * rounds <= limit));
  }

  // The round after the last runs as far as the guard.
  void unroll(Node& loop, std::size_t rounds) {
    const Construct& parts = *loop.construct;
    Nodes values = mapped(loop.operands);
    new_nodes_[loop.id] = builder_.open_block();
    for (std::size_t round = 0; round <= rounds && builder_.reachable(); ++round) {
      map(parts.parameters, values);
      for (Node* node : std::span(parts.body).first(parts.body.size() - 1)) rewrite(*node);
      values = mapped(parts.body.back()->operands);
    }
    close(loop);
    unrolled = true;
  }

  // A bound holds only behind the guard, so nothing may move this `umin` in front of it. The builder cannot, since the
  // counter is not invariant, and `form_regions` knows the flag.
  void note_bounds(const Node& loop, const Highest& bounds) {
    for (Node* parameter : loop.construct->parameters) {
      const auto highest = bounds.find(parameter);
      if (highest == bounds.end() || !is_integer(parameter->type)) continue;
      if (sign_extend(highest->second, parameter->type) < 0) continue;
      Node* bound = builder_.constant(parameter->type, highest->second);
      new_nodes_[parameter->id] = builder_.binary(Op::umin, mapped(parameter), bound, flag::in_range);
    }
  }
};

}  // namespace

bool simplify(Program& program) {
  Simplifier simplifier(program);
  simplifier.run();
  return simplifier.unrolled;
}

}  // namespace spry::compiler
