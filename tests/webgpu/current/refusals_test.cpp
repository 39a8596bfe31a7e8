#include <fmt/core.h>
#include <gmock/gmock.h>

#include "common/errors.hpp"
#include "common/tested_devices.hpp"
#include "spry/spry.hpp"

namespace spry::testing {
namespace {

TEST(RecentShaders, WhatWgslLacksIsRefusedByName) {
  SPRY_NEEDS_DEVICE("webgpu");
  const Runtime webgpu = create_runtime({.devices = {"webgpu"}});
  constexpr std::array<const char*, 3> refused[] = {
      {"EXT_bfloat16", "{ v[0] = float(bfloat16_t(v[1])); }", "BFloat16TypeKHR"},
      {"EXT_float_e5m2", "{ v[0] = float(floate5m2_t(v[1])); }", "Float8EXT"},
      {"EXT_float_e2m1", "{ v[0] = float(bitcastExtractfe2m1EXT(uint8_t(v[1]), 0u)); }", "Float4EXT"},
      {"KHR_cooperative_matrix", "{ coopmat<float, 3, 4, 4, 0> m; coopMatStore(m, v, 0, 4, 0); }",
       "CooperativeMatrixKHR"},
      {"EXT_maximal_reconvergence", "[[maximally_reconverges]] { v[0] = 1; }", "MaximallyReconvergesKHR"},
  };
  for (const auto& [extension, body, name] : refused) {
    const std::string source = fmt::format(R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_{} : require
layout(binding = 0) buffer V {{ float v[]; }};
void main() {})",
                                           extension, body);
    EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { return webgpu.load_source(source, "test.comp"); }),
                ::testing::HasSubstr(name));
  }
}

}  // namespace
}  // namespace spry::testing
