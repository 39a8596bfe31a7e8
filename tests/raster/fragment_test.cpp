// What fragments are given and what becomes of them: interpolation, helpers, samples, tests and blending.
#include <gmock/gmock.h>

#include <cmath>

#include "raster/scene.hpp"

namespace spry::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

class Fragments : public Scene {
 protected:
  static RenderState to(const std::string& format, RenderState state = {}) {
    state.targets = {{format}};
    return state;
  }

  [[nodiscard]] Geometry whole(float depth = 0.5F) const {
    const auto far = static_cast<float>(2 * size);
    return {.vertices = Vertices{at(0, 0, depth), at(far, 0, depth), at(0, far, depth)}};
  }

  [[nodiscard]] Floats pixel_of(const Floats& numbers, std::size_t x, std::size_t y) const {
    const auto first = numbers.begin() + static_cast<std::ptrdiff_t>(4 * (y * size + x));
    return {first, first + 4};
  }
};

constexpr std::string_view color_output = "layout(location = 0) out vec4 color;";

std::string painting(const std::string& body, const std::string& declarations = "") {
  return declarations + std::string(color_output) + "void main() {" + body + "}";
}

TEST_P(Fragments, InputsAreInterpolatedWithPerspectiveWithoutItOrNotAtAll) {
  const std::string_view vertex = R"(
    layout(location = 0) in vec4 p;
    layout(location = 0) out float a; layout(location = 1) noperspective out float b; layout(location = 2) flat out float c;
    void main() { gl_Position = p; a = b = gl_VertexIndex == 1 ? 1 : 0; c = gl_VertexIndex + 5; })";
  const std::string fragment = painting("color = vec4(a, b, c, gl_FragCoord.w);", R"(
    layout(location = 0) in float a; layout(location = 1) noperspective in float b; layout(location = 2) flat in float c;)");
  // The second triangle is cut by the near plane, which must change nothing that is left.
  for (const float first_depth : {0.5F, -0.1F}) {
    const Vertices vertices{at(0, 0, first_depth), at(8, 0, 0.5, 4), at(0, 8)};
    const float share = 2.5F / 8;
    const float inverse_w = 1 - share + share / 4;
    EXPECT_THAT(pixel_of(draw(vertex, fragment, to("rgba32float"), {.vertices = vertices}), 2, 3),
                Pointwise(FloatNear(2e-3), Floats{share / 4 / inverse_w, share, 5, inverse_w}));
  }
}

TEST_P(Fragments, BlocksMatricesComponentsAndWideNumbersPassBetweenStages) {
  const auto interface = [](const std::string& way) {
    return "struct S { mat2 m; float list[2]; }; layout(location = 1) " + way + " B { S s; flat ivec2 n; } b;" +
           "layout(location = 0, component = 2) " + way + " vec2 high; layout(location = 7) flat " + way + " dvec3 d;";
  };
  const std::string vertex = interface("out") + R"(layout(location = 0) in vec4 p;
    void main() { gl_Position = p; b.s = S(mat2(1, 2, 3, 4), float[](5, 6)); b.n = ivec2(7, -8); high = vec2(9, 10);
                  d = dvec3(0, 0, 1e10lf + 11); })";
  const std::string fragment = painting(
      "color = vec4(b.s.m[1][0], b.s.list[int(gl_FragCoord.x)], b.n.y * high.y, d.z - 1e10lf);", interface("in"));
  EXPECT_THAT(pixel_of(draw(vertex, fragment, to("rgba32float"), whole()), 1, 0), ElementsAre(3, 6, -80, 11));
}

TEST_P(Fragments, APointKnowsWhereInItAFragmentIs) {
  const Floats numbers =
      draw("layout(location = 0) in vec4 p; void main() { gl_Position = p; gl_PointSize = 4; }",
           painting("color = vec4(gl_PointCoord, gl_FragCoord.z, gl_FrontFacing);"),
           to("rgba32float", {.topology = Topology::points}), {.vertices = Vertices{at(2, 2, 0.25)}});
  EXPECT_THAT(pixel_of(numbers, 3, 1), ElementsAre(0.875, 0.375, 0.25, 1));
}

