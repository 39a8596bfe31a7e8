// The builder's values and memory; builder_control.cpp has its constructs.
#include "compiler/ir/builder.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/fold.hpp"

namespace spry::ir {

std::size_t Builder::KeyHash::operator()(const Key& key) const {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : key) hash = (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 32;
}

Node* Builder::real(Type type, double value) { return constant(type, float_bits(type, value)); }

Node* Builder::resize(Node* a, Type type, bool is_signed) {
  if (a->type == type) return a;
  return convert(bits_of(type) < bits_of(a->type) ? Op::narrow : is_signed ? Op::sext : Op::zext, type, a);
}

Node* Builder::emit(Op op, Type type, Nodes operands, std::uint64_t immediate, Flags flags) {
  if (op >= Op::fadd && op <= Op::sqrt) flags |= float_flags;
  // It is split here and not by LLVM, so that it rounds alike whether it is folded, scalar or a vector.
  if (op == Op::fma && (flags & flag::exact) == 0 && (type == Type::f16 || !program_.has_fma))
    return binary(Op::fadd, binary(Op::fmul, operands[0], operands[1], flags), operands[2], flags);
  if (kind_of(op) == OpKind::commutative) {
    const auto rank = [](const Node* node) { return std::pair(node->is_constant(), node->id); };
    if (rank(operands[1]) < rank(operands[0])) std::swap(operands[0], operands[1]);
  }
  if (is_pure(op)) {
    if (Node* folded = fold(*this, op, type, operands, flags)) return folded;
  }
  Node wanted{.op = op, .type = type, .flags = flags, .immediate = immediate, .operands = std::move(operands)};
  if (op == Op::load) {
    const bool is_kept = program_.keeps_loads && !wanted.has(flag::no_effect);
    if (Node* known = load_constant(wanted, is_kept)) return known;
    if (is_kept) return place(wanted, loop_frames_.size(), nullptr);
  }
  if (is_movable(program_, wanted) || (op == Op::load && !wanted.has(flag::is_volatile))) return find_or_place(wanted);
  if (kind_of(op) == OpKind::memory) note_write(wanted);
  return place(wanted, loop_frames_.size(), nullptr);
}

// A table's element folds in a checked program too, since lowering picks some formulas by which operands are constant.
Node* Builder::load_constant(const Node& load, bool keeps_faults) {
  const Node* size = load.operands[1];
  const Node* offset = load.operands[2];
  if (!size->is_constant() || !offset->is_constant()) return nullptr;
  const unsigned bytes = bytes_of(load.type);
  const Object* object = program_.object_at(load.operands[0]);
  const bool is_constant = object != nullptr && object->space == Space::constant;
  if (size->immediate < bytes || offset->immediate > size->immediate - bytes)
    return keeps_faults || (program_.flat_addresses && !is_constant) ? nullptr : constant(load.type, 0);
  if (!is_constant) return nullptr;
  std::uint64_t bits = 0;
  std::memcpy(&bits, object->bytes.data() + offset->immediate, bytes);
  return constant(load.type, bits);
}

// An equal load is reused only if nothing has been written since that could reach its object. A fence, an atomic and a
// volatile load count as writes to everything.
Node* Builder::find_or_place(Node& wanted) {
  const bool movable = is_movable(program_, wanted);
  if (wanted.operands.size() > 3) return place(wanted, loop_frames_.size(), nullptr);
  std::array<std::uint64_t, 3> ids{};
  std::size_t loop_depth = movable ? 0 : loop_frames_.size();
  for (std::size_t i = 0; i < wanted.operands.size(); ++i) {
    ids[i] = wanted.operands[i]->id + 1;
    loop_depth = std::max<std::size_t>(loop_depth, wanted.operands[i]->loop_depth);
  }
  const std::uint64_t kind = static_cast<int>(wanted.op) | static_cast<int>(wanted.type) << 8 | wanted.flags << 16;
  const Key key{kind | ids[0] << 32, ids[1] | ids[2] << 32, wanted.immediate,
                movable ? 0 : last_write_to(wanted.operands[0])};
  if (const auto found = values_.find(key); found != values_.end()) return found->second;
  return place(wanted, std::min(loop_depth, loop_frames_.size()), &key);
}

// An open construct is not yet in its parent's sequence, so appending there puts a node just before it.
Node* Builder::place(Node& wanted, std::size_t loop_depth, const Key* key) {
  Node* node = program_.make(wanted.op, wanted.type, std::move(wanted.operands), wanted.immediate);
  node->flags = wanted.flags;
  node->location = location;
  node->loop_depth = loop_depth;
  if (!reachable()) return node;
  Frame& frame = loop_depth < loop_frames_.size() ? frames_[loop_frames_[loop_depth] - 1] : frames_.back();
  frame.sequence->push_back(node);
  if (key != nullptr) {
    values_.emplace(*key, node);
    frame.known.push_back(*key);
  }
  return node;
}

std::uint64_t Builder::last_write_to(const Node* base) const {
  const Object* object = program_.object_at(base);
  if (object == nullptr || object->aliased) return last_write_;
  const auto found = last_write_by_object_.find(base->immediate);
  return std::max(last_write_anywhere_, found == last_write_by_object_.end() ? 0 : found->second);
}

void Builder::note_write(const Node& node) {
  ++last_write_;
  const Object* object = node.op == Op::store ? program_.object_at(node.operands[0]) : nullptr;
  if (object != nullptr && !object->aliased) {
    last_write_by_object_[node.operands[0]->immediate] = last_write_;
  } else {
    last_write_anywhere_ = last_write_;
  }
}

Address Builder::allocate(Object object) {
  Node* base = program_.add_object(std::move(object));
  return {base, program_.size_of(base), i64(0)};
}

Address Builder::displace(const Address& address, Node* bytes) {
  return {address.base, address.size, binary(Op::add, address.offset, bytes)};
}

Address Builder::element(const Address& array, Node* index, std::uint64_t stride) {
  if (bits_of(index->type) < 32) index = resize(index, Type::i32, true);
  return displace(array, binary(Op::mul, resize(index, Type::i64, true), i64(stride)));
}

Node* Builder::load(Type type, const Address& address, Flags flags) {
  return emit(Op::load, type, {address.base, address.size, address.offset}, 0, flags);
}

void Builder::store(const Address& address, Node* value, Flags flags) {
  emit(Op::store, Type::none, {address.base, address.size, address.offset, value}, 0, flags);
}

}  // namespace spry::ir
