#include "frontend/hlsl/condition.hpp"

#include <cstdlib>
#include <map>

#include "spirv/arithmetic.hpp"

namespace spry::frontend::hlsl {
namespace {

class ConditionReader {
 public:
  ConditionReader(std::span<const Token> tokens, const Location& at) : rest_(tokens), at_(at) {}

  std::uint64_t whole() {
    const std::uint64_t value = choice(0);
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

  std::uint64_t choice(int depth) {
    const std::uint64_t test = operation(1, depth);
    if (!accept("?")) return test;
    const std::uint64_t yes = choice(depth + 1);
    if (!accept(":")) refuse();
    const std::uint64_t no = choice(depth + 1);
    return test != 0 ? yes : no;
  }

  std::uint64_t operation(int lowest, int depth) {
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
    std::uint64_t left = term(depth);
    while (!rest_.empty() && precedence_of(rest_[0].text) >= lowest) {
      const std::string_view sign = rest_[0].text;
      accept(sign);
      spirv::Number sides[] = {{wide, left}, {wide, operation(precedence_of(sign) + 1, depth)}};
      for (spirv::Number& side : sides) {
        if (sign == "&&" || sign == "||") side.bits = side.bits != 0 ? 1 : 0;
      }
      left = *spirv::evaluate(opcodes.at(sign), wide, sides);
    }
    return left;
  }

  std::uint64_t term(int depth) {
    constexpr int deepest = 8192;
    if (depth > deepest) fail(at_, "this condition is nested deeper than the limit of {}", deepest);
    if (accept("!")) return term(depth + 1) == 0 ? 1 : 0;
    if (accept("~")) return ~term(depth + 1);
    if (accept("-")) return 0 - term(depth + 1);
    if (accept("+")) return term(depth + 1);
    if (accept("(")) {
      const std::uint64_t value = choice(depth + 1);
      if (!accept(")")) refuse();
      return value;
    }
    if (rest_.empty()) refuse();
    const Token& token = rest_[0];
    accept(token.text);
    if (token.kind == Token::Kind::name) return token.text == "true" ? 1 : 0;
    if (token.kind != Token::Kind::number || token.text.find('.') != std::string_view::npos) refuse();
    return std::strtoull(std::string(token.text).c_str(), nullptr, 0);
  }

  std::span<const Token> rest_;
  Location at_;
};

}  // namespace

bool condition_holds(std::span<const Token> tokens, const Location& at) {
  return ConditionReader(tokens, at).whole() != 0;
}

}  // namespace spry::frontend::hlsl
