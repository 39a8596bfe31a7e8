// The syntax tree. Names are not resolved in it, and its text points into the preprocessed source.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "frontend/hlsl/tokens.hpp"

namespace spry::frontend::hlsl {

struct Expression;
struct Declaration;

/// `a::b::c`. The first part is empty after a leading `::`.
using Path = std::vector<std::string_view>;

struct TypeName {
  Location at;
  Path path;
  const TypeName* element = nullptr;         // The first template argument.
  std::vector<const Expression*> arguments;  // The others.
  std::vector<const Expression*> lengths;    // Of an array in a cast.
  const Declaration* definition = nullptr;   // A struct or an enum that is defined here.
  MatrixOrder order = MatrixOrder::unspecified;
  MatrixOrder pack_matrix = MatrixOrder::unspecified;
  bool is_unsigned = false;
};

struct Expression {
  enum class Kind {
    literal,  // A number, a character, `true` or `false`.
    string,   // Or, with operands, several in a row.
    name,
    prefix,
    postfix,
    binary,  // Also the comma.
    assignment,
    choice,
    cast,
    construction,
    call,
    method,  // The object is the first operand.
    member,
    index,
    list,
    size_of,
  };

  Kind kind;
  Location at;
  std::string_view text;  // The literal, the operator, or the name of the member or method.
  std::vector<const Expression*> operands;
  Path path;
  const TypeName* type = nullptr;
  bool has_effects = false;  // It assigns, or calls what might.
  bool may_fault = false;    // It indexes or divides, or calls what might.
  bool takes_derivatives = false;
};

struct Attribute {
  Location at;
  std::string name;  // In lower case, with its namespace.
  std::vector<const Expression*> arguments;
};

inline const Attribute* find_attribute(const std::vector<Attribute>& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

struct Statement;

/// One declared name: of a variable, a parameter, a member, a function, a type or a group of declarations.
struct Declaration {
  enum class Kind { variable, function, alias, structure, enumeration, buffer, name_space, type_only };

  Kind kind = Kind::variable;
  Location at;
  std::string_view name;
  Path qualifier;
  std::vector<Attribute> attributes;
  std::vector<std::string_view> modifiers;  // Such as `static`; also `tbuffer`, and an enum's `class`.
  const TypeName* type = nullptr;           // What a function returns, and the base of a struct or an enum.
  std::vector<const Expression*> lengths;   // Null for `[]`.
  std::string_view semantic;
  std::optional<std::uint32_t> slot;  // The number of a `register`.
  std::uint32_t space = 0;
  std::optional<std::uint32_t> offset;  // In bytes, from `packoffset` or a `c` register.
  const Expression* initialiser = nullptr;
  std::vector<const Declaration*> members;  // Or a function's parameters.
  const Statement* body = nullptr;
  bool declares_once = false;  // The body has a static variable or a type, so it cannot be compiled twice.
  std::set<std::string_view> atomic_targets;  // The names that the body applies atomics to, or to parts of.

  [[nodiscard]] bool has(std::string_view modifier) const { return std::ranges::count(modifiers, modifier) != 0; }
  [[nodiscard]] const Attribute* attribute(std::string_view wanted) const { return find_attribute(attributes, wanted); }
  [[nodiscard]] bool is_written() const { return has("out") || has("inout"); }
  [[nodiscard]] bool is_read() const { return !has("out") || has("in"); }
};

struct Statement {
  enum class Kind { block, declarations, expression, branch, loop, do_loop, selection, label, jump };

  Kind kind = Kind::block;
  Location at;
  std::string_view keyword;  // Of a jump: `break`, `continue`, `discard` or `return`.
  std::vector<Attribute> attributes;
  const Statement* setup = nullptr;   // What a loop or a condition declares first.
  const Expression* value = nullptr;  // The condition, the selector, a `case`'s value or what is returned.
  const Expression* step = nullptr;
  std::vector<const Statement*> children;
  std::vector<const Declaration*> declarations;
};

/// Owns its nodes in flat lists, so that a deep tree is destroyed without recursion.
struct SyntaxTree {
  std::vector<const Declaration*> top;
  std::deque<TypeName> types;
  std::deque<Expression> expressions;
  std::deque<Statement> statements;
  std::deque<Declaration> declarations;
};

/// Bounds the depth of a recursion over the source.
class Nesting {
 public:
  Nesting(std::size_t& depth, const Location& at, std::size_t levels = 1) : depth_(depth), levels_(levels) {
    constexpr std::size_t deepest = 20'000;
    if (depth + levels > deepest) refuse_at(ErrorKind::request, at, "this is nested too deeply; split it");
    depth += levels;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { depth_ -= levels_; }

 private:
  std::size_t& depth_;
  std::size_t levels_;
};

}  // namespace spry::frontend::hlsl
