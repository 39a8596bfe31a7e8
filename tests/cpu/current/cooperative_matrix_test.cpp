// SPV_KHR_cooperative_matrix, against products that the host works out.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "check/checked.hpp"
#include "common/errors.hpp"
#include "cpu/current/run_once.hpp"

namespace spry::testing {
namespace {

using ::testing::HasSubstr;
using Doubles = std::vector<double>;

Program load_matrices(const std::string& glsl, const LoadOptions& options = {},
                      const Runtime& runtime = cpu_runtime()) {
  return runtime.load_source(R"(#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e5m2 : require
#extension GL_EXT_buffer_reference : require
#define MATRIX(type, rows, columns, use) coopmat<type, gl_ScopeSubgroup, rows, columns, gl_MatrixUse##use>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor
#line 1
)" + glsl,
                             "test.comp", options);
}

Doubles cycle(std::size_t count, int period, int least) {
  Doubles numbers;
  for (std::size_t i = 0; i < count; ++i) numbers.push_back(least + static_cast<int>(i * i / 3 % period));
  return numbers;
}

struct Product {
  const char* factor;
  const char* sum;
  std::uint32_t m, n, k;
  std::uint32_t subgroup_size;
  std::uint32_t invocations;
  bool is_checked = false;
};

class MatrixProducts : public ::testing::TestWithParam<Product> {};

// Each subgroup has factors of its own. All numbers are small integers, so every type holds the result exactly.
TEST_P(MatrixProducts, MatchTheHosts) {
  const auto [factor, sum, m, n, k, subgroup_size, invocations, is_checked] = GetParam();
  const Runtime runtime = cpu_runtime();
  const Program program = load_matrices(R"(
layout(local_size_x_id = 3) in;
layout(constant_id = 0) const uint M = 1;
layout(constant_id = 1) const uint N = 1;
layout(constant_id = 2) const uint K = 1;
layout(binding = 0) readonly buffer A { FACTOR a[]; };
layout(binding = 1) readonly buffer B { FACTOR b[]; };
layout(binding = 2) readonly buffer C { SUM c[]; };
layout(binding = 3) buffer D { SUM d[]; };
void main() {
  MATRIX(FACTOR, M, K, A) left;
  MATRIX(FACTOR, K, N, B) right;
  MATRIX(SUM, M, N, Accumulator) sum;
  coopMatLoad(left, a, gl_SubgroupID * M * (K + 1), K + 1, BY_ROWS);
  coopMatLoad(right, b, gl_SubgroupID * K * N, K, BY_COLUMNS);
  coopMatLoad(sum, c, 0, N, BY_ROWS);
  coopMatStore(coopMatMulAdd(left, right, sum), d, gl_SubgroupID * M * N, M, BY_COLUMNS);
})",
                                        {.defines = {{"FACTOR", factor}, {"SUM", sum}}, .check = is_checked}, runtime);
  const std::uint32_t tiles = (invocations + subgroup_size - 1) / subgroup_size;
  const int least = factor[0] == 'u' ? 0 : -2;
  const Doubles a = cycle(tiles * m * (k + 1), 5, least);
  const Doubles b = cycle(tiles * k * n, 7, least);
  const Doubles c = cycle(m * n, 11, least);
  Doubles expected(tiles * m * n + 1);
  for (std::uint32_t i = 0; i + 1 < expected.size(); ++i) {
    const std::uint32_t tile = i / (m * n), column = i / m % n, row = i % m;
    expected[i] = c[row * n + column];
    for (std::uint32_t j = 0; j < k; ++j)
      expected[i] += a[(tile * m + row) * (k + 1) + j] * b[(tile * n + column) * k + j];
  }
  const ComputePipeline pipeline = program.compute(
      {.constants = {{"M", m}, {"N", n}, {"K", k}, {"3", invocations}}, .subgroup_size = subgroup_size});
  EXPECT_EQ(result_of(pipeline, "d", zeros(expected.size()), {{"a", a}, {"b", b}, {"c", c}}), expected);
  EXPECT_EQ(summary_of(runtime.findings()), "");
}

