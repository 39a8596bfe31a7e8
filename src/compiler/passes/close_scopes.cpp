// SPIR-V lets a value be used wherever its definition dominates, as after the loop that made it.
#include <unordered_map>

#include "compiler/passes/passes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

class ScopeCloser {
 public:
  explicit ScopeCloser(Program& program) : program_(program), visible_(program.node_count()) {}

  void load_escaped(Sequence& sequence) {
    Sequence rewritten;
    for (Node* node : sequence) {
      for (Node*& operand : node->operands) {
        if (operand->is_floating() || visible_[operand->id]) continue;
        operand = rewritten.emplace_back(program_.make(Op::load, operand->type, address_of(operand)));
      }
      if (node->construct) {
        for (const Node* parameter : node->construct->parameters) visible_[parameter->id] = true;
        load_escaped(node->construct->body);
        load_escaped(node->construct->otherwise);
        for (const Node* result : node->construct->results) visible_[result->id] = true;
      }
      visible_[node->id] = true;
      rewritten.push_back(node);
    }
    for (Node* node : sequence) {
      for (const Node* value : values_of(node)) visible_[value->id] = false;
    }
    sequence = std::move(rewritten);
  }

  void store_escaped(Sequence& sequence) {
    Sequence rewritten;
    for (Node* node : sequence) {
      rewritten.push_back(node);
      if (node->construct) {
        store_escaped(node->construct->body);
        store_escaped(node->construct->otherwise);
      }
      for (Node* value : values_of(node)) {
        if (!variables_.contains(value)) continue;
        Nodes operands = address_of(value);
        operands.push_back(value);
        rewritten.push_back(program_.make(Op::store, Type::none, operands));
      }
    }
    sequence = std::move(rewritten);
  }

  [[nodiscard]] bool found_any() const { return !variables_.empty(); }

 private:
  static Nodes values_of(Node* node) { return node->construct ? node->construct->results : Nodes{node}; }

  Nodes address_of(const Node* value) {
    Node*& base = variables_[value];
    if (base == nullptr) base = program_.add_object({.size = bytes_of(value->type)});
    return {base, program_.size_of(base), program_.constant(Type::i64, 0)};
  }

  Program& program_;
  std::vector<bool> visible_;
  std::unordered_map<const Node*, Node*> variables_;
};

}  // namespace

void close_scopes(Program& program) {
  ScopeCloser closer(program);
  closer.load_escaped(program.root->construct->body);
  if (closer.found_any()) closer.store_escaped(program.root->construct->body);
}

}  // namespace spry::compiler
