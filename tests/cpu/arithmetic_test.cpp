// Integer and float operations at every width, on edge values. An operand may vary between lanes, be uniform or be a
// constant, and the compiler takes another path for each.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

using Bits = std::uint64_t;
constexpr std::size_t edge_count = 16;
using Edges = std::array<Bits, edge_count>;

/// An operand: one edge value for each index of the invocation, or the same constant for all.
struct Source {
  const char* glsl = nullptr;
  std::size_t (*index)(std::size_t lane, std::size_t x, std::size_t y) = nullptr;
  std::size_t constant = 0;
};

constexpr Source varying{"edges[lane]", [](std::size_t lane, std::size_t, std::size_t) { return lane; }};
constexpr Source rotated{"edges[(lane + x) % 16]",
                         [](std::size_t lane, std::size_t x, std::size_t) { return (lane + x) % edge_count; }};
constexpr Source uniform_x{"edges[x]", [](std::size_t, std::size_t x, std::size_t) { return x; }};
constexpr Source uniform_y{"edges[y]", [](std::size_t, std::size_t, std::size_t y) { return y; }};
constexpr Source fixed(std::size_t index) { return {.constant = index}; }

constexpr std::array<Source, 2> forms[] = {
    {varying, rotated},  {varying, uniform_x}, {uniform_y, uniform_x}, {varying, fixed(0)},
    {varying, fixed(3)}, {varying, fixed(8)},  {fixed(9), fixed(4)},   {fixed(11), fixed(8)},
};

/// `wanted(operation, a, b, result)` gives nothing for a right result, and else the one that was expected.
using Judge = std::function<std::optional<Bits>(std::size_t, Bits, Bits, Bits)>;

/// `prelude` makes operands of `a_bits` and `b_bits`, for expressions that each give a `uint64_t`.
void check_operations(const std::string& declarations, const std::string& prelude,
                      const std::vector<std::string>& expressions, const Edges& edges, const Judge& wanted) {
  constexpr std::size_t slots = edge_count * edge_count * edge_count;
  std::string glsl = R"(
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Edges { uint64_t edges[16]; };
layout(binding = 1) buffer Results { uint64_t results[]; };
)" + declarations + "\nvoid apply(uint64_t a_bits, uint64_t b_bits, uint at) {\n" +
                     prelude;
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    glsl += fmt::format("\nresults[at + {}] = {};", i * slots, expressions[i]);
  }
  glsl += "}\nvoid main() { uint lane = gl_LocalInvocationID.x, x = gl_WorkGroupID.x, y = gl_WorkGroupID.y;";
  for (std::size_t form = 0; form < std::size(forms); ++form) {
    const auto text = [&](const Source& source) {
      return source.glsl != nullptr ? source.glsl : fmt::format("{:#x}ul", edges[source.constant]);
    };
    glsl += fmt::format("\napply({}, {}, (y * 16 + x) * 16 + lane + {});", text(forms[form][0]), text(forms[form][1]),
                        form * expressions.size() * slots);
  }
  const auto buffer = resident_zeros<Bits>(std::size(forms) * expressions.size() * slots);
  compile(glsl + "}", {.subgroup_size = edge_count})
      .run({{"edges", edges}, {"results", buffer}}, groups(edge_count, edge_count));

  const std::vector<Bits> results = buffer.read();
  for (std::size_t first = 0; first < results.size(); first += slots) {
    const std::size_t operation = first / slots % expressions.size();
    const std::size_t form = first / slots / expressions.size();
    // A step of 15 still meets every pair of edges that a form has.
    for (std::size_t slot = 0; slot < slots; slot += slot < edge_count * edge_count ? 1 : 15) {
      const auto operand = [&](const Source& source) {
        return edges[source.index != nullptr ? source.index(slot % 16, slot / 16 % 16, slot / 256) : source.constant];
      };
      const Bits a = operand(forms[form][0]);
      const Bits b = operand(forms[form][1]);
      if (const std::optional<Bits> expected = wanted(operation, a, b, results[first + slot])) {
        ADD_FAILURE() << fmt::format("{} in form {} of {:#x} and {:#x} is {:#x}, not {:#x}", expressions[operation],
                                     form, a, b, results[first + slot], *expected);
        break;
      }
    }
  }
}

/// Two operands as unsigned and as signed numbers.
struct Integers {
  unsigned width;
  Bits a, b;
  std::int64_t c, d;

  [[nodiscard]] Bits mask() const { return ~Bits{0} >> (64 - width); }
  [[nodiscard]] std::int64_t remainder() const { return d == 0 || d == -1 ? 0 : c % d; }
};

