#include "compiler/ir/program.hpp"

#include "compiler/ir/fold.hpp"

namespace spry::ir {

Node* Program::make(Op op, Type type, Nodes operands, std::uint64_t immediate) {
  Node& node = nodes_.emplace_back();
  node.op = op;
  node.type = type;
  node.id = nodes_.size() - 1;
  node.immediate = immediate;
  node.operands = std::move(operands);
  if (kind_of(op) == OpKind::construct) node.construct = std::make_unique<Construct>();
  derive_bounds(*this, node);
  return &node;
}

Node* Program::make_jump(Op op, Node* target, Nodes operands) {
  Node* jump = make(op, Type::none, std::move(operands));
  jump->target = target;
  (op == Op::leave ? target->construct->leaves : target->construct->repeats).push_back(jump);
  return jump;
}

Node* Program::add_joined(Op op, Node* construct, Type type) {
  Node* joined = make(op, type);
  joined->target = construct;
  (op == Op::result ? construct->construct->results : construct->construct->parameters).push_back(joined);
  return joined;
}

Node* Program::floating(Op op, Type type, std::uint64_t immediate) {
  Node*& node = floating_[{op, type, immediate}];
  if (node == nullptr) node = make(op, type, {}, immediate);
  return node;
}

Node* Program::add_object(Object object) {
  objects.push_back(std::move(object));
  return floating(Op::object_base, Type::i64, objects.size() - 1);
}

Node* Program::size_of(const Node* base) {
  const Object& object = objects[base->immediate];
  if (object.space == Space::argument && object.size == 0) return floating(Op::object_size, Type::i64, base->immediate);
  return constant(Type::i64, object.size);
}

void link_jumps(const Program& program) {
  walk(program, [](Node* node) {
    if (node->construct) {
      node->construct->leaves.clear();
      node->construct->repeats.clear();
    }
    if (node->op == Op::leave) node->target->construct->leaves.push_back(node);
    if (node->op == Op::repeat) node->target->construct->repeats.push_back(node);
  });
}

std::vector<bool> find_escaping_objects(const Program& program) {
  std::vector<bool> escapes(program.objects.size());
  walk(program, [&](const Node* node) {
    for (std::size_t i = is_access(node->op) ? 1 : 0; i < node->operands.size(); ++i) {
      if (node->operands[i]->op == Op::object_base) escapes[node->operands[i]->immediate] = true;
    }
  });
  return escapes;
}

bool is_movable(const Program& program, const Node& node) {
  if (node.op != Op::load || node.has(flag::no_effect)) return is_pure(node.op) || node.has(flag::no_effect);
  const Object* object = program.object_at(node.operands[0]);
  return object != nullptr && object->read_only && !node.has(flag::is_volatile | flag::traps) && !program.keeps_loads;
}

}  // namespace spry::ir
