#include "frontend/hlsl/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace spry::frontend::hlsl {
namespace {

bool is_one_number(const Type& type) { return type.is_single() && !type.is_matrix(); }

std::vector<Id> ids_of(const Values& values) {
  std::vector<Id> ids;
  for (const Value& value : values) ids.push_back(value.id);
  return ids;
}

/// Copies that go a leaf at a time are written out in full.
void require_listable(const Context& c, const Type& type) {
  constexpr std::uint64_t most = 1 << 18;
  constexpr std::uint32_t most_parts = 65'000;  // The operands of one instruction.
  if (type.special_length != 0) fail(c.at, "an array whose length is a specialisation constant cannot be used whole");
  if (type.leaf_count() > most || type.part_count() > most_parts) {
    refuse_at(ErrorKind::request, c.at,
              fmt::format("a {} is too large to convert or list; use a loop", to_string(type)));
  }
}

Value spread(Context& c, const Value& scalar, const Type& type) {
  if (is_one_number(type)) return {type, scalar.id};
  return composed(c, type, Values(type.part_count(), spread(c, scalar, type.part(0))));
}

void add_leaves(Context& c, const Value& value, Values& leaves) {
  if (value.type.kind == Type::Kind::scalar || value.type.object != nullptr) return leaves.push_back(value);
  require_listable(c, value.type);
  for (std::uint32_t i = 0; i < value.type.part_count(); ++i) add_leaves(c, part_of(c, value, i), leaves);
}

Value take_leaves(Context& c, const Type& type, std::span<const Value>& rest) {
  if (type.kind == Type::Kind::scalar || type.object != nullptr) {
    const Value& leaf = rest.front();
    rest = rest.subspan(1);
    return convert(c, leaf, type);
  }
  require_listable(c, type);
  Values parts;
  for (std::uint32_t i = 0; i < type.part_count(); ++i) parts.push_back(take_leaves(c, type.part(i), rest));
  return composed(c, type, parts);
}

bool can_reshape(const Type& from, const Type& to) {
  if (from.is_single() || to.is_single()) return true;
  if (from.is_matrix() == to.is_matrix()) return from.rows >= to.rows && from.columns >= to.columns;
  const Type& matrix = from.is_matrix() ? from : to;
  const bool is_line = matrix.rows == 1 || matrix.columns == 1;
  return from.leaf_count() == to.leaf_count() || (is_line && from.leaf_count() > to.leaf_count());
}

Value convert_numbers(Context& c, const Value& value, const Type& to) {
  const Type& from = value.type;
  if (from.is_matrix() == to.is_matrix() && from.rows == to.rows && from.columns == to.columns) {
    return {to, convert_each(c, value, to.scalar).id};
  }
  if (from.is_single() || to.is_single()) {
    Value first = value;
    while (first.type.kind != Type::Kind::scalar) first = part_of(c, first, 0);
    return spread(c, convert_each(c, first, to.scalar), to);
  }
  if (from.is_matrix() != to.is_matrix()) return from_leaves(c, to, leaves_of(c, value));
  Values parts;
  for (std::uint32_t i = 0; i < to.part_count(); ++i) parts.push_back(convert(c, part_of(c, value, i), to.part(i)));
  return composed(c, to, parts);
}

Value float_literal(Context& c, std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string suffix = lower_case(text.substr(end - text.data()));
  if (error == std::errc::result_out_of_range) number = text.find('-') == std::string_view::npos ? INFINITY : 0;
  if (suffix.starts_with("#inf")) {
    number = INFINITY;
    suffix.erase(0, 4);
  }
  if (suffix.empty()) return constant_of(c, Scalar::literal_float, number);
  if (suffix == "f") return constant_of(c, Scalar::f32, number);
  if (suffix == "h") return constant_of(c, c.has_16_bit_types ? Scalar::f16 : Scalar::half, number);
  if (suffix != "l" && suffix != "lf") fail(c.at, "{} is not a number", text);
  return constant_of(c, Scalar::f64, number);
}

/// Direct3D's conversion saturates, and makes zero of a NaN. SPIR-V leaves both undefined.
Value saturated_integer(Context& c, const Value& x, Scalar to) {
  const Type type = x.type.with(to);
  const auto where = [&](spv::Op comparison, double bound, const Value& yes, const Value& no) {
    const Value test = apply(c, comparison, Scalar::boolean, {x, constant_of(c, x.type, bound)});
    return apply(c, spv::OpSelect, to, {test, yes, no});
  };
  const auto filled = [&](std::uint64_t bits) { return spread(c, integer_constant(c, to, bits), type); };
  const int digits = static_cast<int>(bits_of(to)) - (is_signed(to) ? 1 : 0);
  const std::uint64_t largest = UINT64_MAX >> (64 - digits);
  const double limit = std::ldexp(1.0, digits);
  const Value plain = apply(c, is_signed(to) ? spv::OpConvertFToS : spv::OpConvertFToU, to, {x});
  const Value low = is_signed(to) ? where(spv::OpFOrdLessThan, 0, filled(~largest), filled(0)) : filled(0);
  return where(spv::OpFOrdGreaterThanEqual, limit, filled(largest),
               where(spv::OpFOrdGreaterThan, is_signed(to) ? -limit : 0, plain, low));
}

bool fits(std::int64_t number, Scalar scalar) {
  const spirv::NumberType type = number_of(scalar);
  if (type.is_signed) return type.sign_extend(type.truncate(number)) == number;
  return number >= 0 && type.truncate(number) == static_cast<std::uint64_t>(number);
}

}  // namespace