struct IntegerOperation {
  const char* glsl;
  Bits (*expected)(const Integers&);
};

#define SPRY_INTEGER(glsl, expected) {glsl, [](const Integers& x) -> Bits { return expected; }}
// A divisor of zero counts as one, and a shift count is taken modulo the width.
constexpr IntegerOperation integer_operations[] = {
    SPRY_INTEGER("U(a + b)", (x.a + x.b) & x.mask()),
    SPRY_INTEGER("U(-a - b)", (0 - x.a - x.b) & x.mask()),
    SPRY_INTEGER("U(a * b)", (x.a * x.b) & x.mask()),
    SPRY_INTEGER("a / b", x.b == 0 ? x.a : x.a / x.b),
    SPRY_INTEGER("a % b", x.b == 0 ? 0 : x.a % x.b),
    SPRY_INTEGER("U(c / d)", (x.d == 0    ? x.a
                              : x.d == -1 ? 0 - x.a
                                          : x.c / x.d) &
                                 x.mask()),
    SPRY_INTEGER("signed_remainder(c, d)", x.remainder()),
    SPRY_INTEGER("c % d", x.remainder() + (x.remainder() != 0 && (x.c < 0) != (x.d < 0) ? x.d : 0)),
    SPRY_INTEGER("a << b", (x.a << x.b % x.width) & x.mask()),
    SPRY_INTEGER("a >> b", x.a >> x.b % x.width),
    SPRY_INTEGER("c >> uint8_t(b)", x.c >> x.b % x.width),
    SPRY_INTEGER("(a & b) ^ U(~a | b)", ((x.a & x.b) ^ (~x.a | x.b)) & x.mask()),
    SPRY_INTEGER("U(min(a, b) - max(a, b))", (std::min(x.a, x.b) - std::max(x.a, x.b)) & x.mask()),
    SPRY_INTEGER("clamp(c, min(d, S(5)), max(d, S(5)))",
                 std::clamp<std::int64_t>(x.c, std::min<std::int64_t>(x.d, 5), std::max<std::int64_t>(x.d, 5))),
    SPRY_INTEGER("U(abs(c) + sign(d))", ((x.c < 0 ? 0 - x.a : x.a) + (x.d > 0) - (x.d < 0)) & x.mask()),
    SPRY_INTEGER("int(a < b) + 2 * int(a >= b) + 4 * int(c <= d) + 8 * int(c > d) + 16 * int(a != b)",
                 (x.a < x.b ? 1 : 2) + (x.c <= x.d ? 4 : 8) + (x.a != x.b ? 16 : 0)),
    SPRY_INTEGER("count_bits(a)", std::popcount(x.a)),
    SPRY_INTEGER("int64_t(int8_t(c)) + uint16_t(b)", static_cast<std::int8_t>(x.c) + static_cast<std::uint16_t>(x.b)),
    SPRY_INTEGER("packFloat(vec2(a, c))", std::bit_cast<Bits>(std::array<float, 2>{1.0F * x.a, 1.0F * x.c})),
    SPRY_INTEGER("doubleBitsToUint64(double(a) - double(d))", std::bit_cast<Bits>(1.0 * x.a - 1.0 * x.d)),
};

constexpr IntegerOperation word_operations[] = {
    SPRY_INTEGER("findLSB(a)", x.a == 0 ? -1 : std::countr_zero(x.a)),
    SPRY_INTEGER("findMSB(a)", std::bit_width(x.a) - Bits{1}),
    SPRY_INTEGER("findMSB(c)", std::bit_width<Bits>(x.c < 0 ? ~x.c : x.c) - Bits{1}),
    SPRY_INTEGER("findMSB(bitfieldReverse(a))", 31 - std::min(std::countr_zero(x.a), 32)),
    SPRY_INTEGER("bitfieldExtract(a, 0, int(b % 33))", x.a % (Bits{1} << x.b % 33)),
    SPRY_INTEGER("bitfieldExtract(c, int(b % 33), 32 - int(b % 33))", x.b % 33 == 32 ? 0 : x.c >> x.b % 33),
    SPRY_INTEGER("bitfieldInsert(a, ~a >> b % 33, int(b % 33), 32 - int(b % 33))",
                 (x.a ^ (~Bits{0} << x.b % 33)) & x.mask()),
    SPRY_INTEGER("(umulExtended(a, b, pair.y, pair.x), packUint2x32(pair))", x.a* x.b),
    SPRY_INTEGER("(imulExtended(c, d, halves.y, halves.x), packInt2x32(halves))", x.c* x.d),
    SPRY_INTEGER("(pair.x = uaddCarry(a, b, pair.y), packUint2x32(pair))", x.a + x.b),
    SPRY_INTEGER("(pair.x = usubBorrow(a, b, pair.y), packUint2x32(pair))", (x.a - x.b) % (Bits{1} << 33)),
};
#undef SPRY_INTEGER

