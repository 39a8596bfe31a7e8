// GLSL.std.450 against the precision that Vulkan asks for, and the products of vectors and matrices.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <numbers>

#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

using std::numbers::pi;
using Doubles = std::vector<double>;

/// An error of `units` in the last place or of `absolute` is allowed, whichever is more. Where Vulkan only gives a
/// formula to inherit from, the bound is a tighter one of our own.
struct Function {
  const char* glsl;
  double (*exact)(double x, double y);
  double low, high;  // Of x. Where both are positive, samples are spread over the exponents.
  double units;
  double absolute = 0;
};

#define SPRY_EXACT(expression) [](double x, [[maybe_unused]] double y) { return expression; }
constexpr Function functions[] = {
    {"sin(x)", SPRY_EXACT(std::sin(x)), -100, 100, 0, 0x1p-16},
    {"cos(x)", SPRY_EXACT(std::cos(x)), -100, 100, 0, 0x1p-16},
    {"tan(x)", SPRY_EXACT(std::tan(x)), -1.5, 1.5, 16},
    {"asin(x)", SPRY_EXACT(std::asin(x)), -1, 1, 16},
    {"acos(x)", SPRY_EXACT(std::acos(x)), -1, 1, 16},
    {"atan(x)", SPRY_EXACT(std::atan(x)), 1e-30, 1e30, 16},
    {"atan(y, x)", SPRY_EXACT(std::atan2(y, x)), -5, 5, 16},
    {"sinh(x)", SPRY_EXACT(std::sinh(x)), -89, 89, 200},
    {"cosh(x)", SPRY_EXACT(std::cosh(x)), -89, 89, 200},
    {"tanh(x)", SPRY_EXACT(std::tanh(x)), 1e-6, 1e6, 64},
    {"asinh(-x)", SPRY_EXACT(std::asinh(-x)), 1e-6, 1e30, 64},
    {"acosh(x)", SPRY_EXACT(std::acosh(x)), 1, 1e30, 64},
    {"atanh(x)", SPRY_EXACT(std::atanh(x)), -0.999, 0.999, 64},
    {"exp(x)", SPRY_EXACT(std::exp(x)), -0.5, 0.5, 3},
    {"exp(x)", SPRY_EXACT(std::exp(x)), -110, 88, 100},
    {"exp2(x)", SPRY_EXACT(std::exp2(x)), -155, 127.9, 3},
    {"log(x)", SPRY_EXACT(std::log(x)), 2e-45, 3e38, 3, 0x1p-21},
    {"log2(x)", SPRY_EXACT(std::log2(x)), 0.25, 4, 3, 0x1p-21},
    {"pow(x, y)", SPRY_EXACT(std::pow(x, y)), 1e-3, 1e3, 64},
    {"pow(x, 3.0)", SPRY_EXACT(x * x * x), -9, 9, 2},
    {"inversesqrt(x)", SPRY_EXACT(1 / std::sqrt(x)), 2e-38, 3e38, 2},
    {"radians(x)", SPRY_EXACT(x * pi / 180), -720, 720, 2},
    {"degrees(x)", SPRY_EXACT(x * 180 / pi), -9, 9, 2},
    {"mix(x, 9.0, y)", SPRY_EXACT(x + (9 - x) * y), -1, 1, 4, 0x1p-19},
    {"fma(x, y, 0.5)", SPRY_EXACT(x * y + 0.5), -1, 1, 1, 0x1p-22},
    {"smoothstep(-1.0, 3.0, x)",
     SPRY_EXACT(x < -1  ? 0
                : x > 3 ? 1
                        : (x + 1) * (x + 1) * (5 - x) / 32),
     -2, 4, 4, 0x1p-22},
    {"distance(vec3(x, y, 1), vec3(0, 0, 3))", SPRY_EXACT(std::hypot(x, y, 2.0)), -9, 9, 3},
    {"normalize(vec2(x, y)).y", SPRY_EXACT(y / std::hypot(x, y)), -9, 9, 4},
    {"float(sin(float16_t(round(x))))", SPRY_EXACT(std::sin(std::nearbyint(x))), -9, 9, 0, 0x1p-10},
};
#undef SPRY_EXACT

