#include <gmock/gmock.h>

#include "raster/scene.hpp"

namespace spry::testing {
namespace {

class QuadControl : public Scene {};

// Only the pixel at (1, 1) is covered, so its quad's other three votes are those of helpers.
TEST_P(QuadControl, HelpersFillTheQuadAndVote) {
  const std::string_view fragment = R"(#extension GL_EXT_shader_quad_control : require
    #extension GL_KHR_shader_subgroup_vote : require
    #extension GL_KHR_shader_subgroup_ballot : require
    layout(full_quads) in; layout(quad_derivatives) in;
    layout(location = 0) out vec4 color;
    void main() {
      color = vec4(int(subgroupQuadAny(gl_FragCoord.x < 1)) + 2 * int(subgroupQuadAll(gl_FragCoord.y > 1)) +
                   2 * subgroupBallotBitCount(subgroupBallot(true)));
    })";
  const Geometry one_pixel{.vertices = Vertices{at(1, 1), at(2.5, 1), at(1, 2.5)}};
  EXPECT_EQ(digits(draw(passed_through, fragment, {.targets = {{"r32float"}}}, one_pixel)), ".... .9.. .... ....");
}

INSTANTIATE_TEST_SUITE_P(Cpu, QuadControl, ::testing::Values("cpu"));

}  // namespace
}  // namespace spry::testing
