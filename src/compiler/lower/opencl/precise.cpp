#include "compiler/lower/opencl/precise.hpp"

#include <cmath>
#include <numbers>

#include "compiler/lower/opencl/host_library.hpp"
#include "compiler/lower/opencl/simple_powers.hpp"

namespace spry::compiler::precise {
namespace {

using ir::Op;
using ir::Type;
using maths::copy_sign;
using maths::flip_sign;
using maths::infinity;
using maths::not_a_number;
using maths::polynomial;

/// A number as the sum of two floats, for twice the digits.
struct Wide {
  Expr high;
  Expr low;
};

struct Constant {
  double high;
  double low;

  /// In the type of `x`.
  [[nodiscard]] Wide like(const Expr& x) const {
    const double first = x.type() == Type::f32 ? static_cast<float>(high) : high;
    return {x.like(first), x.like(high - first + low)};
  }
};

constexpr Constant ln_2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
constexpr Constant log10_2{0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};
constexpr Constant log10_e{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
constexpr Constant log2_e{0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
constexpr Constant pi{0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53};
constexpr Constant two_thirds{0x1.5555555555555p-1, 0x1.5555555555555p-55};

template <class Choice>
Choice by_type(const Expr& x, const Choice& for_float, const Choice& for_double) {
  return x.type() == Type::f32 ? for_float : for_double;
}

Expr to_double(const Expr& x) {
  return x.convert(ir::is_float(x.type()) ? Op::float_convert : Op::signed_to_float, Type::f64);
}

Expr small_integer(const Expr& whole) { return whole.convert(Op::float_to_signed, Type::i32, ir::flag::in_range); }

Expr on_host(HostLibrary function, const Expr& x) {
  ir::Builder& builder = x.builder();
  const ir::Nodes operands{builder.i32(static_cast<std::uint32_t>(function)), to_double(x)};
  ir::Node* bits =
      builder.emit(Op::call, Type::i64, operands, static_cast<std::uint64_t>(HostFunction::maths), ir::flag::no_effect);
  return x.like(bits).as_float().convert(Op::float_convert, x.type());
}

/// The polynomial whose coefficients are `term(first)` to `term(last)`.
Expr series(const Expr& x, int first, int last, double (*term)(int)) {
  std::vector<double> coefficients;
  for (int k = first; k <= last; ++k) coefficients.push_back(term(k));
  return polynomial(x, coefficients);
}

double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }
double alternating(int k) { return k % 2 == 0 ? 1 : -1; }

Wide product(const Expr& a, const Expr& b) { return {a * b, fma(a, b, -(a * b))}; }

Wide sum(const Expr& larger, const Expr& smaller) {
  return {larger + smaller, (larger - (larger + smaller)) + smaller};
}

/// `x * factor + addend`.
Expr times(const Expr& x, const Constant& factor, const Expr& addend) {
  const Wide parts = factor.like(x);
  return fma(x, parts.high, fma(x, parts.low, addend));
}

// Exponentials.

/// Two to the `exponent`, times one plus the `excess`.
struct Power {
  Expr exponent;
  Expr excess;

  /// Two factors reach the denormals and infinity.
  [[nodiscard]] Expr value(int shift = 0) const {
    const Expr half = (exponent + shift) >> 1;
    return (excess + 1) * maths::power_of_two(half, excess.type()) *
           maths::power_of_two(exponent + shift - half, excess.type());
  }
};

/// For a natural exponent `rest` of at most half of ln 2.
Power power_from(const Expr& whole, const Expr& rest) {
  const Expr tail = series(rest, 2, by_type(rest, 7, 13), [](int k) { return 1 / factorial(k); });
  return {small_integer(whole), fma(rest * rest, tail, rest)};
}

/// Limits an exponent to where its power is zero or infinite anyway. `unit` is the exponent that doubles the power.
Expr bounded(const Expr& x, double unit) {
  const auto [fraction_bits, bias] = maths::format_of(x.type());
  const double reach = (bias + fraction_bits + 4) * unit;
  return maths::limit(x, -reach, reach);
}

Power natural_power(const Expr& x, const std::optional<Expr>& low = std::nullopt) {
  const Expr exponent = bounded(x, ln_2.high);
  const Expr whole = (exponent * log2_e.high).apply(Op::round_even);
  const Wide unit = ln_2.like(x);
  const Expr rest = fma(whole, -unit.high, exponent);
  if (!low) return power_from(whole, fma(whole, -unit.low, rest));
  return power_from(whole, rest + fma(whole, -unit.low, select(equal(exponent, x), *low, 0)));
}

/// For a power that is not far from one in either direction.
Expr minus_one(const Power& power) {
  const Expr scale = maths::power_of_two(power.exponent, power.excess.type());
  return fma(scale, power.excess, scale - 1);
}

/// Beyond this, adding one to the power of e changes nothing.
constexpr double large_exponent = 40;

// Logarithms.

/// A positive number as two to the `exponent`, times a factor between the roots of a half and of two.
struct Split {
  Expr exponent;
  Expr excess;  // The factor less one.
  Expr ratio;   // The factor's logarithm is twice the inverse hyperbolic tangent of this.
};

Split split(const Expr& x) {
  const auto [fraction_bits, bias] = maths::format_of(x.type());
  const Expr is_denormal = x < std::ldexp(1.0, 1 - bias);
  const Expr bits = select(is_denormal, x * std::ldexp(1.0, fraction_bits), x).as_integer();
  const Expr exponent = (bits - x.like(std::numbers::sqrt2 / 2).as_integer()) >> fraction_bits;
  const Expr excess = (bits - (exponent << fraction_bits)).as_float() - 1;
  const Expr stored = exponent.resize(Type::i32).convert(Op::signed_to_float, x.type());
  return {select(is_denormal, stored - fraction_bits, stored), excess, excess / (excess + 2)};
}

double logarithm_term(int k) { return 2.0 / (2 * k + 1); }

// The exact excess leads, so the ratio's rounding touches only a small correction.
Expr factor_logarithm(const Split& parts) {
  const Expr square = parts.ratio * parts.ratio;
  const Expr tail = series(square, 1, by_type(square, 4, 10), logarithm_term);
  return fma(parts.ratio, fma(square, tail, -parts.excess), parts.excess);
}

/// Replaces the logarithm where `x` is not a positive number.
Expr with_special_logarithms(const Expr& x, const Expr& usual) {
  return select(x <= 0, select(x < 0, x.like(not_a_number), -infinity), select(x < infinity, usual, x));
}

/// A double's logarithm to about 64 bits, which a power needs, since it multiplies the error by up to 700.
Wide wide_logarithm(const Expr& x) {
  const auto [exponent, excess, ratio] = split(x);
  const Expr ratio_low = fma(-ratio, excess, fma(ratio, -2, excess)) / (excess + 2);
  const Wide square = product(ratio, ratio);
  const Wide cube = product(square.high, ratio);
  const Expr cube_low = fma(square.high * 3, ratio_low, fma(square.low, ratio, cube.low));
  const Wide factor =
      sum(x.like(two_thirds.high), fma(square.high, series(square.high, 2, 12, logarithm_term), two_thirds.low));
  const Wide tail = product(cube.high, factor.high);
  const Wide of_factor = sum(ratio * 2, tail.high);
  const Wide of_exponent = product(exponent, x.like(ln_2.high));
  const Wide total = sum(of_exponent.high, of_factor.high);
  const Expr tail_low = fma(cube_low, factor.high, fma(cube.high, factor.low, tail.low));
  const Expr low = fma(ratio_low, 2, tail_low) + of_factor.low + fma(exponent, ln_2.low, of_exponent.low) + total.low;
  return {with_special_logarithms(x, total.high), low};
}

/// `y` is a double. A float's power is found in doubles, which have the spare digits.
Expr unsigned_power(const Expr& x, const Expr& y) {
  if (x.type() == Type::f32) return exp(y * log(to_double(x))).convert(Op::float_convert, Type::f32);
  const Wide logarithm = wide_logarithm(x);
  const Wide exponent = product(y, logarithm.high);
  return natural_power(exponent.high, fma(y, logarithm.low, exponent.low)).value();
}

Expr unsigned_root(const Expr& x, const Expr& degree) {
  if (x.type() == Type::f32) return unsigned_power(x, 1 / degree);
  const Wide logarithm = wide_logarithm(x);
  const Expr exponent = logarithm.high / degree;
  return natural_power(exponent, (fma(-exponent, degree, logarithm.high) + logarithm.low) / degree).value();
}

Expr is_odd(const Expr& integer) { return !equal(integer & 1, 0); }

/// `log1p(near)`, or `log(2 * x)` where `x` is so large that its square could overflow.
Expr inverse_hyperbolic(const Expr& x, const Expr& near) {
  const Expr is_large = x > 0x1p28;
  return log1p(select(is_large, x - 1, near)) + select(is_large, x.like(ln_2.high), 0);
}

// Angles.

/// A positive angle as whole quarter turns, with the sine and cosine of the rest.
struct Angle {
  Expr quarters;
  Expr sine;
  Expr cosine;

  /// The whole angle's sine, after further quarter turns.
  [[nodiscard]] Expr turned(int further) const {
    const Expr magnitude = select(is_odd(quarters + further), cosine, sine);
    return select(equal((quarters + further) & 2, 0), magnitude, -magnitude);
  }
};

Angle angle_from(const Expr& quarters, const Expr& rest) {
  const Expr square = rest * rest;
  const Expr odd = series(square, 1, by_type(rest, 4, 8), [](int k) { return alternating(k) / factorial(2 * k + 1); });
  const Expr even = series(square, 0, by_type(rest, 5, 8), [](int k) { return alternating(k) / factorial(2 * k); });
  return {small_integer(quarters), fma(rest * square, odd, rest), even};
}

Angle from_radians(const Expr& x) {
  using Parts = std::array<double, 3>;
  const Parts quarter_turn = by_type(x, Parts{0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50},
                                     Parts{pi.high / 2, pi.low / 2, -0x1.f1976b7ed8fbcp-110});
  const Expr quarters = (abs(x) * (2 / pi.high)).apply(Op::round_even);
  Expr rest = abs(x);
  for (const double part : quarter_turn) rest = fma(quarters, -part, rest);
  return angle_from(quarters, rest);
}

Angle from_half_turns(const Expr& x) {
  const Expr within_turn = fma(floor(abs(x) * 0.5), -2, abs(x));
  const Expr quarters = (within_turn * 2).apply(Op::round_even);
  return angle_from(quarters, times(fma(quarters, -0.5, within_turn), pi, x.like(0)));
}

/// Leaves an angle to the host where three parts of pi are too few to reduce it.
Expr unless_huge(const Expr& x, HostLibrary function, const Expr& usual) {
  return maths::replaced_where(abs(x) > by_type(x, 0x1p17, 0x1p30), {usual},
                               [&] { return Exprs{on_host(function, x)}; })[0];
}

// The error function of a float.

Expr erf_near_zero(const Expr& x) {
  return x * series(x * x, 0, 6,
                    [](int k) { return 2 * std::numbers::inv_sqrtpi * alternating(k) / (factorial(k) * (2 * k + 1)); });
}

/// `erfc(abs(x))` from a half on. The polynomial is a minimax fit of what is left without the Gaussian.
Expr erfc_tail(const Expr& x) {
  const Expr magnitude = min(10.1, abs(x));
  const Expr t = 2 / (magnitude + 2);
  const Wide exponent = product(-magnitude, magnitude);
  const Expr rest = polynomial(t - 0.5, {0.510791357, 0.687160697, 0.558942412, 0.145766005, -0.171969414, -0.103523593,
                                         0.096293865, 0.0513213589, -0.0615146295});
  return natural_power(exponent.high, exponent.low).value() * (t * rest);
}

// Remainders. The divisor first grows in steps until the quotient is small, and then shrinks again, so that each
// quotient fits a float and each remainder is exact.

constexpr double divisor_step = 0x1p16;

Expr grown_divisor(const Expr& dividend, const Expr& divisor) {
  ir::Builder& builder = dividend.builder();
  ir::Node* loop = builder.open_loop({divisor});
  const Expr grown = divisor.like(loop->construct->parameters[0]);
  builder.when(dividend * 0x1p-22 < grown, [&] { builder.leave(loop, {grown}); });
  builder.repeat(loop, {grown * divisor_step});
  const ir::Nodes results = builder.close();
  return results.empty() ? divisor : divisor.like(results[0]);
}

/// For a finite dividend that is not negative and a finite positive divisor.
Division divide_magnitudes(const Expr& dividend, const Expr& divisor) {
  ir::Builder& builder = dividend.builder();
  ir::Node* loop = builder.open_loop({dividend, grown_divisor(dividend, divisor)});
  const Expr left = dividend.like(loop->construct->parameters[0]);
  const Expr grown = dividend.like(loop->construct->parameters[1]);
  const Expr estimate = (left / grown).apply(Op::trunc);
  const Expr quotient = select(fma(-estimate, grown, left) < 0, estimate - 1, estimate);
  const Expr remainder = fma(-quotient, grown, left);
  builder.when(grown <= divisor, [&] { builder.leave(loop, {remainder, quotient}); });
  builder.repeat(loop, {remainder, grown * (1 / divisor_step)});
  const ir::Nodes results = builder.close();
  if (results.empty()) return {remainder, small_integer(quotient)};
  return {dividend.like(results[0]), small_integer(dividend.like(results[1]))};
}

// Vectors.

/// A vector times a power of two at which its squares are normal numbers.
struct ScaledVector {
  Exprs components;
  Expr scale;
  Expr inverse_scale;
  Expr is_infinite;

  [[nodiscard]] Expr length() const {
    Expr squares = components[0] * components[0];
    for (std::size_t i = 1; i < components.size(); ++i) squares = fma(components[i], components[i], squares);
    return sqrt(squares);
  }
};

ScaledVector scaled(Exprs vector) {
  Expr largest = vector[0].like(0);
  for (const Expr& component : vector) largest = max(abs(component), largest);
  const double reach = by_type(largest, 0x1p45, 0x1p450);
  const auto factor = [&](double for_small) {
    return select(largest > reach, 1 / for_small, select(largest < 1 / reach, largest.like(for_small), 1));
  };
  const double step = by_type(largest, 0x1p90, 0x1p600);
  for (Expr& component : vector) component = component * factor(step);
  return {vector, factor(step), factor(1 / step), equal(largest, infinity)};
}

}  // namespace

Expr exp(const Expr& x) { return natural_power(x).value(); }

Expr exp2(const Expr& x) {
  const Expr exponent = bounded(x, 1);
  const Expr whole = exponent.apply(Op::round_even);
  return power_from(whole, (exponent - whole) * ln_2.high).value();
}

Expr exp10(const Expr& x) {
  const Expr exponent = bounded(x, log10_2.high);
  const Expr whole = (exponent * (1 / log10_2.high)).apply(Op::round_even);
  const Wide unit = log10_2.like(x);
  return power_from(whole, fma(whole, -unit.low, fma(whole, -unit.high, exponent)) * std::numbers::ln10).value();
}

Expr expm1(const Expr& x) {
  const Power power = natural_power(max(-large_exponent, x));
  return select(x > large_exponent, power.value(), copy_sign(minus_one(power), x));
}

Expr log(const Expr& x) {
  const Split parts = split(x);
  return with_special_logarithms(x, times(parts.exponent, ln_2, factor_logarithm(parts)));
}

Expr log2(const Expr& x) {
  const Split parts = split(x);
  return with_special_logarithms(x, fma(factor_logarithm(parts), log2_e.high, parts.exponent));
}

Expr log10(const Expr& x) {
  const Split parts = split(x);
  return with_special_logarithms(x, times(parts.exponent, log10_2, times(factor_logarithm(parts), log10_e, x.like(0))));
}

Expr log1p(const Expr& x) {
  const Expr whole = x + 1;
  const Split parts = split(whole);
  // Near zero the excess is `x` itself; elsewhere, what the sum lost is added back.
  const Expr is_near = equal(parts.exponent, 0);
  const Expr excess = select(is_near, x, parts.excess);
  const Expr lost = select(is_near, 0, (x - (whole - 1)) / whole);
  const Expr of_factor = factor_logarithm({parts.exponent, excess, excess / (excess + 2)}) + lost;
  return with_special_logarithms(whole, copy_sign(times(parts.exponent, ln_2, of_factor), x));
}

Expr powr(const Expr& x, const Expr& y) { return unsigned_power(x, to_double(y)); }

Expr signed_power(const Expr& x, const Expr& y, const Expr& magnitude) {
  const auto is_whole = [](const Expr& number) { return equal(number.apply(Op::trunc), number); };
  const Expr unsigned_result = select(equal(abs(x), 1) | equal(y, 0), 1, magnitude);
  const Expr for_whole = select(is_whole(y * 0.5), unsigned_result, flip_sign(unsigned_result, x));
  return select(is_whole(y), for_whole, select((x < 0) & (x > -infinity), not_a_number, unsigned_result));
}

Expr pow(const Expr& x, const Expr& y) {
  return with_simple_powers(x, y, [&] { return signed_power(x, y, powr(abs(x), y)); });
}

Expr pown(const Expr& x, const Expr& n) {
  return with_simple_powers(x, to_double(n), [&] {
    const Expr magnitude = unsigned_power(abs(x), to_double(n));
    return select(equal(n, 0), 1, select(is_odd(n), flip_sign(magnitude, x), magnitude));
  });
}

Expr rootn(const Expr& x, const Expr& n) {
  const Expr magnitude = unsigned_root(abs(x), to_double(n));
  return select(is_odd(n), flip_sign(magnitude, x), select(equal(n, 0) | (x < 0), not_a_number, magnitude));
}

Expr sinh(const Expr& x) {
  const Power power = natural_power(abs(x));
  const Expr excess = minus_one(power);
  return copy_sign(select(abs(x) > large_exponent, power.value(-1), (excess + excess / (excess + 1)) * 0.5), x);
}

Expr cosh(const Expr& x) {
  const Expr half = natural_power(abs(x)).value(-1);
  return half + 0.25 / half;
}

Expr tanh(const Expr& x) {
  const Expr excess = minus_one(natural_power(min(large_exponent, abs(x) * 2)));
  return copy_sign(excess / (excess + 2), x);
}

Expr asinh(const Expr& x) {
  const Expr magnitude = abs(x);
  return copy_sign(inverse_hyperbolic(magnitude, fma(magnitude, magnitude / (sqrt(fma(x, x, 1)) + 1), magnitude)), x);
}

Expr acosh(const Expr& x) { return select(x < 1, not_a_number, inverse_hyperbolic(x, (x - 1) + sqrt(fma(x, x, -1)))); }

Expr atanh(const Expr& x) {
  const Expr magnitude = select(abs(x) > 1, not_a_number, abs(x));
  return copy_sign(log1p(magnitude * 2 / (1 - magnitude)) * 0.5, x);
}

Expr sin(const Expr& x) { return unless_huge(x, HostLibrary::sin, flip_sign(from_radians(x).turned(0), x)); }

Expr cos(const Expr& x) { return unless_huge(x, HostLibrary::cos, from_radians(x).turned(1)); }

Expr tan(const Expr& x) {
  const Angle angle = from_radians(x);
  return unless_huge(x, HostLibrary::tan, flip_sign(angle.turned(0) / angle.turned(1), x));
}

// Adding zero makes a negative zero positive.
Expr sinpi(const Expr& x) { return flip_sign(from_half_turns(x).turned(0) + 0, x); }

Expr cospi(const Expr& x) { return from_half_turns(x).turned(1) + 0; }

Expr erf(const Expr& x) {
  if (x.type() == Type::f64) return on_host(HostLibrary::erf, x);
  return select(abs(x) < 0.5, erf_near_zero(x), copy_sign(1 - erfc_tail(x), x));
}

Expr erfc(const Expr& x) {
  if (x.type() == Type::f64) return on_host(HostLibrary::erfc, x);
  return select(abs(x) < 0.5, 1 - erf_near_zero(x), select(x < 0, 2 - erfc_tail(x), erfc_tail(x)));
}

Expr tgamma(const Expr& x) { return on_host(HostLibrary::tgamma, x); }

Expr lgamma(const Expr& x) { return on_host(HostLibrary::lgamma, x); }

Division divide(const Expr& x, const Expr& y, bool to_nearest) {
  const Expr is_defined = (abs(x) < infinity) & (abs(y) > 0);
  const Expr is_ordinary = is_defined & (abs(y) < infinity);
  const Expr divisor = select(is_ordinary, abs(y), 1);
  auto [remainder, quotient] = divide_magnitudes(select(is_ordinary, abs(x), 0), divisor);
  if (to_nearest) {
    const Expr rounds_up = select(is_odd(quotient), remainder * 2 >= divisor, remainder * 2 > divisor);
    remainder = select(rounds_up, remainder - divisor, remainder);
    quotient = select(rounds_up, quotient + 1, quotient);
  }
  return {select(is_ordinary, flip_sign(remainder, x), select(is_defined, x, not_a_number)),
          select((x.as_integer() ^ y.as_integer()) < 0, -(quotient & 127), quotient & 127)};
}

Expr length(const Exprs& vector) {
  if (vector.size() == 1) return abs(vector[0]);
  const ScaledVector within = scaled(vector);
  return select(within.is_infinite, infinity, within.length() * within.inverse_scale);
}

// Scaling down comes after the division, or a small component would lose its digits.
Exprs normalize(const Exprs& vector) {
  ScaledVector within = scaled(vector);
  const Expr shrinks = (within.inverse_scale > 1) & !within.is_infinite;
  for (Expr& each : within.components) {
    each =
        select(within.is_infinite, select(equal(abs(each), infinity), copy_sign(each.like(1), each), each * 0), each);
  }
  const Expr divisor = select(equal(within.length(), 0), 1, within.length());
  Exprs unit;
  for (std::size_t i = 0; i < vector.size(); ++i) {
    unit.push_back(select(shrinks, vector[i], within.components[i]) / divisor * select(shrinks, within.scale, 1));
  }
  return unit;
}

}  // namespace spry::compiler::precise
