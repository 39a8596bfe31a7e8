#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cpu/cpu.hpp"

namespace spry::testing {

inline Program load_opencl(const Runtime& runtime, const std::string& source, const LoadOptions& options = {}) {
  return runtime.load_source("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source, "test.cl", options);
}

inline ComputePipeline compile_opencl(const std::string& source, const ComputeOptions& options = {}) {
  return load_opencl(cpu_runtime(), source).compute(options);
}

/// An expression of OpenCL C and its value. `one` is 1.0f and `unit` is 1, but the compiler cannot know.
struct Example {
  const char* expression;
  double expected;
};

/// A statement that stores each example's value in `results`.
inline std::string statements_for(const std::vector<Example>& examples) {
  std::string text;
  for (std::size_t i = 0; i < examples.size(); ++i)
    text += fmt::format("results[{}] = {};\n", i, examples[i].expression);
  return text;
}

inline void expect_values(const std::vector<Example>& examples, const std::vector<double>& results) {
  for (std::size_t i = 0; i < examples.size(); ++i)
    EXPECT_EQ(results.at(i), examples[i].expected) << examples[i].expression;
}

}  // namespace spry::testing