Value constant_of(Context& c, const Type& type, double number) {
  const spirv::NumberType scalar = number_of(type.scalar);
  const std::uint64_t bits = is_float(type.scalar) ? scalar.from_double(number) : static_cast<std::int64_t>(number);
  return spread(c, integer_constant(c, type.scalar, bits), type);
}

Value integer_constant(Context& c, Scalar scalar, std::uint64_t bits) {
  return {scalar, scalar_constant(c.code, number_of(scalar), bits)};
}

Value literal_value(Context& c, std::string_view text) {
  if (text == "true" || text == "false") return integer_constant(c, Scalar::boolean, text == "true" ? 1 : 0);
  if (text[0] == '\'') {
    if (unquoted(text).size() != 1) fail(c.at, "{} is not one character", text);
    return integer_constant(c, Scalar::literal_int, text == "'\\0'" ? 0 : unquoted(text)[0]);
  }
  const std::string lower = lower_case(text);
  const int base = lower.starts_with("0x") ? 16 : lower.starts_with("0b") ? 2 : lower[0] == '0' ? 8 : 10;
  if (base != 16 && lower.find_first_of(".efh") != std::string::npos) return float_literal(c, text);
  std::uint64_t number = 0;
  const char* last = lower.data() + lower.size();
  const auto [end, error] = std::from_chars(lower.data() + (base == 16 || base == 2 ? 2 : 0), last, number, base);
  const std::string_view suffix(end, last);
  const auto unsigneds = std::ranges::count(suffix, 'u');
  const auto longs = std::ranges::count(suffix, 'l');
  if (error != std::errc() || unsigneds > 1 || longs > 2 || unsigneds + longs != std::ssize(suffix)) {
    fail(c.at, "{} is not a number of at most 64 bits", text);
  }
  const bool is_signed = unsigneds == 0 && number <= INT64_MAX;
  if (is_signed && longs == 0) return integer_constant(c, Scalar::literal_int, number);
  return integer_constant(c, integer_of(longs != 0 || number > UINT32_MAX ? 64 : 32, is_signed), number);
}

std::optional<std::int64_t> known_integer(Context& c, const Value& value) {
  if (!is_one_number(value.type) || is_float(value.type.scalar)) return std::nullopt;
  const std::optional<std::uint64_t> bits = constant_bits(c.code, value.id);
  if (!bits) return std::nullopt;
  return is_signed(value.type.scalar) ? number_of(value.type.scalar).sign_extend(*bits)
                                      : static_cast<std::int64_t>(*bits);
}

