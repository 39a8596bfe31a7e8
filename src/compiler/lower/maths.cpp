#include "compiler/lower/maths.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "compiler/ir/evaluate.hpp"

namespace spry::compiler::maths {
namespace {

using ir::Op;
using ir::Type;
using std::numbers::pi;

struct HalfTurns {
  Expr count;
  Expr odd;  // The sign bit, where the count is odd.
};

// Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
HalfTurns round_half_turns(const Expr& turns_plus_magic) {
  return {turns_plus_magic.apply(Op::fsub, 0x1.8p23, ir::flag::exact), turns_plus_magic.as_integer() << 31};
}

HalfTurns nearest_half_turns(const Expr& x) { return round_half_turns(fma(x, 1 / pi, 0x1.8p23)); }

/// `x - count * pi`, with pi in two parts.
Expr remainder_of(const Expr& x, const Expr& count) {
  constexpr double high = static_cast<float>(pi);
  return fma(count, high - pi, fma(count, -high, x));
}

Expr sine_of_reduced(const Expr& r) {
  const Expr square = r * r;
  return fma(r * square, polynomial(square, {-0.166666605, 0.00833308817, -0.000198111127, 2.60893265e-06}), r);
}

/// Also bounds the result where the angle was too large to reduce.
Expr with_sign(const Expr& value, const Expr& sign_bit) {
  return (limit(value, -1, 1).as_integer() ^ sign_bit).as_float();
}

Expr arctangent_below_one(const Expr& x) {
  const Expr square = x * x;
  const Expr series = x.type() == Type::f64
                          ? polynomial(square, {-0.3333333333333333,   0.19999999999999554,   -0.14285714285648404,
                                                0.11111111107234799,   -0.09090908969557403,  0.07692305354678655,
                                                -0.06666636435777692,  0.05882074956371294,   -0.05261265735709454,
                                                0.04752086773576656,   -0.04308119655330471,  0.03872640214042632,
                                                -0.033750132001619734, 0.027567942297344675,  -0.020238706986393514,
                                                0.012756172907694296,  -0.006575683344151698, 0.0026229778919060888,
                                                -0.000751847252697382, 0.0001368724853148122, -1.1832505417555692e-05})
                          : polynomial(square, {-0.333333019, 0.199986386, -0.142652455, 0.109575764, -0.0841945954,
                                                0.0582345544, -0.0314557041, 0.0110644418, -0.00182721309});
  return fma(x * square, series, x);
}

/// Near zero the usual formulas cancel, so an odd series takes over.
Expr odd_function(const Expr& x, const Expr& magnitude, double cubic, double quintic) {
  const Expr square = x * x;
  return select(abs(x) < 0.0625, x * polynomial(square, {1, cubic, quintic}), copy_sign(magnitude, x));
}

Expr complement(const Expr& x) { return sqrt((1 - x) * (1 + x)); }

/// `log(x + sqrt(x * x + offset))`, without overflow.
Expr inverse_hyperbolic(const Expr& x, double offset) {
  const Expr large = x > 1e9;
  return log(select(large, x, x + sqrt(fma(x, x, offset)))) + select(large, x.like(std::numbers::ln2), 0);
}

}  // namespace

FloatFormat format_of(Type type) {
  return type == Type::f16 ? FloatFormat{10, 15} : type == Type::f32 ? FloatFormat{23, 127} : FloatFormat{52, 1023};
}

Expr power_of_two(const Expr& exponent, Type type) {
  const FloatFormat format = format_of(type);
  return ((exponent + format.bias).resize(ir::integer_type(ir::bits_of(type))) << format.fraction_bits).as_float();
}

Expr limit(const Expr& x, double low, double high) { return min(high, max(low, x)); }

Expr polynomial(const Expr& x, const std::vector<double>& coefficients) {
  auto coefficient = std::rbegin(coefficients);
  Expr sum = x.like(*coefficient);
  while (++coefficient != std::rend(coefficients)) sum = fma(sum, x, *coefficient);
  return sum;
}

Expr exp2(const Expr& x) {
  const Expr bounded = limit(x, -152, 128);
  const Expr whole = floor(bounded);
  const Expr series = polynomial(
      bounded - whole, {1, 0.693147044, 0.240229306, 0.0554852806, 0.00967545157, 0.00124678464, 0.00021612915});
  // Two factors, with half of the exponent each, also reach the denormals.
  const Expr both = (whole.convert(Op::float_to_signed, Type::i32, ir::flag::in_range) + 2 * 127) << 23;
  const Expr first = both.apply(Op::lshr, 1) & 0x7F800000;
  return series * first.as_float() * (both - first).as_float();
}

Expr exp(const Expr& x) { return exp2(x * std::numbers::log2e); }

Expr log2(const Expr& x) {
  constexpr std::uint32_t root_of_half = 0x3F3504F3;
  // A denormal's bits are the number times 2^149.
  const Expr is_denormal = x < std::numeric_limits<float>::min();
  const Expr bits = select(is_denormal, x.as_integer().convert(Op::signed_to_float, Type::f32), x).as_integer();
  const Expr stored = (bits - root_of_half) >> 23;
  const Expr mantissa = (bits - (stored << 23)).as_float();
  const Expr exponent = stored - select(is_denormal, stored.like(149), 0);
  const Expr ratio = (mantissa - 1) / (mantissa + 1);
  const Expr series = polynomial(ratio * ratio, {2.88539008, 0.961798856, 0.576713598, 0.431754743});
  const Expr finite = fma(ratio, series, exponent.convert(Op::signed_to_float, Type::f32));
  const Expr not_positive = select(x < 0, x.like(not_a_number), -infinity);
  return select(x <= 0, not_positive, select(x < infinity, finite, x));
}

Expr log(const Expr& x) { return log2(x) * std::numbers::ln2; }

Expr pow(const Expr& x, const Expr& y) {
  // Graphics drivers multiply these out too, and shaders rely on that for negative bases.
  const double exponent = y.node()->is_constant() ? ir::float_value(y.type(), y.node()->immediate) : not_a_number;
  if (exponent == 0.5) return sqrt(x);
  if (exponent >= 0 && exponent <= 8 && exponent == std::floor(exponent)) {
    Expr product = x.like(1);
    for (int i = 0; i < exponent; ++i) product = product * x;
    return product;
  }
  return exp2(y * log2(x));
}

Expr sin(const Expr& x) {
  const HalfTurns turns = nearest_half_turns(x);
  return with_sign(sine_of_reduced(remainder_of(x, turns.count)), turns.odd);
}

Expr cos(const Expr& x) {
  const HalfTurns turns = nearest_half_turns(x);
  const Expr r = remainder_of(x, turns.count);
  return with_sign(polynomial(r * r, {1, -0.499999323, 0.0416639895, -0.00138559272, 2.31943863e-05}), turns.odd);
}

// The cosine is taken as a sine here, which keeps its relative precision near the poles.
Expr tan(const Expr& x) {
  const Expr r = remainder_of(x, nearest_half_turns(x).count);
  return sine_of_reduced(r) / sine_of_reduced(remainder_of(-abs(r), r.like(-0.5)));
}

Expr asin(const Expr& x) { return atan2(x, complement(x)); }

Expr acos(const Expr& x) { return atan2(complement(x), x); }

Expr atan(const Expr& x) {
  const Expr steep = abs(x) > 1;
  const Expr angle = arctangent_below_one(select(steep, 1 / abs(x), abs(x)));
  return copy_sign(select(steep, pi / 2 - angle, angle), x);
}

Expr atan2(const Expr& y, const Expr& x) {
  const Expr steep = abs(y) > abs(x);
  const Expr small = select(steep, abs(x), abs(y));
  const Expr large = select(steep, abs(y), abs(x));
  const Expr ratio = select(equal(small, large), select(equal(large, 0), large, 1), small / large);
  const Expr angle = arctangent_below_one(ratio);
  const Expr quadrant = select(steep, pi / 2 - angle, angle);
  return copy_sign(select(x.as_integer() < 0, pi - quadrant, quadrant), y);
}

Expr sinh(const Expr& x) {
  const Expr half = exp2(fma(abs(x), std::numbers::log2e, -1));
  return odd_function(x, half - 0.25 / half, 1.0 / 6, 1.0 / 120);
}

Expr cosh(const Expr& x) {
  const Expr half = exp2(fma(abs(x), std::numbers::log2e, -1));
  return half + 0.25 / half;
}

Expr tanh(const Expr& x) {
  return odd_function(x, 1 - 2 / (exp2(abs(x) * (2 * std::numbers::log2e)) + 1), -1.0 / 3, 2.0 / 15);
}

Expr asinh(const Expr& x) { return odd_function(x, inverse_hyperbolic(abs(x), 1), -1.0 / 6, 3.0 / 40); }

Expr acosh(const Expr& x) { return inverse_hyperbolic(x, -1); }

Expr atanh(const Expr& x) { return odd_function(x, 0.5 * log((1 + abs(x)) / (1 - abs(x))), 1.0 / 3, 1.0 / 5); }

Expr copy_sign(const Expr& magnitude, const Expr& sign) {
  const std::uint64_t sign_bit = 1ULL << (ir::bits_of(sign.type()) - 1);
  return (abs(magnitude).as_integer() | (sign.as_integer() & sign_bit)).as_float();
}

Expr flip_sign(const Expr& x, const Expr& sign) {
  return (x.as_integer() ^ copy_sign(x.like(0), sign).as_integer()).as_float();
}

// Three factors reach from the least denormal to the greatest number. The part that may be small goes first, so that
// a denormal result is rounded once.
Expr ldexp(const Expr& x, const Expr& exponent) {
  const int bias = format_of(x.type()).bias;
  const Expr wide = exponent.resize(Type::i64, true);
  const Expr total =
      exponent.type() == Type::i64 ? clamp(wide, -4096, 4096).resize(Type::i32) : exponent.resize(Type::i32, true);
  const Expr last = clamp(total, 1 - bias, bias);
  const Expr middle = clamp(total - last, 1 - bias, bias);
  const Expr first = clamp(total - last - middle, 1 - bias, bias);
  Expr product = x;
  for (const Expr& part : {first, middle, last})
    product = product.apply(Op::fmul, power_of_two(part, x.type()), ir::flag::exact);
  return product;
}

std::pair<Expr, Expr> frexp(const Expr& x) {
  const auto [fraction_bits, bias] = format_of(x.type());
  const Expr denormal = abs(x) < std::ldexp(1.0, 1 - bias);
  const Expr bits = select(denormal, x * std::ldexp(1.0, fraction_bits), x).as_integer();
  const std::uint64_t field = std::uint64_t{2} * bias + 1;
  const Expr stored = (bits.apply(Op::lshr, fraction_bits) & field).resize(Type::i32);
  const Expr exponent = stored - select(denormal, stored.like(bias - 1 + fraction_bits), bias - 1);
  const Expr fraction =
      ((bits & ~(field << fraction_bits)) | (static_cast<std::uint64_t>(bias - 1) << fraction_bits)).as_float();
  const Expr ordinary = (abs(x) > 0) & (abs(x) < infinity);
  return {select(ordinary, fraction, x), select(ordinary, exponent, 0)};
}

}  // namespace spry::compiler::maths
