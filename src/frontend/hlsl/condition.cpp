#include "frontend/hlsl/condition.hpp"

#include <cstdlib>
#include <map>

#include "spirv/arithmetic.hpp"

namespace spry::frontend::hlsl {
namespace {

/// As in C, a number has 64 bits, and an operation is unsigned if either operand is.
struct Integer {
  std::uint64_t bits = 0;
  bool is_unsigned = false;
};

spv::Op unsigned_form(spv::Op opcode) {
  switch (opcode) {
    case spv::OpSLessThan: return spv::OpULessThan;
    case spv::OpSGreaterThan: return spv::OpUGreaterThan;
    case spv::OpSLessThanEqual: return spv::OpULessThanEqual;
    case spv::OpSGreaterThanEqual: return spv::OpUGreaterThanEqual;
    case spv::OpShiftRightArithmetic: return spv::OpShiftRightLogical;
    case spv::OpSDiv: return spv::OpUDiv;
    case spv::OpSRem: return spv::OpUMod;
    default: return opcode;
  }
}

class ConditionReader {
 public:
  ConditionReader(std::span<const Token> tokens, const Location& at) : rest_(tokens), at_(at) {}

  std::uint64_t whole() {
    const std::uint64_t value = choice(0).bits;
    if (!rest_.empty()) refuse();
    return value;
  }

 private:
  bool accept(std::string_view text) {
    if (rest_.empty() || rest_[0].text != text) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  [[noreturn]] void refuse() const { fail(at_, "this condition is not an expression of integers"); }

  Integer choice(int depth) {
    const Integer test = operation(1, depth);
    if (!accept("?")) return test;
    const Integer yes = choice(depth + 1);
    if (!accept(":")) refuse();
    const Integer no = choice(depth + 1);
    return {test.bits != 0 ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
  }

  Integer operation(int lowest, int depth) {
    static const std::map<std::string_view, spv::Op> opcodes = {{"||", spv::OpLogicalOr},
                                                                {"&&", spv::OpLogicalAnd},
                                                                {"|", spv::OpBitwiseOr},
                                                                {"^", spv::OpBitwiseXor},
                                                                {"&", spv::OpBitwiseAnd},
                                                                {"==", spv::OpIEqual},
                                                                {"!=", spv::OpINotEqual},
                                                                {"<", spv::OpSLessThan},
                                                                {">", spv::OpSGreaterThan},
                                                                {"<=", spv::OpSLessThanEqual},
                                                                {">=", spv::OpSGreaterThanEqual},
                                                                {"<<", spv::OpShiftLeftLogical},
                                                                {">>", spv::OpShiftRightArithmetic},
                                                                {"+", spv::OpIAdd},
                                                                {"-", spv::OpISub},
                                                                {"*", spv::OpIMul},
                                                                {"/", spv::OpSDiv},
                                                                {"%", spv::OpSRem}};
    constexpr spirv::NumberType wide{.bits = 64, .is_signed = true};
    Integer left = term(depth);
    while (!rest_.empty() && precedence_of(rest_[0].text) >= lowest) {
      const std::string_view sign = rest_[0].text;
      accept(sign);
      const Integer right = operation(precedence_of(sign) + 1, depth);
      spirv::Number sides[] = {{wide, left.bits}, {wide, right.bits}};
      for (spirv::Number& side : sides) {
        if (sign == "&&" || sign == "||") side.bits = side.bits != 0 ? 1 : 0;
      }
      const bool is_unsigned = left.is_unsigned || (right.is_unsigned && sign != "<<" && sign != ">>");
      const spv::Op opcode = is_unsigned ? unsigned_form(opcodes.at(sign)) : opcodes.at(sign);
      const bool gives_truth = opcode >= spv::OpLogicalOr && opcode <= spv::OpSLessThanEqual;
      left = {*spirv::evaluate(opcode, wide, sides), is_unsigned && !gives_truth};
    }
    return left;
  }

  Integer term(int depth) {
    constexpr int deepest = 8192;
    if (depth > deepest) fail(at_, "this condition is nested deeper than the limit of {}", deepest);
    if (accept("!")) return {term(depth + 1).bits == 0};
    if (const bool negates = accept("-"); negates || accept("~")) {
      const Integer operand = term(depth + 1);
      return {negates ? 0 - operand.bits : ~operand.bits, operand.is_unsigned};
    }
    if (accept("+")) return term(depth + 1);
    if (accept("(")) {
      const Integer value = choice(depth + 1);
      if (!accept(")")) refuse();
      return value;
    }
    if (rest_.empty()) refuse();
    const Token& token = rest_[0];
    accept(token.text);
    if (token.kind == Token::Kind::name) return {token.text == "true"};
    if (token.kind != Token::Kind::number || token.text.find('.') != std::string_view::npos) refuse();
    const std::uint64_t bits = std::strtoull(std::string(token.text).c_str(), nullptr, 0);
    return {bits, bits > INT64_MAX || token.text.find_first_of("uU") != std::string_view::npos};
  }

  std::span<const Token> rest_;
  Location at_;
};

}  // namespace

bool condition_holds(std::span<const Token> tokens, const Location& at) {
  return ConditionReader(tokens, at).whole() != 0;
}

}  // namespace spry::frontend::hlsl
