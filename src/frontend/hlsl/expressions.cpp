#include <fmt/format.h>

#include <ranges>

#include "frontend/hlsl/unit.hpp"

namespace spry::frontend::hlsl {
namespace {

using Form = Expression::Kind;

Operand named(Unit& u, const Expression& expression) {
  const Symbol* symbol =
      look_up(u, expression.path, expression.at, [](const Symbol& each) { return each.variable.has_value(); });
  for (const Scope* scope = u.scope; symbol == nullptr && scope != nullptr; scope = scope->parent) {
    const auto left = scope->left_by_loops.find(expression.text);
    if (left != scope->left_by_loops.end() && left->second.variable) symbol = &left->second;
    u.needs_2018 |= symbol != nullptr;
  }
  if (symbol == nullptr) {
    if (expression.text.ends_with("DescriptorHeap")) needs_dxc(u.at, expression.text);
    fail(u.at, "\"{}\" is not declared", fmt::join(expression.path, "::"));
  }
  const Operand& variable = *symbol->variable;
  if (symbol->frame != nullptr && symbol->frame != u.frame) {
    if (variable.known == 0) fail(u.at, "\"{}\" belongs to another function", expression.text);
    return load(u, variable);
  }
  if (variable.storage == spv::StorageClassWorkgroup && u.stage != Stage::compute) {
    fail(u.at, "\"{}\" is groupshared, which is only for compute shaders", expression.text);
  }
  return variable;
}

/// An operand of `?:`, `&&` or `||`, which HLSL 2021 may leave out and HLSL 2018 always evaluates. Without effects the
/// two agree, so it is left out if that lets `i < n && list[i] > 0` pass a checked run, and is kept if the neighbours'
/// derivatives need it. Where it is left out, this gives zero.
Value value_where(Unit& u, const Value& test, bool wanted, const Expression& expression) {
  const bool skips = expression.has_effects ? u.skips_effects : expression.may_fault && !expression.takes_derivatives;
  u.needs_2018 |= !test.type.is_single();
  if (!skips || !test.type.is_single()) return value_of(u, expression);
  u.has_skipped_effects |= expression.has_effects;
  const Value truth = as_condition(u, test);
  if (is_constant(u.code, truth.id) && known_integer(u, truth) == wanted) return value_of(u, expression);
  Operand result;
  emit_if(u, wanted ? truth : unary(u, "!", truth), [&] {
    const Value value = value_of(u, expression);
    result = value;
    if (value.type.kind == Type::Kind::none) return;
    if (is_constant(u.code, value.id) || is_specialised(u.code, value.id)) return;
    result = new_local(u, value.type, {}, value.type.holds_objects() ? 0 : zero_of(u.code, type_id(u, value.type)));
    store(u, result, value);
  });
  return load(u, result);
}

Value choice(Unit& u, const Expression& expression) {
  const Value test = value_of(u, *expression.operands[0]);
  const Value yes = value_where(u, test, true, *expression.operands[1]);
  const Value no = value_where(u, test, false, *expression.operands[2]);
  u.locate(expression.at);
  if (yes.type.is_numeric()) return select(u, test, yes, no);
  if (yes.type.kind == Type::Kind::none && no.type.kind == Type::Kind::none) return {};
  const Value truth = as_condition(u, test);
  if (const auto known = known_integer(u, truth)) return *known != 0 ? yes : convert(u, no, yes.type);
  const Operand result = new_local(u, yes.type);
  emit_if(u, truth, [&] { store(u, result, yes); }, [&] { store(u, result, no); });
  return load(u, result);
}

/// Gives the value before and the value after.
std::pair<Value, Value> step_by_one(Unit& u, const Operand& target, std::string_view sign) {
  const Value before = load(u, target);
  return {before, store(u, target, binary(u, before, sign.substr(1), 1))};
}

/// A cast to the same type or to a base can still be assigned to.
Operand cast_operand(Unit& u, const Operand& operand, const Type& type) {
  if (type.is_array() && type.length == 0) fail(u.at, "the array in a cast needs a length");
  if (type == operand.type) return operand;
  const bool is_to_base = type.structure != nullptr && converts_implicitly(operand.type, type);
  return is_to_base ? as_base(u, operand, *type.structure) : cast(u, load(u, operand), type);
}

Operand apply_operator(Unit& u, const Expression& expression, const Operand& first) {
  const std::string_view sign = expression.text;
  u.locate(expression.at);
  if (sign == ",") return evaluate(u, *expression.operands[1]);
  if (sign == "++" || sign == "--") {
    Operand target = first;
    target.known = step_by_one(u, first, sign).second.id;
    return target;
  }
  if (expression.kind == Form::cast)
    return cast_operand(u, first, without_constant_buffer(resolve(u, *expression.type)));
  const Value left = load(u, first);
  if (expression.kind == Form::prefix) return unary(u, sign, left);
  const Expression& second = *expression.operands[1];
  const bool is_logical = sign == "&&" || sign == "||";
  const Value right = is_logical ? value_where(u, left, sign == "&&", second) : value_of(u, second);
  u.needs_2018 |= is_logical && !right.type.is_single();
  u.locate(expression.at);
  return binary(u, left, sign, right);
}

/// Generated sources have chains such as `a + b + c + ...` that are too long to follow by recursion.
Operand chain_of_operators(Unit& u, const Expression& last) {
  std::vector<const Expression*> chain;
  const Expression* first = &last;
  for (; first->kind == Form::binary || first->kind == Form::prefix || first->kind == Form::cast;
       first = first->operands[0]) {
    chain.push_back(first);
  }
  Operand result = evaluate(u, *first);
  for (const Expression* each : std::views::reverse(chain)) result = apply_operator(u, *each, result);
  return result;
}

/// The right side comes first, as in C++.
Operand assignment(Unit& u, const Expression& expression) {
  const Expression& source = *expression.operands[1];
  const bool is_list = source.kind == Form::list;
  Value value = is_list ? Value{} : value_of(u, source);
  Operand target = evaluate(u, *expression.operands[0]);
  target.known = 0;
  if (is_list) value = initial_value(u, source, target.type);
  u.locate(expression.at);
  const std::string_view sign = expression.text.substr(0, expression.text.size() - 1);
  if (!sign.empty()) value = binary(u, load(u, target), sign, value);
  target.known = store(u, target, value).id;
  return target;
}

void add_listed(Unit& u, const Expression& list, Values& leaves) {
  const Nesting nesting(u.depth, list.at);
  for (const Expression* item : list.operands) {
    if (item->kind == Form::list) {
      add_listed(u, *item, leaves);
    } else {
      std::ranges::move(leaves_of(u, value_of(u, *item)), std::back_inserter(leaves));
    }
  }
  u.locate(list.at);
}

Value construction(Unit& u, const Expression& expression) {
  Type type = resolve(u, *expression.type);
  if (expression.operands.size() == 1 && expression.operands[0]->kind != Form::list && !type.is_array()) {
    const Value value = value_of(u, *expression.operands[0]);
    u.locate(expression.at);
    const bool is_reshaped = value.type.is_matrix() && type.is_matrix() && value.type.leaf_count() == type.leaf_count();
    return is_reshaped ? from_leaves(u, type, leaves_of(u, value)) : cast(u, value, type);
  }
  Values leaves;
  add_listed(u, expression, leaves);
  if (type.is_array() && type.length == 0) type.length = expression.operands.size();
  if (leaves.size() != type.leaf_count() || leaves.empty()) {
    fail(u.at, "a {} takes {} numbers, but {} are given", to_string(type), type.leaf_count(), leaves.size());
  }
  return from_leaves(u, type, leaves);
}

void require_non_uniform_indexing(Unit& u, const Operand& array) {
  const Object* object = array.type.innermost().object;
  if (object == nullptr) {
    if (array.storage == spv::StorageClassUniform && array.indices.empty()) {
      u.code.require(spv::CapabilityUniformBufferArrayNonUniformIndexing);
    }
  } else if (object->kind == Object::Kind::structured || object->kind == Object::Kind::bytes) {
    u.code.require(spv::CapabilityStorageBufferArrayNonUniformIndexing);
  } else if (object->dimension == spv::DimBuffer) {
    u.code.require(object->is_writable ? spv::CapabilityStorageTexelBufferArrayNonUniformIndexing
                                       : spv::CapabilityUniformTexelBufferArrayNonUniformIndexing);
  } else {
    u.code.require(object->is_writable ? spv::CapabilityStorageImageArrayNonUniformIndexing
                                       : spv::CapabilitySampledImageArrayNonUniformIndexing);
  }
}

Operand subscript(Unit& u, const Operand& whole, const Expression& index) {
  const Value position = value_of(u, *index.operands[1]);
  u.locate(index.at);
  if (whole.type.is(Object::Kind::texture)) return texel_at(u, whole, position);
  if (whole.type.is(Object::Kind::structured) && !whole.type.object->is_queue())
    return indexed(u, elements_of(u, whole), position);
  if (u.non_uniform_values.contains(position.id)) require_non_uniform_indexing(u, whole);
  return indexed(u, whole, position);
}

/// `texture.mips[level][place]` and `texture.sample[index][place]` are one operation each.
Operand indexing(Unit& u, const Expression& outer) {
  const Expression& inner = *outer.operands[0];
  const Expression* member = inner.kind == Form::index ? inner.operands[0] : nullptr;
  if (member == nullptr || member->kind != Form::member || (member->text != "mips" && member->text != "sample")) {
    return subscript(u, evaluate(u, inner), outer);
  }
  const Operand object = evaluate(u, *member->operands[0]);
  if (!object.type.is(Object::Kind::texture))
    return subscript(u, subscript(u, member_named(u, object, member->text), inner), outer);
  const Value level = value_of(u, *inner.operands[1]);
  return texel_at(u, object, value_of(u, *outer.operands[1]), level);
}

Operand member_of(Unit& u, const Expression& expression) {
  const Operand whole = evaluate(u, *expression.operands[0]);
  u.locate(expression.at);
  if (whole.type.is_array() && expression.text == "Length" && whole.type.length != 0 &&
      whole.type.special_length == 0) {
    return integer_constant(u, Scalar::u32, whole.type.length);
  }
  const Struct* structure = whole.type.structure;
  const Symbol* shared = structure != nullptr && structure->scope != nullptr
                             ? find_within(*structure->scope, expression.text, u.at)
                             : nullptr;
  return shared != nullptr && shared->variable ? *shared->variable : member_named(u, whole, expression.text);
}

Value text_of(Unit& u, const Expression& expression) {
  constexpr std::size_t longest = 65'535;
  std::string text = unquoted(expression.text);
  for (const Expression* more : expression.operands) text += unquoted(more->text);
  if (text.size() > longest) fail(u.at, "a string may have at most {} characters", longest);
  Value value{.id = u.code.declare_text(spv::OpString, text)};
  value.type.kind = Type::Kind::string;
  return value;
}

Value size_in_bytes(Unit& u, const Expression& expression) {
  const Type type = expression.type != nullptr ? resolve(u, *expression.type)
                                               : concrete(u, value_of(u, *expression.operands[0])).type;
  return integer_constant(u, Scalar::u32, size_of(u, type, Packing::tight));
}

}  // namespace

Operand evaluate(Unit& u, const Expression& expression) {
  const Nesting nesting(u.depth, expression.at);
  u.locate(expression.at);
  switch (expression.kind) {
    case Form::literal: return literal_value(u, expression.text);
    case Form::string: return text_of(u, expression);
    case Form::name: return named(u, expression);
    case Form::prefix:
    case Form::binary:
    case Form::cast: return chain_of_operators(u, expression);
    case Form::postfix: return step_by_one(u, evaluate(u, *expression.operands[0]), expression.text).first;
    case Form::assignment: return assignment(u, expression);
    case Form::choice: return choice(u, expression);
    case Form::construction: return construction(u, expression);
    case Form::call:
    case Form::method: return evaluate_call(u, expression);
    case Form::member: return member_of(u, expression);
    case Form::index: return indexing(u, expression);
    case Form::size_of: return size_in_bytes(u, expression);
    default: fail(u.at, "a list in braces can only give a variable its value");
  }
}

Value value_of(Unit& u, const Expression& expression) { return load(u, evaluate(u, expression)); }

Value initial_value(Unit& u, const Expression& expression, Type type) {
  const bool lacks_length = type.is_array() && type.length == 0;
  if (expression.kind != Form::list) {
    const Value value = value_of(u, expression);
    if (lacks_length) type.length = value.type.length;
    return value.type.is_single() && !type.is_numeric() ? cast(u, value, type) : convert(u, value, type);
  }
  Values leaves;
  add_listed(u, expression, leaves);
  if (lacks_length) {
    const std::uint64_t each = std::max<std::uint64_t>(type.element->leaf_count(), 1);
    type.length = std::max<std::uint64_t>((leaves.size() + each - 1) / each, 1);
  }
  const Value zero = constant_of(u, Scalar::i32, 0);
  if (leaves.empty()) return cast(u, zero, type);
  constexpr std::uint64_t most_missing = 1 << 18;
  if (leaves.size() > type.leaf_count() || type.leaf_count() - leaves.size() > most_missing) {
    fail(u.at, "a {} takes {} numbers, but {} are given", to_string(type), type.leaf_count(), leaves.size());
  }
  leaves.resize(type.leaf_count(), zero);
  return from_leaves(u, type, leaves);
}

std::int64_t constant_integer(Unit& u, const Expression& expression) {
  const Value value = value_of(u, expression);
  const auto known = value.type.is_single() ? known_integer(u, convert(u, value, Scalar::i64)) : std::nullopt;
  if (!known) fail(expression.at, "this must be a constant integer");
  return *known;
}

}  // namespace spry::frontend::hlsl
