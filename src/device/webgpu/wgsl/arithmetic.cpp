// Arithmetic, comparisons, conversions and derivatives.
#include <algorithm>

#include "device/webgpu/wgsl/translator.hpp"
#include "spirv/names.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

struct Operation {
  spv::Op opcode;
  std::string_view pattern;
};

constexpr Operation operations[] = {
    {spv::OpIAdd, "$0 + $1"},
    {spv::OpISub, "$0 - $1"},
    {spv::OpIMul, "$0 * $1"},
    {spv::OpUDiv, "$0 / $1"},
    {spv::OpUMod, "$0 % $1"},
    {spv::OpSNegate, "$T() - $0"},
    {spv::OpSDiv, "bitcast<$T>(#0 / #1)"},
    // Vulkan leaves the remainder of a negative number undefined, and so the library's may be.
    {spv::OpSRem, "$0 - bitcast<$T>(#0 / #1) * $1"},
    {spv::OpFNegate, "-$0"},
    {spv::OpFAdd, "$0 + $1"},
    {spv::OpFSub, "$0 - $1"},
    {spv::OpFMul, "$0 * $1"},
    {spv::OpFDiv, "$0 / $1"},
    {spv::OpFRem, "$0 - $1 * trunc($0 / $1)"},
    {spv::OpFMod, "$0 - $1 * floor($0 / $1)"},
    {spv::OpVectorTimesScalar, "$0 * $1"},
    {spv::OpMatrixTimesScalar, "$0 * $1"},
    {spv::OpVectorTimesMatrix, "$0 * $1"},
    {spv::OpMatrixTimesVector, "$0 * $1"},
    {spv::OpMatrixTimesMatrix, "$0 * $1"},
    {spv::OpTranspose, "transpose($0)"},
    {spv::OpDot, "dot($0, $1)"},

    {spv::OpShiftLeftLogical, "$0 << $U($1)"},
    {spv::OpShiftRightLogical, "$0 >> $U($1)"},
    {spv::OpShiftRightArithmetic, "bitcast<$T>(#0 >> $U($1))"},
    {spv::OpBitwiseAnd, "$0 & $1"},
    {spv::OpBitwiseOr, "$0 | $1"},
    {spv::OpBitwiseXor, "$0 ^ $1"},
    {spv::OpNot, "~$0"},
    {spv::OpBitFieldInsert, "insertBits($0, $1, u32($2), u32($3))"},
    {spv::OpBitFieldUExtract, "extractBits($0, u32($1), u32($2))"},
    {spv::OpBitFieldSExtract, "bitcast<$T>(extractBits(#0, u32($1), u32($2)))"},
    {spv::OpBitCount, "$T(countOneBits($0))"},

    {spv::OpAny, "any($0)"},
    {spv::OpAll, "all($0)"},
    {spv::OpLogicalEqual, "$0 == $1"},
    {spv::OpLogicalNotEqual, "$0 != $1"},
    {spv::OpLogicalOr, "$0 | $1"},
    {spv::OpLogicalAnd, "$0 & $1"},
    {spv::OpLogicalNot, "!$0"},
    {spv::OpIEqual, "$0 == $1"},
    {spv::OpINotEqual, "$0 != $1"},
    {spv::OpUGreaterThan, "$0 > $1"},
    {spv::OpUGreaterThanEqual, "$0 >= $1"},
    {spv::OpULessThan, "$1 > $0"},
    {spv::OpULessThanEqual, "$0 <= $1"},
    {spv::OpSGreaterThan, "#0 > #1"},
    {spv::OpSGreaterThanEqual, "#0 >= #1"},
    {spv::OpSLessThan, "#1 > #0"},
    {spv::OpSLessThanEqual, "#0 <= #1"},
    {spv::OpFOrdEqual, "$0 == $1"},
    {spv::OpFOrdNotEqual, "($0 > $1) | ($1 > $0)"},
    {spv::OpFOrdLessThan, "$1 > $0"},
    {spv::OpFOrdGreaterThan, "$0 > $1"},
    {spv::OpFOrdLessThanEqual, "$0 <= $1"},
    {spv::OpFOrdGreaterThanEqual, "$0 >= $1"},
    {spv::OpFUnordEqual, "!(($0 > $1) | ($1 > $0))"},
    {spv::OpFUnordNotEqual, "!($0 == $1)"},
    {spv::OpFUnordLessThan, "!($0 >= $1)"},
    {spv::OpFUnordGreaterThan, "!($0 <= $1)"},
    {spv::OpFUnordLessThanEqual, "!($0 > $1)"},
    {spv::OpFUnordGreaterThanEqual, "!($1 > $0)"},

    {spv::OpConvertFToU, "$T($0)"},
    {spv::OpConvertFToS, "bitcast<$T>($S($0))"},
    {spv::OpConvertSToF, "$T(#0)"},
    {spv::OpConvertUToF, "$T($0)"},
    {spv::OpUConvert, "$T($0)"},
    {spv::OpSConvert, "bitcast<$T>($S(#0))"},
    {spv::OpFConvert, "$T($0)"},

    {spv::OpDPdx, "dpdx($0)"},
    {spv::OpDPdy, "dpdy($0)"},
    {spv::OpFwidth, "fwidth($0)"},
    {spv::OpDPdxFine, "dpdxFine($0)"},
    {spv::OpDPdyFine, "dpdyFine($0)"},
    {spv::OpFwidthFine, "fwidthFine($0)"},
    {spv::OpDPdxCoarse, "dpdxCoarse($0)"},
    {spv::OpDPdyCoarse, "dpdyCoarse($0)"},
    {spv::OpFwidthCoarse, "fwidthCoarse($0)"},
};

