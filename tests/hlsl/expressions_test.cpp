// Operators, conversions, literals, initialisers, functions and statements.
#include <functional>

#include "hlsl/hlsl.hpp"

namespace spry::testing {
namespace {

TEST_F(Hlsl, EveryOperatorWorksOnEachComponentOfEveryShape) {
  using Rule = std::function<double(std::int64_t, std::int64_t)>;
  const std::vector<std::pair<std::string, Rule>> rules = {
      {"+", std::plus()},    {"-", std::minus()},          {"*", std::multiplies()},   {"%", std::modulus()},
      {"<", std::less()},    {">=", std::greater_equal()}, {"==", std::equal_to()},    {"!=", std::not_equal_to()},
      {">", std::greater()}, {"<=", std::less_equal()},    {"&&", std::logical_and()}, {"||", std::logical_or()},
      {"/", std::divides()}, {"&", std::bit_and()},        {"|", std::bit_or()},       {"^", std::bit_xor()}};
  const std::vector<std::int64_t> left{-7, 8, 0, 5, -9, 3};
  const std::vector<std::int64_t> right{2, -3, 4, 5, -4, 7};
  std::vector<Row> rows;
  for (const std::string type : {"int", "float", "double", "int64_t"}) {
    for (const auto& [shape, count] : {std::pair("", 1), {"3", 3}, {"2x3", 6}, {"1x2", 2}, {"3x1", 3}}) {
      const bool is_float = type[0] != 'i';
      const auto operand = [&, shape = shape, count = count](const std::vector<std::int64_t>& numbers) {
        return fmt::format("{}{}(I({}))", type, shape, fmt::join(std::span(numbers).first(count), "), I("));
      };
      Row row{fmt::format("{0}{1} a = {2}, b = {3}; -a, !a", type, shape, operand(left), operand(right))};
      for (int i = 0; i < count; ++i) row.numbers.push_back(static_cast<double>(-left[i]));
      for (int i = 0; i < count; ++i) row.numbers.push_back(left[i] == 0 ? 1 : 0);
      for (const auto& [sign, rule] : std::span(rules).first(is_float ? 13 : 16)) {
        row.code += fmt::format(", a {} b", sign);
        for (int i = 0; i < count; ++i) {
          row.numbers.push_back(is_float && sign == "/" ? double(left[i]) / double(right[i]) : rule(left[i], right[i]));
        }
      }
      rows.push_back(row);
    }
  }
  expect_rows_twice(rows);
}

TEST_F(Hlsl, OperatorsFollowDirect3DsRules) {
  expect_rows_twice({
      {"F(-7.5) % 2, F(7.5) % -2, I(-7) % U(5)", {-1.5, 1.5, 4294967289U % 5}},
      {"U(1) << I(33), I(-8) >> 33, U(0x80000000) >> I(-1), I(-8) >> U(1)", {2, -4, 1, -4}},
      {"(uint64_t)U(1) << I(40), (int64_t)I(-1) << 65, 1 << U(31)", {0x1p40, -2, -0x1p31}},
      {"U(7) / U(0), U(7) % U(0), -(U(9) / 4u)", {4294967295, 4294967295, 4294967294}},
      {"I(-1) < U(1), I(-1) < 1, U(1) - 2, I(-1) < 0x80000000, ~U(0), ~I(0)", {0, 1, 4294967295, 0, 4294967295, -1}},
      {"bool t = I(2); t + t, -t, ~t, t * 0.5, t & 2, t == true", {2, -1, -2, 0.5, 0, 1}},
      {"float n = F(0) / F(0); n != n, n == n, n < 1, n >= 1, (bool)n, !n", {1, 0, 0, 0, 1, 0}},
      {"I(7) / 2, I(7) / 2.0, 7 / 2, 7 / 2.0, 1 / 2 * F(4)", {3, 3.5, 3, 3.5, 0}},
      {"int i = I(7); i *= 0.5; uint u = U(1); u -= 2; float f = F(7); f %= 4; i, u, f", {3, 4294967295, 3}},
      {"float2x2 m = {F(1), 2, 3, 4}; m *= m; m += 1; m++; m, 12 / m", {3, 6, 11, 18, 4, 2, 12.0 / 11, 12.0 / 18}},
      {"int i = I(1); int a = i++; int b = ++i; int c = (i--, i); a, b, c", {1, 3, 2}},
      {"int i = I(1); int j = i + (i = 5); int k; i = k = 2.9; j, i, k", {6, 2, 2}},
      {"int a[3] = {0, 0, 0}; int i = I(0); a[i++] += 5; a, i", {5, 0, 0, 1}},
      {"float4(F(1), 2, 3, 4) + float2(10, 20)", {11, 22}},
      {"float3x3(F(1), 2, 3, 4, 5, 6, 7, 8, 9) * float2x2(1, 2, 3, 4)", {1, 4, 12, 20}},
      {"bool3(I(1), 0, 1) ? float3(1, 2, 3) : 9, I(0) ? 1 : 2.5", {1, 9, 3, 2.5}},
      {"bool2x2(I(1), 0, 0, 1) ? int2x2(1, 2, 3, 4) : -1, I(1) ? float2x2(1, 2, 3, 4) : 0", {1, -1, -1, 4, 1, 2, 3, 4}},
      {"int a[2] = {4, 5}; int i = I(1); i < 2 && a[i] == 5, i > 5 || a[i] == 4, i < 2 ? a[i] : a[0]", {1, 0, 5}},
      {"1 + 2 * 3 << 1 | 1 ^ 3 & 2, 10 - 3 - 2, I(1) ? 2 : I(0) ? 3 : 4", {15, 5, 2}},
  });
}

TEST_F(Hlsl, OperandsAreSkippedUnlessOnlyHlsl2018TakesTheSource) {
  const std::string code =
      "int i = 0; bool b = I(0) && ++i, c = I(1) || count(); int j = I(1) ? 3 : ++i; b, c, j, i, n";
  const std::string declarations = "static int n; bool count() { return ++n; }";
  expect_rows_twice({{code, {0, 1, 3, 0, 0}}}, declarations);
  for (const Row& old : std::vector<Row>{{"bool2(1, 0) ? 1 : 2", {1, 2}},
                                         {"true && bool2(1, 0)", {1, 0}},
                                         {"for (int k = 0; k < I(3); ++k) {}; k", {3}}}) {
    expect_rows({{code, {0, 1, 3, 2, 1}}, old}, declarations);
  }
}

TEST_F(Hlsl, ArithmeticIsNotRegrouped) {
  expect_rows(
      {{"floor(F(41) / 41), (F(1) + 1e8) - 1e8, F(1e30) * 1e30 * 1e-30, F(1.#INF) * 0", {1, 0, INFINITY, NAN}}});
}

TEST_F(Hlsl, LiteralsHaveTheirTypes) {
  expect_rows({
      {"0x1F, 017, 0b101, 'a', 1e3, 1.e-1, .5f, 2.h, 1.#INF, 3u, 4L",
       {31, 15, 5, 97, 1000, 0.1, 0.5, 2, INFINITY, 3, 4}},
      {"4000000000, 0xFFFFFFFF, 5000000000, 1ull << 40, -2147483648", {4e9, 4294967295, 5e9, 0x1p40, -0x1p31}},
      {"(D(1) * 0.1 - 0.1L) * 1e20, (D(1) * 0.1f - 0.1L) != 0, 16777217.0L, 16777217.0f", {0, 1, 16777217, 16777216}},
      {"1.xx, 2.5.xx, 0.5f.rr, 3u.xx, (1 + 1).x", {1, 1, 2.5, 2.5, 0.5, 0.5, 3, 3, 2}},
      {"sizeof(float3), sizeof(double), sizeof(half), sizeof(int2x3), sizeof(F(1) > 0)", {12, 8, 4, 24, 4}},
  });
}

TEST_F(Hlsl, CastsSpreadCutAndFlatten) {
  expect_rows_twice(
      {
          {"(int)F(-2.7), (uint)F(3e9), (uint)F(-1), (int)F(3e10), (float)U(4294967040), (int)U(-3)",
           {-2, 3e9, 0, 2147483647, 4294967040, -3}},
          {"float low = F(-1), high = F(3e10); (uint)low, (int)high, (uint)high, (int)sqrt(low)",
           {0, 2147483647, 4294967295, 0}},
          {"(int3)float3(F(-3e10), F(-2147483648.0), F(-0.5)), (uint64_t)F(-2), (int64_t)D(-1e30), "
           "(uint)D(4294967295.5)",
           {-0x1p31, -0x1p31, 0, 0, -0x1p63, 4294967295}},
          {"(int64_t)I(-1), (int64_t)U(-1), (uint)(int64_t)I(-2), (uint64_t)I(-1) >> 60",
           {-1, 4294967295, 4294967294, 15}},
          {"(float2x2)I(2), (int2x2)F(2.5), (bool2x2)F(0.5)", {2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1}},
          {"float3x3 m = {F(1), 2, 3, 4, 5, 6, 7, 8, 9}; (float2x2)m, (int1x3)m, (float3x1)m, (float)m",
           {1, 2, 4, 5, 1, 2, 3, 1, 4, 7, 1}},
          {"(float2x2)float4(F(1), 2, 3, 4), (int4)float2x2(F(1.5), 2, 3, 4), (float2)float3x1(F(5), 6, 7)",
           {1, 2, 3, 4, 1, 2, 3, 4, 5, 6}},
          {"float2 v = int4(I(1), 2, 3, 4); float x = v; float3 w = true; v, x, w", {1, 2, 1, 1, 1, 1}},
          {"(Mixed)F(2.5), (Mixed)0", {2, 2.5, 2.5, 1, 0, 0, 0, 0}},
          {"Mixed m = {I(1), 2, 3, 0}; (float4)m, (int[2])m, (Mixed)float4(F(4.5), 5, 6, 7)",
           {1, 2, 3, 0, 1, 2, 4, 5, 6, 1}},
          {"float a[4] = {F(1), 2, 3, 4}; float2 b[2] = (float2[2])a; b[1]", {3, 4}},
          {"float2x3(float2(F(1), 2), 3, int3(4, 5, 6))[1], float4(float2x2(F(1), 2, 3, 4)), int2(bool2(I(5), 0))",
           {4, 5, 6, 1, 2, 3, 4, 1, 0}},
          {"float2 a[] = {F(1), float3(2, 3, 4), {5, 6}}; Mixed m[2] = {a, 7, 8}; a.Length, m[1]", {3, 5, 6, 7, 1}},
          {"vector<unsigned int, 2> v = I(-1); matrix<int, 1, 2> m = 3; min16float h = F(0.5); dword d = 1; v, m, h, d",
           {4294967295, 4294967295, 3, 3, 0.5, 1}},
      },
      "struct Mixed { int i; float2 f; bool b; };");
}

TEST_F(Hlsl, SwizzlesAndIndicesReadAndWrite) {
  expect_rows_twice({
      {"float4 v = {F(1), 2, 3, 4}; v.wx = v.xw; v.yz.y += 10; v.zy[0]++; v, v.bgr.xx", {4, 2, 14, 1, 14, 14}},
      {"float2x3 m = {F(1), 2, 3, 4, 5, 6}; m._m01, m._23, m._m10_m02, m[1].zx, m[I(1)][I(2)]", {2, 6, 4, 3, 6, 4, 6}},
      {"int2x2 m = 0; m._m00_m11 = int2(I(1), 2); m._12_21 += 5; m[I(1)].x *= 2; m", {1, 5, 10, 2}},
      {"float3 v = 0; v[I(2)] = 7; float s = F(3); s.x = 4; v, s.xxx, v.zyx[I(0)], (v + 1)[I(2)]",
       {0, 0, 7, 4, 4, 4, 7, 8}},
      {"float4 v = {1, 2, 3, 4}; v.wzy[I(0)] = 9; v.zx[I(1)] += 5; v", {6, 2, 3, 9}},
      {"const int table[2][2] = {{1, 2}, {3, 4}}; table[I(1)][I(0)], table[F(0.9)][true]", {3, 2}},
  });
}

TEST_F(Hlsl, FunctionsCopyInAndOut) {
  expect_rows(
      {
          {"int a = I(1); twice(a, a); a", {11}},
          {"int i = 0; float3 v = 1; halves(i, v.zx); i, v", {2, 4.5, 1, 3.5}},
          {"int i = I(1); int j = second(i, i++); j, i, padded(1), padded(1, 2)", {11, 2, 8, 3}},
          {"kind(1), kind(1.0), kind(U(1)), kind(1.0h), kind(D(1)), kind(true), kind(float3(1, 2, 3)), kind(float4(1, "
           "2, 3, 4))",
           {1, 2, 3, 4, 5, 1, 6, 6}},
          {"first(F(4)), first(9), counted(), counted(), early, unset", {4, 4, 1, 2, 21, 0}},
          {"Counter c = {I(1)}; c.add(2); c.add(3); c.get(), Counter::limit, Counter::make(7).count", {6, 5, 7}},
          {"Named n = {I(1), 9}; n.add(1); bump(n); n.sum(), ((Counter)n).count", {12, 3}},
          {"outer::inner::value(), outer::base, Mode::on, green, max(1, 2, 3), max(1.5, 2), saturate(I(300))",
           {6, 5, 1, 5, 3, 2, 255}},
          {"float a[size] = {F(1), 2, 3, 4}; Pair p = {1, 2}; reversed(a), p", {4, 3, 2, 1, 1, 2}},
      },
      R"(void twice(inout int a, int b) { a = 10; a += b; }
      void halves(out float x, out float2 y) { x = 2.5; y = float2(3.5, 4.5); }
      int second(int a, int b) { return 10 * a + b; }
      int padded(int a, int b = 7) { return a + b; }
      int kind(int x) { return 1; }  int kind(float x) { return 2; }   int kind(uint x) { return 3; }
      int kind(half x) { return 4; } int kind(double x) { return 5; }  int kind(float3 x) { return 6; }
      float first(float x) { static float kept = x; return kept; }
      int counted() { static int n; return ++n; }
      int later(int x);
      static int early = later(I(20)), unset;
      int later(int x) { return x + 1; }
      struct Counter {
        int count;
        static const int limit = 5;
        void add(int n) { count += n; }
        int get();
        static Counter make(int n) { Counter c = {n}; return c; }
      };
      int Counter::get() { return this.count; }
      struct Named : Counter { int name; int sum() { return get() + name; } };
      void bump(inout Counter c) { c.add(1); }
      namespace outer { static const int base = 5; namespace inner { int value() { return base + 1; } } }
      enum class Mode { off, on }; enum Colour { red = 4, green };
      int max(int a, int b, int c) { return max(a, max(b, c)); }
      int saturate(int x) { return clamp(x, 0, 255); }
      static const uint size = max(2, (uint)ceil(sqrt(10.0)));
      typedef float Four[size]; typedef struct { int a, b; } Pair;
      Four reversed(Four a) { Four r; for (uint i = 0; i < size; ++i) r[i] = a[size - 1 - i]; return r; })");
}

TEST_F(Hlsl, MethodsAndAtomicsWorkWhereTheirOperandLies) {
  expect_rows(
      {
          {"one.count = I(1); one.add_both(); one.count", {111}},
          {"Cell c = {I(1), 0}; c.split(c.other); c", {2, 7}},
          {"cells[0] = cells[1] = (Cell)0; cells[I(1)].hit(3); cells[U(1)].hit(4); cells[0].hit(5); cells",
           {5, 0, 7, 0}},
          {"cells[1].other = 2; uint a = twice(cells[I(1)].other); a, cells[1].other", {3, 4}},
          {"shared_cells[I(1)].count = 1; shared_cells[I(1)].hit(1); twice(shared_cells[1].count), "
           "shared_cells[1].count",
           {3, 4}},
          {"one.calls(), cells[0].calls(), pair(I(4))", {1, 2, 4, 5}},
      },
      R"(void touch();
      struct Cell {
        uint count, other;
        void add_both() { count += 10; touch(); }
        void split(out uint part) { ++count; part = 7; }
        void hit(uint n) { InterlockedAdd(count, n); }
        int calls() { static int n; return ++n; }
      };
      static Cell one;
      void touch() { one.count += 100; }
      groupshared Cell cells[2];
      RWStructuredBuffer<Cell> shared_cells;
      uint bump(inout uint x) { uint before; InterlockedAdd(x, 1, before); return before; }
      uint twice(inout uint x) { bump(x); return bump(x); }
      int pair(int x)[2] { int both[] = {x, x + 1}; return both; })",
      {{"shared_cells", std::vector<std::uint32_t>(4)}});
}

TEST_F(Hlsl, StatementsJumpAsInC) {
  expect_rows(
      {
          {"classify(I(0)), classify(I(1)), classify(I(2)), classify(I(-3)), classify(I(9))", {11, 11, 10, -1, 105}},
          {"int n = 0; for (int i = 0, j = 9; i < I(9); ++i, --j) { if (i % 2) continue; if (j < 3) break; n += i; }; "
           "n",
           {12}},
          {"int n = 0; do { if (++n < I(3)) continue; } while (n < 2); while (true) { n *= 5; break; }; n", {10}},
          {"int n = 0; [unroll] for (int i = 0; i < 4; ++i) { switch (i) { case 1: continue; default: n += 10; } ++n; "
           "}; n",
           {33}},
          {"int i = 7; { for (int i = 0; i < 2; ++i) {} i += 1; }; i", {8}},
          {"int x = 1; { int x = 2; } float sample = 3, line = 4; if (int y = I(5)) x += y; x, sample, line",
           {6, 3, 4}},
      },
      R"(int classify(int x) {
        int n = 0;
        switch (x) { case 0: case 1: n = 1; case 2: n += 10; break; default: n = 100; case 7: n += 5; break; case -3: return -1; n = 9; }
        return n;
      })");
}

