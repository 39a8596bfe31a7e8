// Runs a table of HLSL expressions as one shader, and compares each with the numbers that it should give.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <spry/spry.hpp>

#include "common/tested_devices.hpp"

namespace spry::testing {

/// These tests are of spry's own compiler.
inline void hide_dxc() { ::setenv("PATH", "/nonexistent", 1); }

struct Row {
  std::string code;  // An expression, which may follow statements.
  std::vector<double> numbers;
};

class Hlsl : public ::testing::Test {
 protected:
  void SetUp() override {
    SPRY_NEEDS_DEVICE("cpu");
    hide_dxc();
  }

  static Runtime cpu() { return create_runtime({.devices = {"cpu"}, .cpu_threads = 1}); }

  /// `F(x)`, `I(x)`, `U(x)` and `D(x)` are a float, an int, a uint and a double that no compiler can fold, unless
  /// `folds`. With several lanes, each row lists the numbers of one lane after another.
  static void expect_rows(const std::vector<Row>& rows, const std::string& declarations = "", Bindings bindings = {},
                          bool folds = false, std::size_t lanes = 1) {
    std::string body;
    std::size_t count = 0;
    for (const auto& [code, numbers] : rows) {
      const std::size_t last = code.rfind(';') + 1;
      body += fmt::format("{{ {0} double got_[] = {{{1}}}; lengths[{2}] = got_.Length;", code.substr(0, last),
                          code.substr(last), count);
      for (std::size_t i = 0; i < numbers.size() / lanes; ++i) {
        body += fmt::format(" results[{0} + lane * {1}] = got_[min({2}, got_.Length - 1)];", count + i,
                            numbers.size() / lanes, i);
      }
      body += " }\n";
      count += numbers.size();
    }
    const std::string source = fmt::format(
        R"(RWStructuredBuffer<double> results; RWStructuredBuffer<uint> lengths; uint nothing;
      #define U(x) ((uint)(x) ^ {0})
      #define I(x) asint(U(x))
      #define F(x) {1}
      #define D(x) ((double)(x) + {0})
      {2}
      [numthreads({3}, 1, 1)] void main(uint lane : SV_GroupIndex) {{
      {4}}})",
        folds ? "0" : "nothing", folds ? "((float)(x))" : "asfloat(U(asuint((float)(x))))", declarations, lanes, body);
    auto results = resident(std::vector<double>(count, -12345));
    auto lengths = resident(std::vector<std::uint32_t>(count));
    bindings.set("results", results).set("lengths", lengths).set("nothing", 0);
    runtime_for_rows().load_source(source, "rows.hlsl").compute().run(bindings, groups(1));
    const std::vector<double> got = results.read();
    const std::vector<std::uint32_t> got_lengths = lengths.read();
    std::size_t at = 0;
    for (const auto& [code, numbers] : rows) {
      EXPECT_EQ(got_lengths[at], numbers.size() / lanes) << code;
      for (const double wanted : numbers) {
        const double tolerance = std::abs(wanted) < 1e15 && wanted == std::trunc(wanted) && std::abs(wanted) > 999
                                     ? 0
                                     : 2e-5 * std::abs(wanted) + 1e-6;
        EXPECT_THAT(got[at++], ::testing::NanSensitiveDoubleNear(wanted, std::isfinite(wanted) ? tolerance : 0))
            << code;
      }
    }
  }

  /// Both as code and as constants.
  static void expect_rows_twice(const std::vector<Row>& rows, const std::string& declarations = "") {
    for (const bool folds : {false, true}) expect_rows(rows, declarations, {}, folds);
  }

 public:
  static Runtime runtime_for_rows() {
    static const Runtime shared = cpu();
    return shared;
  }
};

}  // namespace spry::testing