void check_integers(unsigned width, std::span<const IntegerOperation> operations) {
  const Bits top = Bits{1} << (width - 1);
  const Bits all = 2 * top - 1;
  const Edges edges = {
      0,      1, 2, 7, 3, width, width + 1, 100, all, all - 6, top - 1, top, top + 1, all / 3, 0xDEADBEEFCAFEF00D & all,
      top / 2};
  std::vector<std::string> expressions;
  for (const IntegerOperation& operation : operations)
    expressions.push_back(fmt::format("uint64_t({})", operation.glsl));
  const std::string declarations = fmt::format(R"(
#define U uint{0}_t
#define S int{0}_t
spirv_instruction(id = 138) S signed_remainder(S a, S b);
spirv_instruction(id = 205) uint count_bits(U a);
uint64_t packFloat(vec2 pair) {{ return packUint2x32(floatBitsToUint(pair)); }})",
                                               width);
  const char* prelude = "U a = U(a_bits), b = U(b_bits); S c = S(a), d = S(b); uvec2 pair; ivec2 halves;";
  check_operations(declarations, prelude, expressions, edges, [&](std::size_t index, Bits a, Bits b, Bits result) {
    const auto as_signed = [&](Bits bits) { return static_cast<std::int64_t>((bits ^ top) - top); };
    const Bits expected = operations[index].expected({width, a, b, as_signed(a), as_signed(b)});
    return expected == result ? std::nullopt : std::optional(expected);
  });
}

class IntegerWidths : public ::testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(, IntegerWidths, ::testing::Values(8, 16, 32, 64), ::testing::PrintToStringParamName());

TEST_P(IntegerWidths, AreExactOnEdgeValues) { check_integers(GetParam(), integer_operations); }

TEST(Words, BitFieldsAndExtendedArithmeticAreExact) { check_integers(32, word_operations); }

/// The nearest float of a width, ties to even.
double rounded(double value, unsigned width) {
  if (width != 16) return width == 32 ? static_cast<float>(value) : value;
  if (!std::isfinite(value) || value == 0) return value;
  const int step = std::max(std::ilogb(value), -14) - 10;
  const double nearest = std::ldexp(std::nearbyint(std::ldexp(value, -step)), step);
  return std::fabs(nearest) > 65504 ? value * HUGE_VAL : nearest;
}

struct Floats {
  unsigned width;
  double a, b;

  [[nodiscard]] double round(double value) const { return rounded(value, width); }
  [[nodiscard]] double remainder(double (*whole)(double)) const { return round(a - round(b * whole(round(a / b)))); }
  /// Conversions to integers saturate, and a NaN gives zero.
  [[nodiscard]] double saturated(double low, double high) const {
    return std::isnan(a) ? 0 : std::trunc(std::clamp(a, low, high)) + 0.0;
  }
  [[nodiscard]] std::pair<double, int> split() const {
    int exponent = 0;
    const double fraction = std::frexp(a, &exponent);
    return {fraction, std::isfinite(a) ? exponent : 0};
  }
};

struct FloatOperation {
  const char* glsl;
  double (*expected)(const Floats&);
};

