// The intrinsics that reinterpret, count and pack bits.
#include "frontend/hlsl/call.hpp"

namespace spry::frontend::hlsl {
namespace {

constexpr Scalar word = Scalar::u32;

Value reinterpreted(Context& c, const Value& value, Scalar to) {
  if (type_id(c, value.type.scalar) == type_id(c, to)) return {value.type.with(to), value.id};
  return apply(c, spv::OpBitcast, to, {value});
}

Value each_number(Context& c, const Value& value, const std::function<Value(const Value&)>& function) {
  Values results;
  for (const Value& leaf : leaves_of(c, value)) results.push_back(function(leaf));
  return from_leaves(c, value.type.with(results[0].type.scalar), results);
}

Value from_half_bits(Context& c, const Value& bits) {
  const Type pair = vector_of(Scalar::f32, 2);
  const Id set = c.code.declare_text(spv::OpExtInstImport, "GLSL.std.450");
  const Id both = c.code.emit(spv::OpExtInst, type_id(c, pair), {set, literal(GLSLstd450UnpackHalf2x16), bits.id});
  return part_of(c, {pair, both}, 0);
}

/// Direct3D rounds towards zero, so no finite number becomes an infinity. `PackHalf2x16` rounds as the device likes.
Value to_half_bits(Context& c, const Value& x) {
  constexpr std::int64_t infinity = 0x7F800000;
  constexpr std::int64_t largest = 0x477FE000;
  constexpr std::int64_t smallest_normal = 0x38800000;
  const Value bits = reinterpreted(c, x, word);
  const auto number = [&](double value) { return constant_of(c, bits.type, value); };
  const Value size = binary(c, bits, "&", INT32_MAX);
  const Value finite = apply(c, GLSLstd450UMin, {size, number(largest)});
  const Value normal = binary(c, binary(c, finite, "-", (127 - 15) << 23), ">>", 13);
  const Value shift = apply(c, GLSLstd450UMin, {binary(c, number(126), "-", binary(c, size, ">>", 23)), number(31)});
  const Value denormal = binary(c, binary(c, binary(c, size, "&", 0x7FFFFF), "|", 0x800000), ">>", shift);
  Value half = select(c, binary(c, size, "<", smallest_normal), denormal, normal);
  half = select(c, binary(c, size, "==", infinity), number(0x7C00), half);
  half = select(c, binary(c, size, ">", infinity), number(0x7E00), half);
  return binary(c, half, "|", binary(c, binary(c, bits, ">>", 16), "&", 0x8000));
}

Answer reinterpretation(const Call& call) {
  static const std::map<std::string_view, Scalar> results = {{"asfloat", Scalar::f32}, {"asint", Scalar::i32},
                                                             {"asuint", Scalar::u32},  {"asfloat16", Scalar::f16},
                                                             {"asint16", Scalar::i16}, {"asuint16", Scalar::u16}};
  Context& c = call.c;
  if (call.name == "asdouble") {
    call.expect(2);
    const Values x = call.unified(2, Domain::integers);
    const auto widened = [&](const Value& half) { return convert_each(c, convert_each(c, half, word), Scalar::u64); };
    return reinterpreted(c, binary(c, widened(x[0]), "|", binary(c, widened(x[1]), "<<", 32)), Scalar::f64);
  }
  if (call.name == "asuint" && call.arguments.size() == 3) {
    const Value bits = reinterpreted(c, convert_each(c, call.value(0), Scalar::f64), Scalar::u64);
    store(c, call.arguments[1], convert_each(c, bits, word));
    store(c, call.arguments[2], convert_each(c, binary(c, bits, ">>", 32), word));
    return Value{};
  }
  const auto found = results.find(call.name);
  if (found == results.end()) return std::nullopt;
  call.expect(1);
  const std::uint32_t bits = bits_of(found->second);
  Value x = call.unified(1, Domain::numbers)[0];
  if (bits == 16 && is_literal(call.arguments[0].type.scalar)) {
    x = convert_each(c, x, is_float(x.type.scalar) ? Scalar::f16 : Scalar::u16);
  }
  if (bits_of(x.type.scalar) != bits) fail(c.at, "{} takes {}-bit numbers, not {}", call.name, bits, to_string(x.type));
  return reinterpreted(c, x, found->second);
}

/// Vulkan has these instructions for 32 bits alone, so other widths go by words.
Answer bit_scan(const Call& call) {
  const std::string_view name = call.name;
  if (name != "countbits" && name != "reversebits" && name != "firstbithigh" && name != "firstbitlow")
    return std::nullopt;
  Context& c = call.c;
  call.expect(1);
  Value x = call.unified(1, Domain::numbers)[0];
  if (is_float(x.type.scalar)) x = convert_each(c, x, word);
  const Scalar scalar = x.type.scalar;
  const std::uint32_t bits = bits_of(scalar);
  // In a negative number, it is the highest zero that counts.
  if (name == "firstbithigh" && is_signed(scalar)) x = binary(c, x, "^", binary(c, x, ">>", bits - 1));
  x = convert_each(c, x, integer_of(bits, false));
  const auto scan = [&](const Value& part) {
    const Value narrow = convert_each(c, part, word);
    if (name == "countbits") return apply(c, spv::OpBitCount, word, {narrow});
    if (name == "reversebits") return apply(c, spv::OpBitReverse, word, {narrow});
    return apply(c, name == "firstbitlow" ? GLSLstd450FindILsb : GLSLstd450FindUMsb, {narrow});
  };
  Value result = scan(x);
  if (bits == 64) {
    const Value high = scan(binary(c, x, ">>", 32));
    if (name == "countbits") return binary(c, result, "+", high);
    if (name == "reversebits") {
      result = binary(c, binary(c, convert_each(c, result, Scalar::u64), "<<", 32), "|", high);
    } else {
      const Value is_high = name == "firstbitlow" ? binary(c, result, ">", 31) : binary(c, high, "<", 32);
      result = select(c, is_high, binary(c, high, "|", 32), result);
    }
  }
  if (name == "reversebits") return convert_each(c, bits == 16 ? binary(c, result, ">>", 16) : result, scalar);
  // The reference gives an int for an int, so that "none" is -1 there.
  return name != "countbits" && is_signed(scalar) ? convert_each(c, result, Scalar::i32) : result;
}

/// The four bytes of a word, from the lowest.
Value bytes_of(Context& c, const Value& packed, bool is_signed) {
  Values counts;
  for (const std::uint32_t count : {24, 16, 8, 0}) counts.push_back(integer_constant(c, word, count));
  const Value raised = binary(c, convert(c, packed, word), "<<", composed(c, vector_of(word, 4), counts));
  return binary(c, convert_each(c, raised, integer_of(32, is_signed)), ">>", 24);
}

Value sum_onto(Context& c, Value sum, const Value& terms) {
  for (const Value& term : leaves_of(c, terms)) sum = binary(c, sum, "+", term);
  return sum;
}

/// `msad4`: sums of absolute differences at four alignments, which leave out the reference's zero bytes.
Value masked_differences(const Call& call) {
  Context& c = call.c;
  call.expect(3);
  const Value reference = bytes_of(c, call.value(0), false);
  const Values source = leaves_of(c, call.as(1, vector_of(word, 2)));
  Values sums = leaves_of(c, call.as(2, vector_of(word, 4)));
  for (std::int64_t i = 0; i < 4; ++i) {
    const Value window =
        i == 0 ? source[0] : binary(c, binary(c, source[0], ">>", 8 * i), "|", binary(c, source[1], "<<", 32 - 8 * i));
    const Value difference = convert_each(c, binary(c, reference, "-", bytes_of(c, window, false)), Scalar::i32);
    sums[i] =
        sum_onto(c, sums[i], binary(c, apply(c, GLSLstd450SAbs, {difference}), "*", binary(c, reference, "!=", 0)));
  }
  return composed(c, vector_of(word, 4), sums);
}

Answer byte_packing(const Call& call) {
  Context& c = call.c;
  const std::string_view name = call.name;
  if (name == "msad4") return masked_differences(call);
  if (name == "dot4add_u8packed" || name == "dot4add_i8packed") {
    call.expect(3);
    const bool is_signed = name == "dot4add_i8packed";
    const Value products = binary(c, bytes_of(c, call.value(0), is_signed), "*", bytes_of(c, call.value(1), is_signed));
    return sum_onto(c, call.as(2, integer_of(32, is_signed)), products);
  }
  if (name == "unpack_u8u16" || name == "unpack_u8u32" || name == "unpack_s8s16" || name == "unpack_s8s32") {
    call.expect(1);
    const bool is_signed = name.starts_with("unpack_s");
    return convert_each(c, bytes_of(c, call.value(0), is_signed),
                        integer_of(name.ends_with("16") ? 16 : 32, is_signed));
  }
  if (name != "pack_u8" && name != "pack_s8" && name != "pack_clamp_u8" && name != "pack_clamp_s8") return std::nullopt;
  call.expect(1);
  Value x = call.as(0, vector_of(Scalar::i32, 4));
  if (name.starts_with("pack_clamp")) {
    const double lowest = name.ends_with("s8") ? -128 : 0;
    x = apply(c, GLSLstd450SClamp, {x, constant_of(c, x.type, lowest), constant_of(c, x.type, lowest + 255)});
  }
  Value packed = constant_of(c, word, 0);
  for (std::uint32_t i = 0; i < 4; ++i) {
    packed = binary(c, packed, "|", binary(c, binary(c, part_of(c, x, i), "&", 0xFF), "<<", 8 * i));
  }
  return packed;
}

/// Each pair of words is one number, with the low word first.
Value wide_sum(const Call& call) {
  Context& c = call.c;
  call.expect(2);
  const Values x = call.unified(2, Domain::integers);
  const Type type = x[0].type.with(word);
  if (type.is_matrix() || type.columns % 2 != 0)
    fail(c.at, "AddUint64 takes uint2 or uint4, not {}", to_string(x[0].type));
  const Value a = convert(c, x[0], type);
  Values sums = leaves_of(c, binary(c, a, "+", convert(c, x[1], type)));
  for (std::uint32_t i = 0; i < type.columns; i += 2) {
    sums[i + 1] = binary(c, sums[i + 1], "+", binary(c, sums[i], "<", part_of(c, a, i)));
  }
  return composed(c, type, sums);
}

}  // namespace

Answer call_bits(const Call& call) {
  for (const auto family : {reinterpretation, bit_scan, byte_packing}) {
    if (Answer answer = family(call)) return answer;
  }
  Context& c = call.c;
  const Type pair = vector_of(Scalar::f32, 2);
  if (call.name == "AddUint64") return wide_sum(call);
  if (call.name == "dot2add") {
    call.expect(3);
    return sum_onto(c, call.as(2, Scalar::f32), binary(c, call.as(0, pair), "*", call.as(1, pair)));
  }
  if (call.name == "f16tof32") {
    call.expect(1);
    return each_number(c, convert_each(c, call.value(0), word),
                       [&](const Value& bits) { return from_half_bits(c, bits); });
  }
  if (call.name == "f32tof16") {
    call.expect(1);
    return to_half_bits(c, convert_each(c, call.value(0), Scalar::f32));
  }
  if (call.name != "D3DCOLORtoUBYTE4") return std::nullopt;
  call.expect(1);
  const Value swapped = load(c, member_named(c, call.as(0, vector_of(Scalar::f32, 4)), "zyxw"));
  return convert_each(c, binary(c, swapped, "*", constant_of(c, Scalar::f32, 255.001953)), Scalar::i32);
}

}  // namespace spry::frontend::hlsl
