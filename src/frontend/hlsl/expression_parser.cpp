#include "frontend/hlsl/expression_parser.hpp"

#include <ranges>
#include <set>

#include "frontend/hlsl/types.hpp"

namespace spry::frontend::hlsl {

const Token& ExpressionParser::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& ExpressionParser::take() {
  if (peek().kind == Token::Kind::end) fail(peek().at, "the source ends too early");
  return tokens_[next_++];
}

bool ExpressionParser::accept(std::string_view text) {
  if (!sees(text)) return false;
  ++next_;
  return true;
}

void ExpressionParser::expect(std::string_view text) {
  if (accept(text)) return;
  if (text == ";" && next_ != 0 && peek().starts_line) fail(tokens_[next_ - 1].at, "expected \";\" after this");
  unexpected(fmt::format("\"{}\"", text));
}

std::string_view ExpressionParser::name() {
  if (sees("operator") && peek(1).kind == Token::Kind::sign && !sees(";", 1) && !sees("=", 1)) {
    needs_dxc(peek().at, "operator overloading, of HLSL 2021,");
  }
  if (!sees_name()) unexpected("a name");
  return take().text;
}

void ExpressionParser::unexpected(std::string_view wanted) const {
  if (peek().kind == Token::Kind::end) fail(peek().at, "expected {}, but the source ends", wanted);
  fail(peek().at, "expected {}, not \"{}\"", wanted, peek().text);
}

bool ExpressionParser::sees_modifier(std::size_t ahead) const {
  static const std::set<std::string_view> modifiers = {"static",
                                                       "const",
                                                       "uniform",
                                                       "extern",
                                                       "volatile",
                                                       "precise",
                                                       "shared",
                                                       "inline",
                                                       "export",
                                                       "groupshared",
                                                       "in",
                                                       "out",
                                                       "inout",
                                                       "row_major",
                                                       "linear",
                                                       "centroid",
                                                       "sample",
                                                       "snorm",
                                                       "nointerpolation",
                                                       "noperspective",
                                                       "column_major",
                                                       "unorm",
                                                       "point",
                                                       "line",
                                                       "lineadj",
                                                       "globallycoherent",
                                                       "triangle",
                                                       "triangleadj",
                                                       "center",
                                                       "vertices",
                                                       "indices",
                                                       "primitives",
                                                       "payload"};
  return modifiers.contains(peek(ahead).text) && (sees_name(ahead + 1) || sees("[", ahead + 1)) &&
         !(sees("[", ahead + 1) && !sees("[", ahead + 2)) && !is_type(peek(ahead).text);
}

bool ExpressionParser::is_type(std::string_view word) const {
  if (!type_names_.contains(word) && !is_built_in_type(word)) return false;
  for (const auto& scope : std::views::reverse(scopes_)) {
    if (const auto found = scope.find(word); found != scope.end()) return found->second;
  }
  return is_built_in_type(word);
}

std::size_t ExpressionParser::type_end(std::size_t ahead) const {
  if (sees("::", ahead) || (sees("unsigned", ahead) && is_type(peek(ahead + 1).text))) ++ahead;
  while (sees_name(ahead) && sees("::", ahead + 1)) ahead += 2;
  if (!sees_name(ahead) || !is_type(peek(ahead).text)) return 0;
  if (!sees("<", ++ahead)) return ahead;
  for (int open = 0; peek(ahead).kind != Token::Kind::end && !sees(";", ahead); ++ahead) {
    open += sees("<", ahead) ? 1 : sees(">", ahead) ? -1 : sees(">>", ahead) ? -2 : 0;
    if (open <= 0) return ahead + 1;
    constexpr int deepest = 64;
    if (open > deepest) fail(peek(ahead).at, "template arguments are nested deeper than the limit of {}", deepest);
  }
  return 0;
}

bool ExpressionParser::sees_cast() const {
  if (!sees("(")) return false;
  std::size_t ahead = 1;
  while (sees_modifier(ahead)) ++ahead;
  ahead = type_end(ahead);
  return ahead != 0 && (sees(")", ahead) || sees("[", ahead));
}

Path ExpressionParser::path() {
  Path parts;
  if (accept("::")) parts.emplace_back();
  do {
    parts.push_back(name());
  } while (accept("::"));
  return parts;
}

void ExpressionParser::close_angle() {
  if (!sees(">>")) return expect(">");
  tokens_[next_].text.remove_prefix(1);
}

TypeName& ExpressionParser::type_name(std::vector<std::string_view>& modifiers) {
  const Nesting nesting(depth_, peek().at);
  while (sees_modifier()) modifiers.push_back(take().text);
  const auto has = [&](std::string_view word) { return std::ranges::count(modifiers, word) != 0; };
  TypeName& type = tree_.types.emplace_back(TypeName{.at = peek().at, .pack_matrix = peek().pack_matrix});
  if (has("row_major")) type.order = MatrixOrder::row_major;
  if (has("column_major")) type.order = MatrixOrder::column_major;
  type.is_unsigned = sees("unsigned") && type_end(1) != 0;
  if (type.is_unsigned) take();
  type.path = path();
  if (sees("<") && !is_built_in_type(type.path.back())) {
    needs_dxc(type.at, fmt::format("the template {}", type.path.back()));
  }
  if (accept("<") && !accept(">")) {
    type.element = plain_type();
    while (accept(",")) type.arguments.push_back(binary(precedence_of("+")));
    close_angle();
  }
  while (sees("const")) modifiers.push_back(take().text);
  return type;
}

const TypeName* ExpressionParser::plain_type() {
  std::vector<std::string_view> modifiers;
  TypeName& type = type_name(modifiers);
  type.lengths = lengths();
  return &type;
}

std::vector<const Expression*> ExpressionParser::lengths() {
  std::vector<const Expression*> list;
  while (accept("[")) {
    list.push_back(sees("]") ? nullptr : expression());
    expect("]");
  }
  return list;
}

void ExpressionParser::attributes(std::vector<Attribute>& into) {
  while (accept("[")) {
    const bool is_double = accept("[");
    while (!sees("]")) {
      Attribute attribute{peek().at};
      for (const std::string_view part : path())
        attribute.name += (attribute.name.empty() ? "" : "::") + lower_case(part);
      if (accept("(")) attribute.arguments = arguments(")");
      into.push_back(std::move(attribute));
      if (!accept(",")) break;
    }
    expect("]");
    if (is_double) expect("]");
  }
}

Expression& ExpressionParser::node(Expression::Kind kind, const Token& token, std::vector<const Expression*> operands) {
  using enum Expression::Kind;
  Expression& made = tree_.expressions.emplace_back(Expression{kind, token.at, token.text, std::move(operands)});
  made.has_effects = kind == assignment || token.text == "++" || token.text == "--";
  if (made.has_effects) effects_.note_assignment(*made.operands[0], scopes_);
  made.may_fault = kind == index || token.text == "/" || token.text == "%";
  for (const Expression* operand : made.operands) {
    made.has_effects |= operand->has_effects;
    made.may_fault |= operand->may_fault;
    made.takes_derivatives |= operand->takes_derivatives;
  }
  return made;
}

std::vector<const Expression*> ExpressionParser::arguments(std::string_view close,
                                                           std::vector<const Expression*> list) {
  while (!sees(close)) {
    list.push_back(assignment());
    if (!accept(",")) break;
  }
  expect(close);
  return list;
}

const Expression* ExpressionParser::expression() {
  const Expression* left = assignment();
  while (sees(",")) {
    const Token& comma = take();
    left = &node(Expression::Kind::binary, comma, {left, assignment()});
  }
  return left;
}

const Expression* ExpressionParser::assignment() {
  const Nesting nesting(depth_, peek().at);
  if (sees("{")) {
    const Token& brace = take();
    return &node(Expression::Kind::list, brace, arguments("}"));
  }
  const Expression* left = binary(1);
  const Token& sign = peek();
  if (accept("?")) {
    const Expression* yes = expression();
    expect(":");
    return &node(Expression::Kind::choice, sign, {left, yes, assignment()});
  }
  if (sign.kind != Token::Kind::sign || !sign.text.ends_with('=')) return left;
  take();
  return &node(Expression::Kind::assignment, sign, {left, assignment()});
}

const Expression* ExpressionParser::binary(int lowest) {
  const Expression* left = unary();
  for (int level = 0; (level = precedence_of(peek().text)) >= lowest;) {
    const Token& sign = take();
    left = &node(Expression::Kind::binary, sign, {left, binary(level + 1)});
  }
  return left;
}

const Expression* ExpressionParser::unary() {
  std::vector<std::pair<const Token*, const TypeName*>> prefixes;
  for (;;) {
    if (sees_cast()) {
      const Token* bracket = &take();
      prefixes.emplace_back(bracket, plain_type());
      expect(")");
    } else if (sees("-") || sees("+") || sees("!") || sees("~") || sees("++") || sees("--")) {
      prefixes.emplace_back(&take(), nullptr);
    } else {
      break;
    }
  }
  const Expression* value = postfix(primary());
  for (const auto& [token, type] : std::views::reverse(prefixes)) {
    Expression& made = node(type != nullptr ? Expression::Kind::cast : Expression::Kind::prefix, *token, {value});
    made.type = type;
    value = &made;
  }
  return value;
}

const Expression* ExpressionParser::postfix(const Expression* value) {
  for (;;) {
    const Token& sign = peek();
    if (accept("++") || accept("--")) {
      value = &node(Expression::Kind::postfix, sign, {value});
    } else if (accept("[")) {
      value = &node(Expression::Kind::index, sign, {value, expression()});
      expect("]");
    } else if (accept(".")) {
      const Token& member = peek();
      name();
      const TypeName* type = nullptr;
      if (sees("<") && (member.text == "Load" || member.text == "Store")) {
        take();
        type = plain_type();
        close_angle();
      }
      Expression& made = accept("(") ? node(Expression::Kind::method, member, arguments(")", {value}))
                                     : node(Expression::Kind::member, member, {value});
      made.type = type;
      if (made.kind == Expression::Kind::method) effects_.note_call(made);
      value = &made;
    } else {
      return value;
    }
  }
}

const Expression* ExpressionParser::primary() {
  using Kind = Expression::Kind;
  const Token& first = peek();
  if (first.kind == Token::Kind::number || first.kind == Token::Kind::character || sees("true") || sees("false")) {
    return &node(Kind::literal, take());
  }
  if (first.kind == Token::Kind::string) {
    Expression& text = node(Kind::string, take());
    while (peek().kind == Token::Kind::string) text.operands.push_back(&node(Kind::string, take()));
    return &text;
  }
  if (accept("(")) {
    const Expression* inner = expression();
    expect(")");
    return inner;
  }
  if (sees("sizeof") && sees("(", 1)) {
    take();
    const bool of_type = sees_cast();
    take();
    Expression& size = of_type ? node(Kind::size_of, first) : node(Kind::size_of, first, {expression()});
    if (of_type) size.type = plain_type();
    expect(")");
    return &size;
  }
  if (const std::size_t end = type_end(0); end != 0 && (sees("(", end) || sees("[", end))) {
    const TypeName* type = plain_type();
    expect("(");
    Expression& made = node(Kind::construction, first, arguments(")"));
    made.type = type;
    return &made;
  }
  if (!sees_name() && !sees("::")) unexpected("an expression");
  Path parts = path();
  if (parts.size() > 1 && parts[0] == "vk") needs_dxc(first.at, fmt::format("vk::{}", parts[1]));
  Expression& made = accept("(") ? node(Kind::call, first, arguments(")")) : node(Kind::name, first);
  made.text = parts.back();
  made.path = std::move(parts);
  if (made.kind == Kind::call) effects_.note_call(made);
  return &made;
}

}  // namespace spry::frontend::hlsl