#define SPRY_FLOAT(glsl, expected) {glsl, [](const Floats& x) -> double { return expected; }}
constexpr FloatOperation float_operations[] = {
    SPRY_FLOAT("a + b", x.round(x.a + x.b)),
    SPRY_FLOAT("-a - abs(b)", x.round(-x.a - std::fabs(x.b))),
    SPRY_FLOAT("a * b", x.round(x.a* x.b)),
    SPRY_FLOAT("a / b", x.round(x.a / x.b)),
    SPRY_FLOAT("unfused", x.round(x.round(x.a* x.b) - x.b)),
    SPRY_FLOAT("mod(a, b)", x.remainder(std::floor)),
    SPRY_FLOAT("float_remainder(a, b)", x.remainder(std::trunc)),
    SPRY_FLOAT("sqrt(a)", x.round(std::sqrt(x.a))),
    SPRY_FLOAT("floor(a)", std::floor(x.a)),
    SPRY_FLOAT("ceil(a)", std::ceil(x.a)),
    SPRY_FLOAT("roundEven(a)", std::nearbyint(x.a)),
    SPRY_FLOAT("fract(a)", x.round(x.a - std::floor(x.a))),
    SPRY_FLOAT("(modf(a, whole), whole)", std::trunc(x.a)),
    SPRY_FLOAT("modf(a, whole)", std::copysign(std::isinf(x.a) ? 0 : x.a - std::trunc(x.a), x.a)),
    SPRY_FLOAT("frexp(a, exponent)", x.split().first),
    SPRY_FLOAT("(frexp(a, exponent), exponent)", x.split().second),
    SPRY_FLOAT("ldexp(a, int(clamp(b, F(-2000), F(2000))))",
               x.round(std::ldexp(x.a, std::isnan(x.b) ? -2000 : static_cast<int>(std::clamp(x.b, -2e3, 2e3))))),
    SPRY_FLOAT("abs(number_min(a, b))", std::fabs(std::fmin(x.a, x.b))),
    SPRY_FLOAT("abs(number_max(a, b))", std::fabs(std::fmax(x.a, x.b))),
    SPRY_FLOAT("int(step(a, b)) + 2 * int(sign(a))", (x.b < x.a ? 0 : 1) + 2 * ((x.a > 0) - (x.a < 0))),
    SPRY_FLOAT("int(a < b) + 2 * int(a >= b) + 4 * int(a != b) + 8 * int(isnan(a)) + 16 * int(isinf(a))",
               (x.a < x.b) + 2 * (x.a >= x.b) + 4 * (x.a != x.b) + 8 * std::isnan(x.a) + 16 * std::isinf(x.a)),
    SPRY_FLOAT("float16_t(a)", rounded(x.a, 16)),
    SPRY_FLOAT("float(a)", rounded(x.a, 32)),
    SPRY_FLOAT("int8_t(a) + 1000 * int(uint16_t(a))", x.saturated(-128, 127) + 1000 * x.saturated(0, 65535)),
    SPRY_FLOAT("double(int(a)) + uint(a)", x.saturated(-0x1p31, 0x1p31 - 1) + x.saturated(0, 0x1p32 - 1)),
    SPRY_FLOAT("int64_t(a)", x.saturated(-0x1p63, 0x1p63)),
    SPRY_FLOAT("uint64_t(a)", x.saturated(0, 0x1p64)),
};
#undef SPRY_FLOAT

class FloatWidths : public ::testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(, FloatWidths, ::testing::Values(16, 32, 64), ::testing::PrintToStringParamName());

TEST_P(FloatWidths, AreRoundedCorrectlyOnEdgeValues) {
  const unsigned width = GetParam();
  const double least = width == 16 ? 0x1p-24 : width == 32 ? 0x1p-149 : 0x1p-1074;
  const double large = width == 16 ? 65504 : width == 32 ? 0x1p31 : 0x1.8p63;
  const double values[edge_count] = {0, -0.0,  1,     0.1,       -3,    2.5,       -0.5,     1000.7,
                                     4, -7.75, least, 3 * least, large, -HUGE_VAL, HUGE_VAL, std::nan("")};
  Edges edges{};
  std::ranges::transform(values, edges.begin(), [&](double each) { return std::bit_cast<Bits>(rounded(each, width)); });
  std::vector<std::string> expressions;
  for (const FloatOperation& operation : float_operations) {
    expressions.push_back(fmt::format("doubleBitsToUint64(double({}))", operation.glsl));
  }
  const std::string declarations = fmt::format(R"(
#define F float{}_t
spirv_instruction(id = 140) F float_remainder(F a, F b);
spirv_instruction(set = "GLSL.std.450", id = 79) F number_min(F a, F b);
spirv_instruction(set = "GLSL.std.450", id = 80) F number_max(F a, F b);)",
                                               width);
  const char* prelude = R"(F a = F(uint64BitsToDouble(a_bits)), b = F(uint64BitsToDouble(b_bits)), whole;
precise F unfused = a * b - b; int exponent;)";
  check_operations(declarations, prelude, expressions, edges, [&](std::size_t index, Bits a, Bits b, Bits result) {
    const double expected =
        float_operations[index].expected({width, std::bit_cast<double>(a), std::bit_cast<double>(b)});
    const bool agree =
        std::isnan(expected) ? std::isnan(std::bit_cast<double>(result)) : std::bit_cast<Bits>(expected) == result;
    return agree ? std::nullopt : std::optional(std::bit_cast<Bits>(expected));
  });
}

}  // namespace
}  // namespace spry::testing