/// Compares the bits of each component, without its sign, to those of infinity.
std::string against_infinity(Translator& translator, Id value, std::string_view comparison) {
  const Id type = translator.type_of(value);
  const bool wide = translator.number(type).bits == 64;
  const std::string bits = shaped(wide ? "u64" : "u32", translator.length(type));
  return fmt::format("((bitcast<{0}>({1}) & {0}({2})) {3} {0}({4}))", bits, translator.value(value),
                     wide ? "0x7FFFFFFFFFFFFFFFlu" : "0x7FFFFFFFu", comparison,
                     wide ? "0x7FF0000000000000lu" : "0x7F800000u");
}

std::string bitcast(Translator& translator, const Instruction& instruction) {
  const Id source = instruction.operand(0);
  const NumberType from = translator.number(translator.type_of(source));
  const NumberType to = translator.number(instruction.type);
  const auto bits_of = [&](std::uint32_t index) {
    return translator.to_bits(translator.component(source, index), from);
  };
  const std::string holder = to.bits == 64 ? "u64" : "u32";
  return translator.construct(instruction.type, [&](std::uint32_t index) {
    if (from.bits == to.bits) return translator.from_bits(bits_of(index), to);
    if (from.bits > to.bits) {
      const std::uint32_t start = index * to.bits;
      return translator.from_bits(
          fmt::format("(u32({} >> {}u) & {}u)", bits_of(start / from.bits), start % from.bits, to.truncate(UINT32_MAX)),
          to);
    }
    Texts pieces;
    for (std::uint32_t piece = 0; piece < to.bits / from.bits; ++piece) {
      pieces.push_back(
          fmt::format("({}({}) << {}u)", holder, bits_of(index * to.bits / from.bits + piece), piece * from.bits));
    }
    return translator.from_bits(fmt::format("({})", fmt::join(pieces, " | ")), to);
  });
}

/// The upper half of an unsigned product, from products of half the width.
std::string upper_product(Translator& translator, Id type, const std::string& left, const std::string& right) {
  const NumberType scalar = translator.number(type);
  const std::string& name = translator.type_name(type);
  const std::string function = fmt::format("upper_product{}", type);
  translator.helper(function, [&] {
    return fmt::format(R"(fn {0}(a: {1}, b: {1}) -> {1} {{
  let half = {2}({3}u);
  let mask = {1}({4});
  let middle = (a >> half) * (b & mask) + (((a & mask) * (b & mask)) >> half);
  let other = (a & mask) * (b >> half) + (middle & mask);
  return (a >> half) * (b >> half) + (middle >> half) + (other >> half);
}})",
                       function, name, shaped("u32", translator.length(type)), scalar.bits / 2,
                       (std::uint64_t{1} << scalar.bits / 2) - 1);
  });
  return fmt::format("{}({}, {})", function, left, right);
}

/// The operations that give a struct of two results.
std::string extended(Translator& translator, const Instruction& instruction) {
  const Id type = translator.part_type(instruction.type, 0);
  const std::string& name = translator.type_name(type);
  const std::string left = translator.value(instruction.operand(0));
  const std::string right = translator.value(instruction.operand(1));
  const bool adds = instruction.opcode == spv::OpIAddCarry;
  const bool subtracts = instruction.opcode == spv::OpISubBorrow;
  const std::string low = translator.code.temporary(translator.narrowed(fmt::format("{} {} {}", left,
                                                                                    adds        ? '+'
                                                                                    : subtracts ? '-'
                                                                                                : '*',
                                                                                    right),
                                                                        type));
  std::string high = adds        ? fmt::format("{}({} > {})", name, left, low)
                     : subtracts ? fmt::format("{}({} > {})", name, right, left)
                                 : upper_product(translator, type, left, right);
  if (instruction.opcode == spv::OpSMulExtended) {
    const auto if_negative = [&](const std::string& tested, const std::string& taken) {
      return fmt::format("select({}(), {}, {}() > {})", name, taken,
                         shaped(signed_name(translator.number(type)), translator.length(type)),
                         translator.as_signed(tested, type));
    };
    high = fmt::format("{} - {} - {}", high, if_negative(left, right), if_negative(right, left));
  }
  return fmt::format("{}({}, {})", translator.type_name(instruction.type), low, translator.narrowed(high, type));
}

