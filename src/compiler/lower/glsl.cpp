// The GLSL.std.450 instruction set.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <numbers>

#include "compiler/lower/formulas.hpp"
#include "compiler/lower/lowering.hpp"
#include "compiler/lower/maths.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

/// Runs a function of 32-bit floats, on halves too. Its steps must not be reordered, even under fast maths.
template <class Function>
Expr in_single_precision(const Exprs& x, const Function& function) {
  const FloatFlags in_order(x[0].builder(), 0);
  const Exprs single = convert_each(x, Type::f32);
  return function(single.front(), single.back()).convert(Op::float_convert, x[0].type());
}

template <Expr (*function)(const Expr&)>
Expr elementary(const Exprs& x) {
  return in_single_precision(x, [](const Expr& a, const Expr&) { return function(a); });
}

Expr highest_bit(const Expr& x) { return (ir::bits_of(x.type()) - 1) - x.apply(Op::leading_zeros); }

struct GlslRow {
  GLSLstd450 instruction;
  Expr (*function)(const Exprs&);
};

constexpr GlslRow component_rows[] = {
    {GLSLstd450Round, unary<Op::round_even>},
    {GLSLstd450RoundEven, unary<Op::round_even>},
    {GLSLstd450Trunc, unary<Op::trunc>},
    {GLSLstd450Floor, unary<Op::floor>},
    {GLSLstd450Ceil, unary<Op::ceil>},
    {GLSLstd450Fract, [](const Exprs& x) { return x[0].apply(Op::fsub, floor(x[0]), ir::flag::exact); }},
    {GLSLstd450FAbs, unary<Op::fabs>},
    {GLSLstd450SAbs, [](const Exprs& x) { return abs(x[0]); }},
    {GLSLstd450FSign, [](const Exprs& x) { return select(x[0] > 0, 1, select(x[0] < 0, -1, x[0])); }},
    {GLSLstd450SSign, [](const Exprs& x) { return clamp(x[0], -1, 1); }},
    {GLSLstd450Radians, [](const Exprs& x) { return x[0] * (std::numbers::pi / 180); }},
    {GLSLstd450Degrees, [](const Exprs& x) { return x[0] * (180 / std::numbers::pi); }},
    {GLSLstd450Sin, elementary<maths::sin>},
    {GLSLstd450Cos, elementary<maths::cos>},
    {GLSLstd450Tan, elementary<maths::tan>},
    {GLSLstd450Asin, elementary<maths::asin>},
    {GLSLstd450Acos, elementary<maths::acos>},
    {GLSLstd450Atan, elementary<maths::atan>},
    {GLSLstd450Sinh, elementary<maths::sinh>},
    {GLSLstd450Cosh, elementary<maths::cosh>},
    {GLSLstd450Tanh, elementary<maths::tanh>},
    {GLSLstd450Asinh, elementary<maths::asinh>},
    {GLSLstd450Acosh, elementary<maths::acosh>},
    {GLSLstd450Atanh, elementary<maths::atanh>},
    {GLSLstd450Exp, elementary<maths::exp>},
    {GLSLstd450Log, elementary<maths::log>},
    {GLSLstd450Exp2, elementary<maths::exp2>},
    {GLSLstd450Log2, elementary<maths::log2>},
    {GLSLstd450Atan2, [](const Exprs& x) { return in_single_precision(x, maths::atan2); }},
    {GLSLstd450Pow, [](const Exprs& x) { return in_single_precision(x, maths::pow); }},
    {GLSLstd450Sqrt, unary<Op::sqrt>},
    {GLSLstd450InverseSqrt, [](const Exprs& x) { return 1 / sqrt(x[0]); }},
    {GLSLstd450FMin, float_bound<Op::fmin>},
    {GLSLstd450FMax, float_bound<Op::fmax>},
    {GLSLstd450NMin, number_bound<Op::fmin>},
    {GLSLstd450NMax, number_bound<Op::fmax>},
    {GLSLstd450UMin, binary<Op::umin>},
    {GLSLstd450UMax, binary<Op::umax>},
    {GLSLstd450SMin, binary<Op::smin>},
    {GLSLstd450SMax, binary<Op::smax>},
    {GLSLstd450FClamp, clamped<binary<Op::fmax>, binary<Op::fmin>>},
    {GLSLstd450NClamp, clamped<number_bound<Op::fmax>, number_bound<Op::fmin>>},
    {GLSLstd450UClamp, clamped<binary<Op::umax>, binary<Op::umin>>},
    {GLSLstd450SClamp, clamped<binary<Op::smax>, binary<Op::smin>>},
    {GLSLstd450FMix, [](const Exprs& x) { return x[0] * (1 - x[2]) + x[1] * x[2]; }},
    {GLSLstd450Step, step},
    {GLSLstd450SmoothStep, smooth_step},
    {GLSLstd450Fma, [](const Exprs& x) { return fma(x[0], x[1], x[2]); }},
    {GLSLstd450Ldexp, [](const Exprs& x) { return maths::ldexp(x[0], x[1]); }},
    {GLSLstd450FindILsb, [](const Exprs& x) { return select(equal(x[0], 0), -1, x[0].apply(Op::trailing_zeros)); }},
    {GLSLstd450FindUMsb, [](const Exprs& x) { return highest_bit(x[0]); }},
    {GLSLstd450FindSMsb, [](const Exprs& x) { return highest_bit(select(x[0] < 0, ~x[0], x[0])); }},
};

/// Floats as fractions of a small integer's range.
struct NormalisedRow {
  GLSLstd450 pack;
  GLSLstd450 unpack;
  Type field;
  bool is_signed;

  [[nodiscard]] double scale() const { return static_cast<double>(ir::all_ones(field) >> (is_signed ? 1 : 0)); }
};

