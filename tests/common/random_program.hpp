// Random compute shaders and kernels, each with a plain interpreter for itself. The interpreter takes a workgroup
// through one statement at a time, and shares nothing with the compiler.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace spry::testing {

enum class Language { glsl, opencl };

struct Buffers {
  std::vector<std::uint32_t> source;   // Only read, often outside its bounds.
  std::vector<std::uint32_t> records;  // Four for each invocation.
  std::vector<std::uint32_t> planes;   // Three for each invocation, in several orders.
  std::vector<std::uint32_t> totals;   // Added to atomically.
  std::vector<float> floats;           // Two for each invocation. The interpreter's are only near the right ones.
};

struct RandomProgram {
  Language language = Language::glsl;
  std::string source;
  std::array<std::uint32_t, 3> workgroup_size{};
  std::uint32_t groups = 0;
  std::uint32_t uniform = 0;  // The push constant.
  Buffers before;
  std::function<Buffers(std::uint32_t subgroup_size)> interpret;
};

/// `statements` is the number at the top level; by default a few.
RandomProgram random_program(std::uint32_t seed, Language language = Language::glsl, std::uint32_t statements = 0);

}  // namespace spry::testing