TEST_F(Hlsl, SixteenBitTypesHaveSixteenBits) {
  expect_rows({{"(float16_t)F(2049), (half)F(2049), (int16_t)I(40000), (uint16_t)U(65535) + 1, sizeof(half)",
                {2048, 2048, -25536, 0, 2}},
               {"asuint16((float16_t)F(1)), asfloat16((uint16_t)U(0x4000)), firstbithigh((int16_t)I(-2)), "
                "reversebits((uint16_t)U(1))",
                {0x3C00, 2, 0, 0x8000}}});
}

TEST_F(Hlsl, ThePreprocessorIsCs) {
  expect_rows(
      {{"JOIN(1, 2), SUM(1, 2, 3), TWICE(TWICE(3)), chosen, itself, LATER(4), __HLSL_VERSION",
        {12, 6, 12, 2, 8, 8, 2018}},
       {"__SHADER_TARGET_STAGE == __SHADER_STAGE_COMPUTE, __SHADER_TARGET_STAGE == __SHADER_STAGE_PIXEL", {1, 0}}},
      R"(static const int itself = 7;
      #define itself (itself + 1)
      #define JOIN(a, b) a##b
      #define SUM(...) dot(int3(__VA_ARGS__), 1)
      #define TWICE(x) ((x) \
          * 2)
      #define LATER TWICE
      #if defined(ABSENT) || !defined JOIN
        #error it's not this one
      #elif TWICE(2) == 4 && (ABSENT ? 0 : -1 < 0) && -1 > 0u
        static const int chosen = 2;
      #else
        #if 1
          static const int chosen = 3;
        #endif
      #endif)");
}

}  // namespace
}  // namespace spry::testing
