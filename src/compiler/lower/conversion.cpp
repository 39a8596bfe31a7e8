// Conversions between number types, and bit casts.
#include "compiler/lower/conversion.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/lower/signatures.hpp"
#include "compiler/lower/small_floats.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"
#include "support/small_float.hpp"

namespace spry::compiler {
namespace {

/// Takes a float that was rounded to nearest a step back, where that went the wrong way.
Expr redirect(const Expr& nearest, const Expr& is_above, const Expr& is_below, spv::FPRoundingMode rounding) {
  const Expr bits = nearest.as_integer();
  const Expr upwards = select(bits < 0, bits.like(-1), 1);
  switch (rounding) {
    case spv::FPRoundingModeRTZ: return select(select(bits < 0, is_below, is_above), bits - 1, bits).as_float();
    case spv::FPRoundingModeRTP: return select(is_below, bits + upwards, bits).as_float();
    case spv::FPRoundingModeRTN: return select(is_above, bits - upwards, bits).as_float();
    default: return nearest;
  }
}

Expr float_to_float(const Expr& x, Type to, spv::FPRoundingMode rounding) {
  if (x.type() == Type::f64 && to == Type::f16) {
    // Processors lack this step. An odd last bit marks an inexact float, so that rounding twice does no harm.
    const Expr cut = float_to_float(x, Type::f32, spv::FPRoundingModeRTZ);
    const Expr bits = cut.as_integer();
    return float_to_float(select(equal(cut.convert(Op::float_convert, Type::f64), x), bits, bits | 1).as_float(), to,
                          rounding);
  }
  const Expr nearest = x.convert(Op::float_convert, to);
  if (rounding == spv::FPRoundingModeRTE || ir::bits_of(to) >= ir::bits_of(x.type())) return nearest;
  const Expr back = nearest.convert(Op::float_convert, x.type());
  return redirect(nearest, back > x, back < x, rounding);
}

Expr integer_to_float(const Expr& x, bool is_signed, Type to, spv::FPRoundingMode rounding) {
  if (to == Type::f16) return float_to_float(integer_to_float(x, is_signed, Type::f32, rounding), to, rounding);
  const Expr nearest = x.convert(is_signed ? Op::signed_to_float : Op::unsigned_to_float, to);
  if (rounding == spv::FPRoundingModeRTE) return nearest;
  const Expr back = nearest.convert(is_signed ? Op::float_to_signed : Op::float_to_unsigned, x.type());
  const Expr saturated = nearest >= std::ldexp(is_signed ? 0.5 : 1.0, static_cast<int>(ir::bits_of(x.type())));
  const Op less = is_signed ? Op::slt : Op::ult;
  return redirect(nearest, x.apply(less, back) | saturated, back.apply(less, x), rounding);
}

/// A 32-bit float whose last bit is odd where it is inexact, so that rounding it again does no harm.
Expr rounded_to_odd(const Expr& x, bool is_signed) {
  const auto rounded = [&](spv::FPRoundingMode rounding) {
    return convert_number(x, {.to = Type::f32, .from_signed = is_signed, .rounding = rounding});
  };
  if (x.type() == Type::f32 || ir::bits_of(x.type()) <= 16) return rounded(spv::FPRoundingModeRTE);
  const Expr bits = rounded(spv::FPRoundingModeRTZ).as_integer();
  return select(equal(rounded(spv::FPRoundingModeRTN), rounded(spv::FPRoundingModeRTP)), bits, bits | 1).as_float();
}

Expr to_whole(const Expr& x, spv::FPRoundingMode rounding) {
  switch (rounding) {
    case spv::FPRoundingModeRTE: return x.apply(Op::round_even);
    case spv::FPRoundingModeRTP: return x.apply(Op::ceil);
    case spv::FPRoundingModeRTN: return floor(x);
    default: return x;
  }
}

/// Limits an integer to the values that the result's type has.
Expr saturate(Expr x, const Conversion& how) {
  const std::uint64_t most = ir::all_ones(how.to) >> (how.to_signed ? 1 : 0);
  const bool can_exceed = most < ir::all_ones(x.type()) >> (how.from_signed ? 1 : 0);
  if (how.from_signed && (can_exceed || !how.to_signed)) x = max(x, how.to_signed ? ~most : 0);
  return can_exceed ? x.apply(how.from_signed ? Op::smin : Op::umin, most) : x;
}

struct ConversionRow {
  spv::Op opcode;
  bool from_signed = false;
  bool to_signed = false;
  bool saturates = false;
};

constexpr ConversionRow conversion_rows[] = {
    {spv::OpConvertFToU},
    {spv::OpConvertFToS, false, true},
    {spv::OpConvertSToF, true},
    {spv::OpConvertUToF},
    {spv::OpUConvert},
    {spv::OpSConvert, true, true},
    {spv::OpFConvert},
    {spv::OpSatConvertSToU, true, false, true},
    {spv::OpSatConvertUToS, false, true, true},
};

Expr quantise_to_half(const Expr& x) {
  const Expr rounded = x.convert(Op::float_convert, Type::f16).convert(Op::float_convert, x.type());
  const Expr signed_zero = (x.as_integer() & 0x80000000U).as_float();
  return select(abs(rounded) < std::ldexp(1.0, -14), signed_zero, rounded);
}

unsigned component_bits(const TypeInfo& type) {
  return type.encoding == FloatEncoding::ieee ? ir::bits_of(type.scalar) : small_float(type.encoding).bits;
}

/// The lowest bits of an integer as a component of a type.
Expr from_low_bits(const Expr& bits, const TypeInfo& type) {
  const Expr low = bits.resize(ir::integer_type(ir::bits_of(type.scalar))) & ir::low_bits(component_bits(type));
  return low.convert(Op::bitcast, type.scalar);
}

/// A bit cast from or to floats of less than a byte.
Exprs repack(const Exprs& from, unsigned from_bits, const TypeInfo& to) {
  if (from.size() * from_bits > 32)
    unsupported("a bit cast of more than 32 bits of microscaling floats is not supported");
  Expr word = from[0].as_integer().resize(Type::i32);
  for (std::size_t i = 1; i < from.size(); ++i) word = word | from[i].as_integer().resize(Type::i32) << (i * from_bits);
  Exprs result;
  for (std::size_t i = 0; i < to.parts; ++i)
    result.push_back(from_low_bits(word.apply(Op::lshr, i * component_bits(to)), to));
  return result;
}

Value bitcast(Lowering& lowering, const Instruction& instruction) {
  const TypeInfo& to = lowering.types[instruction.type];
  const Id from = instruction.operand(0);
  const bool from_pointer = lowering.type_of(from).kind == TypeInfo::Kind::pointer;
  const bool to_pointer = to.kind == TypeInfo::Kind::pointer;
  const auto bits_in = [](const TypeInfo& type) {
    return type.kind == TypeInfo::Kind::pointer ? 64 : type.parts * component_bits(type);
  };
  if (bits_in(lowering.type_of(from)) != bits_in(to)) refuse_result_type(instruction);
  lowering.require_plain_pointee(lowering.type_of(from).id, lowering.value(from).placement);
  lowering.require_plain_pointee(to.id, {});
  if (const unsigned from_bits = component_bits(lowering.type_of(from));
      !from_pointer && !to_pointer && std::min(from_bits, component_bits(to)) < 8)
    return repack(lowering.components(from), from_bits, to);
  if (from_pointer && to_pointer) return lowering.value(from).address();
  const Exprs bits =
      from_pointer ? Exprs{lowering.raw_address(lowering.value(from).address())} : lowering.components(from);
  return to_pointer ? Value(lowering.resolve(reinterpret(bits, Type::i64)[0])) : Value(reinterpret(bits, to.scalar));
}

}  // namespace

Exprs reinterpret(const Exprs& from, Type to) {
  const unsigned from_bits = ir::bits_of(from[0].type());
  const unsigned to_bits = ir::bits_of(to);
  const Type integer = ir::integer_type(to_bits);
  Exprs result;
  for (unsigned bit = 0; bit < from.size() * from_bits; bit += to_bits) {
    Expr bits = from[bit / from_bits].as_integer().apply(Op::lshr, bit % from_bits).resize(integer);
    for (unsigned filled = from_bits; filled < to_bits; filled += from_bits) {
      bits = bits | (from.at((bit + filled) / from_bits).as_integer().resize(integer) << filled);
    }
    result.push_back(bits.convert(Op::bitcast, to));
  }
  return result;
}

Expr convert_number(const Expr& x, const Conversion& how) {
  if (how.to_encoding != FloatEncoding::ieee) return encode(rounded_to_odd(x, how.from_signed), how);
  if (ir::is_float(how.to)) {
    const spv::FPRoundingMode rounding = how.rounding.value_or(spv::FPRoundingModeRTE);
    return ir::is_float(x.type()) ? float_to_float(x, how.to, rounding)
                                  : integer_to_float(x, how.from_signed, how.to, rounding);
  }
  if (!ir::is_float(x.type())) return (how.saturates ? saturate(x, how) : x).resize(how.to, how.from_signed);
  return to_whole(x, how.rounding.value_or(spv::FPRoundingModeRTZ))
      .convert(how.to_signed ? Op::float_to_signed : Op::float_to_unsigned, how.to);
}

Componentwise conversion_function(Lowering& lowering, const Instruction& instruction) {
  const auto* row = std::ranges::find(conversion_rows, instruction.opcode, &ConversionRow::opcode);
  if (row == std::end(conversion_rows)) return nullptr;
  const auto has = [&](spv::Decoration kind) {
    return lowering.module.decoration(instruction.result, kind).has_value();
  };
  const TypeInfo& to = lowering.types[instruction.type];
  Conversion how{
      to.scalar, row->from_signed, row->to_signed,
      row->saturates || has(spv::DecorationSaturatedConversion) || has(spirv::recent::decoration_saturated_float8)};
  if (const auto rounding = lowering.module.literal(instruction.result, spv::DecorationFPRoundingMode)) {
    how.rounding = static_cast<spv::FPRoundingMode>(*rounding);
  }
  how.to_encoding = to.encoding;
  const FloatEncoding from = lowering.type_of(instruction.operand(0)).encoding;
  return [how, from](const Exprs& x) { return convert_number(decode(x[0], from), how); };
}

Lowers lower_conversion(Lowering& lowering, const Instruction& instruction) {
  if (const Componentwise function = conversion_function(lowering, instruction))
    return lowering.map(instruction.operands, function);
  if (instruction.opcode == spirv::recent::op_bitcast_extract) {
    return lowering.map(instruction.operands, [&](const Exprs& x) {
      const Expr base = x[0].as_integer();
      return from_low_bits(base.apply(Op::lshr, x[1].resize(base.type())), lowering.types[instruction.type]);
    });
  }
  switch (instruction.opcode) {
    case spv::OpQuantizeToF16:
      return lowering.map(instruction.operands, [](const Exprs& x) { return quantise_to_half(x[0]); });
    case spv::OpBitcast: return bitcast(lowering, instruction);
    default: return std::nullopt;
  }
}

}  // namespace spry::compiler