constexpr NormalisedRow normalised_rows[] = {
    {GLSLstd450PackSnorm4x8, GLSLstd450UnpackSnorm4x8, Type::i8, true},
    {GLSLstd450PackUnorm4x8, GLSLstd450UnpackUnorm4x8, Type::i8, false},
    {GLSLstd450PackSnorm2x16, GLSLstd450UnpackSnorm2x16, Type::i16, true},
    {GLSLstd450PackUnorm2x16, GLSLstd450UnpackUnorm2x16, Type::i16, false},
};

// Both stay in 32-bit lanes, since narrower ones would have to be shuffled.
Expr pack(const Exprs& components, const NormalisedRow& row) {
  Expr word = components[0].as_integer().like(0);
  for (std::size_t i = 0; i < components.size(); ++i) {
    const Expr scaled = (clamp(components[i], row.is_signed ? -1 : 0, 1) * row.scale()).apply(Op::round_even);
    const Expr field = scaled.convert(Op::float_to_signed, Type::i32, ir::flag::in_range) & ir::all_ones(row.field);
    word = word | (field << (i * ir::bits_of(row.field)));
  }
  return word;
}

Exprs unpack(const Expr& word, const NormalisedRow& row) {
  const unsigned bits = ir::bits_of(row.field);
  Exprs components;
  for (unsigned low = 0; low < 32; low += bits) {
    const Expr field = row.is_signed ? (word << (32 - bits - low)) >> (32 - bits)
                                     : word.apply(Op::lshr, low) & ir::all_ones(row.field);
    const Expr fraction = field.convert(Op::signed_to_float, Type::f32) / row.scale();
    components.push_back(row.is_signed ? max(fraction, -1) : fraction);
  }
  return components;
}

/// Modf and Frexp: the second result is stored through a pointer, or is a struct's second member.
Value split(Lowering& lowering, const Instruction& instruction, bool is_frexp) {
  const bool has_pointer = instruction.operands.size() > 3;
  const TypeInfo& second_type =
      has_pointer ? *lowering.place(instruction.operand(3)).type : lowering.types[instruction.type].child(1);
  Exprs first;
  Exprs second;
  for (const Expr& x : lowering.components(instruction.operand(2))) {
    if (is_frexp) {
      const auto [fraction, exponent] = maths::frexp(x);
      first.push_back(fraction);
      second.push_back(exponent.resize(second_type.scalar, true));
    } else {
      second.push_back(x.apply(Op::trunc));
      first.push_back(signed_fraction(x));
    }
  }
  if (has_pointer) {
    lowering.store(lowering.place(instruction.operand(3)), second);
  } else {
    first.insert(first.end(), second.begin(), second.end());
  }
  return first;
}

Value lower_vector_instruction(Lowering& lowering, const Instruction& instruction) {
  const std::span<const Id> ids = instruction.operands_from(2);
  const auto operand = [&](std::size_t i) { return lowering.components(ids[i]); };
  switch (instruction.operand(1)) {
    case GLSLstd450Length: return length_of(operand(0));
    case GLSLstd450Distance: return length_of(lowering.map(ids, binary<Op::fsub>));
    case GLSLstd450Cross: return cross(operand(0), operand(1));
    case GLSLstd450Normalize: {
      const Expr length = length_of(operand(0));
      return lowering.map(ids, [&](const Exprs& x) { return x[0] / length; });
    }
    case GLSLstd450FaceForward: {
      const Expr faces = dot(operand(2), operand(1)) < 0;
      return lowering.map(ids, [&](const Exprs& x) { return select(faces, x[0], -x[0]); });
    }
    case GLSLstd450Reflect: {
      const Expr twice = 2 * dot(operand(1), operand(0));
      return lowering.map(ids, [&](const Exprs& x) { return x[0] - twice * x[1]; });
    }
    case GLSLstd450Refract: {
      const Expr cosine = dot(operand(1), operand(0));
      const Expr eta = operand(2)[0].convert(Op::float_convert, cosine.type());
      const Expr k = 1 - eta * eta * (1 - cosine * cosine);
      return lowering.map(
          ids, [&](const Exprs& x) { return select(k < 0, 0, eta * x[0] - (eta * cosine + sqrt(k)) * x[1]); });
    }
    case GLSLstd450Determinant: return determinant(operand(0), lowering.type_of(ids[0]).length);
    case GLSLstd450MatrixInverse: return inverse(operand(0), lowering.type_of(ids[0]).length);
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: return split(lowering, instruction, false);
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: return split(lowering, instruction, true);
    case GLSLstd450PackHalf2x16: return reinterpret(convert_each(operand(0), Type::f16), Type::i32);
    case GLSLstd450UnpackHalf2x16: return convert_each(reinterpret(operand(0), Type::f16), Type::f32);
    case GLSLstd450PackDouble2x32: return reinterpret(operand(0), Type::f64);
    case GLSLstd450UnpackDouble2x32: return reinterpret(operand(0), Type::i32);
    default: unsupported("GLSL.std.450's instruction {} is not supported on the CPU device", instruction.operand(1));
  }
}

}  // namespace

Value lower_glsl_instruction(Lowering& lowering, const Instruction& instruction) {
  const std::uint32_t number = instruction.operand(1);
  for (const GlslRow& row : component_rows) {
    if (row.instruction == number) return lowering.map(instruction.operands_from(2), row.function);
  }
  for (const NormalisedRow& row : normalised_rows) {
    if (row.pack == number) return pack(lowering.components(instruction.operand(2)), row);
    if (row.unpack == number) return unpack(lowering.scalar(instruction.operand(2)), row);
  }
  return lower_vector_instruction(lowering, instruction);
}

}  // namespace spry::compiler
