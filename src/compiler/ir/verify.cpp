#include <algorithm>

#include "compiler/ir/program.hpp"
#include "support/error.hpp"

namespace spry::ir {
namespace {

bool same_types(const Nodes& a, const Nodes& b) { return std::ranges::equal(a, b, {}, &Node::type, &Node::type); }

bool well_typed(const Node& node) {
  const Nodes& operands = node.operands;
  const auto all_are = [&](Type type, std::size_t first, std::size_t last) {
    return std::all_of(operands.begin() + first, operands.begin() + last,
                       [&](auto* each) { return each->type == type; });
  };
  if (node.is_jump()) return same_types(operands, node.destinations());
  if (node.op == Op::loop) return same_types(operands, node.construct->parameters);
  if (node.op == Op::branch) return all_are(Type::boolean, 0, 1);
  if (is_access(node.op)) return all_are(Type::i64, 0, 3) && all_are(node.accessed_type(), 3, operands.size());
  if (!is_pure(node.op)) return true;
  if (node.op == Op::select) return all_are(Type::boolean, 0, 1) && all_are(node.type, 1, 3);
  if (node.op == Op::bitcast) return bits_of(node.type) == bits_of(operands[0]->type);
  if (node.op >= Op::zext) return operands.size() == 1;
  const Type type = operands[0]->type;
  return all_are(type, 0, operands.size()) && is_float(type) == (node.op >= Op::feq) &&
         node.type == (is_comparison(node.op) ? Type::boolean : type);
}

class Verifier {
 public:
  explicit Verifier(const Program& program) : visible_(program.node_count()) {}

  void check_construct(const Node& node) {
    const Construct& construct = *node.construct;
    visible_[node.id] = true;
    show(construct.parameters, true);
    check_sequence(construct.body, node);
    if (node.op == Op::branch) check_sequence(construct.otherwise, node);
    show(construct.parameters, false);
    visible_[node.id] = false;
  }

 private:
  static void require(bool holds, const Node& node, std::string_view fault) {
    if (!holds) internal_error("the IR's {} {}", name_of(node.op), fault);
  }

  void show(const Nodes& nodes, bool visible) {
    for (const Node* node : nodes) visible_[node->id] = visible;
  }

  void check_sequence(const Sequence& sequence, const Node& owner) {
    require(!sequence.empty(), owner, "has an empty sequence");
    for (const Node* node : sequence) {
      require((kind_of(node->op) == OpKind::terminator) == (node == sequence.back()), *node, "is out of place");
      for (const Node* operand : node->operands) {
        require(operand->is_floating() || visible_[operand->id], *node, "uses a value that it cannot see");
      }
      require(!node->is_jump() || visible_[node->target->id], *node, "names a construct that is not around it");
      require(well_typed(*node), *node, "has operands of the wrong types");
      if (node->construct) {
        check_construct(*node);
        show(node->construct->results, true);
      } else {
        visible_[node->id] = true;
      }
    }
    show(sequence, false);
    for (const Node* node : sequence) {
      if (node->construct) show(node->construct->results, false);
    }
  }

  std::vector<bool> visible_;
};

}  // namespace

void verify(const Program& program) { Verifier(program).check_construct(*program.root); }

}  // namespace spry::ir