TEST_P(Fragments, HelpersGiveDerivativesButStoreNothing) {
  if (GetParam() == "webgpu") GTEST_SKIP() << "WebGPU does not say which invocations are helpers";
  const auto count = resident(std::vector<std::uint32_t>{0});
  const std::string fragment = painting(R"(
    if (gl_FragCoord.x > 1) demote;
    float area = gl_FragCoord.x * gl_FragCoord.y;
    for (int i = 0; i < int(gl_FragCoord.w); ++i) color = vec4(dFdxFine(area), dFdyFine(area), 0, 0);
    color.z = fwidth(3 * gl_FragCoord.x - gl_FragCoord.y);
    color.w = dFdxFine(helperInvocationEXT() ? 1.0 : 0.0);
    atomicAdd(count[0], 1);)",
                                        R"(#extension GL_EXT_demote_to_helper_invocation : require
    layout(binding = 0) buffer B { uint count[]; };)");
  const Floats numbers = draw(passed_through, fragment, to("rgba32float"),
                              {.vertices = Vertices{at(0, 1), at(4, 1), at(0, 2.2F)}}, {{"count", count}});
  EXPECT_THAT(pixel_of(numbers, 0, 1), ElementsAre(1.5, 0.5, 4, 1));
  EXPECT_THAT(pixel_of(numbers, 1, 1), Each(0));
  EXPECT_THAT(count.read(), ElementsAre(1));
}

TEST_P(Fragments, TheLevelOfATextureFollowsItsSlope) {
  Texture levels = runtime().texture({.width = 8, .height = 8, .format = "r16float", .levels = 3});
  for (std::uint32_t level = 0; level < 3; ++level)
    levels.write(Floats(64 >> 2 * level, static_cast<float>(level + 1)), {.level = level});
  const std::string fragment =
      painting("color = texture(t, gl_FragCoord.xy / 4);", "layout(binding = 0) uniform sampler2D t;");
  const Geometry one_pixel{.vertices = Vertices{at(1, 1), at(2.5, 1), at(1, 2.5)}};
  EXPECT_EQ(digits(draw(passed_through, fragment, to("r32float"), one_pixel, {{"t", levels}})), ".... .2.. .... ....");
}

TEST_P(Fragments, SamplesHaveTheStandardPositionsAndCentroidsStayInside) {
  const std::string_view vertex = R"(
    layout(location = 0) in vec4 p; layout(location = 0) out vec2 v; layout(location = 1) centroid out vec2 c;
    void main() { gl_Position = p; v = c = 2 * p.xy + 2; })";
  const std::string inputs = "layout(location = 0) in vec2 v; layout(location = 1) centroid in vec2 c;";
  const RenderState state = to("rgba32float", {.samples = 4});
  // It covers only the third sample of the pixels in the second column, so the mean is a quarter of the colour.
  const Geometry left{.vertices = Vertices{at(1.25, -8), at(1.25, 12), at(-8, 2)}};
  EXPECT_THAT(
      pixel_of(draw(vertex, painting("color = 4 * vec4(v.x, c.x < 1.25, gl_SampleMaskIn[0], 1);", inputs), state, left),
               1, 0),
      Pointwise(FloatNear(1e-2), Floats{1.5, 1, 4, 1}));
  if (GetParam() == "webgpu") GTEST_SKIP() << "WebGPU has no interpolation functions";
  const std::string apart =
      painting("color = 4 * vec4(gl_SamplePosition, gl_SampleID, interpolateAtSample(v, 1).x);", inputs);
  EXPECT_THAT(pixel_of(draw(vertex, apart, state, left), 1, 0),
              Pointwise(FloatNear(1e-2), Floats{0.125, 0.625, 2, 1.875}));
  const std::string masked =
      painting("color = vec4(interpolateAtOffset(v, vec2(0.25, -0.25)), 0, 4); gl_SampleMask[0] = 11;", inputs);
  EXPECT_THAT(pixel_of(draw(vertex, masked, state, whole()), 1, 2),
              Pointwise(FloatNear(1e-2), Floats{1.75 * 0.75, 2.25 * 0.75, 0, 3}));
}

TEST_P(Fragments, TestsComeBeforeTheShaderOnlyWhereItAsksOrCannotTell) {
  const auto run = [&](const std::string& body, const std::string& mode, float depth) {
    const auto count = resident(std::vector<std::uint32_t>{0});
    const Texture depths = picture("depth32float");
    pipeline(passed_through, painting(body, mode + "layout(binding = 0) buffer B { uint count[]; };"),
             {.depth_format = "depth32float"})
        .draw({{{picture("rgba8unorm")}}, {depths, 0.5F}}, {{"count", count}}, whole(depth));
    return std::pair(count.read()[0], depths.read()[0]);
  };
  const std::string early = "layout(early_fragment_tests) in;";
  const std::string discards = "if (gl_FragCoord.x < 1) discard;";
  EXPECT_EQ(run("atomicAdd(count[0], 1);", "", 0.75), std::pair(16U, 0.5F));
  EXPECT_EQ(run("atomicAdd(count[0], 1);", early, 0.75), std::pair(0U, 0.5F));
  EXPECT_EQ(run(discards, "", 0.25), std::pair(0U, 0.5F));
  EXPECT_EQ(run(discards + "atomicAdd(count[0], 1);", early, 0.25), std::pair(12U, 0.25F));
  EXPECT_EQ(run("gl_FragDepth = 0.125;", "", 0.75), std::pair(0U, 0.125F));
}

