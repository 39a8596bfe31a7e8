// The fixed point over control flow; shape_rules.cpp has the rule for each operation.
#include "compiler/passes/shapes.hpp"

#include <algorithm>
#include <bit>

namespace spry::compiler {

using namespace ir;

namespace {

// Known bits can drop one at a time; after this many rounds they are given up instead.
constexpr int patient_rounds = 6;

Shape joined(const Shape& a, const Shape& b, bool patient) {
  Shape shape{.level = a.offsets == b.offsets ? std::max(a.level, b.level) : Level::varying};
  if (a.stride && b.stride && (a.stride == b.stride || a.stride == 0 || b.stride == 0)) {
    shape.stride = a.stride == 0 ? b.stride : a.stride;
  }
  if (shape.is_varying()) return shape;
  shape.offsets = a.offsets;
  shape.known_bits = std::min<int>({a.known_bits, b.known_bits, std::countr_zero(a.residue ^ b.residue)});
  if (!patient && shape.known_bits != a.known_bits) shape.known_bits = 0;
  shape.residue = a.residue & low_bits(shape.known_bits);
  return shape;
}

}  // namespace

Shapes::Shapes(const Program& program)
    : program_(program), shapes_(program.node_count()), flows_(program.node_count()), reached_(program.node_count()) {
  do {
    changed_ = false;
    visit(*program.root);
    ++round_;
  } while (changed_);
}

void Shapes::visit(const Node& node) {
  for (const Node* operand : node.operands) {
    // A `slot_load` may be in no sequence yet.
    if ((!operand->is_floating() && operand->op != Op::slot_load) || reached_[operand->id]) continue;
    reached_[operand->id] = true;
    shapes_[operand->id] = derive_shape(program_, *operand, *this);
  }
  if (node.is_jump()) return visit_jump(node);
  if (!node.construct) {
    if (node.type != Type::none) shapes_[node.id] = derive_shape(program_, node, *this);
    return;
  }
  if (node.op == Op::loop) join(node.construct->parameters, node.operands, Level::group);
  open_.push_back(&node);
  for (const Node* inner : node.construct->body) visit(*inner);
  for (const Node* inner : node.construct->otherwise) visit(*inner);
  open_.pop_back();
}

// A jump parts invocations if a branch on its way does, or if others are waiting in a construct that it crosses.
void Shapes::visit_jump(const Node& jump) {
  Level level = jump.has(flag::after_acquire) ? Level::gang : Level::group;
  auto crossed = open_.rbegin();
  for (;; ++crossed) {
    const Node* construct = *crossed;
    if (construct->op == Op::branch) level = std::max(level, shapes_[construct->operands[0]->id].level);
    if (construct != jump.target || jump.op == Op::leave) level = std::max(level, flow(construct).repeat);
    if (construct == jump.target) break;
    level = std::max(level, flow(construct).leave);
  }
  for (auto passed = open_.rbegin(); passed != crossed; ++passed) raise(flows_[(*passed)->id].escape, level);
  Flow& target = flows_[jump.target->id];
  raise(jump.op == Op::leave ? target.leave : target.repeat, level);
  join(jump.destinations(), jump.operands, arrival(&jump));
}

void Shapes::raise(Level& level, Level to) {
  changed_ |= to > level;
  level = std::max(level, to);
}

void Shapes::join(const Nodes& destinations, const Nodes& values, Level arrival) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    Shape incoming = shapes_[values[i]->id];
    // Lanes that arrive apart bring different values even where each brings a uniform one.
    if (arrival == Level::varying) incoming = {.stride = incoming.stride == 0 ? std::nullopt : incoming.stride};
    incoming.level = std::max(incoming.level, arrival);
    const std::uint32_t id = destinations[i]->id;
    if (reached_[id]) incoming = joined(shapes_[id], incoming, round_ < patient_rounds);
    changed_ |= reached_[id] && incoming != shapes_[id];
    shapes_[id] = std::move(incoming);
    reached_[id] = true;
  }
}

}  // namespace spry::compiler