constexpr Product products[] = {
    {"float16_t", "float", 16, 16, 16, 16, 32},
    {"float16_t", "float16_t", 16, 8, 8, 32, 64, true},
    {"float", "float", 8, 8, 4, 4, 8},
    {"float", "float", 16, 16, 16, 64, 64},
    {"float", "float", 3, 5, 7, 8, 16, true},     // The elements do not go round evenly,
    {"float", "float", 2, 2, 2, 16, 16},          // or even once.
    {"float", "float", 32, 24, 20, 8, 16, true},  // Too many for registers.
    {"float", "float", 8, 8, 8, 16, 24},          // The last subgroup is not full.
    {"bfloat16_t", "float", 8, 16, 8, 16, 16},
    {"bfloat16_t", "bfloat16_t", 8, 8, 8, 16, 16},
    {"floate4m3_t", "float16_t", 8, 8, 16, 32, 32},
    {"floate5m2_t", "float", 8, 8, 16, 32, 32},
    {"int8_t", "int", 8, 8, 32, 32, 32},
    {"uint8_t", "uint", 8, 8, 32, 32, 32},
    {"int16_t", "int", 4, 4, 4, 4, 4},
};
INSTANTIATE_TEST_SUITE_P(Types, MatrixProducts, ::testing::ValuesIn(products), [](const auto& info) {
  const Product& each = info.param;
  return fmt::format("{}_{}_{}x{}x{}_by_{}", each.factor, each.sum, each.m, each.n, each.k, each.subgroup_size);
});

// glslang has no matrices of doubles, so its floats are widened afterwards.
TEST(CooperativeMatrices, DoublesKeepTheirPrecision) {
  std::string text = load_matrices(R"(
layout(local_size_x = 4) in;
layout(binding = 0) buffer V { float v[]; };
void main() {
  MATRIX(float, 1, 2, A) a; MATRIX(float, 2, 1, B) b; MATRIX(float, 1, 1, Accumulator) c;
  coopMatLoad(a, v, 0, 2, BY_ROWS); coopMatLoad(b, v, 2, 1, BY_ROWS); coopMatLoad(c, v, 4, 1, BY_ROWS);
  coopMatStore(coopMatMulAdd(a, b, c), v, 4, 1, BY_ROWS);
})")
                         .module()
                         .disassemble();
  for (const auto& [from, to] : {std::pair("OpTypeFloat 32", "OpTypeFloat 64"),
                                 {"ArrayStride 4", "ArrayStride 8"},
                                 {"OpCapability Shader", "OpCapability Shader OpCapability Float64"}})
    text.replace(text.find(from), std::string_view(from).size(), to);
  EXPECT_EQ(
      result_of(cpu_runtime().load_source(text, "test.spvasm").compute(), "v", {1 + 0x1p-40, 3, 2, 0x1p-45, 1})[4],
      3 + 0x1p-39 + 0x3p-45);
}

TEST(CooperativeMatrices, SumsSaturateOrWrap) {
  const ComputePipeline pipeline = load_matrices(R"(
layout(local_size_x = 4) in;
layout(binding = 0) buffer S { int s[]; };
layout(binding = 1) buffer U { uint u[]; };
#define PRODUCT(small, wide, a, b, c, how) coopMatMulAdd(MATRIX(small, 1, 4, A)(a), MATRIX(small, 4, 1, B)(b), \
                                                         MATRIX(wide, 1, 1, Accumulator)(c), how)
void main() {
  const int saturating = gl_MatrixOperandsSaturatingAccumulation;
  coopMatStore(PRODUCT(int8_t, int, 100, 100, s[0], saturating), s, 0, 1, BY_ROWS);
  coopMatStore(PRODUCT(int8_t, int, -100, 100, s[1], saturating), s, 1, 1, BY_ROWS);
  coopMatStore(PRODUCT(int8_t, int, -100, 100, s[2], saturating), s, 2, 1, BY_ROWS);
  coopMatStore(PRODUCT(int8_t, int, 100, 100, s[3], 0), s, 3, 1, BY_ROWS);
  coopMatStore(PRODUCT(uint8_t, uint, 200, 200, u[0], saturating), u, 0, 1, BY_ROWS);
  coopMatStore(PRODUCT(uint8_t, uint, 200, 200, u[1], saturating), u, 1, 1, BY_ROWS);
})")
                                       .compute({.subgroup_size = 4});
  const auto u = resident(std::vector{UINT32_MAX - 5, 1U << 31});
  EXPECT_EQ(result_of<int>(pipeline, "s", {INT32_MAX - 5, INT32_MIN + 5, 7, INT32_MAX}, {{"u", u}}),
            (std::vector{INT32_MAX, INT32_MIN, -39993, INT32_MIN + 39999}));
  EXPECT_EQ(u.read(), (std::vector{UINT32_MAX, (1U << 31) + 160000}));
}

