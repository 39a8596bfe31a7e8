// A kernel's pointer is a bare address while it is in a variable or an integer. Once variables are promoted, most such
// addresses can be seen to be an object's base plus something, and then need no look-up. Where pointers of several
// objects meet, their bases and sizes are carried beside them.
//
// An address keeps its object through pointer arithmetic, which may not leave it. Integer arithmetic may, so there it
// does only if the other operand cannot be the distance to another object, or a tag in the high bits.
#include <algorithm>
#include <unordered_map>

#include "compiler/ir/builder.hpp"
#include "compiler/passes/passes.hpp"

namespace spry::compiler {
namespace {

using namespace ir;

struct Origin {
  enum class Kind { unset, null, object, several, number };

  Kind kind = Kind::unset;
  Node* base = nullptr;  // Of the one object.

  [[nodiscard]] bool is_pointer() const { return kind == Kind::object || kind == Kind::several; }
  bool operator==(const Origin&) const = default;
};

constexpr Origin number{Origin::Kind::number};

constexpr std::int64_t farthest_step = std::int64_t{1} << 36;
constexpr std::int64_t largest_alignment = 4096;

Origin joined(const Origin& a, const Origin& b) {
  if (a.kind == Origin::Kind::unset || a == b) return b;
  if (b.kind == Origin::Kind::unset) return a;
  return a == number || b == number ? number : Origin{Origin::Kind::several};
}

/// Finds the origins optimistically, so that a pointer which walks through a loop keeps its object.
class Origins {
 public:
  explicit Origins(const Program& program)
      : program_(program), origins_(program.node_count()), from_ids_(program.node_count()) {
    while (std::exchange(changed_, false)) walk(program, [&](Node* node) { visit(*node); });
  }

  Origin operator[](Node* node) const {
    if (node->type != Type::i64) return number;
    if (!node->is_floating()) return origins_[node->id];
    if (node->op == Op::undefined) return {};
    if (node->is_constant(0)) return {Origin::Kind::null};
    const Object* object = program_.object_at(node);
    return object != nullptr && object->addressable ? Origin{Origin::Kind::object, node} : number;
  }

 private:
  /// Whether a value follows from ids and constants alone, which know nothing of where objects lie.
  [[nodiscard]] bool is_from_ids(const Node* node) const {
    return node->is_floating() ? node->op != Op::object_base : from_ids_[node->id];
  }

  [[nodiscard]] bool stays_in_object(const Node& sum, const Node* step) const {
    if (sum.has(flag::displaces)) return true;
    if (step->is_constant()) return step->signed_value() > -farthest_step && step->signed_value() < farthest_step;
    return is_from_ids(step) && step->max < farthest_step;
  }

  void visit(const Node& node) {
    from_ids_[node.id] =
        is_pure(node.op) && std::ranges::all_of(node.operands, [&](const Node* each) { return is_from_ids(each); });
    if (node.op == Op::loop) join(node.construct->parameters, node.operands);
    if (node.is_jump()) join(node.destinations(), node.operands);
    if (node.type == Type::i64) origins_[node.id] = derive(node);
  }

  void join(const Nodes& destinations, const Nodes& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      Origin& origin = origins_[destinations[i]->id];
      const Origin raised = joined(origin, (*this)[values[i]]);
      changed_ |= std::exchange(origin, raised) != raised;
    }
  }

  [[nodiscard]] Origin derive(const Node& node) const {
    if (!is_pure(node.op) || node.operands.size() < 2) return number;
    const Origin a = (*this)[node.operands[0]];
    const Origin b = (*this)[node.operands[1]];
    const Node& last = *node.operands.back();
    const Origin first_alone = a.is_pointer() && !b.is_pointer() ? a : number;
    switch (node.op) {
      case Op::base_at: return a.is_pointer() ? a : Origin{Origin::Kind::several};
      case Op::select: return joined(b, (*this)[node.operands[2]]);
      case Op::add:
        if (b.is_pointer() && !a.is_pointer()) return stays_in_object(node, node.operands[0]) ? b : number;
        [[fallthrough]];
      case Op::sub: return stays_in_object(node, &last) ? first_alone : number;
      // Aligning a pointer, and tagging its low bits.
      case Op::bit_and: return last.is_constant() && ~last.immediate < largest_alignment ? first_alone : number;
      case Op::bit_or: return last.is_constant() && last.immediate < largest_alignment ? first_alone : number;
      default: return number;
    }
  }

  const Program& program_;
  std::vector<Origin> origins_;
  std::vector<bool> from_ids_;
  bool changed_ = true;
};

/// Adds an address's three parts beside each pointer. What is then unused is left to `remove_dead_code`.
class Splitter {
 public:
  explicit Splitter(Program& program) : program_(program), origins_(program) {}

