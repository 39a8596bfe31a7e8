#include <algorithm>
#include <bit>
#include <functional>
#include <numbers>

#include "hlsl/hlsl.hpp"

namespace spry::testing {
namespace {

TEST_F(Hlsl, EveryFloatIntrinsicWorksOnEachComponentOfEveryShape) {
  struct Rule {
    const char* call;
    std::function<double(double x, double y, double z)> value;
  };
#define SPRY_RULE(call, formula)                                                                          \
  {                                                                                                       \
    call, []([[maybe_unused]] double x, [[maybe_unused]] double y, [[maybe_unused]] double z) -> double { \
      return formula;                                                                                     \
    }                                                                                                     \
  }
  const std::vector<Rule> rules = {SPRY_RULE("abs(x)", std::abs(x)),
                                   SPRY_RULE("acos(z)", std::acos(z)),
                                   SPRY_RULE("asin(z)", std::asin(z)),
                                   SPRY_RULE("atan(x)", std::atan(x)),
                                   SPRY_RULE("atan2(x, y)", std::atan2(x, y)),
                                   SPRY_RULE("ceil(x)", std::ceil(x)),
                                   SPRY_RULE("clamp(x, z, y)", std::min(std::max(x, z), y)),
                                   SPRY_RULE("cos(x)", std::cos(x)),
                                   SPRY_RULE("cosh(x)", std::cosh(x)),
                                   SPRY_RULE("degrees(x)", x * 180 / std::numbers::pi),
                                   SPRY_RULE("exp(x)", std::exp(x)),
                                   SPRY_RULE("exp2(x)", std::exp2(x)),
                                   SPRY_RULE("floor(x)", std::floor(x)),
                                   SPRY_RULE("fmod(x, y)", std::fmod(x, y)),
                                   SPRY_RULE("frac(x)", x - std::floor(x)),
                                   SPRY_RULE("isfinite(y / x)", x != 0),
                                   SPRY_RULE("isinf(y / x)", x == 0),
                                   SPRY_RULE("isnan(sqrt(x))", x < 0),
                                   SPRY_RULE("ldexp(x, y)", x * std::exp2(y)),
                                   SPRY_RULE("lerp(x, y, z)", x + z * (y - x)),
                                   SPRY_RULE("log(y)", std::log(y)),
                                   SPRY_RULE("log10(y)", std::log10(y)),
                                   SPRY_RULE("log2(y)", std::log2(y)),
                                   SPRY_RULE("mad(x, y, z)", x * y + z),
                                   SPRY_RULE("max(x, z)", std::max(x, z)),
                                   SPRY_RULE("min(x, 1)", std::min(x, 1.0)),
                                   SPRY_RULE("pow(y, x)", std::pow(y, x)),
                                   SPRY_RULE("pow(x, 2)", x * x),
                                   SPRY_RULE("radians(x)", x * std::numbers::pi / 180),
                                   SPRY_RULE("rcp(y)", 1 / y),
                                   SPRY_RULE("round(x)", std::nearbyint(x)),
                                   SPRY_RULE("rsqrt(y)", 1 / std::sqrt(y)),
                                   SPRY_RULE("saturate(x)", std::clamp(x, 0.0, 1.0)),
                                   SPRY_RULE("sign(x) * 3 / 2", (x > 0) - (x < 0)),
                                   SPRY_RULE("sin(x)", std::sin(x)),
                                   SPRY_RULE("sinh(x)", std::sinh(x)),
                                   SPRY_RULE("smoothstep(1, -1, z)", std::pow((1 - z) / 2, 2) * (2 + z)),
                                   SPRY_RULE("sqrt(y)", std::sqrt(y)),
                                   SPRY_RULE("step(y, x)", x >= y),
                                   SPRY_RULE("tan(z)", std::tan(z)),
                                   SPRY_RULE("tanh(x)", std::tanh(x)),
                                   SPRY_RULE("trunc(x)", std::trunc(x)),
                                   SPRY_RULE("modf(x, w)", x - std::trunc(x)),
                                   SPRY_RULE("w", std::trunc(x)),
                                   SPRY_RULE("frexp(y, w)", y / std::exp2(std::ilogb(y) + 1)),
                                   SPRY_RULE("w", std::ilogb(y) + 1),
                                   SPRY_RULE("(sincos(x, v, w), v - w)", std::sin(x) - std::cos(x)),
                                   SPRY_RULE("f16tof32(f32tof16(x))", x),
                                   SPRY_RULE("asuint(x)", std::bit_cast<std::uint32_t>(static_cast<float>(x))),
                                   SPRY_RULE("asfloat(asint(x))", x),
                                   SPRY_RULE("select(x < 0, y, z)", x < 0 ? y : z)};
#undef SPRY_RULE
  const std::vector<double> xs{-2.5, 0.75, 3.5, 0};
  const std::vector<double> ys{2, 0.5, 3.5, 1.25};
  const std::vector<double> zs{0.25, -0.5, 0.75, -0.125};
  std::vector<Row> rows;
  for (const auto& [shape, count] : {std::pair("", 1), {"4", 4}, {"2x2", 4}, {"2x1", 2}}) {
    Row row{fmt::format("float{0} x = {{F({1})}}, y = {{F({2})}}, z = {{F({3})}}, v, w; 0", shape,
                        fmt::join(std::span(xs).first(count), "), F("), fmt::join(std::span(ys).first(count), "), F("),
                        fmt::join(std::span(zs).first(count), "), F(")),
            {0}};
    for (const Rule& rule : rules) {
      row.code += fmt::format(", {}", rule.call);
      for (int i = 0; i < count; ++i) row.numbers.push_back(rule.value(xs[i], ys[i], zs[i]));
    }
    rows.push_back(row);
  }
  expect_rows_twice(rows);
}

TEST_F(Hlsl, IntrinsicsKeepIntegersAndIgnoreNaNs) {
  expect_rows_twice({
      {"abs(U(4000000000)), abs(I(-3)), sign(U(4000000000)), sign(I(-9)), mad(I(16777217), 3, 1)",
       {4e9, 3, 1, -1, 50331652}},
      {"min(U(-1), 2), max(I(-1), 2), min(I(-1), U(2)), max(I(1), 2.5), clamp(I(16777217), 0, 1 << 30)",
       {2, 2, 2, 2.5, 16777217}},
      {"abs(int2x2(I(-1), 2, -3, 4)), max(int2x1(I(1), 5), 3), abs((int64_t)I(-3) << 40)",
       {1, 2, 3, 4, 3, 5, 3 * 0x1p40}},
      {"sqrt(I(2)), floor(I(7)) / 2, pow(2, I(3)), lerp(I(0), 3, 0.5), rcp(I(4))",
       {std::numbers::sqrt2, 3.5, 8, 1.5, 0.25}},
      {"float n = F(0) / F(0); min(n, 1), max(2, n), saturate(n), clamp(n, 3, 4), sign(n), isnormal(float3(n, 1, 0))",
       {1, 2, 0, 3, 0, 0, 1, 0}},
      {"fma(D(16777217), 3, 1), abs(D(-16777217)), saturate(D(2)), rcp(D(4)), min(D(16777217), 1e9)",
       {50331652, 16777217, 1, 0.25, 16777217}},
      {"any(float2(F(0), 0.5)), all(int2x2(I(1), 2, 0, 4)), all(F(3)), any(float2x2(F(0), 0, 0, 0))", {1, 0, 1, 0}},
      {"and(bool2(I(1), 0), true), or(bool2(I(1), 0), false)", {1, 0, 1, 0}},
  });
}

TEST_F(Hlsl, IntrinsicsCountAndPackBits) {
  expect_rows_twice({
      {"countbits(uint2(U(0xF0F0), -1)), reversebits(U(6)), firstbitlow(uint2(U(12), 0))",
       {8, 32, 0x60000000, 2, 4294967295}},
      {"firstbithigh(uint3(U(12), 0, -1)), firstbithigh(int4(I(12), -1, -12, 0))", {3, 4294967295, 31, 3, -1, 3, -1}},
      {"uint64_t x = (uint64_t)U(5) << 40; countbits(x), firstbitlow(x), firstbithigh(x), firstbitlow(x + 2), "
       "reversebits(x), firstbithigh(x >> 40), firstbitlow(x - x)",
       {2, 40, 42, 1, 0xA00000, 2, 4294967295}},
      {"uint low, high; asuint(D(-2), low, high); low, high, asdouble(U(0), U(0x40080000)), asint(F(-0.0)), "
       "asfloat(0x3F800000)",
       {0, 0xC0000000, 3, -0x1p31, 1}},
      {"f32tof16(float4(F(1.0009), -0.3, 1e6, -1.#INF)), f32tof16(float4(F(6.1e-5), 1.1e-7, 5e-8, -0.0))",
       {0x3C00, 0xB4CC, 0x7BFF, 0xFC00, 0x3FF, 1, 0, 0x8000}},
      {"isnan(f16tof32(f32tof16(F(0) / F(0))))", {1}},
      {"f32tof16(float2(F(1), -2)), f16tof32(U(0xABCD3800)), D3DCOLORtoUBYTE4(float4(F(1), 0.5, 0, 0.2))",
       {0x3C00, 0xC000, 0.5, 0, 127, 255, 51}},
      {"dot4add_u8packed(U(0xFF010203), 0x02020202, 1), dot4add_i8packed(U(0xFF010203), 0x02020202, 1), "
       "dot2add(half2(F(1), 2), half2(3, 4), 5)",
       {523, 11, 16}},
      {"unpack_s8s32(U(0xFF800102)), unpack_u8u32(U(0xFF800102)), pack_u8(uint4(U(1), 2, 3, 0x104))",
       {2, 1, -128, -1, 2, 1, 128, 255, 0x04030201}},
      {"pack_clamp_u8(int4(I(-5), 300, 1, 0)), pack_clamp_s8(int4(I(-200), 300, -1, 0))", {0x0001FF00, 0x00FF7F80}},
      {"msad4(U(0x00030201), uint2(0x04030201, 0x08070605), uint4(10, 20, 30, 40)), AddUint64(uint2(U(-1), 1), "
       "uint2(2, 3))",
       {10, 23, 36, 49, 1, 5}},
  });
}

TEST_F(Hlsl, VectorsAndMatricesCombineByRows) {
  std::vector<Row> rows = {
      {"dot(int2(I(16777217), 1), int2(1, 2)), dot(F(2), 3), dot(float3(F(1), 2, 3), 2), cross(float3(F(1), 2, 3), "
       "float3(4, 5, 6))",
       {16777219, 6, 12, -3, 6, -3}},
      {"length(float2(F(3), 4)), length(F(-2)), distance(float2(F(1), 1), int2(4, 5)), normalize(float2(F(3), 4)), "
       "normalize(F(-5))",
       {5, 2, 5, 0.6, 0.8, -1}},
      {"reflect(float2(F(1), -1), float2(0, 1)), refract(float2(F(0.6), -0.8), float2(0, 1), 0.5), "
       "refract(float2(F(0.6), -0.8), float2(0, 1), 2)",
       {1, 1, 0.3, -std::sqrt(0.91), 0, 0}},
      {"faceforward(float2(F(1), 2), float2(1, 0), float2(1, 0)), dst(float4(F(1), 2, 3, 4), float4(5, 6, 7, 8))",
       {-1, -2, 1, 12, 3, 8}},
      {"lit(F(0.5), 0.25, 2), lit(F(-1), 0.5, 2), lit(F(0.5), -1, 2)", {1, 0.5, 0.0625, 1, 1, 0, 0, 1, 1, 0.5, 0, 1}},
      {"determinant(float2x2(F(1), 2, 3, 4)), determinant(int3x3(I(2), 0, 1, 1, 3, 2, 1, 1, 4)), "
       "determinant(float1x1(F(7)))",
       {-2, 18, 7}},
      {"mul(F(2), float2x2(1, 2, 3, 4)), mul(float2(F(1), 2), 3), mul(float2(F(1), 2), float2(3, 4))",
       {2, 4, 6, 8, 3, 6, 11}},
      {"mul(float3(F(1), 2, 100), float2x2(1, 2, 3, 4)), mul(float2x3(F(1), 2, 100, 3, 4, 100), float2(1, 2))",
       {7, 10, 5, 11}},
  };
  for (const char* type : {"float", "int", "double"}) {
    const std::string matrices =
        fmt::format("{0}2x3 a = {{I(1), 2, 3, 4, 5, 6}}; {0}3x2 b = {{I(7), 8, 9, 10, 11, 12}};", type);
    rows.push_back({matrices + "mul(a, b), mul(a, int3(1, 0, -1)), mul(int2(1, 10), a), transpose(a)",
                    {58, 64, 139, 154, -2, -2, 41, 52, 63, 1, 4, 2, 5, 3, 6}});
    rows.push_back(
        {matrices + fmt::format("mul(({0}2x1)a, ({0}1x2)b), mul(({0}1x3)a, ({0}3x1)b)", type), {7, 8, 28, 32, 58}});
  }
  expect_rows_twice(rows);
}

TEST_F(Hlsl, WavesAndQuadsShareValues) {
  expect_rows(
      {
          {"WavePrefixSum(lane + 1), WavePrefixProduct(lane + 2.0), WavePrefixCountBits(lane != 1)",
           {0, 1, 0, 1, 2, 1, 3, 6, 1, 6, 24, 2}},
          {"WaveActiveSum(int2(lane, -1)), WaveActiveProduct(lane + 1.0)",
           {6, -4, 24, 6, -4, 24, 6, -4, 24, 6, -4, 24}},
          {"WaveActiveMin((int)lane - 1) + WaveActiveMax(lane - 1) % 10 + WaveActiveMin(lane - 0.5)",
           {3.5, 3.5, 3.5, 3.5}},
          {"WaveActiveBitOr(1u << lane) * 100 + WaveActiveBitAnd(lane | 4) * 10 + WaveActiveBitXor(lane + 1)",
           {1544, 1544, 1544, 1544}},
          {"WaveActiveCountBits(lane > 0) * 100 + WaveActiveBallot(lane & 1).x", {310, 310, 310, 310}},
          {"WaveActiveAllEqual(uint2(lane, 7)), WaveActiveAnyTrue(lane == 2) + 2 * WaveActiveAllTrue(lane)",
           {0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1}},
          {"WaveIsFirstLane(), WaveGetLaneIndex(), WaveGetLaneCount() >= 4", {1, 0, 1, 0, 1, 1, 0, 2, 1, 0, 3, 1}},
          {"WaveReadLaneAt(lane * 10, 3 - lane), WaveReadLaneFirst(lane + 5)", {30, 5, 20, 5, 10, 5, 0, 5}},
          {"WavePrefixSum(float2x2(lane, 0, 0, 1))._m00_m11, WaveReadLaneAt(float2x2(0, lane, 0, 0), 2)._m01",
           {0, 0, 2, 0, 1, 2, 1, 2, 2, 3, 3, 2}},
          {"uint sum = 0; if (lane != 1) sum = WavePrefixSum(lane + 1); sum", {0, 0, 1, 4}},
          {"QuadReadAcrossX(lane), QuadReadAcrossY(lane), QuadReadAcrossDiagonal(lane)",
           {1, 2, 3, 0, 3, 2, 3, 0, 1, 2, 1, 0}},
          {"QuadReadLaneAt(lane, 2), QuadReadLaneAt(lane, (lane + 1) % 4), QuadAny(lane == 3) + 2 * QuadAll(lane)",
           {2, 1, 1, 2, 2, 1, 2, 3, 1, 2, 0, 1}},
          {"ddx_fine(lane * lane), ddy_fine(lane * lane)", {1, 4, 1, 8, 5, 4, 5, 8}},
          {"if (lane == 0) total = 0; GroupMemoryBarrierWithGroupSync(); InterlockedAdd(total, lane); "
           "AllMemoryBarrierWithGroupSync(); total",
           {6, 6, 6, 6}},
      },
      "groupshared int total;", {}, false, 4);
}

}  // namespace
}  // namespace spry::testing
