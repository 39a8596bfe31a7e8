// An address that could not be traced is compared with each object whose base is used as a number. The rest can only
// be in an allocation, which the host finds. An invocation sees only its own private objects, so an address that is
// forged, or is another's, has no object.
#include <unordered_map>

#include "compiler/abi.hpp"
#include "compiler/ir/expr.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/rewriter.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

/// Where only a pointer's address is wanted, `base + (address - base)` needs no look-up. Doing this any earlier would
/// lose track of the base.
class BareAddresses : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* rewrite_value(Node& node, Nodes operands) override {
    for (std::size_t i = 0; node.op == Op::add && i < 2; ++i) {
      if (operands[i]->op != Op::base_at) continue;
      if (Node* address = with_base_added(operands[1 - i], operands[i], 3)) return address;
    }
    return Rewriter::rewrite_value(node, std::move(operands));
  }

  Node* with_base_added(Node* offset, const Node* base, int depth) {
    if (offset->op == Op::sub && offset->operands[1] == base) return offset->operands[0];
    for (std::size_t i = 0; offset->op == Op::add && depth > 0 && i < 2; ++i) {
      if (Node* part = with_base_added(offset->operands[i], base, depth - 1))
        return builder_.binary(Op::add, part, offset->operands[1 - i]);
    }
    return nullptr;
  }
};

class LookUps : public Rewriter {
 public:
  explicit LookUps(Program& program) : Rewriter(program) {
    const std::vector<bool> escapes = find_escaping_objects(program);
    for (std::size_t i = 0; i < escapes.size(); ++i) {
      if (escapes[i] && program.objects[i].addressable)
        bases_.push_back(program.floating(Op::object_base, Type::i64, i));
    }
  }

 private:
  Node* rewrite_value(Node& node, Nodes operands) override {
    if (!is_look_up(node.op)) return Rewriter::rewrite_value(node, std::move(operands));
    const bool follows_base = node.op != Op::base_at && node.operands[0]->op == Op::base_at;
    const Nodes& answers = answers_[&node] =
        follows_base ? answers_.at(node.operands[0]) : find({builder_, operands[0]}, operands[1], node.immediate != 0);
    return answers[static_cast<int>(node.op) - static_cast<int>(Op::base_at)];
  }

  /// The base, the size and the space.
  Nodes find(const Expr& address, Node* table, bool is_global) {
    Nodes answers(3, builder_.i64(0));
    Expr found = address.like(builder_.boolean(false));
    for (Node* base : bases_) {
      const Space space = program_.object_at(base)->space;
      if (is_global && space != Space::argument && space != Space::constant) continue;
      // The end of one argument can be the start of the next, so only the host takes an argument's end.
      const Expr inside = (address - base).apply(space == Space::argument ? Op::ult : Op::ule, program_.size_of(base));
      const Nodes own{base, program_.size_of(base), builder_.i64(static_cast<std::uint64_t>(space))};
      for (std::size_t i = 0; i < own.size(); ++i) answers[i] = builder_.select(inside, own[i], answers[i]);
      found = found | inside;
    }
    if (found.node()->is_constant()) return ask_host(address, table);
    Node* branch = builder_.open_branch(found);
    builder_.leave(branch, answers);
    builder_.open_otherwise();
    builder_.leave(branch, ask_host(address, table));
    return builder_.close();
  }

  Nodes ask_host(Node* address, Node* table) {
    const auto function = static_cast<std::uint64_t>(HostFunction::find_allocation);
    const Address range{table, program_.size_of(table),
                        builder_.emit(Op::call, Type::i64, {address}, function, flag::no_effect)};
    return {builder_.load(Type::i64, range), builder_.load(Type::i64, builder_.displace(range, offsetof(Range, size))),
            builder_.i64(static_cast<std::uint64_t>(Space::argument))};
  }

  Nodes bases_;
  std::unordered_map<const Node*, Nodes> answers_;
};

}  // namespace

void look_up_pointers(Program& program) {
  bool is_needed = false;
  walk(program, [&](const Node* node) { is_needed |= is_look_up(node->op); });
  if (!is_needed) return;
  BareAddresses(program).run();
  remove_dead_code(program);
  LookUps(program).run();
}

}  // namespace spry::compiler
