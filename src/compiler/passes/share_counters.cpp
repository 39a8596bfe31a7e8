// LLVM turns `a[first + k]` into a pointer or a 64-bit index that each invocation steps for itself. This undoes that:
// such a parameter becomes its first value plus a count that all lanes share. An address is then a part that stays the
// same through the loop and a uniform part, which is what code generation does best with.
#include <span>

#include "compiler/ir/expr.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/rewriter.hpp"
#include "compiler/passes/shapes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

struct Induction {
  std::size_t parameter = 0;
  Nodes steps;  // Their sum is added in each round.
};

class CounterSharer : public Rewriter {
 public:
  explicit CounterSharer(Program& program, const Shapes& shapes) : Rewriter(program), shapes_(shapes) {}

 private:
  /// Whether `next` is the parameter plus uniform values from before the loop. The rewrite is exact for any step that
  /// the loop does not change; only its gain needs a uniform one.
  bool find_steps(Node* next, const Node* parameter, Nodes& steps) const {
    const auto is_step = [&](const Node* node) {
      return node->loop_depth < parameter->loop_depth && shapes_[node].is_uniform();
    };
    while (next != parameter) {
      if (next->op != Op::add) return false;
      const std::size_t step = is_step(next->operands[1]) ? 1 : 0;
      if (!is_step(next->operands[step])) return false;
      steps.push_back(next->operands[step]);
      next = next->operands[1 - step];
    }
    return !steps.empty();
  }

  [[nodiscard]] std::vector<Induction> find_inductions(const Construct& loop) const {
    std::vector<Induction> inductions;
    if (loop.repeats.size() != 1 || loop.repeats[0] != loop.body.back()) return inductions;
    for (std::size_t i = 0; i < loop.parameters.size(); ++i) {
      const Node* parameter = loop.parameters[i];
      Induction induction{i};
      if (!find_steps(loop.repeats[0]->operands[i], parameter, induction.steps)) continue;
      // A multiple of a count has known low bits, which lets a private array be interleaved.
      const bool is_aligned =
          parameter->type == Type::i64 && induction.steps[0]->is_constant() && induction.steps[0]->zeros > 0;
      if (shapes_[parameter].is_varying() || is_aligned) inductions.push_back(std::move(induction));
    }
    return inductions;
  }

  void rewrite_loop(Node& loop) override {
    const Construct& old = *loop.construct;
    const std::vector<Induction> inductions = find_inductions(old);
    if (inductions.empty()) return Rewriter::rewrite_loop(loop);
    Nodes firsts = mapped(loop.operands);
    firsts.push_back(builder_.i64(0));
    Node* copy = new_nodes_[loop.id] = builder_.open_loop(firsts);
    copy->flags = loop.flags;
    Nodes values = copy->construct->parameters;
    const Expr rounds(builder_, values.back());
    values.pop_back();
    for (const Induction& induction : inductions) {
      const Expr first = rounds.like(firsts[induction.parameter]);
      Expr step = first.like(0);
      for (Node* each : induction.steps) step = step + mapped(each);
      values[induction.parameter] = first + rounds.resize(first.type()) * step;
    }
    map(old.parameters, values);
    for (Node* node : std::span(old.body).first(old.body.size() - 1)) rewrite(*node);
    if (builder_.reachable()) {
      Nodes nexts = mapped(old.body.back()->operands);
      nexts.push_back(rounds + 1);
      builder_.repeat(copy, nexts);
    }
    close(loop);
  }

  const Shapes& shapes_;
};

}  // namespace

void share_counters(Program& program) {
  const Shapes shapes(program);
  CounterSharer(program, shapes).run();
}

}  // namespace spry::compiler
