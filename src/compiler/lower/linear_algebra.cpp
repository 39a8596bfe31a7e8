// Products of vectors and matrices. A matrix is its columns, one after another.
#include "compiler/lower/lowering.hpp"

namespace spry::compiler {
namespace {

/// `left` has `rows` rows, and as many columns as `right` has rows.
Exprs multiply(const Exprs& left, const Exprs& right, std::size_t rows) {
  const std::size_t inner = left.size() / rows;
  Exprs product;
  for (std::size_t column = 0; column < right.size(); column += inner) {
    for (std::size_t row = 0; row < rows; ++row) {
      Expr sum = left[row] * right[column];
      for (std::size_t k = 1; k < inner; ++k) sum = sum + left[k * rows + row] * right[column + k];
      product.push_back(sum);
    }
  }
  return product;
}

Exprs transpose(const Exprs& matrix, std::size_t rows) {
  Exprs transposed;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t at = row; at < matrix.size(); at += rows) transposed.push_back(matrix[at]);
  }
  return transposed;
}

Expr cofactor(const Exprs& matrix, std::size_t order, std::size_t column, std::size_t row) {
  Exprs rest;
  for (std::size_t at = 0; at < matrix.size(); ++at) {
    if (at / order != column && at % order != row) rest.push_back(matrix[at]);
  }
  const Expr minor = determinant(rest, order - 1);
  return (column + row) % 2 == 0 ? minor : -minor;
}

Expr saturating_add(const Expr& a, const Expr& b, bool is_signed) {
  const Expr sum = a + b;
  if (!is_signed) return select(sum.apply(Op::ult, a), -1, sum);
  const Expr limit = (a >> (ir::bits_of(a.type()) - 1)) ^ (ir::all_ones(a.type()) / 2);
  return select(((a ^ sum) & (b ^ sum)) < 0, limit, sum);
}

Expr integer_dot(Lowering& lowering, const Instruction& instruction, bool first_signed, bool second_signed) {
  const Type type = lowering.types[instruction.type].scalar;
  const auto widened = [&](std::size_t operand, bool is_signed) {
    Exprs components = lowering.components(instruction.operand(operand));
    if (components.size() == 1) components = reinterpret(components, Type::i8);
    for (Expr& component : components) component = component.resize(type, is_signed);
    return components;
  };
  const Expr sum = dot(widened(0, first_signed), widened(1, second_signed));
  const bool accumulates = instruction.opcode >= spv::OpSDotAccSat;
  return accumulates ? saturating_add(sum, lowering.scalar(instruction.operand(2)), first_signed) : sum;
}

}  // namespace

Expr dot(const Exprs& a, const Exprs& b) { return multiply(a, b, 1)[0]; }

Expr determinant(const Exprs& matrix, std::size_t order) {
  if (order == 1) return matrix[0];
  Exprs cofactors;
  for (std::size_t row = 0; row < order; ++row) cofactors.push_back(cofactor(matrix, order, 0, row));
  return dot(Exprs(matrix.begin(), matrix.begin() + order), cofactors);
}

Exprs inverse(const Exprs& matrix, std::size_t order) {
  const Expr scale = 1 / determinant(matrix, order);
  Exprs result;
  for (std::size_t at = 0; at < matrix.size(); ++at)
    result.push_back(cofactor(matrix, order, at % order, at / order) * scale);
  return result;
}

Lowers lower_linear_algebra(Lowering& lowering, const Instruction& instruction) {
  const auto operand = [&](std::size_t i) { return lowering.components(instruction.operand(i)); };
  const auto rows = [&] { return lowering.type_of(instruction.operand(0)).element->length; };
  switch (instruction.opcode) {
    case spv::OpDot:
    case spv::OpVectorTimesMatrix: return multiply(operand(0), operand(1), 1);
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix: return multiply(operand(0), operand(1), rows());
    case spv::OpOuterProduct: return multiply(operand(0), operand(1), operand(0).size());
    case spv::OpTranspose: return transpose(operand(0), rows());
    case spv::OpSDot:
    case spv::OpSDotAccSat: return integer_dot(lowering, instruction, true, true);
    case spv::OpUDot:
    case spv::OpUDotAccSat: return integer_dot(lowering, instruction, false, false);
    case spv::OpSUDot:
    case spv::OpSUDotAccSat: return integer_dot(lowering, instruction, true, false);
    default: return std::nullopt;
  }
}

}  // namespace spry::compiler