TEST(CooperativeMatrices, ComputeElementByElementInArraysStructsAndCalls) {
  const Program program = load_matrices(R"(
layout(local_size_x = 8) in;
layout(constant_id = 0) const uint N = 1;
layout(binding = 0) buffer V { float v[]; };
layout(binding = 1) buffer L { uint lengths[]; };
#define Floats MATRIX(float, N, N, Accumulator)
#define Ints MATRIX(int, N, N, Accumulator)
struct Pair { Floats tiles[2]; float scale; };
const Floats three = Floats(3.0);
Floats squared(Floats x) {
  for (int i = 0; i < x.length(); ++i) x[i] *= x[i];
  return x;
}
void main() {
  Pair pair;
  pair.scale = 0.5;
  for (uint i = 0; i < lengths[8]; ++i) coopMatLoad(pair.tiles[i], v, i * N * N, N, BY_ROWS);
  Ints whole = (-Ints(pair.tiles[1]) * 7 - Ints(1)) / Ints(2);
  Floats rounded = Floats(MATRIX(bfloat16_t, N, N, Accumulator)(pair.tiles[0] + Floats(512.25)));
  coopMatStore((squared(pair.tiles[0]) + Floats(whole) * three) * pair.scale / Floats(4) - rounded, v, 0, N, BY_ROWS);
  lengths[gl_LocalInvocationIndex] = rounded.length();
})");
  for (const std::uint32_t n : {4, 28}) {
    const Doubles given = cycle(2 * n * n, 13, 0);
    Doubles expected = given;
    for (std::uint32_t i = 0; i < n * n; ++i) {
      const int whole = (static_cast<int>(given[n * n + i]) * -7 - 1) / 2;
      expected[i] = (given[i] * given[i] + whole * 3) / 8 - 4 * std::round((given[i] + 512.25) / 4);
    }
    const ComputePipeline pipeline = program.compute({.constants = {{"N", n}}, .subgroup_size = 8});
    const auto lengths = resident(std::vector(9, 2U));
    EXPECT_EQ(result_of(pipeline, "v", given, {{"lengths", lengths}}), expected);
    EXPECT_EQ(lengths.read()[7], n * n / 8);
  }
}

// Whatever the shape, a loop up to `length()` must meet each element once in a subgroup, and nothing else.
TEST(CooperativeMatrices, PaddingIsNeverSeen) {
  const Runtime runtime = cpu_runtime();
  const Program program = load_matrices(R"(
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x_id = 1) in;
layout(constant_id = 0) const uint N = 1;
layout(binding = 0) buffer V { float v[]; };
void main() {
  const uint first = gl_SubgroupID * (N * N + 1);
  MATRIX(float, N, N, A) tile;
  coopMatLoad(tile, v, first, N, BY_ROWS);
  tile = tile / tile;
  float sum = 0;
  for (int i = 0; i < tile.length(); ++i) sum += ++tile[i];
  sum = subgroupAdd(sum);
  if (subgroupElect()) v[first + N * N] = sum;
  const MATRIX(float, N, N, Accumulator) zero = MATRIX(float, N, N, Accumulator)(0);
  coopMatStore(coopMatMulAdd(tile, MATRIX(float, N, N, B)(1), zero), v, first, N, BY_ROWS);
})",
                                        {.check = true, .find_nan = true}, runtime);
  for (const auto& [n, invocations] : {std::pair(3U, 16U), {1, 8}, {4, 12}, {23, 8}}) {
    Doubles expected;
    for (std::uint32_t first = 0; first < invocations; first += 8) {
      expected.insert(expected.end(), n * n, 2 * n);
      expected.push_back(2 * n * n);
    }
    const ComputePipeline pipeline = program.compute({.constants = {{"N", n}, {"1", invocations}}, .subgroup_size = 8});
    EXPECT_EQ(result_of(pipeline, "v", cycle(expected.size(), 5, 1)), expected) << n;
    EXPECT_EQ(summary_of(runtime.findings()), "") << n;
  }
}