TEST_P(Fragments, DepthIsBiasedByItsSlopeUpToTheClamp) {
  const Geometry ramp{.vertices = Vertices{at(0, 0, 0), at(8, 0, 1), at(0, 8, 0)}};
  for (const std::string format : {"depth16unorm", "depth24plus-stencil8", "depth32float"}) {
    const auto first_depth = [&](const DepthBias& bias) {
      const Texture depths = picture(format);
      program(passed_through, "a.vert")
          .render({.targets = {}, .depth_format = format, .depth_bias = bias})
          .draw({{}, {depths}}, {}, ramp);
      return depths.read()[0];
    };
    EXPECT_NEAR(first_depth({.slope = 2}), 2.5 / 8, 1e-4) << format;
    EXPECT_NEAR(first_depth({.slope = 2, .clamp = 0.125}), 1.5 / 8, 1e-4) << format;
    EXPECT_GT(first_depth({.constant = 1}), first_depth({})) << format;
  }
}

TEST_P(Fragments, EachStencilOperationActsThroughTheWriteMaskOnItsOwnFace) {
  using Operation = StencilOperation;
  const Texture stencil = picture("depth32float-stencil8");
  const auto after = [&](const StencilFace& face, std::uint8_t before, float depth = 0.25) {
    const RenderState state{.targets = {},
                            .depth_format = "depth32float-stencil8",
                            .stencil_front = {.pass = Operation::invert},
                            .stencil_back = face};
    program(passed_through, "a.vert").render(state).draw({{}, {stencil, 0.5F, before}}, {}, whole(depth));
    return stencil.read()[1];
  };
  EXPECT_EQ(after({.pass = Operation::increment}, 255), 255);
  EXPECT_EQ(after({.pass = Operation::increment_wrap}, 255), 0);
  EXPECT_EQ(after({.pass = Operation::decrement}, 0), 0);
  EXPECT_EQ(after({.pass = Operation::decrement_wrap}, 0), 255);
  EXPECT_EQ(after({.depth_fail = Operation::zero}, 9, 0.75), 0);
  const StencilFace less{.compare = Compare::less, .fail = Operation::replace, .reference = 0x12, .compare_mask = 0x0F};
  EXPECT_EQ(after(less, 0x03), 0x03);
  EXPECT_EQ(after(less, 0x22), 0x12);
  if (GetParam() == "webgpu") GTEST_SKIP() << "WebGPU has no write mask for each face";
  EXPECT_EQ(after({.pass = Operation::invert, .write_mask = 0x0F}, 0x11), 0x1E);
}

TEST_P(Fragments, EachBlendFactorAndOperationFollowsItsFormula) {
  const auto blended = [&](const BlendEquation& equation, const std::string& format = "rgba32float") {
    const Texture target = row(1, format);
    full_screen(tinted, {.targets = {{format, Blend{equation, equation}}}, .blend_constant = {0.125, 0, 0, 0.375}})
        .draw({{{target, ClearColor{0.25, 0, 0, 0.875}}}}, {{"tint", Vec4{0.5, 0, 0, 0.75}}});
    return target.read()[0];
  };
  const Floats factors{0, 1, 0.5, 0.5, 0.25, 0.75, 0.75, 0.25, 0.875, 0.125, 0.125, 0.875, 0.375, 0.625, 0.125};
  for (std::size_t i = 0; i < factors.size(); ++i)
    EXPECT_EQ(blended({static_cast<BlendFactor>(i), BlendFactor::one}), 0.5 * factors[i] + 0.25) << i;
  const Floats results{0.75, 0.25, -0.25, 0.25, 0.5};
  for (std::size_t i = 0; i < results.size(); ++i)
    EXPECT_EQ(blended({BlendFactor::one, BlendFactor::one, static_cast<BlendOperation>(i)}), results[i]) << i;
  for (const std::string format :
       {"bgra8unorm", "rgba8unorm-srgb", "rgb10a2unorm", "r8unorm", "rg16float", "rg11b10ufloat"})
    EXPECT_NEAR(blended(Blend::over().color, format), 0.4375, 0.008) << format;
}

SPRY_ON_EACH_DEVICE(Fragments);

}  // namespace
}  // namespace spry::testing
