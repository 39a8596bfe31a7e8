// The part of the grammar that declarations and statements are built on: types, expressions and attributes.
#pragma once

#include "frontend/hlsl/effects.hpp"

namespace spry::frontend::hlsl {

class ExpressionParser {
 public:
  ExpressionParser(std::vector<Token> tokens, SyntaxTree& tree) : tree_(tree), tokens_(std::move(tokens)) {}

 protected:
  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] bool sees(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }
  [[nodiscard]] bool sees_name(std::size_t ahead = 0) const { return peek(ahead).kind == Token::Kind::name; }
  const Token& take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view name();
  [[noreturn]] void unexpected(std::string_view wanted) const;

  /// Most modifiers are not reserved, so a word is one only where a type follows.
  [[nodiscard]] bool sees_modifier(std::size_t ahead = 0) const;
  /// How far ahead a type that starts `ahead` ends, or zero if none starts there.
  [[nodiscard]] std::size_t type_end(std::size_t ahead) const;

  Path path();
  /// Adds the modifiers before and after it to `modifiers`.
  TypeName& type_name(std::vector<std::string_view>& modifiers);
  std::vector<const Expression*> lengths();
  void attributes(std::vector<Attribute>& into);
  const Expression* expression();
  /// An expression without a comma, or a list in braces.
  const Expression* assignment();
  Expression& node(Expression::Kind kind, const Token& token, std::vector<const Expression*> operands = {});

  SyntaxTree& tree_;
  std::size_t depth_ = 0;
  // For each open scope, whether a name that it declares is a type. `(a) - b` cannot be parsed without knowing.
  ParsedScopes scopes_{1};
  std::set<std::string_view> type_names_;  // Of all scopes, which saves looking through deep ones for other names.
  Effects effects_;

 private:
  [[nodiscard]] bool is_type(std::string_view word) const;
  [[nodiscard]] bool sees_cast() const;
  void close_angle();
  const TypeName* plain_type();
  std::vector<const Expression*> arguments(std::string_view close, std::vector<const Expression*> list = {});
  const Expression* binary(int lowest);
  const Expression* unary();
  const Expression* postfix(const Expression* value);
  const Expression* primary();

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

}  // namespace spry::frontend::hlsl
