// Arithmetic, comparisons and bit operations, which all go component by component.
#include <algorithm>
#include <cmath>

#include "compiler/lower/conversion.hpp"
#include "compiler/lower/formulas.hpp"
#include "spirv/recent.hpp"

namespace spry::compiler {
namespace {

template <Op op>
Expr swapped(const Exprs& x) {
  return x[1].apply(op, x[0]);
}

template <Expr (*function)(const Exprs&)>
Expr negated(const Exprs& x) {
  return !function(x);
}

template <Op op>
Expr shift(const Exprs& x) {
  return x[0].apply(op, x[1].resize(x[0].type()));
}

Expr less_or_greater(const Exprs& x) { return (x[0] < x[1]) | (x[0] > x[1]); }

Expr unordered(const Exprs& x) { return is_nan(x[0]) | is_nan(x[1]); }

/// Takes the divisor's sign.
Expr signed_modulo(const Exprs& x) {
  const Node* divisor = x[1];
  if (divisor->is_constant() && divisor->signed_value() > 0 && (divisor->immediate & (divisor->immediate - 1)) == 0) {
    return x[0] & (x[1] - 1);
  }
  const Expr remainder = x[0].apply(Op::srem, x[1]);
  if (x[0].node()->is_non_negative() && divisor->is_non_negative()) return remainder;
  return select(((remainder ^ x[1]) < 0) & !equal(remainder, 0), remainder + x[1], remainder);
}

// Unfused, so that an exact multiple of a divisor such as 0.1 leaves zero rather than a rounding error below it.
template <Op rounding>
Expr float_remainder(const Exprs& x) {
  return x[0].apply(Op::fsub, x[1].apply(Op::fmul, (x[0] / x[1]).apply(rounding), ir::flag::exact), ir::flag::exact);
}

/// Halves go through doubles, in which their product is exact, since a float's sum could round twice.
Expr fused_multiply_add(const Exprs& x) {
  const Type type = x[0].type() == Type::f16 ? Type::f64 : x[0].type();
  const Exprs wide = convert_each(x, type);
  const Expr sum = x[0].like(x[0].builder().emit(Op::fma, type, {wide[0], wide[1], wide[2]}, 0, ir::flag::exact));
  return convert_number(sum, {x[0].type()});
}

/// `count` ones; it may be the whole width.
Expr low_ones(const Expr& count) {
  return select(count.apply(Op::ult, ir::bits_of(count.type())), (count.like(1) << count) - 1, -1);
}

Expr insert_bits(const Exprs& x) {
  const Expr offset = x[2].resize(x[0].type());
  const Expr field = low_ones(x[3].resize(x[0].type())) << offset;
  return (x[0] & ~field) | ((x[1] << offset) & field);
}

Expr extract_unsigned(const Exprs& x) {
  return x[0].apply(Op::lshr, x[1].resize(x[0].type())) & low_ones(x[2].resize(x[0].type()));
}

Expr extract_signed(const Exprs& x) {
  const Expr count = x[2].resize(x[0].type());
  const Expr spare = ir::bits_of(count.type()) - count;
  return select(equal(count, 0), 0, (x[0] << (spare - x[1].resize(count.type()))) >> spare);
}

struct ArithmeticRow {
  spv::Op opcode;
  Expr (*function)(const Exprs&);
};

constexpr ArithmeticRow arithmetic_rows[] = {
    {spv::OpIAdd, binary<Op::add>},
    {spv::OpISub, binary<Op::sub>},
    {spv::OpIMul, binary<Op::mul>},
    {spv::OpUDiv, binary<Op::udiv>},
    {spv::OpSDiv, binary<Op::sdiv>},
    {spv::OpUMod, binary<Op::urem>},
    {spv::OpSRem, binary<Op::srem>},
    {spv::OpSMod, signed_modulo},
    {spv::OpSNegate, [](const Exprs& x) { return -x[0]; }},
    {spv::OpFAdd, binary<Op::fadd>},
    {spv::OpFSub, binary<Op::fsub>},
    {spv::OpFMul, binary<Op::fmul>},
    {spv::OpVectorTimesScalar, binary<Op::fmul>},
    {spv::OpMatrixTimesScalar, binary<Op::fmul>},
    {spv::OpFDiv, binary<Op::fdiv>},
    {spv::OpFRem, float_remainder<Op::trunc>},
    {spv::OpFMod, float_remainder<Op::floor>},
    {spirv::recent::op_fma, fused_multiply_add},
    {spv::OpFNegate, unary<Op::fneg>},
    {spv::OpShiftLeftLogical, shift<Op::shl>},
    {spv::OpShiftRightLogical, shift<Op::lshr>},
    {spv::OpShiftRightArithmetic, shift<Op::ashr>},
    {spv::OpBitwiseAnd, binary<Op::bit_and>},
    {spv::OpBitwiseOr, binary<Op::bit_or>},
    {spv::OpBitwiseXor, binary<Op::bit_xor>},
    {spv::OpNot, [](const Exprs& x) { return ~x[0]; }},
    {spv::OpBitFieldInsert, insert_bits},
    {spv::OpBitFieldUExtract, extract_unsigned},
    {spv::OpBitFieldSExtract, extract_signed},
    {spv::OpBitReverse, unary<Op::bit_reverse>},
    {spv::OpLogicalAnd, binary<Op::bit_and>},
    {spv::OpLogicalOr, binary<Op::bit_or>},
    {spv::OpLogicalNotEqual, binary<Op::bit_xor>},
    {spv::OpLogicalEqual, negated<binary<Op::bit_xor>>},
    {spv::OpLogicalNot, [](const Exprs& x) { return !x[0]; }},
    {spv::OpIEqual, binary<Op::eq>},
    {spv::OpINotEqual, binary<Op::ne>},
    {spv::OpULessThan, binary<Op::ult>},
    {spv::OpULessThanEqual, binary<Op::ule>},
    {spv::OpUGreaterThan, swapped<Op::ult>},
    {spv::OpUGreaterThanEqual, swapped<Op::ule>},
    {spv::OpSLessThan, binary<Op::slt>},
    {spv::OpSLessThanEqual, binary<Op::sle>},
    {spv::OpSGreaterThan, swapped<Op::slt>},
    {spv::OpSGreaterThanEqual, swapped<Op::sle>},
    {spv::OpFOrdEqual, binary<Op::feq>},
    {spv::OpFOrdNotEqual, less_or_greater},
    {spv::OpFOrdLessThan, binary<Op::flt>},
    {spv::OpFOrdLessThanEqual, binary<Op::fle>},
    {spv::OpFOrdGreaterThan, swapped<Op::flt>},
    {spv::OpFOrdGreaterThanEqual, swapped<Op::fle>},
    {spv::OpFUnordEqual, negated<less_or_greater>},
    {spv::OpFUnordNotEqual, negated<binary<Op::feq>>},
    {spv::OpFUnordLessThan, negated<swapped<Op::fle>>},
    {spv::OpFUnordLessThanEqual, negated<swapped<Op::flt>>},
    {spv::OpFUnordGreaterThan, negated<binary<Op::fle>>},
    {spv::OpFUnordGreaterThanEqual, negated<binary<Op::flt>>},
    {spv::OpLessOrGreater, less_or_greater},
    {spv::OpOrdered, negated<unordered>},
    {spv::OpUnordered, unordered},
    {spv::OpIsNan, [](const Exprs& x) { return is_nan(x[0]); }},
    {spv::OpIsInf, [](const Exprs& x) { return equal(abs(x[0]), HUGE_VAL); }},
    {spv::OpIsFinite, [](const Exprs& x) { return abs(x[0]) < HUGE_VAL; }},
    {spv::OpSignBitSet, [](const Exprs& x) { return x[0].as_integer() < 0; }},
};

/// An operation whose result is a struct of a low and a high half.
struct PairRow {
  spv::Op opcode;
  Op low;
  Expr (*high)(const Exprs&);
};

constexpr PairRow pair_rows[] = {
    {spv::OpIAddCarry, Op::add,
     [](const Exprs& x) { return select((x[0] + x[1]).apply(Op::ult, x[0]), x[0].like(1), 0); }},
    {spv::OpISubBorrow, Op::sub, [](const Exprs& x) { return select(x[0].apply(Op::ult, x[1]), x[0].like(1), 0); }},
    {spv::OpUMulExtended, Op::mul, binary<Op::umul_high>},
    {spv::OpSMulExtended, Op::mul, binary<Op::smul_high>},
};

Expr combine_all(const Exprs& components, Op op) {
  Expr result = components[0];
  for (const Expr& component : components) result = result.apply(op, component);
  return result.type() == Type::boolean ? result : result < 0;  // LLVM's back end leaves OpenCL's integers as they are.
}

}  // namespace

Componentwise arithmetic_function(spv::Op opcode) {
  const auto* row = std::ranges::find(arithmetic_rows, opcode, &ArithmeticRow::opcode);
  return row == std::end(arithmetic_rows) ? nullptr : row->function;
}

Lowers lower_arithmetic(Lowering& lowering, const Instruction& instruction) {
  if (Lowers fused = lower_contraction(lowering, instruction)) return fused;
  if (const Componentwise function = arithmetic_function(instruction.opcode))
    return lowering.map(instruction.operands, function);
  if (const auto* row = std::ranges::find(pair_rows, instruction.opcode, &PairRow::opcode);
      row != std::end(pair_rows)) {
    Exprs halves = lowering.map(instruction.operands, [&](const Exprs& x) { return x[0].apply(row->low, x[1]); });
    std::ranges::copy(lowering.map(instruction.operands, row->high), std::back_inserter(halves));
    return halves;
  }
  switch (instruction.opcode) {
    case spv::OpAny: return combine_all(lowering.components(instruction.operand(0)), Op::bit_or);
    case spv::OpAll: return combine_all(lowering.components(instruction.operand(0)), Op::bit_and);
    case spv::OpBitCount:
      return lowering.map(instruction.operands, [&](const Exprs& x) {
        return x[0].apply(Op::popcount).resize(lowering.types[instruction.type].scalar);
      });
    default: return std::nullopt;
  }
}

}  // namespace spry::compiler