TEST(Maths, FunctionsAreAsPreciseAsVulkanAsks) {
  constexpr std::size_t samples = 4096;
  std::string glsl = R"(
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Xs { float xs[]; };
layout(binding = 1) buffer Ys { float ys[]; };
void main() { uint i = gl_GlobalInvocationID.x; float x, y = ys[i];)";
  std::vector<float> xs;
  std::vector<float> ys(samples);
  for (std::size_t i = 0; i < samples; ++i) ys[i] = std::fmod(i * std::numbers::phi, 6) - 3;
  for (const Function& function : functions) {
    glsl += fmt::format("\nx = xs[i + {0}]; xs[i + {0}] = {1};", xs.size(), function.glsl);
    for (std::size_t i = 0; i < samples; ++i) {
      const double along = i / (samples - 1.0);
      xs.push_back(function.low > 0 ? function.low * std::pow(function.high / function.low, along)
                                    : std::lerp(function.low, function.high, along));
    }
  }
  const auto buffer = resident(xs);
  compile(glsl + "}").run({{"xs", buffer}, {"ys", ys}}, threads(samples));
  const std::vector<float> results = buffer.read();
  for (std::size_t at = 0; at < xs.size(); ++at) {
    const Function& function = functions[at / samples];
    const double exact = function.exact(xs[at], ys[at % samples]);
    const double unit = std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
    if (std::fabs(results[at] - exact) <= std::max(function.units * unit, function.absolute)) continue;
    ADD_FAILURE() << fmt::format("{} of {} and {} is {}, not {}", function.glsl, xs[at], ys[at % samples], results[at],
                                 exact);
    at = (at / samples + 1) * samples - 1;
  }
}

struct Example {
  const char* glsl;  // `one` is 1.0, and `unit` is 1u.
  double expected;
};

constexpr Example examples[] = {
    {"exp(-200 * one) + exp2(-one / 0.0) + pow(one - 1, 2.5 * one)", 0},
    {"exp(200 * one)", HUGE_VAL},
    {"log(one - 1)", -HUGE_VAL},
    {"log2(one / 0.0)", HUGE_VAL},
    {"int(isnan(log(-one))) + int(isnan(asin(2 * one))) + int(isnan(exp(sqrt(-one)))) + int(isnan(sin(one / 0.0)))", 4},
    {"pow(2 * one, 10 * one) + log2(8 * one) + cos(one - 1) + sin(one - 1) + acos(one) + tanh(500 * one)", 1029},
    {"int(abs(sin(1e30 * one)) <= 1) + int(abs(cos(-3e9 * one)) <= 1)", 2},
    {"atan(one - 1, -one)", static_cast<float>(pi)},
    {"atan(-one / 0.0)", static_cast<float>(-pi / 2)},
    {"packUnorm4x8(vec4(-1, 0.2, 1, 7) * one)", 0xFFFF3300},
    {"packSnorm4x8(vec4(-2, -0.25, 0, 1) * one)", 0x7F00E081},
    {"packUnorm2x16(vec2(0.2, 1) * one)", 0xFFFF3333},
    {"packSnorm2x16(vec2(-1, 0.75) * one)", 0x5FFF8001},
    {"packHalf2x16(vec2(-2, 1e9) * one)", 0x7C00C000},
    {"dot(unpackSnorm4x8(0x7F008180u * unit), vec4(1, 10, 100, 1000))", 989},
    {"dot(unpackUnorm4x8(0xFF00FF00u * unit), vec4(1, 10, 100, 1000))", 1010},
    {"unpackSnorm2x16(0x80000000u * unit).y + 4 * unpackUnorm2x16(0xFFFFu * unit).x", 3},
    {"unpackHalf2x16(0x00010000u * unit).y", 0x1p-24},
    {"packDouble2x32(unpackDouble2x32(double(one)) + uvec2(1, 0))", 1 + 0x1p-52},
    {"quantise(1.0007 * one) + quantise(1e-6 * one)", 1 + 0x1p-10},
    {"dot(cross(vec3(1, 2, 3) * one, vec3(4, 5, 7)), vec3(1, 10, 100))", -251},
    {"reflect(vec2(3, -4) * one, vec2(0, 1)).y + length(-2 * one)", 6},
    {"refract(vec2(0, -one), vec2(0, 1), 0.5).y + refract(vec2(one, 0), vec2(0, 1), 2.0).x", -1},
    {"faceforward(vec2(2, 3), vec2(one), vec2(1)).y + 10 * faceforward(2.0, -one, 1.0)", 17},
    {"determinant(mat2(1, 2, 3, 4) * one) + determinant(dmat3(2, 0, 1, 1, 3, 2, 1, 1, 4) * one)", 16},
    {"determinant(mat4(1, 0, 2, -1, 3, 0, 0, 5, 2, 1, 4, -3, 1, 0, 5, 0) * one)", 30},
    {"inverse(mat2(1, 2, 3, 4) * one)[1][0] + inverse(mat3(1, 0, 0, 2, 1, 0, 3, 4, 1) * one)[2][0]", 6.5},
    {"inverse(mat4(2, 0, 0, 0, 0, 4, 0, 0, 0, 0, 1, 0, 6, 8, 5, 1) * one)[3].y", -2},
    {"(mat2x3(1, 2, 3, 4, 5, 6) * one * mat4x2(1, 2, 3, 4, 5, 6, 7, 8))[3][1]", 54},
    {"(vec3(1, 10, 100) * (mat2x3(1, 2, 3, 4, 5, 6) * one)).y", 654},
    {"transpose(outerProduct(vec3(1, 2, 3) * one, vec2(5, 7)))[2][1]", 21},
    {"signed_dot(i8vec4(-128, 2, 3, 4) * int8_t(unit), i8vec4(-128, -1, 1, 1))", 16389},
    {"unsigned_dot(0xFF020304u * unit, 0xFF010101u, 0)", 65034},
    {"mixed_dot_plus(0x000000FFu * unit, 0x000000FFu, 5, 0)", -250},
    {"mixed_dot_plus(0x000000FFu * unit, 0x000000FFu, -2147483600, 0)", -0x1p31},
    {"unsigned_dot_plus(u16vec2(unit, 2), u16vec2(3, 4), 4294967290u)", 0x1p32 - 1},
};