TEST(CooperativeMatrices, StridesCountInThePointersType) {
  const Runtime runtime = cpu_runtime();
  const Program program = load_matrices(R"(
layout(local_size_x = 16) in;
layout(buffer_reference) buffer Words { uvec4 words[]; };
layout(push_constant) uniform P { Words from; };
layout(binding = 0) buffer R { uint16_t results[]; };
shared uvec2 staged[40];
void main() {
  MATRIX(uint16_t, 8, 16, A) tile;
  coopMatLoad(tile, from.words, 1, 3, BY_ROWS);
  coopMatStore(tile, staged, 0, 5, BY_ROWS);
  barrier();
  MATRIX(uint16_t, 16, 8, B) transposed;
  coopMatLoad(transposed, staged, 0, 5, BY_COLUMNS);
  coopMatStore(transposed, results, 0, 8, BY_ROWS);
})",
                                        {.check = true}, runtime);
  std::vector<std::uint16_t> numbers(200);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Memory from = runtime.allocate(400);
  from.write_bytes(0, std::as_bytes(std::span(numbers)));
  Doubles expected;
  for (int row = 0; row < 16; ++row) {
    for (int column = 0; column < 8; ++column) expected.push_back(8 + column * 24 + row);
  }
  EXPECT_EQ(result_of(program.compute(), "results", zeros(128), {{"from", from.address()}}), expected);
  EXPECT_EQ(summary_of(runtime.findings()), "");
}

TEST(CooperativeMatrices, TheirFaultsAreFound) {
  const auto findings_of = [](const std::string& body) {
    const Runtime runtime = cpu_runtime();
    load_matrices(
        "layout(local_size_x = 8) in; layout(binding = 0) buffer V { float v[]; }; shared float s[16];\n"
        "void main() { MATRIX(float, 4, 4, A) tile = MATRIX(float, 4, 4, A)(1);\n" +
            body + "}",
        {.check = true}, runtime)
        .compute({.subgroup_size = 4})
        .run({{"v", zeros(32)}}, groups(1))
        .wait();
    return summary_of(runtime.findings());
  };
  EXPECT_EQ(findings_of("coopMatStore(tile, v, gl_SubgroupID * 16, 4, BY_ROWS);"), "");
  EXPECT_THAT(findings_of("coopMatStore(tile, v, gl_SubgroupID * 18, 4, BY_ROWS);"),
              HasSubstr("out-of-bounds 3 v[32]"));
  EXPECT_THAT(findings_of("coopMatStore(tile, v, gl_SubgroupID * 12, 4, BY_ROWS);"), HasSubstr("race 3/3 v[12]"));
  EXPECT_THAT(
      findings_of("coopMatLoad(tile, s, 0, 4, BY_ROWS);\ncoopMatStore(tile, v, gl_SubgroupID * 16, 4, BY_ROWS);"),
      HasSubstr("4/3 s["));
}

TEST(CooperativeMatrices, SizesThatConstantsBreakAreRefused) {
  const Program program = load_matrices(R"(
layout(local_size_x = 16) in;
layout(constant_id = 0) const uint N = 4;
layout(constant_id = 1) const int scope = gl_ScopeSubgroup;
layout(binding = 0) buffer V { float v[]; };
void main() { coopMatStore(coopmat<float, scope, N, N, gl_MatrixUseA>(1), v, 0, N, BY_ROWS); })");
  const auto fault = [&](ErrorKind kind, const ConstantValue& constant) {
    return message_of(kind, [&] { std::ignore = program.compute({.constants = {constant}}); });
  };
  EXPECT_THAT(fault(ErrorKind::program, {"N", 0}), HasSubstr("0x0 has no elements"));
  EXPECT_THAT(fault(ErrorKind::unsupported, {"N", 65536}), HasSubstr("more elements than"));
  EXPECT_THAT(fault(ErrorKind::unsupported, {"scope", 2}), HasSubstr("SPV_NV_cooperative_matrix2"));
}

}  // namespace
}  // namespace spry::testing
