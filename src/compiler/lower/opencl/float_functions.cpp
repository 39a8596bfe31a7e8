// OpenCL.std's functions of floats: maths, common and geometric.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/ir/evaluate.hpp"
#include "compiler/lower/conversion.hpp"
#include "compiler/lower/formulas.hpp"
#include "compiler/lower/opencl/instructions.hpp"
#include "compiler/lower/opencl/precise.hpp"
#include "compiler/lower/opencl/simple_powers.hpp"

namespace spry::compiler {
namespace {

namespace cl = OpenCLLIB;
using maths::copy_sign;
using maths::infinity;
using std::numbers::pi;
using Function = Expr (*)(const Exprs&);

template <Expr (*function)(const Expr&)>
Expr of_one(const Exprs& x) {
  return function(x[0]);
}

template <Expr (*function)(const Expr&, const Expr&)>
Expr of_two(const Exprs& x) {
  return function(x[0], x[1]);
}

template <Function function>
Expr in_half_turns(const Exprs& x) {
  return function(x) / pi;
}

bool is_fast(const ir::Builder& builder) { return builder.float_flags == ir::flag::fast; }

/// Halves are computed as floats.
Exprs widened(Exprs operands) {
  for (Expr& each : operands) {
    if (each.type() == Type::f16) each = each.convert(Op::float_convert, Type::f32);
  }
  return operands;
}

Expr quick_powr(const Exprs& x) { return maths::exp2(x[1] * maths::log2(x[0])); }

Expr quick_pow(const Exprs& x) {
  return precise::with_simple_powers(x[0], x[1],
                                     [&] { return precise::signed_power(x[0], x[1], quick_powr({abs(x[0]), x[1]})); });
}

Expr quick_exp10(const Exprs& x) { return maths::exp2(x[0] * (std::numbers::ln10 / std::numbers::ln2)); }
Expr quick_log10(const Exprs& x) { return maths::log2(x[0]) * (std::numbers::ln2 / std::numbers::ln10); }

struct ElementaryRow {
  cl::Entrypoints instruction;
  Function precise;
  Function quick = nullptr;  // For floats under fast maths, and for the native form.
  std::optional<cl::Entrypoints> half = {};
  std::optional<cl::Entrypoints> native = {};
};

constexpr ElementaryRow elementary_rows[] = {
    {cl::Sin, of_one<precise::sin>, of_one<maths::sin>, cl::Half_sin, cl::Native_sin},
    {cl::Cos, of_one<precise::cos>, of_one<maths::cos>, cl::Half_cos, cl::Native_cos},
    {cl::Tan, of_one<precise::tan>, of_one<maths::tan>, cl::Half_tan, cl::Native_tan},
    {cl::Exp, of_one<precise::exp>, of_one<maths::exp>, cl::Half_exp, cl::Native_exp},
    {cl::Exp2, of_one<precise::exp2>, of_one<maths::exp2>, cl::Half_exp2, cl::Native_exp2},
    {cl::Exp10, of_one<precise::exp10>, quick_exp10, cl::Half_exp10, cl::Native_exp10},
    {cl::Log, of_one<precise::log>, of_one<maths::log>, cl::Half_log, cl::Native_log},
    {cl::Log2, of_one<precise::log2>, of_one<maths::log2>, cl::Half_log2, cl::Native_log2},
    {cl::Log10, of_one<precise::log10>, quick_log10, cl::Half_log10, cl::Native_log10},
    {cl::Powr, of_two<precise::powr>, quick_powr, cl::Half_powr, cl::Native_powr},
    {cl::Pow, of_two<precise::pow>, quick_pow},
    {cl::Pown, of_two<precise::pown>},
    {cl::Rootn, of_two<precise::rootn>},
    {cl::Cbrt, [](const Exprs& x) { return precise::rootn(x[0], x[0].like(x[0].builder().i32(3))); }},
    {cl::Expm1, of_one<precise::expm1>},
    {cl::Log1p, of_one<precise::log1p>},
    {cl::Sinpi, of_one<precise::sinpi>},
    {cl::Cospi, of_one<precise::cospi>},
    {cl::Tanpi, [](const Exprs& x) { return precise::sinpi(x[0]) / precise::cospi(x[0]); }},
    {cl::Asin, of_one<maths::asin>},
    {cl::Acos, of_one<maths::acos>},
    {cl::Atan, of_one<maths::atan>},
    {cl::Atan2, of_two<maths::atan2>},
    {cl::Asinpi, in_half_turns<of_one<maths::asin>>},
    {cl::Acospi, in_half_turns<of_one<maths::acos>>},
    {cl::Atanpi, in_half_turns<of_one<maths::atan>>},
    {cl::Atan2pi, in_half_turns<of_two<maths::atan2>>},
    {cl::Sinh, of_one<precise::sinh>},
    {cl::Cosh, of_one<precise::cosh>},
    {cl::Tanh, of_one<precise::tanh>},
    {cl::Asinh, of_one<precise::asinh>},
    {cl::Acosh, of_one<precise::acosh>},
    {cl::Atanh, of_one<precise::atanh>},
    {cl::Erf, of_one<precise::erf>},
    {cl::Erfc, of_one<precise::erfc>},
    {cl::Tgamma, of_one<precise::tgamma>},
    {cl::Lgamma, of_one<precise::lgamma>},
    {cl::Lgamma_r, of_one<precise::lgamma>},
    {cl::Hypot, precise::length, length_of},
    {cl::Fmod, [](const Exprs& x) { return precise::divide(x[0], x[1], false).remainder; }},
    {cl::Remainder, [](const Exprs& x) { return precise::divide(x[0], x[1], true).remainder; }},
    {cl::Radians, [](const Exprs& x) { return x[0] * (pi / 180); }},
    {cl::Degrees, [](const Exprs& x) { return x[0] * (180 / pi); }},
};

Expr elementary(const ElementaryRow& row, bool is_native, const Exprs& given) {
  const Exprs x = widened(given);
  const bool is_quick = row.quick != nullptr && x[0].type() == Type::f32 && (is_native || is_fast(x[0].builder()));
  const FloatFlags in_order(x[0].builder(), is_quick ? 0 : ir::flag::exact);
  return (is_quick ? row.quick : row.precise)(x).convert(Op::float_convert, given[0].type());
}

const ElementaryRow* find_elementary(std::uint32_t number) {
  const auto wanted = static_cast<cl::Entrypoints>(number);
  const auto* row = std::ranges::find_if(elementary_rows, [&](const ElementaryRow& each) {
    return each.instruction == wanted || each.half == wanted || each.native == wanted;
  });
  return row == std::end(elementary_rows) ? nullptr : row;
}

template <Op op>
Expr bound(const Exprs& x) {
  return is_fast(x[0].builder()) ? float_bound<op>(x) : number_bound<op>(x);
}

// A half's product and sum lose nothing in a double that could change their rounding.
Expr fused(const Exprs& given) {
  const FloatFlags once(given[0].builder(), ir::flag::exact);
  const Exprs x = given[0].type() == Type::f16 ? convert_each(given, Type::f64) : given;
  return convert_number(fma(x[0], x[1], x[2]), {.to = given[0].type()});
}

Expr inverse_root(const Exprs& x) { return (1 / sqrt(widened(x)[0])).convert(Op::float_convert, x[0].type()); }
Expr reciprocal(const Exprs& x) { return 1 / x[0]; }

Expr round_away(const Exprs& x) {
  const Expr whole = x[0].apply(Op::trunc);
  return select(abs(x[0] - whole) >= 0.5, whole + copy_sign(whole.like(1), x[0]), whole);
}

Expr fraction(const Exprs& x) {
  const double below_one = 1 - std::ldexp(0.5, -maths::format_of(x[0].type()).fraction_bits);
  const Expr is_special = equal(x[0], 0) | equal(abs(x[0]), infinity);
  return select(is_special, copy_sign(x[0].like(0), x[0]),
                min(below_one, x[0].apply(Op::fsub, floor(x[0]), ir::flag::exact)));
}

Expr integer_logb(const Exprs& x) {
  const Expr exponent = maths::frexp(x[0]).second - 1;
  return select(equal(x[0], 0), INT32_MIN, select(abs(x[0]) < infinity, exponent, INT32_MAX));
}

Expr float_logb(const Exprs& x) {
  const Expr exponent = convert_number(maths::frexp(x[0]).second - 1, {.to = x[0].type(), .from_signed = true});
  return select(equal(x[0], 0), -infinity, select(abs(x[0]) < infinity, exponent, abs(x[0])));
}

Expr next_after(const Exprs& x) {
  const Expr bits = x[0].as_integer();
  const Expr stepped = select((x[0] < x[1]) ^ (bits < 0), bits + 1, bits - 1).as_float();
  const Expr moved = select(equal(x[0], 0), copy_sign(bits.like(1).as_float(), x[1]), stepped);
  return select(is_nan(x[0]), x[0], select((x[0] < x[1]) | (x[0] > x[1]), moved, x[1]));
}

Expr quiet_nan(const Exprs& x) {
  const int fraction_bits = maths::format_of(x[0].as_float().type()).fraction_bits;
  return ((x[0] | ~ir::low_bits(fraction_bits - 1)) & (ir::all_ones(x[0].type()) >> 1)).as_float();
}

template <Op op>
Expr by_magnitude(const Exprs& x) {
  const Expr& if_larger = x[op == Op::fmax ? 0 : 1];
  const Expr& if_smaller = x[op == Op::fmax ? 1 : 0];
  return select(abs(x[0]) > abs(x[1]), if_larger, select(abs(x[0]) < abs(x[1]), if_smaller, number_bound<op>(x)));
}

Expr sign(const Exprs& x) {
  return select(abs(x[0]) > 0, copy_sign(x[0].like(1), x[0]), select(is_nan(x[0]), 0, x[0]));
}

struct FloatRow {
  cl::Entrypoints instruction;
  Function function;
};

// These work in their operands' own type, and under the instruction's own flags.
constexpr FloatRow plain_rows[] = {
    {cl::Fabs, unary<Op::fabs>},
    {cl::Floor, unary<Op::floor>},
    {cl::Ceil, unary<Op::ceil>},
    {cl::Trunc, unary<Op::trunc>},
    {cl::Rint, unary<Op::round_even>},
    {cl::Round, round_away},
    {cl::Fract, fraction},
    {cl::Modf, of_one<signed_fraction>},
    {cl::Frexp, [](const Exprs& x) { return maths::frexp(x[0]).first; }},
    {cl::Ldexp,
     [](const Exprs& x) { return maths::ldexp(widened(x)[0], x[1]).convert(Op::float_convert, x[0].type()); }},
    {cl::Ilogb, integer_logb},
    {cl::Logb, float_logb},
    {cl::Nextafter, next_after},
    {cl::Nan, quiet_nan},
    {cl::Copysign, of_two<copy_sign>},
    {cl::Sign, sign},
    {cl::Sqrt, unary<Op::sqrt>},
    {cl::Half_sqrt, unary<Op::sqrt>},
    {cl::Native_sqrt, unary<Op::sqrt>},
    {cl::Rsqrt, inverse_root},
    {cl::Half_rsqrt, inverse_root},
    {cl::Native_rsqrt, inverse_root},
    {cl::Half_recip, reciprocal},
    {cl::Native_recip, reciprocal},
    {cl::Half_divide, binary<Op::fdiv>},
    {cl::Native_divide, binary<Op::fdiv>},
    {cl::Fma, fused},
    {cl::Mad, [](const Exprs& x) { return fma(x[0], x[1], x[2]); }},
    {cl::Fmin, bound<Op::fmin>},
    {cl::Fmax, bound<Op::fmax>},
    {cl::FMin_common, float_bound<Op::fmin>},
    {cl::FMax_common, float_bound<Op::fmax>},
    {cl::FClamp, clamped<bound<Op::fmax>, bound<Op::fmin>>},
    {cl::Minmag, by_magnitude<Op::fmin>},
    {cl::Maxmag, by_magnitude<Op::fmax>},
    {cl::Fdim, [](const Exprs& x) { return select(x[0] <= x[1], 0, x[0] - x[1]); }},
    {cl::Mix, [](const Exprs& x) { return fma(x[1] - x[0], x[2], x[0]); }},
    {cl::Step, step},
    {cl::Smoothstep, smooth_step},
};

Expr gamma_sign(const Exprs& x) {
  const Expr whole = floor(x[0]);
  const Expr one = x[0].like(x[0].builder().i32(1));
  const Expr is_negative = (x[0] < 0) & !equal(floor(whole * 0.5) * 2, whole);
  return select((x[0] <= 0) & equal(whole, x[0]), 0, select(is_negative, -1, one));
}

// What an instruction stores through its last operand.
constexpr FloatRow second_results[] = {
    {cl::Fract, unary<Op::floor>},
    {cl::Modf, unary<Op::trunc>},
    {cl::Frexp, [](const Exprs& x) { return maths::frexp(x[0]).second; }},
    {cl::Lgamma_r, gamma_sign},
    {cl::Sincos, [](const Exprs& x) { return elementary(*find_elementary(cl::Cos), false, x); }},
    {cl::Remquo,
     [](const Exprs& given) {
       const FloatFlags in_order(given[0].builder(), ir::flag::exact);
       const Exprs x = widened(given);
       return precise::divide(x[0], x[1], true).quotient;
     }},
};

Lowers lower_componentwise(Lowering& lowering, std::uint32_t number, std::span<const Id> operands) {
  if (const auto* row = std::ranges::find(plain_rows, number, &FloatRow::instruction); row != std::end(plain_rows)) {
    return lowering.map(operands, row->function);
  }
  const ElementaryRow* row = find_elementary(number == cl::Sincos   ? cl::Sin
                                             : number == cl::Remquo ? cl::Remainder
                                                                    : static_cast<cl::Entrypoints>(number));
  if (row == nullptr) return std::nullopt;
  const bool is_native = row->native == static_cast<cl::Entrypoints>(number);
  return lowering.map(operands, [&](const Exprs& x) { return elementary(*row, is_native, x); });
}

Exprs quick_normalize(Exprs vector) {
  const Expr squares = dot(vector, vector);
  const Expr factor = select(equal(squares, 0), 1, 1 / sqrt(squares));
  for (Expr& component : vector) component = component * factor;
  return vector;
}

Value geometric(Lowering& lowering, std::uint32_t number, std::span<const Id> operands) {
  const Type type = lowering.type_of(operands[0]).scalar;
  const bool is_quick = is_fast(lowering.builder) || number >= cl::Fast_distance;
  const FloatFlags flags(lowering.builder, is_quick ? lowering.builder.float_flags : ir::flag::exact);
  const Exprs vector = lowering.map(operands, [](const Exprs& given) {
    const Exprs x = widened(given);
    return x.size() == 2 ? x[0] - x[1] : x[0];
  });
  if (number == cl::Normalize || number == cl::Fast_normalize) {
    return convert_each(is_quick ? quick_normalize(vector) : precise::normalize(vector), type);
  }
  return (is_quick ? length_of(vector) : precise::length(vector)).convert(Op::float_convert, type);
}

}  // namespace

Lowers lower_float_function(Lowering& lowering, const Instruction& instruction) {
  const std::uint32_t number = instruction.operand(1);
  std::span<const Id> operands = instruction.operands_from(2);
  if (number == cl::Cross) {
    Exprs product = cross(lowering.components(operands[0]), lowering.components(operands[1]));
    product.resize(lowering.types[instruction.type].parts, product[0].like(0));
    return product;
  }
  if (number >= cl::Distance && number <= cl::Fast_normalize) return geometric(lowering, number, operands);
  if (const auto* row = std::ranges::find(second_results, number, &FloatRow::instruction);
      row != std::end(second_results)) {
    const Value pointer = lowering.value(operands.back());
    operands = operands.first(operands.size() - 1);
    store_row(lowering, pointer.address(), lowering.map(operands, row->function), pointer.placement.flags);
  }
  return lower_componentwise(lowering, number, operands);
}

Value lower_float_remainder(Lowering& lowering, const Instruction& instruction) {
  return lowering.map(instruction.operands, [&](const Exprs& x) {
    const Expr remainder = elementary(*find_elementary(cl::Fmod), false, x);
    if (instruction.opcode == spv::OpFRem) return remainder;
    const Expr signs_differ = (abs(remainder) > 0) & ((remainder < 0) ^ (x[1] < 0));
    return copy_sign(select(signs_differ, remainder + x[1], remainder), x[1]);
  });
}

}  // namespace spry::compiler
