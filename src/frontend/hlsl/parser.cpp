#include "frontend/hlsl/parser.hpp"

#include <charconv>
#include <set>

#include "frontend/hlsl/expression_parser.hpp"

namespace spry::frontend::hlsl {
namespace {

using Declarations = std::vector<const Declaration*>;

/// An attribute that is not known changes nothing for Direct3D, but one in a namespace may.
void refuse_unknown_attributes(const std::vector<Attribute>& attributes) {
  static const std::set<std::string_view> known = {"vk::binding",
                                                   "vk::counter_binding",
                                                   "vk::set",
                                                   "vk::push_constant",
                                                   "vk::constant_id",
                                                   "vk::location",
                                                   "vk::index",
                                                   "vk::builtin",
                                                   "vk::offset",
                                                   "vk::image_format",
                                                   "vk::input_attachment_index",
                                                   "vk::global_cbuffer_binding",
                                                   "vk::early_fragment_tests",
                                                   "vk::post_depth_coverage",
                                                   "spv::nonwritable",
                                                   "spv::nonreadable"};
  for (const Attribute& attribute : attributes) {
    const std::string& name = attribute.name;
    const bool matters = name.starts_with("vk::") || name == "waveopsincludehelperlanes";
    if (matters && !known.contains(name)) needs_dxc(attribute.at, fmt::format("the attribute {}", name));
  }
}

class Parser : ExpressionParser {
 public:
  using ExpressionParser::ExpressionParser;

  void translation_unit() {
    while (peek().kind != Token::Kind::end) declarations(tree_.top, Place::global);
  }

 private:
  enum class Place { global, member, local };

  Declaration& add(Declaration declaration) { return tree_.declarations.emplace_back(std::move(declaration)); }

  /// One declaration of the source, which may declare several names.
  void declarations(Declarations& into, Place place) {
    const Nesting nesting(depth_, peek().at);
    if (accept(";")) return;
    Declaration common = specifiers();
    refuse_newer_syntax();
    if (sees("cbuffer") || sees("tbuffer") || sees("namespace")) return into.push_back(group(std::move(common)));
    if (sees("technique") || sees("technique10") || sees("technique11")) {
      while (!sees("{")) take();
      return skip_bracketed("{", "}");
    }
    if (accept("typedef")) common.kind = Declaration::Kind::alias;
    common.type = declared_type(common);
    if (common.type->definition != nullptr) {
      into.push_back(&add({.kind = Declaration::Kind::type_only, .at = common.at, .type = common.type}));
      if (accept(";")) return;
    }
    do {
      Declaration& each = add(common);
      declarator(each, place);
      into.push_back(&each);
      if (each.body != nullptr) return;
    } while (accept(","));
    expect(";");
  }

  void refuse_newer_syntax() const {
    if (sees("template")) needs_dxc(peek().at, "a template, of HLSL 2021,");
    if ((sees("using") || sees("interface") || sees("union")) && sees_name(1)) {
      needs_dxc(peek().at, fmt::format("\"{}\"", peek().text));
    }
  }

  Declaration specifiers() {
    Declaration declaration{.at = peek().at};
    for (;;) {
      attributes(declaration.attributes);
      if (sees("layout") && sees("(", 1)) {
        layout(declaration);
      } else if (sees_modifier() || ((sees("const") || sees("static")) && sees("::", 1))) {
        declaration.modifiers.push_back(take().text);
      } else {
        refuse_unknown_attributes(declaration.attributes);
        return declaration;
      }
    }
  }

  /// GLSL's way to write the `vk::` attributes, which glslang brought to HLSL.
  void layout(Declaration& declaration) {
    take();
    expect("(");
    while (!sees(")")) {
      Attribute attribute{peek().at, "vk::" + lower_case(name())};
      if (accept("=")) attribute.arguments = {assignment()};
      declaration.attributes.push_back(std::move(attribute));
      if (!accept(",")) break;
    }
    expect(")");
  }

  const Declaration* group(Declaration declaration) {
    declaration.kind = sees("namespace") ? Declaration::Kind::name_space : Declaration::Kind::buffer;
    declaration.modifiers.push_back(take().text);
    if (sees_name()) declaration.name = name();
    annotations(declaration, Place::global);
    expect("{");
    while (!accept("}")) declarations(declaration.members, Place::global);
    return &add(std::move(declaration));
  }

