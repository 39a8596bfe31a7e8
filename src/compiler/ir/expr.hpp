// Arithmetic notation for building IR, for code that is mostly formulas.
//
// An operator picks the float or the integer operation by its left operand's type, and a literal takes that type.
// Integer division, comparison, `>>`, `min` and `max` are signed; the unsigned ones go through `apply`.
//
// As in C, a float product is fused with the sum that it is written in, and never once it has a name. That depends on
// the formula alone, so no later pass can change how a value is rounded.
#pragma once

#include <concepts>
#include <type_traits>

#include "compiler/ir/builder.hpp"

namespace spry::ir {

class Expr {
 public:
  Expr(Builder& builder, Node* node) : builder_(&builder), node_(node) {}

  operator Node*() const { return node_; }
  [[nodiscard]] Node* node() const { return node_; }
  [[nodiscard]] Type type() const { return node_->type; }
  [[nodiscard]] Builder& builder() const { return *builder_; }

  /// Another value, as an expression of the same builder.
  [[nodiscard]] Expr like(Node* other) const { return {*builder_, other}; }
  [[nodiscard]] Expr like(const Expr& other) const { return other; }
  template <class Number>
    requires std::is_arithmetic_v<Number>
  [[nodiscard]] Expr like(Number literal) const {
    return like(is_float(type()) ? builder_->real(type(), static_cast<double>(literal))
                                 : builder_->constant(type(), static_cast<std::int64_t>(literal)));
  }

  [[nodiscard]] Expr apply(Op op) const { return like(builder_->unary(op, node_)); }
  template <class Other>
  [[nodiscard]] Expr apply(Op op, const Other& other, Flags flags = 0) const {
    return like(builder_->binary(op, node_, like(other), flags));
  }
  [[nodiscard]] Expr convert(Op op, Type to, Flags flags = 0) const {
    return like(builder_->convert(op, to, node_, flags));
  }
  [[nodiscard]] Expr resize(Type to, bool is_signed = false) const {
    return like(builder_->resize(node_, to, is_signed));
  }
  [[nodiscard]] Expr as_integer() const { return convert(Op::bitcast, integer_type(bits_of(type()))); }
  [[nodiscard]] Expr as_float() const { return convert(Op::bitcast, float_type(bits_of(type()))); }

  [[nodiscard]] Expr times(const Expr& other) const {
    Expr product = apply(is_float(type()) ? Op::fmul : Op::mul, other);
    if (is_float(type()) && (builder_->float_flags & flag::exact) == 0) product.factors_ = {node_, other};
    return product;
  }
  /// Whether it came from `times`, even if that was folded, and may be fused with a sum.
  [[nodiscard]] bool can_fuse() const { return factors_[0] != nullptr && (builder_->float_flags & flag::exact) == 0; }
  [[nodiscard]] Expr fused_with(const Expr& addend, bool negates = false) const {
    Node* first = negates ? builder_->unary(Op::fneg, factors_[0]) : factors_[0];
    return like(builder_->emit(Op::fma, type(), {first, factors_[1], addend}));
  }

 private:
  Builder* builder_;
  Node* node_;
  std::array<Node*, 2> factors_{};
};

template <class A, class B>
concept AnyExpr = std::same_as<A, Expr> || std::same_as<B, Expr>;

template <class A, class B>
  requires AnyExpr<A, B>
Expr combine(Op integer, Op real, const A& a, const B& b) {
  if constexpr (std::same_as<A, Expr>) {
    return a.apply(is_float(a.type()) ? real : integer, b);
  } else {
    return combine(integer, real, b.like(a), b);
  }
}

#define SPRY_IR_BINARY(name, integer, real, left, right) \
  template <class A, class B>                            \
    requires AnyExpr<A, B>                               \
  Expr name(const A& a, const B& b) {                    \
    return combine(Op::integer, Op::real, left, right);  \
  }
SPRY_IR_BINARY(operator/, sdiv, fdiv, a, b)
SPRY_IR_BINARY(operator&, bit_and, bit_and, a, b)
SPRY_IR_BINARY(operator|, bit_or, bit_or, a, b)
SPRY_IR_BINARY(operator^, bit_xor, bit_xor, a, b)
SPRY_IR_BINARY(operator<<, shl, shl, a, b)
SPRY_IR_BINARY(operator>>, ashr, ashr, a, b)
SPRY_IR_BINARY(operator<, slt, flt, a, b)
SPRY_IR_BINARY(operator<=, sle, fle, a, b)
SPRY_IR_BINARY(operator>, slt, flt, b, a)
SPRY_IR_BINARY(operator>=, sle, fle, b, a)
SPRY_IR_BINARY(equal, eq, feq, a, b)
SPRY_IR_BINARY(min, smin, fmin, a, b)
SPRY_IR_BINARY(max, smax, fmax, a, b)
#undef SPRY_IR_BINARY

template <class A, class B>
  requires AnyExpr<A, B>
Expr operator*(const A& a, const B& b) {
  if constexpr (std::same_as<A, Expr>) {
    return a.times(a.like(b));
  } else {
    return b.like(a).times(b);
  }
}

// In these two, a type is deduced as plain `Expr` only for a temporary.
template <class A, class B>
  requires AnyExpr<std::remove_cvref_t<A>, std::remove_cvref_t<B>>
Expr operator+(A&& a, B&& b) {
  if constexpr (std::same_as<B, Expr>) {
    if (b.can_fuse()) return b.fused_with(b.like(a));
  }
  if constexpr (std::same_as<A, Expr>) {
    if (a.can_fuse()) return a.fused_with(a.like(b));
  }
  return combine(Op::add, Op::fadd, a, b);
}

template <class A, class B>
  requires AnyExpr<std::remove_cvref_t<A>, std::remove_cvref_t<B>>
Expr operator-(A&& a, B&& b) {
  if constexpr (std::same_as<B, Expr>) {
    if (b.can_fuse()) return b.fused_with(b.like(a), /*negates=*/true);
  }
  if constexpr (std::same_as<A, Expr>) {
    if (a.can_fuse()) return a.fused_with(a.like(b).apply(Op::fneg));
  }
  return combine(Op::sub, Op::fsub, a, b);
}

inline Expr operator-(const Expr& a) { return is_float(a.type()) ? a.apply(Op::fneg) : 0 - a; }
inline Expr operator~(const Expr& a) { return a ^ -1; }
inline Expr operator!(const Expr& a) { return ~a; }
inline Expr abs(const Expr& a) { return is_float(a.type()) ? a.apply(Op::fabs) : max(a, -a); }
inline Expr sqrt(const Expr& a) { return a.apply(Op::sqrt); }
inline Expr floor(const Expr& a) { return a.apply(Op::floor); }
inline Expr is_nan(const Expr& a) { return !equal(a, a); }

/// A NaN gives `low`.
template <class Low, class High>
Expr clamp(const Expr& a, const Low& low, const High& high) {
  return min(max(a, low), high);
}

template <class B, class C>
Expr fma(const Expr& a, const B& b, const C& c) {
  return a.like(a.builder().emit(Op::fma, a.type(), {a, a.like(b), a.like(c)}));
}

template <class A, class B>
  requires AnyExpr<A, B>
Expr select(const Expr& condition, const A& a, const B& b) {
  if constexpr (std::same_as<A, Expr>) {
    return a.like(a.builder().select(condition, a, a.like(b)));
  } else {
    return select(condition, b.like(a), b);
  }
}

}  // namespace spry::ir