TEST(Maths, ExamplesAreExactWhetherFoldedUniformOrVarying) {
  std::string glsl = R"(
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
#define DOT(opcode) spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6016, 6017, 6018, 6019], id = opcode)
spirv_instruction(id = 116) float quantise(float x);
DOT(4450) int signed_dot(i8vec4 a, i8vec4 b);
DOT(4451) uint unsigned_dot(uint a, uint b, spirv_literal int format);
DOT(4454) uint unsigned_dot_plus(u16vec2 a, u16vec2 b, uint sum);
DOT(4455) int mixed_dot_plus(uint a, uint b, int sum, spirv_literal int format);
layout(local_size_x = 8) in;
layout(binding = 0) buffer Ones { float ones[]; };
layout(binding = 1) buffer Results { double results[]; };
void apply(float one, uint at) { uint unit = uint(one);)";
  for (std::size_t i = 0; i < std::size(examples); ++i) {
    glsl += fmt::format("\nresults[at + {}] = double({});", 10 * i, examples[i].glsl);
  }
  glsl += "}\nvoid main() { uint i = gl_LocalInvocationIndex; apply(ones[i], i); apply(ones[0], 8); apply(1.0, 9); }";
  const auto buffer = resident_zeros<double>(10 * std::size(examples));
  compile(glsl).run({{"ones", std::vector<float>(8, 1)}, {"results", buffer}}, groups(1));
  const Doubles results = buffer.read();
  for (std::size_t i = 0; i < std::size(examples); ++i) {
    EXPECT_EQ(Doubles(&results[10 * i], &results[10 * i] + 10), Doubles(10, examples[i].expected)) << examples[i].glsl;
  }
}

TEST(Maths, TheCallersFloatStateNeitherMattersNorChanges) {
  const auto results = resident(std::vector<float>{1, 0, 0, 0});
  std::fesetround(FE_DOWNWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  compile(R"(
layout(binding = 0) buffer Results { float results[]; };
void main() { float one = 1; results[1] = results[0] / 3; results[2] = one / 3; results[3] = one / (one - 1); })")
      .run({{"results", results}}, groups(1))
      .wait();
  const int rounding = std::fegetround();
  const int raised = std::fetestexcept(FE_DIVBYZERO);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rounding, FE_DOWNWARD);
  EXPECT_EQ(raised, 0);
  EXPECT_EQ(results.read(), (std::vector<float>{1, 0x1.555556p-2, 0x1.555556p-2, HUGE_VALF}));
}

}  // namespace
}  // namespace spry::testing
