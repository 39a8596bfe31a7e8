// `precise` arithmetic is neither reordered nor fused, though WGSL has no word for it.
#include <gmock/gmock.h>

#include "common/devices.hpp"

namespace spry::testing {
namespace {

class Precise : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(, Precise, ::testing::Values("webgpu"), [](const auto& device) { return device.param; });

TEST_P(Precise, KeepsTheRoundingOfEachOperation) {
  // With a = 1 + 2^-12, a * a rounds away its last term of 2^-24, which a fused operation would keep.
  auto results = resident(std::vector<float>(10));
  compute(R"(#extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(binding = 0) buffer R { float r[]; };
    layout(binding = 1) uniform U { float one, tiny, a, square; };
    void main() {
      precise float lost = (one + tiny) - one;
      precise vec2 lost2 = (vec2(one, 0) + tiny) - vec2(one, 0);
      precise float fused = a * a - square;
      precise float dotted = dot(vec2(square, a), vec2(-one, a));
      precise vec2 product = mat3x2(one, 2, tiny, 3, -one, 5) * vec3(one);
      precise vec2 row = vec3(one) * mat2x3(one, tiny, -one, 2, 3, 5);
      precise float16_t small = (float16_t(one) + float16_t(a - one)) - float16_t(one);
      r[0] = lost; r[1] = lost2.x; r[2] = lost2.y; r[3] = fused; r[4] = dotted;
      r[5] = product.x; r[6] = product.y; r[7] = row.x; r[8] = row.y; r[9] = small;
    })")
      .run({{"r", results}, {"one", 1}, {"tiny", 0x1p-30F}, {"a", 1 + 0x1p-12F}, {"square", 1 + 0x1p-11F}}, groups(1));
  EXPECT_THAT(results.read(), ::testing::ElementsAre(0, 0, 0x1p-30F, 0, 0, 0, 10, 0, 10, 0));
}

TEST_P(Precise, MatricesKeepTheirShapes) {
  auto results = resident(std::vector<float>(12));
  compute(R"(layout(binding = 0) buffer R { float r[]; };
    layout(binding = 1) uniform U { float one; };
    void main() {
      precise mat3x2 m = mat2(one, 2, 3, 4) * mat3x2(one, 0, 0, one, 5, 6) * (one + one);
      precise mat3x2 o = outerProduct(vec2(one, 2), vec3(3, 4, 5));
      for (int i = 0; i < 6; ++i) { r[i] = m[i / 2][i % 2]; r[6 + i] = o[i / 2][i % 2]; }
    })")
      .run({{"r", results}, {"one", 1}}, groups(1));
  EXPECT_THAT(results.read(), ::testing::ElementsAre(2, 4, 6, 8, 46, 68, 3, 6, 4, 8, 5, 10));
}

}  // namespace
}  // namespace spry::testing