Value part_of(Context& c, const Value& whole, std::uint32_t index) {
  const Type type = whole.type.part(index);
  return {type, is_one_number(whole.type) ? whole.id : extract(c.code, type_id(c, type), whole.id, index)};
}

Value composed(Context& c, const Type& type, const Values& parts) {
  if (is_one_number(type)) return {type, parts[0].id};
  require_listable(c, type);
  if (type.holds_objects() && !c.first_copied_object) c.first_copied_object = c.at;
  return {type, construct(c.code, type_id(c, type), ids_of(parts))};
}

Values leaves_of(Context& c, const Value& value) {
  type_id(c, value.type);  // Refuses `void`.
  Values leaves;
  add_leaves(c, value, leaves);
  return leaves;
}

Value from_leaves(Context& c, const Type& type, std::span<const Value> leaves) { return take_leaves(c, type, leaves); }

Value each_row(Context& c, const Values& operands, const std::function<Value(const Values&)>& function) {
  const Type& shape = operands[0].type;
  if (!shape.is_matrix()) return function(operands);
  Values rows;
  for (std::uint32_t i = 0; i < shape.rows; ++i) {
    Values row;
    for (const Value& operand : operands) row.push_back(part_of(c, operand, i));
    rows.push_back(function(row));
  }
  return composed(c, shape.with(rows[0].type.scalar), rows);
}

Value apply(Context& c, spv::Op opcode, Scalar result, const Values& operands) {
  return each_row(c, operands, [&](const Values& row) {
    const Type type = row[0].type.with(result);
    const Id id = compute(c.code, opcode, type_id(c, type), ids_of(row));
    // Legalising would regroup these, and make a product of `x / 41` that is not 1 for 41. Unless the source says
    // `precise`, the mark goes once the module is legal.
    const bool rounds = opcode >= spv::OpFNegate && opcode <= spv::OpFRem && is_float(result);
    if (rounds && !is_constant(c.code, id)) c.code.decorate(id, spv::DecorationNoContraction);
    return Value{type, id};
  });
}

Value apply(Context& c, GLSLstd450 function, const Values& operands) {
  return each_row(c, operands, [&](const Values& row) {
    return Value{row[0].type, compute(c.code, function, type_id(c, row[0].type), ids_of(row))};
  });
}

Value concrete(Context& c, const Value& value) {
  if (!value.type.is_numeric() || !is_literal(value.type.scalar)) return value;
  if (is_float(value.type.scalar)) return convert_each(c, value, Scalar::f32);
  const std::int64_t number = *known_integer(c, value);
  return convert_each(c, value,
                      fits(number, Scalar::i32)   ? Scalar::i32
                      : fits(number, Scalar::u32) ? Scalar::u32
                                                  : Scalar::i64);
}

Value convert_each(Context& c, const Value& value, Scalar to) {
  if (!value.type.is_numeric()) fail(c.at, "numbers are needed here, not a {}", to_string(value.type));
  const Scalar from = value.type.scalar;
  const Type type = value.type.with(to);
  if (from == to || type_id(c, from) == type_id(c, to)) return {type, value.id};
  if (to == Scalar::boolean) {
    return apply(c, is_float(from) ? spv::OpFUnordNotEqual : spv::OpINotEqual, to,
                 {value, constant_of(c, value.type, 0)});
  }
  if (from == Scalar::boolean)
    return apply(c, spv::OpSelect, to, {value, constant_of(c, type, 1), constant_of(c, type, 0)});
  if (is_float(from)) return is_float(to) ? apply(c, spv::OpFConvert, to, {value}) : saturated_integer(c, value, to);
  if (is_float(to)) return apply(c, is_signed(from) ? spv::OpConvertSToF : spv::OpConvertUToF, to, {value});
  if (bits_of(from) == bits_of(to)) return apply(c, spv::OpBitcast, to, {value});
  const Scalar resized = integer_of(bits_of(to), is_signed(from));
  return convert_each(c, apply(c, is_signed(from) ? spv::OpSConvert : spv::OpUConvert, resized, {value}), to);
}