  const TypeName* declared_type(Declaration& owner) {
    while (sees_modifier()) owner.modifiers.push_back(take().text);
    const bool is_enum = sees("enum");
    if (!is_enum && !sees("struct") && !sees("class")) return &type_name(owner.modifiers);
    Declaration definition{.kind = is_enum ? Declaration::Kind::enumeration : Declaration::Kind::structure,
                           .at = take().at};
    effects_.body.declares_once = true;
    if (is_enum && (accept("class") || accept("struct"))) definition.modifiers = {"class"};
    if (sees_name() && !sees("{", 1) && !sees(":", 1) && !sees(";", 1)) return &type_name(owner.modifiers);
    if (sees_name()) scopes_.back()[*type_names_.insert(definition.name = name()).first] = true;
    if (std::vector<std::string_view> ignored; accept(":")) definition.type = &type_name(ignored);
    if (sees(";")) {
      definition.modifiers = {"extern"};
    } else if (is_enum) {
      enumerators(definition);
    } else {
      expect("{");
      scopes_.emplace_back();
      ++effects_.open_structs;
      while (!accept("}")) declarations(definition.members, Place::member);
      --effects_.open_structs;
      // Nested types stay known, for use with the struct's name before them.
      std::erase_if(scopes_.back(), [](const auto& entry) { return !entry.second; });
      scopes_[scopes_.size() - 2].merge(scopes_.back());
      scopes_.pop_back();
    }
    return &tree_.types.emplace_back(TypeName{.at = definition.at, .definition = &add(definition)});
  }

  void enumerators(Declaration& definition) {
    expect("{");
    while (!sees("}")) {
      Declaration& each = add({.at = peek().at, .name = name()});
      if (accept("=")) each.initialiser = assignment();
      definition.members.push_back(&each);
      if (!accept(",")) break;
    }
    expect("}");
  }

  void declarator(Declaration& declaration, Place place) {
    declaration.at = peek().at;
    if (sees("operator") && sees_name(1)) needs_dxc(peek().at, "operator overloading, of HLSL 2021,");
    declaration.qualifier = path();
    declaration.name = declaration.qualifier.back();
    declaration.qualifier.pop_back();
    if (sees("(")) return function(declaration);
    if (declaration.has("groupshared") || (declaration.has("static") && !declaration.has("const"))) {
      effects_.body.has_effects = true;
    }
    effects_.body.declares_once |= declaration.has("static") || declaration.has("groupshared");
    const bool is_alias = declaration.kind == Declaration::Kind::alias;
    if (is_alias) type_names_.insert(declaration.name);
    if (is_alias || place != Place::member) scopes_.back()[declaration.name] = is_alias;
    declaration.lengths = lengths();
    annotations(declaration, place);
    // The state of a sampler in an effect file is for the effect's runtime, and Direct3D's compilers ignore it.
    if (sees("=") && sees("sampler_state", 1)) {
      take();
      take();
    }
    if (sees("{") && place == Place::global) skip_bracketed("{", "}");
    if (accept("=")) declaration.initialiser = assignment();
  }

  void function(Declaration& declaration) {
    declaration.kind = Declaration::Kind::function;
    const Effects::Body outer = effects_.begin_function(scopes_.size());
    scopes_.emplace_back();
    expect("(");
    if (sees("void") && sees(")", 1)) take();
    while (!sees(")")) {
      Declaration& parameter = add(specifiers());
      parameter.type = declared_type(parameter);
      if (sees_name()) scopes_.back()[parameter.name = name()] = false;
      parameter.lengths = lengths();
      annotations(parameter, Place::local);
      if (accept("=")) parameter.initialiser = assignment();
      declaration.members.push_back(&parameter);
      if (!accept(",")) break;
    }
    expect(")");
    declaration.lengths = lengths();
    accept("const");
    annotations(declaration, Place::local);
    if (sees("{")) declaration.body = statement();
    effects_.end_function(declaration, outer);
    scopes_.pop_back();
  }

  void annotations(Declaration& declaration, Place place) {
    for (;;) {
      if (sees("<")) {
        skip_bracketed("<", ">");
      } else if (!accept(":")) {
        return;
      } else if (place == Place::member && peek().kind == Token::Kind::number) {
        needs_dxc(peek().at, "a bitfield, of HLSL 2021,");
      } else if (sees("layout") && sees("(", 1)) {
        layout(declaration);
        refuse_unknown_attributes(declaration.attributes);
      } else if (sees("register") || sees("packoffset")) {
        placement(declaration);
      } else {
        declaration.semantic = name();
      }
    }
  }

