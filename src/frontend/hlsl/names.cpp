// Looking names up, and the types that they spell.
#include <fmt/format.h>

#include <ranges>

#include "frontend/hlsl/unit.hpp"

namespace spry::frontend::hlsl {
namespace {

/// Types of shader model 6 that sources may name.
bool is_newer_type(std::string_view name) {
  constexpr std::string_view stems[] = {"RasterizerOrdered",      "RayQuery",        "RayDesc",
                                        "RaytracingAcceleration", "FeedbackTexture", "RWTexture2DMS",
                                        "BuiltInTriangle"};
  return std::ranges::any_of(stems, [&](std::string_view stem) { return name.starts_with(stem); });
}

Type with_order(Type type, const TypeName& name) {
  if (type.is_array()) type.element = std::make_shared<const Type>(with_order(*type.element, name));
  if (!type.is_matrix()) return type;
  if (name.order != MatrixOrder::unspecified) type.order = name.order;
  if (type.order == MatrixOrder::unspecified) type.order = name.pack_matrix;
  return type;
}

Type with_lengths(Unit& u, Type type, const std::vector<const Expression*>& lengths) {
  constexpr std::size_t deepest = 250;
  std::size_t dimensions = lengths.size();
  for (const Type* inner = &type; inner->is_array(); inner = inner->element.get()) ++dimensions;
  if (dimensions > deepest) fail(u.at, "an array may have at most {} dimensions", deepest);
  for (const Expression* length : std::views::reverse(lengths)) {
    if (type.kind == Type::Kind::none || (type.is_array() && type.length == 0)) {
      fail(u.at, "there is no array of {}", to_string(type));
    }
    type = array_of(type, 0);
    if (length == nullptr) continue;
    const Value value = value_of(u, *length);
    if (value.type.is_single() && is_integer(value.type.scalar) && is_specialised(u.code, value.id)) {
      type.special_length = value.id;
      type.length = 1;
      continue;
    }
    const std::int64_t count = constant_integer(u, *length);
    if (count < 1 || count > INT32_MAX) fail(length->at, "an array cannot have {} elements", count);
    type.length = static_cast<std::uint32_t>(count);
  }
  return type;
}

/// `vector<T, N>` and `matrix<T, R, C>`.
Type shaped_type(Unit& u, const TypeName& name, bool is_matrix) {
  const Type element = name.element != nullptr ? resolve(u, *name.element) : Type(Scalar::f32);
  std::uint32_t sizes[] = {4, 4};
  if (element.kind != Type::Kind::scalar || name.arguments.size() > (is_matrix ? 2U : 1U)) {
    fail(name.at, "{} takes a scalar type and then its {}", name.path[0], is_matrix ? "rows and columns" : "size");
  }
  for (std::size_t i = 0; i < name.arguments.size(); ++i) {
    const std::int64_t size = constant_integer(u, *name.arguments[i]);
    if (size > 4 && !is_matrix) needs_dxc(name.at, "a vector of more than 4 components");
    if (size < 1 || size > 4) fail(name.at, "the size of a {} is 1 to 4, not {}", name.path[0], size);
    sizes[i] = static_cast<std::uint32_t>(size);
  }
  return is_matrix ? matrix_of(element.scalar, sizes[0], sizes[1]) : vector_of(element.scalar, sizes[0]);
}

void require_texel(Unit& u, const TypeName& name, const Type& element) {
  if (element.leaf_count() < 1 || element.leaf_count() > 4 || element.holds_objects()) {
    fail(name.at, "a {} holds 1 to 4 numbers, not a {}", name.path[0], to_string(element));
  }
  for (const Value& leaf : leaves_of(u, {element, zero_of(u.code, type_id(u, element))})) {
    if (bits_of(leaf.type.scalar) == 64) needs_dxc(name.at, "a texture of 64-bit numbers");
  }
}

Type object_with_element(Unit& u, const TypeName& name, const Object& object) {
  Type type;
  type.kind = Type::Kind::object;
  type.object = &object;
  if (object.kind == Object::Kind::sampler || object.kind == Object::Kind::bytes) return type;
  if (name.element == nullptr && object.kind != Object::Kind::texture) {
    fail(name.at, "{0} needs the type that it holds, as in {0}<T>", object.name);
  }
  const Type element = name.element != nullptr ? resolve(u, *name.element) : vector_of(Scalar::f32, 4);
  if (object.kind == Object::Kind::patch) {
    if (name.arguments.size() != 1) fail(name.at, "{} needs the number of its points", object.name);
    return with_lengths(u, element, name.arguments);
  }
  if (object.kind == Object::Kind::texture) require_texel(u, name, element);
  if (object.kind == Object::Kind::constants && element.structure == nullptr) {
    fail(name.at, "a {} holds a struct, not a {}", object.name, to_string(element));
  }
  type.element = std::make_shared<const Type>(element);
  return type;
}

Type named_type(Unit& u, const TypeName& name) {
  if (name.definition != nullptr) return define_type(u, *name.definition);
  if (const Symbol* symbol = look_up(u, name.path, name.at, [](const Symbol& each) { return each.type.has_value(); })) {
    return *symbol->type;
  }
  const std::string_view word = name.path.size() == 1 ? name.path[0] : "";
  if (std::optional<Type> type = numeric_type_named(word)) {
    // This is what dxc does when it is told to enable them.
    if (u.has_16_bit_types && (type->scalar == Scalar::half || type->scalar == Scalar::min_float))
      type->scalar = Scalar::f16;
    if (u.has_16_bit_types && (type->scalar == Scalar::min_int || type->scalar == Scalar::min_uint)) {
      type->scalar = integer_of(16, is_signed(type->scalar));
    }
    return *type;
  }
  if (word == "vector" || word == "matrix") return shaped_type(u, name, word == "matrix");
  if (const Object* object = object_named(word)) return object_with_element(u, name, *object);
  Type type;
  if (word == "string") type.kind = Type::Kind::string;
  if (word == "string" || word == "void") return type;
  const std::string spelling = fmt::format("{}", fmt::join(name.path, "::"));
  if (name.path[0] == "vk" || is_newer_type(word)) needs_dxc(name.at, spelling);
  fail(name.at, "there is no type \"{}\"", spelling);
}

}  // namespace

Symbol* find_within(Scope& scope, std::string_view name, const Location& at) {
  const auto found = scope.symbols.find(name);
  if (found != scope.symbols.end() && (scope.structure != nullptr || found->second.order <= at.order))
    return &found->second;
  const Struct* base = scope.structure != nullptr ? scope.structure->base : nullptr;
  return base != nullptr ? find_within(*base->scope, name, at) : nullptr;
}

Symbol* look_up(Unit& u, const Path& path, const Location& at, bool (*is_wanted)(const Symbol&)) {
  const bool is_absolute = path[0].empty();
  for (Scope* start = is_absolute ? &u.scopes.front() : u.scope; start != nullptr; start = start->parent) {
    Scope* scope = start;
    Symbol* symbol = nullptr;
    for (const std::string_view part : std::span(path).subspan(is_absolute ? 1 : 0)) {
      symbol = scope != nullptr ? find_within(*scope, part, at) : nullptr;
      scope = symbol != nullptr ? symbol->scope : nullptr;
    }
    if (symbol != nullptr && is_wanted(*symbol)) return symbol;
  }
  return nullptr;
}

Symbol& add_symbol(Unit& u, std::string_view name, const Location& at) {
  return u.scope->symbols.try_emplace(name, Symbol{at.order}).first->second;
}

void add_variable(Unit& u, const Declaration& declaration, const Operand& variable) {
  if (declaration.name.empty()) return;
  Symbol& symbol = add_symbol(u, declaration.name, declaration.at);
  if (symbol.variable) fail(declaration.at, "\"{}\" is declared twice", declaration.name);
  symbol.variable = variable;
  if (variable.kind == Operand::Kind::pointer && variable.storage == spv::StorageClassFunction) symbol.frame = u.frame;
}

Type resolve(Unit& u, const TypeName& name) {
  Type type = named_type(u, name);
  if (name.is_unsigned) {
    if (!type.is_numeric() || !is_integer(type.scalar)) fail(name.at, "a {} cannot be unsigned", to_string(type));
    type.scalar = integer_of(bits_of(type.scalar), false);
  }
  return with_lengths(u, with_order(type, name), name.lengths);
}

Type declared_type(Unit& u, const Declaration& declaration) {
  u.locate(declaration.at);
  Type type = with_lengths(u, resolve(u, *declaration.type), declaration.lengths);
  u.locate(declaration.at);
  return type;
}

Type without_constant_buffer(const Type& type) {
  if (type.is_array() && type.innermost().is(Object::Kind::constants)) {
    return array_of(without_constant_buffer(*type.element), type.length);
  }
  return type.is(Object::Kind::constants) ? *type.element : type;
}

std::uint32_t attribute_number(Unit& u, const Attribute& attribute, std::size_t index) {
  if (index >= attribute.arguments.size()) fail(attribute.at, "{} needs more arguments", attribute.name);
  const std::int64_t number = constant_integer(u, *attribute.arguments[index]);
  if (number < 0 || number > INT32_MAX) fail(attribute.at, "{} cannot be {}", attribute.name, number);
  return static_cast<std::uint32_t>(number);
}

std::string attribute_text(const Attribute& attribute) {
  if (attribute.arguments.size() != 1 || attribute.arguments[0]->kind != Expression::Kind::string) {
    fail(attribute.at, "{} takes a string", attribute.name);
  }
  return unquoted(attribute.arguments[0]->text);
}

}  // namespace spry::frontend::hlsl
