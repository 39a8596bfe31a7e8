// Runs a random program through the public API, and compares what it wrote with its interpreter's results.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "common/random_program.hpp"
#include "spry/spry.hpp"

namespace spry::testing {

/// `SPRY_FIRST_SEED` and `SPRY_SEEDS` make a longer search.
inline std::vector<std::uint32_t> seeds(std::uint32_t usual_first, std::uint32_t usual_count) {
  const auto setting = [](const char* name, std::uint32_t usual) -> std::uint32_t {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoul(text) : usual;
  };
  std::vector<std::uint32_t> all(setting("SPRY_SEEDS", usual_count));
  for (std::uint32_t next = setting("SPRY_FIRST_SEED", usual_first); std::uint32_t& seed : all) seed = next++;
  return all;
}

/// Gives the program's floats.
inline std::vector<float> expect_as_interpreted(const Runtime& runtime, const RandomProgram& program,
                                                std::uint32_t subgroup_size, const LoadOptions& options = {}) {
  const auto records = resident(program.before.records);
  const auto planes = resident(program.before.planes);
  const auto totals = resident(program.before.totals);
  const auto floats = resident(program.before.floats);
  runtime.load_source(program.source, program.language == Language::glsl ? "random.comp" : "random.cl", options)
      .compute({.subgroup_size = subgroup_size})
      .run({{"source", program.before.source},
            {"records", records},
            {"planes", planes},
            {"totals", totals},
            {"floats", floats},
            {"u", program.uniform}},
           groups(program.groups));
  const Buffers expected = program.interpret(subgroup_size);
  EXPECT_EQ(records.read(), expected.records);
  EXPECT_EQ(planes.read(), expected.planes);
  EXPECT_EQ(totals.read(), expected.totals);
  std::vector<float> written = floats.read();
  for (std::size_t i = 0; i < written.size() && !::testing::Test::HasFailure(); ++i)
    EXPECT_NEAR(written[i], expected.floats[i], 1e-4 * expected.floats[i]) << "float " << i;
  return written;
}

/// Both with and without checks, whose floats must then be the same to the last bit.
inline void expect_as_interpreted_either_way(const Runtime& runtime, std::uint32_t seed, Language language,
                                             std::uint32_t subgroup_size) {
  const RandomProgram program = random_program(seed, language);
  SCOPED_TRACE("seed " + std::to_string(seed) + " at width " + std::to_string(subgroup_size) + ":\n" + program.source);
  const std::vector<float> unchecked = expect_as_interpreted(runtime, program, subgroup_size);
  EXPECT_EQ(expect_as_interpreted(runtime, program, subgroup_size, {.check = true}), unchecked);
}

}  // namespace spry::testing
