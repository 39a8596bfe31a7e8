#include "compiler/ir/fold.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/evaluate.hpp"

namespace spry::ir {
namespace {

/// Whether a node is `x OP constant`.
bool with_constant(const Node* node, Op op) { return node->op == op && node->operands[1]->is_constant(); }

bool is_not(const Node* node) {
  return node->type == Type::boolean && node->op == Op::bit_xor && node->operands[1]->is_constant(1);
}

bool is_complement(const Node* node) {
  return node->op == Op::bit_xor && node->operands[1]->is_constant(all_ones(node->type));
}

/// Whether all of one value's bits are lower than all of another's.
bool is_below(const Node* low, const Node* high) { return low->max <= low_bits(high->zeros); }

Node* negate_comparison(Builder& builder, const Node* comparison) {
  if (!is_comparison(comparison->op)) return nullptr;
  Node* a = comparison->operands[0];
  Node* b = comparison->operands[1];
  switch (comparison->op) {
    case Op::eq: return builder.binary(Op::ne, a, b);
    case Op::ne: return builder.binary(Op::eq, a, b);
    case Op::ult: return builder.binary(Op::ule, b, a);
    case Op::ule: return builder.binary(Op::ult, b, a);
    case Op::slt: return builder.binary(Op::sle, b, a);
    case Op::sle: return builder.binary(Op::slt, b, a);
    default: return nullptr;
  }
}

Node* fold_with_constant(Builder& builder, Op op, Node* x, Node* constant) {
  const Type type = x->type;
  const std::uint64_t value = constant->immediate;
  const auto apply = [&](Op other, std::uint64_t bits) {
    return builder.binary(other, x, builder.constant(type, bits));
  };
  if (kind_of(op) == OpKind::commutative && !is_comparison(op) && op != Op::umul_high && op != Op::smul_high) {
    if (value == identity_of(op, type)) return x;
    if (with_constant(x, op)) return builder.binary(op, x->operands[0], builder.binary(op, x->operands[1], constant));
  }
  const std::uint64_t count = value % bits_of(type);
  switch (op) {
    case Op::sub: return apply(Op::add, 0 - value);
    case Op::mul:
      if (value == 0) return constant;
      if (!with_constant(x, Op::add)) return nullptr;
      return builder.binary(Op::add, builder.binary(Op::mul, x->operands[0], constant),
                            builder.binary(Op::mul, x->operands[1], constant));
    case Op::udiv:
      if (x->max < value) return builder.constant(type, 0);
      return value == 0 ? x : std::has_single_bit(value) ? apply(Op::lshr, std::countr_zero(value)) : nullptr;
    case Op::urem: return x->max < value ? x : std::has_single_bit(value) ? apply(Op::bit_and, value - 1) : nullptr;
    case Op::sdiv: return value <= 1 ? x : nullptr;
    case Op::shl: return apply(Op::mul, 1ULL << count);
    case Op::lshr: return count == 0 ? x : x->max >> count == 0 ? builder.constant(type, 0) : nullptr;
    case Op::ashr: return count == 0 ? x : nullptr;
    case Op::bit_and: {
      const std::uint64_t possible = low_bits(std::bit_width(x->max)) & ~low_bits(x->zeros);
      return (possible & value) == 0 ? builder.constant(type, 0) : (possible & ~value) == 0 ? x : nullptr;
    }
    case Op::bit_or: return value == all_ones(type) ? constant : nullptr;
    case Op::bit_xor: return type == Type::boolean ? negate_comparison(builder, x) : nullptr;
    case Op::umin: return x->max <= value ? x : nullptr;
    case Op::ult: return x->max < value ? builder.boolean(true) : value == 0 ? builder.boolean(false) : nullptr;
    case Op::ule: return x->max <= value ? builder.boolean(true) : apply(Op::ult, value + 1);
    case Op::slt: return x->is_non_negative() && constant->signed_value() <= 0 ? builder.boolean(false) : nullptr;
    case Op::eq:
    case Op::ne:
      if (x->max < value) return builder.boolean(op == Op::ne);
      if (x->op != Op::select || !x->operands[1]->is_constant() || !x->operands[2]->is_constant()) return nullptr;
      return builder.select(x->operands[0], builder.binary(op, x->operands[1], constant),
                            builder.binary(op, x->operands[2], constant));
    default: return nullptr;
  }
}

Node* fold_same_operands(Builder& builder, Op op, Node* x) {
  switch (op) {
    case Op::sub:
    case Op::bit_xor: return builder.constant(x->type, 0);
    case Op::bit_and:
    case Op::bit_or:
    case Op::umin:
    case Op::umax:
    case Op::smin:
    case Op::smax: return x;
    case Op::eq:
    case Op::ule:
    case Op::sle: return builder.boolean(true);
    case Op::ne:
    case Op::ult:
    case Op::slt: return builder.boolean(false);
    default: return nullptr;
  }
}

/// The unsigned twin of a signed operation, which knows more about its result's bounds.
Op unsigned_twin(Op op) {
  switch (op) {
    case Op::sdiv: return Op::udiv;
    case Op::srem: return Op::urem;
    case Op::ashr: return Op::lshr;
    case Op::smin: return Op::umin;
    case Op::smax: return Op::umax;
    case Op::slt: return Op::ult;
    case Op::sle: return Op::ule;
    default: return op;
  }
}

// Each rule holds in wrapping arithmetic, or follows from `max` and `zeros`. None counts on a sum not overflowing.
Node* fold_integer(Builder& builder, Op op, Node* a, Node* b, Flags flags) {
  if (a->type == Type::boolean && is_comparison(op)) {
    Node* differ = builder.binary(Op::bit_xor, a, b);
    return op == Op::ne ? differ : builder.logical_not(differ);
  }
  if (unsigned_twin(op) != op && a->is_non_negative() && b->is_non_negative()) {
    return builder.binary(unsigned_twin(op), a, b);
  }
  if (a == b) {
    if (Node* folded = fold_same_operands(builder, op, a)) return folded;
  }
  const bool is_kernel = builder.program().is_kernel;
  // LLVM writes a sum without carries as an `or`, and `b - a - 1` with a complement.
  if (is_kernel && op == Op::bit_or && is_integer(a->type) && (is_below(a, b) || is_below(b, a)))
    return builder.binary(Op::add, a, b);
  if (is_kernel && op == Op::add && (is_complement(a) || is_complement(b))) {
    if (is_complement(a)) std::swap(a, b);
    return builder.binary(Op::add, builder.binary(Op::sub, a, b->operands[0], flags), b->operands[1]);
  }
  if (Node* folded = b->is_constant() ? fold_with_constant(builder, op, a, b) : nullptr) return folded;
  if (Node* folded = is_kernel && a->type == Type::i64 ? fold_wide(builder, op, a, b) : nullptr) return folded;
  if (b->is_constant()) return nullptr;
  if (a->is_constant() && (op == Op::ult || op == Op::ule)) {
    if (op == Op::ule && a->immediate == 0) return builder.boolean(true);
    if (b->max < a->immediate + (op == Op::ult && a->immediate != ~0ULL ? 1 : 0)) return builder.boolean(false);
  }
  if (op == Op::add || op == Op::sub) {
    if (with_constant(a, Op::add))
      return builder.binary(Op::add, builder.binary(op, a->operands[0], b, flags), a->operands[1]);
    if (with_constant(b, Op::add))
      return builder.binary(op, builder.binary(op, a, b->operands[0], flags), b->operands[1]);
  }
  if (op == Op::sub && a->op == Op::add && a->operands[0] == b) return a->operands[1];
  if (op == Op::sub && a->op == Op::add && a->operands[1] == b) return a->operands[0];
  return nullptr;
}

// Only what leaves every result's bits as they are, since a checked program folds at other times.
Node* fold_float(Builder& builder, Op op, Node* a, Node* b, Flags flags) {
  if (!b->is_constant()) return nullptr;
  const double value = float_value(b->type, b->immediate);
  if (value == 1 && (op == Op::fmul || op == Op::fdiv)) return a;
  if (op != Op::fdiv) return nullptr;
  int exponent = 0;
  const bool has_exact_inverse = std::fabs(std::frexp(value, &exponent)) == 0.5 && std::abs(exponent) < 14;
  return has_exact_inverse ? builder.binary(Op::fmul, a, builder.real(a->type, 1 / value), flags) : nullptr;
}

Node* fold_select(Builder& builder, Node* condition, Node* a, Node* b) {
  if (condition->is_constant()) return condition->immediate != 0 ? a : b;
  if (a == b) return a;
  if (is_not(condition)) return builder.select(condition->operands[0], b, a);
  if (a->type != Type::boolean) return nullptr;
  // `a || b` reaches here as a branch on `!a` whose other side gives `a`.
  if (const Node* opposite = negate_comparison(builder, condition); opposite == a || opposite == b) {
    return builder.select(condition, opposite == a ? builder.boolean(false) : a,
                          opposite == b ? builder.boolean(true) : b);
  }
  if (b->is_constant(0) || b == condition) return builder.binary(Op::bit_and, condition, a);
  if (a->is_constant(1) || a == condition) return builder.binary(Op::bit_or, condition, b);
  if (a->is_constant(0)) return builder.binary(Op::bit_and, builder.logical_not(condition), b);
  if (b->is_constant(1)) return builder.binary(Op::bit_or, builder.logical_not(condition), a);
  return nullptr;
}

Node* fold_conversion(Builder& builder, Op op, Type type, Node* x) {
  const bool extended = x->op == Op::zext || x->op == Op::sext;
  switch (op) {
    case Op::bitcast:
      return x->type == type ? x : x->op == Op::bitcast ? builder.convert(op, type, x->operands[0]) : nullptr;
    case Op::float_convert: return x->type == type ? x : nullptr;
    case Op::narrow:
      if (extended) return builder.resize(x->operands[0], type, x->op == Op::sext);
      return builder.program().is_kernel ? fold_narrowing(builder, type, x) : nullptr;
    case Op::signed_to_float:
      return x->op == Op::sext && x->type == Type::i64 ? builder.convert(op, type, x->operands[0]) : nullptr;
    case Op::zext: return x->is_non_negative() ? builder.convert(Op::sext, type, x) : nullptr;
    case Op::sext: return x->op == Op::sext ? builder.convert(op, type, x->operands[0]) : nullptr;
    // Before AVX-512, x86 converts only signed integers in one instruction.
    case Op::unsigned_to_float: return x->is_non_negative() ? builder.convert(Op::signed_to_float, type, x) : nullptr;
    case Op::fneg: return x->op == Op::fneg ? x->operands[0] : nullptr;
    default: return nullptr;
  }
}

}  // namespace

Node* fold(Builder& builder, Op op, Type type, const Nodes& operands, Flags flags) {
  if (std::ranges::all_of(operands, [](const Node* operand) { return operand->is_constant(); })) {
    std::array<std::uint64_t, 3> bits{};
    std::ranges::transform(operands, bits.begin(), &Node::immediate);
    return builder.constant(type, evaluate(op, type, operands[0]->type, std::span(bits).first(operands.size())));
  }
  if (is_look_up(op)) return nullptr;
  if (op == Op::umin && (flags & flag::in_range) != 0)
    return operands[0]->max <= operands[1]->max ? operands[0] : nullptr;
  if (op == Op::select) return fold_select(builder, operands[0], operands[1], operands[2]);
  if (operands.size() == 1) return fold_conversion(builder, op, type, operands[0]);
  if (operands.size() != 2) return nullptr;
  return is_float(operands[0]->type) ? fold_float(builder, op, operands[0], operands[1], flags)
                                     : fold_integer(builder, op, operands[0], operands[1], flags);
}

}  // namespace spry::ir
