#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cpu/cpu.hpp"

namespace spry::testing {

using Numbers = std::vector<std::uint32_t>;

/// Unoptimised, every pointer goes through a variable and every function stays a call.
inline Program load_kernels(const Runtime& runtime, const std::string& source, bool optimised = true) {
  return runtime.load_source((optimised ? "" : "#pragma clang optimize off\n") + source, "test.cl");
}

inline std::string optimisation_name(const ::testing::TestParamInfo<bool>& info) {
  return info.param ? "Optimised" : "Plain";
}

}  // namespace spry::testing
