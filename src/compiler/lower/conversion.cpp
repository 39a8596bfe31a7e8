// Conversions between number types, and bit casts.
#include <cmath>

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {
namespace {

/// Narrows a float. Rounding to nearest comes first, and then a step back where it went the wrong way.
Expr convert_float(const Expr& x, Type to, std::uint32_t rounding) {
  const Expr nearest = x.convert(Op::float_convert, to);
  if (rounding == spv::FPRoundingModeRTE || ir::bits_of(to) >= ir::bits_of(x.type())) return nearest;
  const Expr back = nearest.convert(Op::float_convert, x.type());
  const Expr bits = nearest.as_integer();
  if (rounding == spv::FPRoundingModeRTZ) return select(abs(back) > abs(x), bits - 1, bits).as_float();
  const Expr upwards = select(bits < 0, bits.like(-1), 1);
  if (rounding == spv::FPRoundingModeRTP) return select(back < x, bits + upwards, bits).as_float();
  return select(back > x, bits - upwards, bits).as_float();
}

Expr quantise_to_half(const Expr& x) {
  const Expr rounded = x.convert(Op::float_convert, Type::f16).convert(Op::float_convert, x.type());
  const Expr signed_zero = (x.as_integer() & 0x80000000U).as_float();
  return select(abs(rounded) < std::ldexp(1.0, -14), signed_zero, rounded);
}

Value bitcast(Lowering& lowering, const Instruction& instruction) {
  const TypeInfo& to = lowering.types[instruction.type];
  const Id from = instruction.operand(0);
  const bool from_pointer = lowering.type_of(from).kind == TypeInfo::Kind::pointer;
  const bool to_pointer = to.kind == TypeInfo::Kind::pointer;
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

Lowers lower_conversion(Lowering& lowering, const Instruction& instruction) {
  const auto each = [&](const auto& convert) {
    const Type to = lowering.types[instruction.type].scalar;
    return lowering.map(instruction.operands, [&](const Exprs& x) { return convert(x[0], to); });
  };
  const auto by = [&](Op op) { return each([op](const Expr& x, Type to) { return x.convert(op, to); }); };
  switch (instruction.opcode) {
    case spv::OpConvertFToU: return by(Op::float_to_unsigned);
    case spv::OpConvertFToS: return by(Op::float_to_signed);
    case spv::OpConvertSToF: return by(Op::signed_to_float);
    case spv::OpConvertUToF: return by(Op::unsigned_to_float);
    case spv::OpUConvert: return each([](const Expr& x, Type to) { return x.resize(to, false); });
    case spv::OpSConvert: return each([](const Expr& x, Type to) { return x.resize(to, true); });
    case spv::OpQuantizeToF16: return each([](const Expr& x, Type) { return quantise_to_half(x); });
    case spv::OpFConvert: {
      const auto rounding = lowering.module.literal(instruction.result, spv::DecorationFPRoundingMode);
      return each(
          [&](const Expr& x, Type to) { return convert_float(x, to, rounding.value_or(spv::FPRoundingModeRTE)); });
    }
    case spv::OpBitcast: return bitcast(lowering, instruction);
    default: return std::nullopt;
  }
}

}  // namespace spry::compiler
