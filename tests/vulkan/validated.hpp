#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <string>

#include "common/errors.hpp"

namespace spry::testing {

/// Turns the Khronos validation layer on, and fails the test on any of its messages. As a base class it outlives the
/// test's devices, so it also hears what is said while they are destroyed.
class Validated : public ::testing::Test {
 protected:
  Validated() {
    ::setenv("SPRY_VULKAN_VALIDATE", "1", 1);
    ::testing::internal::CaptureStderr();
  }
  ~Validated() override { EXPECT_THAT(take_messages(), ::testing::Not(::testing::HasSubstr("Vulkan validation"))); }

  /// What was printed so far, which then no longer fails the test.
  static std::string forgive_messages() {
    std::string messages = take_messages();
    ::testing::internal::CaptureStderr();
    return messages;
  }

 private:
  static std::string take_messages() { return ::testing::internal::GetCapturedStderr(); }
};

constexpr const char* add_one_shader = R"(#version 450
layout(binding = 0) buffer V { uint v[]; };
void main() { v[gl_GlobalInvocationID.x] += 1; })";

}  // namespace spry::testing