bool converts_implicitly(const Type& from, const Type& to) {
  if (from.is_numeric() && to.is_numeric()) return can_reshape(from, to);
  if (from.structure != nullptr && to.structure != nullptr) return from.structure->derives_from(to.structure);
  if (from.is(Object::Kind::sampler)) return to.is(Object::Kind::sampler);
  if (from.is_array() && to.is_array() && from.length == to.length)
    return converts_implicitly(*from.element, *to.element);
  // Textures that differ only in `half` and `float` are the same image.
  if (from.is(Object::Kind::texture) && from.object == to.object) {
    return texel_scalar(from) == texel_scalar(to) && from.element->leaf_count() == to.element->leaf_count();
  }
  return from == to && from.kind != Type::Kind::none;
}

Value convert(Context& c, const Value& value, const Type& to) {
  if (!converts_implicitly(value.type, to)) fail(c.at, "cannot convert {} to {}", to_string(value.type), to_string(to));
  if (value.type == to || to.object != nullptr) return {to, value.id};
  if (to.is_numeric()) return convert_numbers(c, value, to);
  require_listable(c, to);
  Values parts;
  for (std::uint32_t i = 0; i < to.part_count(); ++i) parts.push_back(convert(c, part_of(c, value, i), to.part(i)));
  return composed(c, to, parts);
}

Value cast(Context& c, const Value& value, const Type& to) {
  if (to.kind == Type::Kind::none) return {};
  const Type& from = value.type;
  if (converts_implicitly(from, to) || (from.is_numeric() && to.is_numeric()) || to.object != nullptr)
    return convert(c, value, to);
  if (from.is_single() && to.holds_objects()) {
    Values parts;
    for (std::uint32_t i = 0; i < to.part_count(); ++i) {
      const Type part = to.part(i);
      parts.push_back(part.object == nullptr ? cast(c, value, part)
                                             : Value{part, c.code.emit(spv::OpUndef, type_id(c, part), {})});
    }
    return composed(c, to, parts);
  }
  if (from.is_single()) {
    if (constant_bits(c.code, value.id) == 0U) return {to, zero_of(c.code, type_id(c, to))};
    require_listable(c, to);
    return from_leaves(c, to, Values(to.leaf_count(), value));
  }
  if (from.leaf_count() < to.leaf_count())
    fail(c.at, "cannot cast {} to the larger {}", to_string(from), to_string(to));
  return from_leaves(c, to, leaves_of(c, value));
}

Type common_type(Context& c, const Values& operands) {
  Type common(Scalar::boolean);
  for (const Value& operand : operands) {
    const Type& type = operand.type;
    if (!type.is_numeric()) fail(c.at, "numbers are needed here, not a {}", to_string(type));
    const Scalar scalar = std::max(common.scalar, type.scalar);
    if (common.is_single() || type.is_single()) {
      if (common.is_single() && (!type.is_single() || type.kind > common.kind)) common = type;
    } else if (common.is_matrix() == type.is_matrix()) {
      if (!can_reshape(common, type) && !can_reshape(type, common)) {
        fail(c.at, "the shapes of {} and {} do not match", to_string(common), to_string(type));
      }
      if (can_reshape(common, type)) common = type;
    } else if (!can_reshape(type, common)) {
      if (!can_reshape(common, type))
        fail(c.at, "the shapes of {} and {} do not match", to_string(common), to_string(type));
      common = type;
    }
    common.scalar = scalar;
  }
  // A literal takes the type of the other operands if that can hold it.
  const bool all_literal =
      std::ranges::all_of(operands, [](const Value& each) { return is_literal(each.type.scalar); });
  if (all_literal) return common;
  if (common.scalar == Scalar::literal_float) return common.with(Scalar::f32);
  if (common.scalar == Scalar::literal_int) common.scalar = Scalar::i32;
  for (const Value& operand : operands) {
    if (operand.type.scalar != Scalar::literal_int || is_float(common.scalar)) continue;
    if (fits(*known_integer(c, operand), common.scalar)) continue;
    common.scalar = std::max(common.scalar, concrete(c, operand).type.scalar);
  }
  return common;
}

}  // namespace spry::frontend::hlsl