  /// `register(ps, t3[1], space2)` or `packoffset(c2.y)`.
  void placement(Declaration& declaration) {
    constexpr std::uint32_t register_bytes = 16;
    constexpr std::uint32_t most_registers = 1 << 24;
    const bool is_offset = take().text == "packoffset";
    expect("(");
    do {
      const Location at = peek().at;
      const std::string word = lower_case(name());
      const std::size_t letters = word.starts_with("space") ? 5 : 1;
      std::uint32_t number = 0;
      const auto read = std::from_chars(word.data() + letters, word.data() + word.size(), number);
      if (!is_offset && read.ptr != word.data() + word.size()) continue;  // A shader profile.
      if (read.ec == std::errc::result_out_of_range || (is_offset && word[0] != 'c'))
        fail(at, "{} is no register", word);
      if (accept("[")) {
        const std::string_view digits = take().text;
        std::uint32_t added = 0;
        std::from_chars(digits.data(), digits.data() + digits.size(), added);
        number += added;
        expect("]");
      }
      if (letters > 1) {
        declaration.space = number;
      } else if (word[0] != 'c') {
        declaration.slot = number;
      } else {
        const std::size_t part = accept(".") ? std::string_view("xyzwrgba").find(name()[0]) : 0;
        if (part == std::string_view::npos || number > most_registers)
          fail(at, "this is no place in a constant buffer");
        declaration.offset = number * register_bytes + part % 4 * 4;
      }
    } while (accept(","));
    expect(")");
  }

  void skip_bracketed(std::string_view open, std::string_view close) {
    int depth = 0;
    do {
      depth += sees(open) ? 1 : sees(close) ? -1 : 0;
      take();
    } while (depth != 0);
  }

  [[nodiscard]] bool sees_declaration() const {
    if (sees_modifier() || sees("struct") || sees("class") || sees("enum") || sees("typedef")) return true;
    if (const std::size_t end = type_end(0)) return sees_name(end);
    // An unknown type is reported as such.
    std::size_t ahead = 0;
    while (sees_name(ahead) && sees("::", ahead + 1)) ahead += 2;
    const bool is_template = sees("RayQuery") || (sees("vk") && sees("<", ahead + 1));
    return is_template || (sees_name(ahead) && sees_name(ahead + 1));
  }

  /// A declaration or an expression, with its semicolon.
  void simple_statement(Statement& made) {
    made.kind = sees_declaration() ? Statement::Kind::declarations : Statement::Kind::expression;
    if (made.kind == Statement::Kind::declarations) return declarations(made.declarations, Place::local);
    if (!sees(";")) made.value = expression();
    expect(";");
  }

  /// An expression, or the declaration of a variable that is then tested.
  const Expression* condition(Statement& owner) {
    if (!sees_declaration() || owner.setup != nullptr) return expression();
    Declaration& variable = add(specifiers());
    variable.type = declared_type(variable);
    const Token& token = peek();
    declarator(variable, Place::local);
    owner.setup = &tree_.statements.emplace_back(
        Statement{.kind = Statement::Kind::declarations, .at = variable.at, .declarations = {&variable}});
    Expression& use = node(Expression::Kind::name, token);
    use.path = {variable.name};
    return &use;
  }

  void bracketed_condition(Statement& owner, bool may_declare) {
    expect("(");
    owner.value = may_declare ? condition(owner) : expression();
    expect(")");
  }

  const Statement* statement() {
    const Nesting nesting(depth_, peek().at);
    Statement& made = tree_.statements.emplace_back();
    attributes(made.attributes);
    made.at = peek().at;
    made.keyword = peek().text;
    if (sees("{") || sees("if") || sees("for") || sees("while") || sees("do") || sees("switch")) {
      take();
      scopes_.emplace_back();
      compound_statement(made);
      scopes_.pop_back();
    } else if (accept("case") || accept("default")) {
      made.kind = Statement::Kind::label;
      if (made.keyword == "case") made.value = expression();
      expect(":");
    } else if (accept("break") || accept("continue") || accept("discard") || accept("return")) {
      made.kind = Statement::Kind::jump;
      effects_.body.has_effects |= made.keyword == "discard";
      if (made.keyword == "return" && !sees(";")) made.value = expression();
      expect(";");
    } else {
      simple_statement(made);
    }
    return &made;
  }

  void compound_statement(Statement& made) {
    if (made.keyword == "{") {
      while (!accept("}")) made.children.push_back(statement());
      return;
    }
    if (made.keyword == "do") {
      made.kind = Statement::Kind::do_loop;
      made.children = {statement()};
      expect("while");
      bracketed_condition(made, false);
      return expect(";");
    }
    made.kind = made.keyword == "if"       ? Statement::Kind::branch
                : made.keyword == "switch" ? Statement::Kind::selection
                                           : Statement::Kind::loop;
    if (made.keyword == "for") {
      expect("(");
      Statement& setup = tree_.statements.emplace_back(Statement{.at = peek().at});
      simple_statement(setup);
      made.setup = &setup;
      if (!sees(";")) made.value = expression();
      expect(";");
      if (!sees(")")) made.step = expression();
      expect(")");
    } else {
      bracketed_condition(made, true);
    }
    made.children = {statement()};
    if (made.keyword == "if" && accept("else")) made.children.push_back(statement());
  }
};

}  // namespace

SyntaxTree parse(std::vector<Token> tokens) {
  SyntaxTree tree;
  Parser(std::move(tokens), tree).translation_unit();
  return tree;
}

}  // namespace spry::frontend::hlsl
