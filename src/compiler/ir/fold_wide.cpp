// Kernels count in 64 bits, which take twice the registers and which vectors can hardly multiply, compare or divide.
// Most such values are 32-bit ones in disguise. An operation is narrowed only where its operands' bounds or extensions
// show that they fit, or where the low half of the result is all that is used.
#include <algorithm>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/fold.hpp"

namespace spry::ir {
namespace {

constexpr int deepest = 4;
constexpr unsigned half = 32;

bool keeps_low_bits(const Node* node) {
  return (node->op >= Op::add && node->op <= Op::mul) || (node->op >= Op::bit_and && node->op <= Op::bit_xor);
}

/// Whether a tree of operations on low bits is small enough to be built again at another width.
bool is_shallow(const Node* node, int depth) {
  if (!keeps_low_bits(node)) return true;
  return depth > 0 && is_shallow(node->operands[0], depth - 1) && is_shallow(node->operands[1], depth - 1);
}

Node* low_half(Builder& builder, Node* x) { return builder.resize(x, Type::i32, false); }

/// Of a value whose low half is zero, if that follows from how it was made.
Node* high_half(Builder& builder, Node* x, int depth = deepest) {
  if (x->is_constant()) return builder.i32(x->immediate >> half);
  if (depth == 0 || x->op < Op::add || x->op > Op::mul) return nullptr;
  Node* a = x->operands[0];
  Node* b = x->operands[1];
  if (x->op == Op::mul && a->zeros < half) std::swap(a, b);
  Node* first = a->zeros >= half ? high_half(builder, a, depth - 1) : nullptr;
  if (first == nullptr) return nullptr;
  Node* second = x->op == Op::mul ? low_half(builder, b) : high_half(builder, b, depth - 1);
  return second != nullptr ? builder.binary(x->op, first, second) : nullptr;
}

// `x << 32 >> 32` is how LLVM extends a low half.
Node* fold_shift(Builder& builder, Op op, Node* x, unsigned count) {
  if (op == Op::lshr && count >= half && x->op == Op::add) {
    const auto [low, high] =
        std::minmax(x->operands[0], x->operands[1], [](Node* a, Node* b) { return a->zeros < b->zeros; });
    if (high->zeros >= half && low->max >> half == 0) x = high;
  }
  Node* high = x->zeros >= half ? high_half(builder, x) : nullptr;
  if (high == nullptr) return nullptr;
  if (count > half) high = builder.binary(op, high, builder.i32(count - half));
  return builder.binary(Op::shl, builder.resize(high, Type::i64, op == Op::ashr),
                        builder.i64(count < half ? half - count : 0));
}

bool is_signed_half(const Node* x) {
  if (x->is_constant()) return sign_extend(x->immediate, Type::i32) == x->signed_value();
  return x->op == Op::sext || x->max >> (half - 1) == 0;
}

bool is_unsigned_half(const Node* x) { return x->max >> half == 0; }

Node* fold_comparison(Builder& builder, Op op, Node* a, Node* b) {
  // Signed comparisons of unsigned halves have become unsigned ones.
  if ((is_signed_half(a) && is_signed_half(b)) || (is_unsigned_half(a) && is_unsigned_half(b)))
    return builder.binary(op, low_half(builder, a), low_half(builder, b));
  // An index against a count from the arguments, which is clamped once for all lanes.
  const auto is_count = [&](const Node* x) { return x->op == Op::load && x->operands[2]->is_constant(); };
  const auto is_index = [&](const Node* x) { return x->op == Op::sext && x->is_non_negative(); };
  if (op > Op::ule || !((is_index(a) && is_count(b)) || (is_count(a) && is_index(b)))) return nullptr;
  const auto clamped = [&](Node* x) { return low_half(builder, builder.binary(Op::umin, x, builder.i64(1U << 31))); };
  return builder.binary(op, clamped(a), clamped(b));
}

}  // namespace

Node* fold_narrowing(Builder& builder, Type type, Node* x) {
  if (x->type != Type::i64 || !keeps_low_bits(x) || !is_shallow(x, deepest)) return nullptr;
  return builder.binary(x->op, builder.resize(x->operands[0], type, false),
                        builder.resize(x->operands[1], type, false));
}

Node* fold_wide(Builder& builder, Op op, Node* a, Node* b) {
  if (is_comparison(op)) return fold_comparison(builder, op, a, b);
  const auto in_halves = [&](bool is_signed) {
    return builder.resize(builder.binary(op, low_half(builder, a), low_half(builder, b)), Type::i64, is_signed);
  };
  switch (op) {
    case Op::lshr:
    case Op::ashr:
      if (!b->is_constant()) return nullptr;
      if (b->immediate < half && (op == Op::lshr ? is_unsigned_half(a) : is_signed_half(a)))
        return in_halves(op == Op::ashr);
      return fold_shift(builder, op, a, b->immediate % 64);
    case Op::bit_and: return is_unsigned_half(a) || is_unsigned_half(b) ? in_halves(false) : nullptr;
    case Op::bit_or:
    case Op::bit_xor:
    case Op::udiv:
    case Op::urem:
    case Op::umin:
    case Op::umax: return is_unsigned_half(a) && is_unsigned_half(b) ? in_halves(false) : nullptr;
    case Op::smin:
    case Op::smax: return is_signed_half(a) && is_signed_half(b) ? in_halves(true) : nullptr;
    default: return nullptr;
  }
}

}  // namespace spry::ir