  void split_in(Sequence& sequence) {
    Sequence output;
    for (Node* node : sequence) {
      output_ = &output;
      if (node->is_jump()) pass_on(node->operands, node->destinations());
      if (node->construct) split_construct(*node);
      output.push_back(node);
      if (!node->construct && origins_[node].is_pointer()) addresses_[node] = split(*node);
      if (is_pure(node->op)) simplify_use(*node);
    }
    output_ = nullptr;
    sequence = std::move(output);
  }

 private:
  Node* emit(Op op, Nodes operands) { return output_->emplace_back(program_.make(op, Type::i64, std::move(operands))); }
  Node* zero() { return program_.constant(Type::i64, 0); }

  Address address_of(Node* value) {
    if (!origins_[value].is_pointer()) return {zero(), zero(), value};
    return value->is_floating() ? Address{value, program_.size_of(value), zero()} : addresses_.at(value);
  }

  void split_construct(Node& node) {
    Construct& construct = *node.construct;
    Sequence* outer = output_;
    for (const Nodes& values : {construct.parameters, construct.results}) {  // Copies, since they grow.
      for (Node* value : values) {
        const Origin origin = origins_[value];
        if (!origin.is_pointer()) continue;
        const auto part = [&] { return program_.add_joined(value->op, &node, Type::i64); };
        addresses_[value] = origin.base != nullptr ? Address{origin.base, program_.size_of(origin.base), part()}
                                                   : Address{part(), part(), part()};
      }
    }
    if (node.op == Op::loop) pass_on(node.operands, construct.parameters);
    split_in(construct.body);
    split_in(construct.otherwise);
    output_ = outer;
  }

  void pass_on(Nodes& operands, const Nodes& destinations) {
    for (std::size_t i = 0, count = operands.size(); i < count; ++i) {
      const Origin origin = origins_[destinations[i]];
      if (!origin.is_pointer()) continue;
      const Address address = address_of(operands[i]);
      if (origin.base == nullptr) operands.insert(operands.end(), {address.base, address.size});
      operands.push_back(address.offset);
    }
  }

  Address split(Node& node) {
    const Nodes& operands = node.operands;
    if (node.op == Op::select) {
      const Address a = address_of(operands[1]);
      const Address b = address_of(operands[2]);
      Node* base = origins_[&node].base;
      const auto either = [&](Node* first, Node* second) { return emit(Op::select, {operands[0], first, second}); };
      if (base != nullptr) return {base, program_.size_of(base), either(a.offset, b.offset)};
      return {either(a.base, b.base), either(a.size, b.size), either(a.offset, b.offset)};
    }
    const std::size_t pointer = origins_[operands[0]].is_pointer() ? 0 : 1;
    if (node.op == Op::base_at && pointer != 0) return {&node, emit(Op::size_at, {&node, operands[1]}), zero()};
    Address address = address_of(operands[pointer]);
    if (node.op == Op::add || node.op == Op::sub) {
      address.offset = emit(node.op, {address.offset, operands[1 - pointer]});
    } else {
      address.offset = node.op == Op::base_at ? zero() : emit(Op::sub, {&node, address.base});
    }
    return address;
  }

  /// Makes a node stand for a value, until the program is next simplified.
  void become(Node& node, Node* value) {
    node.op = Op::add;
    node.immediate = 0;
    node.operands = {value, zero()};
  }

  void simplify_use(Node& node) {
    const Origin origin = origins_[node.operands[0]];
    const bool asks = is_look_up(node.op);
    if (!origin.is_pointer()) {
      // Any other constant may be an allocation's address.
      if (asks && (node.operands[0]->is_constant(0) || node.operands[0]->op == Op::undefined)) become(node, zero());
      return;
    }
    const Address address = address_of(node.operands[0]);
    if (node.op == Op::base_at) return become(node, address.base);
    if (node.op == Op::size_at) return become(node, address.size);
    const Object* object = origin.base != nullptr ? program_.object_at(origin.base) : nullptr;
    if (node.op == Op::space_at && object != nullptr)
      return become(node, program_.constant(Type::i64, static_cast<std::uint64_t>(object->space)));
    if (node.op == Op::sub || is_comparison(node.op)) compare_offsets(node, address, object);
  }

  // A private object can only be promoted once nothing uses its base. A traced address is near its object, so it is
  // not null, and is ordered as its signed offset is.
  void compare_offsets(Node& node, const Address& first, const Object* object) {
    if (node.operands[1]->is_constant(0) && node.op != Op::sub && object != nullptr && object->space != Space::argument)
      node.operands[0] = program_.constant(Type::i64, 1);
    if (!origins_[node.operands[1]].is_pointer()) return;
    const Address second = address_of(node.operands[1]);
    if (first.base != second.base) return;
    node.operands = {first.offset, second.offset};
    if (node.op == Op::ult || node.op == Op::ule) node.op = node.op == Op::ult ? Op::slt : Op::sle;
  }

  Program& program_;
  const Origins origins_;
  std::unordered_map<const Node*, Address> addresses_;
  Sequence* output_ = nullptr;
};

}  // namespace

void trace_pointers(Program& program) { Splitter(program).split_in(program.root->construct->body); }

}  // namespace spry::compiler
