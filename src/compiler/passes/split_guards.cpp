// `if (i >= limit || escaped) break` mixes a uniform test with a varying one. As two guards, the first is a scalar
// branch and never has to be spread over the lanes. The guard must hold nothing but its jump.
#include "compiler/passes/passes.hpp"
#include "compiler/passes/shapes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

/// One of the reasons for which a guard jumps: a condition that holds, or that fails.
struct Reason {
  Node* condition;
  bool holds;
};

class GuardSplitter {
 public:
  explicit GuardSplitter(Program& program) : program_(program), shapes_(program) {}

  void split_in(Sequence& sequence) {
    Sequence output;
    for (Node* node : sequence) {
      if (node->construct) {
        split_in(node->construct->body);
        split_in(node->construct->otherwise);
      }
      if (is_guard(*node)) split(*node, output);
      output.push_back(node);
    }
    sequence = std::move(output);
  }

 private:
  static bool is_guard(const Node& node) {
    if (node.op != Op::branch) return false;
    const Construct& arms = *node.construct;
    return arms.results.empty() && arms.body.size() == 1 && arms.body[0]->target != &node &&
           arms.otherwise.size() == 1 && arms.otherwise[0]->target == &node;
  }

  void collect(Reason reason, int depth, std::vector<Reason>& reasons) const {
    const Node& node = *reason.condition;
    const bool can_open = depth > 0 && shapes_[&node].is_varying();
    if (can_open && node.op == Op::bit_xor && node.operands[1]->is_constant(1)) {
      collect({node.operands[0], !reason.holds}, depth - 1, reasons);
    } else if (can_open && node.op == (reason.holds ? Op::bit_or : Op::bit_and)) {
      for (Node* operand : node.operands) collect({operand, reason.holds}, depth - 1, reasons);
    } else {
      reasons.push_back(reason);
    }
  }

  void split(Node& guard, Sequence& output) {
    std::vector<Reason> reasons;
    collect({guard.operands[0], true}, 6, reasons);
    const auto emit = [&](Op op, Node* a, Node* b) {
      return output.emplace_back(program_.make(op, Type::boolean, {a, b}));
    };
    Node* uniform = nullptr;
    Node* varying = nullptr;
    for (const auto [condition, holds] : reasons) {
      Node*& any = shapes_[condition].is_uniform() ? uniform : varying;
      Node* applies = holds ? condition : emit(Op::bit_xor, condition, program_.constant(Type::boolean, 1));
      any = any == nullptr ? applies : emit(Op::bit_or, any, applies);
    }
    if (uniform == nullptr || varying == nullptr) return;
    const Node& jump = *guard.construct->body[0];
    Node* first = output.emplace_back(program_.make(Op::branch, Type::none, {uniform}));
    first->construct->body = {program_.make_jump(jump.op, jump.target, jump.operands)};
    first->construct->otherwise = {program_.make_jump(Op::leave, first)};
    guard.operands[0] = varying;
  }

  Program& program_;
  Shapes shapes_;
};

}  // namespace

void split_guards(Program& program) { GuardSplitter(program).split_in(program.root->construct->body); }

}  // namespace spry::compiler