std::string integer_dot(Translator& translator, const Instruction& instruction) {
  const auto factor = [&](std::size_t operand, std::uint32_t index) {
    const Id id = instruction.operand(operand);
    const Id type = translator.type_of(id);
    const bool is_signed = instruction.opcode == spv::OpSDot || (instruction.opcode == spv::OpSUDot && operand == 0);
    std::string number = translator.component(id, index);
    if (is_signed) number = translator.as_signed(number, translator.part_type(type, 0));
    if (translator.length(type) == 1) number = fmt::format("extractBits({}, {}u, 8u)", number, 8 * index);
    return expand(translator, is_signed ? fmt::format("bitcast<$T>($S({}))", number) : fmt::format("$T({})", number),
                  instruction);
  };
  const std::uint32_t length = translator.length(translator.type_of(instruction.operand(0)));
  Texts products;
  for (std::uint32_t i = 0; i < (length == 1 ? 4 : length); ++i)
    products.push_back(factor(0, i) + " * " + factor(1, i));
  return fmt::format("{}", fmt::join(products, " + "));
}

std::string signed_modulo(Translator& translator, const Instruction& instruction) {
  const std::string rest = translator.code.temporary(expand(translator, "#0 - #0 / #1 * #1", instruction));
  return expand(translator,
                fmt::format("bitcast<$T>({0} + select($S(), #1, ({0} != $S()) & ($S() > ({0} ^ #1))))", rest),
                instruction);
}

std::string quantize(Translator& translator, const Instruction& instruction) {
  return translator.construct(instruction.type, [&](std::uint32_t index) {
    const std::string half =
        translator.code.temporary(translator.round_to_half(translator.component(instruction.operand(0), index)));
    return fmt::format("select({0}, bitcast<f32>(bitcast<u32>({0}) & 0x80000000u), 0x1p-14f > abs({0}))", half);
  });
}

std::string arithmetic_expression(Translator& translator, const Instruction& instruction) {
  switch (instruction.opcode) {
    case spv::OpSMod: return signed_modulo(translator, instruction);
    case spv::OpIsNan: return is_nan(translator, instruction.operand(0));
    case spv::OpIsInf: return against_infinity(translator, instruction.operand(0), "==");
    case spv::OpQuantizeToF16: return quantize(translator, instruction);
    case spv::OpSDot:
    case spv::OpUDot:
    case spv::OpSUDot: return integer_dot(translator, instruction);
    case spv::OpBitReverse: {
      const std::uint32_t unused = 32 - std::min(translator.number(instruction.type).bits, 32U);
      return expand(translator, fmt::format("reverseBits($0) >> $U({}u)", unused), instruction);
    }
    case spv::OpOuterProduct:
      return translator.construct(instruction.type, [&](std::uint32_t column) {
        return translator.value(instruction.operand(0)) + " * " + translator.component(instruction.operand(1), column);
      });
    default: break;
  }
  const auto* row = std::ranges::find(operations, instruction.opcode, &Operation::opcode);
  return row == std::end(operations) ? "" : expand(translator, row->pattern, instruction);
}

}  // namespace

std::string is_nan(Translator& translator, Id value) { return against_infinity(translator, value, ">"); }

std::string expand(Translator& translator, std::string_view pattern, const Instruction& instruction,
                   std::size_t first) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char mark = pattern[at];
    if (mark != '$' && mark != '#') {
      text += mark;
      continue;
    }
    const char what = pattern[++at];
    const std::uint32_t length = translator.length(instruction.type);
    if (what == 'T') {
      text += translator.type_name(instruction.type);
    } else if (what == 'S') {
      text += shaped(signed_name(translator.number(instruction.type)), length);
    } else if (what == 'U' || what == 'I') {
      text += shaped(what == 'U' ? "u32" : "i32", length);
    } else {
      const Id operand = instruction.operand(first + (what - '0'));
      const std::string value = translator.value(operand);
      text += mark == '$' ? value : translator.as_signed(value, translator.type_of(operand));
    }
  }
  return text;
}

bool translate_arithmetic(Translator& translator, const Instruction& instruction) {
  const spv::Op opcode = instruction.opcode;
  if (opcode >= spv::OpBitFieldInsert && opcode <= spv::OpBitCount &&
      translator.number(translator.type_of(instruction.operand(0))).bits == 64) {
    translator.refuse(spirv::name_of(opcode) + " on 64 bits");
  }
  if (opcode == spv::OpBitcast) {
    translator.define(instruction, bitcast(translator, instruction));
  } else if (opcode >= spv::OpIAddCarry && opcode <= spv::OpSMulExtended) {
    translator.define(instruction, extended(translator, instruction));
  } else {
    const std::string expression = arithmetic_expression(translator, instruction);
    if (expression.empty()) return false;
    translator.define(instruction, translator.narrowed(expression, instruction.type));
  }
  return true;
}

}  // namespace spry::device::webgpu::wgsl
