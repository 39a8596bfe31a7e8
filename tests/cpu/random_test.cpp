#include <gtest/gtest.h>

#include "common/random_check.hpp"
#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

class RandomPrograms : public ::testing::TestWithParam<std::uint32_t> {};

TEST_P(RandomPrograms, AgreeWithTheInterpreter) {
  const Runtime runtime = cpu_runtime();
  for (const std::uint32_t seed : seeds(1000 * GetParam(), 20)) {
    if (!HasFailure()) expect_as_interpreted_either_way(runtime, seed, Language::glsl, GetParam());
  }
}

// These are compiled as several functions.
TEST(LongRandomPrograms, AgreeWithTheInterpreter) {
  for (std::uint32_t seed = 1; seed <= 5; ++seed) {
    const RandomProgram program = random_program(seed, Language::glsl, 50);
    SCOPED_TRACE(program.source);
    expect_as_interpreted(cpu_runtime(), program, 16);
  }
}

INSTANTIATE_TEST_SUITE_P(Widths, RandomPrograms, ::testing::Values(4, 8, 16, 32, 64));

}  // namespace
}  // namespace spry::testing
