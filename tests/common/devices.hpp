// Runs a test on each device. Derive a suite from `OnDevice`, write `TEST_P`s, and name it in `SPRY_ON_EACH_DEVICE`.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <string_view>

#include "common/tested_devices.hpp"
#include "spry/spry.hpp"

namespace spry::testing {

class OnDevice : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    SPRY_NEEDS_DEVICE(GetParam());
    runtime_ = another_runtime();
  }

  [[nodiscard]] const Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] static Runtime another_runtime() {
    return create_runtime({.devices = {GetParam()}, .force_staging = true});
  }

  /// From GLSL without its version line.
  [[nodiscard]] ComputePipeline compute(std::string_view source, const ComputeOptions& options = {}) const {
    return runtime().load_source("#version 450\n" + std::string(source), "test.comp").compute(options);
  }

 private:
  std::optional<Runtime> runtime_;
};

}  // namespace spry::testing

#define SPRY_ON_EACH_DEVICE(Suite)                                                \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("cpu", "vulkan", "webgpu"), \
                           [](const ::testing::TestParamInfo<std::string>& device) { return device.param; })
