// Passes, their targets, and their place in a frame.
#include <gmock/gmock.h>

#include <limits>

#include "common/errors.hpp"
#include "render/drawing.hpp"

namespace spry::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view copying = R"(
  layout(binding = 0) uniform sampler2D source;
  layout(location = 0) out vec4 color;
  void main() { color = texelFetch(source, ivec2(gl_FragCoord.xy), 0); })";
constexpr std::string_view at_depth = R"(
  layout(binding = 0) uniform Place { float depth; };
  void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, depth, 1); })";

class Passes : public Drawing {
 protected:
  [[nodiscard]] std::string refusal(const PassTargets& targets, const RenderState& state = {}) const {
    return message_of(ErrorKind::request, [&] { full_screen(tinted, state).draw(targets, {{"tint", red}}); });
  }
};

TEST_P(Passes, TwoDrawsBindDifferentPlainValues) {
  const RenderPipeline fill = full_screen(tinted);
  const Texture target = row(5);
  Frame frame = runtime().frame();
  RenderPass pass = frame.pass({{{target}}});
  Bindings bindings{{"tint", red}};
  pass.scissor({0, 0, 1, 1}).draw(fill, bindings);
  pass.scissor({3, 0, 100, 100}).draw(fill, bindings.set("tint", green));
  pass.scissor({0, 0, 5, 1}).viewport({1, 0, 1, 1}).draw(fill, {{"tint", blue}});
  pass.scissor({9, 9, 1, 1}).draw(fill, bindings);
  frame.submit();
  EXPECT_EQ(letters(target), "rb.gg");
}

TEST_P(Passes, ClearOrKeepTheirTargets) {
  const Texture target = row(2);
  const Texture depth = row(2, "depth32float");
  Frame frame = runtime().frame();
  frame.pass({{{target, {{0, 1, 0, 1}}}}, {depth}});
  frame.pass({{{target, std::nullopt}}}).scissor({1, 0, 1, 1}).draw(full_screen(tinted), {{"tint", red}});
  frame.pass({.depth = {depth, 0.25F}, .width = 1});
  frame.submit();
  EXPECT_EQ(letters(target), "gr");
  EXPECT_THAT(depth.read(), ElementsAre(0.25, 1));
}

TEST_P(Passes, DepthIsDrawnWithoutAFragmentStageAndThenTested) {
  const RenderState state{.depth_format = "depth32float"};
  const RenderPipeline depth_only = program(at_depth, "a.vert").render(state);
  EXPECT_EQ(depth_only.fragment_entry(), nullptr);
  const Texture target = row(3);
  const Texture depth = row(3, "depth32float");
  Frame frame = runtime().frame();
  frame.pass({.depth = {depth}}).scissor({0, 0, 1, 1}).draw(depth_only, {{"depth", 0.25}});
  RenderPass pass = frame.pass({{{target}}, {depth, std::nullopt}});
  pass.scissor({2, 0, 1, 1}).draw(depth_only, {{"depth", 0.125}});
  pass.scissor({0, 0, 3, 1}).draw(pipeline(at_depth, tinted, state), {{"depth", 0.5}, {"tint", green}});
  frame.submit();
  EXPECT_EQ(letters(target), ".g.");
  EXPECT_THAT(depth.read(), ElementsAre(0.25, 0.5, 0.125));
}

TEST_P(Passes, DrawIntoALevelOrLayerWhileAnotherIsRead) {
  const Texture texture = runtime().texture({.width = 2, .layers = 2, .levels = 2});
  Frame frame = runtime().frame();
  frame.pass({{{.texture = texture, .layer = 1}}}).draw(full_screen(tinted), {{"tint", blue}});
  frame.pass({{{.texture = texture, .level = 1}}})
      .draw(full_screen(copying), {{"source", texture.range({.levels = 1, .first_layer = 1})}});
  frame.submit();
  EXPECT_EQ(letters(texture), "..bb");
  EXPECT_EQ(letters(texture, {.level = 1}), "b.");
}

TEST_P(Passes, FourSamplesResolveToTheirMean) {
  const Texture samples = runtime().texture({.format = "rgba16float", .samples = 4});
  const Texture resolved = row(1, "rgba16float");
  pipeline(positioned, tinted, {.samples = 4, .targets = {{"rgba16float"}}})
      .draw({{{.texture = samples, .resolve = resolved}}}, {{"tint", red}}, {.vertices = {0, -9, 0, 9, -9, 0}});
  EXPECT_THAT(resolved.read(), ElementsAre(0.5, 0, 0, 0.5));
}

TEST_P(Passes, ALocationMayBeLeftWithoutATarget) {
  const Texture ids = row(1, "r32uint");
  full_screen("layout(location = 1) out uint id; void main() { id = 4000000001u; }", {.targets = {{""}, {"r32uint"}}})
      .draw({{{}, {ids}}});
  EXPECT_THAT(ids.read<std::uint32_t>(), ElementsAre(4'000'000'001U));
}

TEST_P(Passes, ADrawSeesAnEarlierOnesStoresEvenInAnotherLayout) {
  const RenderPipeline count = full_screen(
      "layout(binding = 0) buffer B { uint counts[2]; }; void main() { atomicAdd(counts[1], 1u); }", {.targets = {{}}});
  const RenderPipeline show = full_screen(R"(
    layout(binding = 0) uniform U { uint counts[2]; };
    layout(location = 0) out vec4 color;
    void main() { if (gl_FragCoord.x > 1) discard; color = vec4(counts[1] == 2u, 0, 0, 1); })");
  const auto counts = resident(std::vector<std::uint32_t>{0, 0});
  const Texture target = row(2);
  Frame frame = runtime().frame();
  frame.pass({{{target, {{0, 0, 1, 1}}}}}).draw(count, {{"counts", counts}}).draw(show, {{"counts", counts}});
  frame.submit();
  EXPECT_EQ(letters(target), "rb");
}

TEST_P(Passes, NeedNoTargetsWhereTheyHaveASize) {
  const auto hits = resident(0U);
  full_screen("layout(binding = 0) buffer B { uint hits; }; void main() { atomicAdd(hits, 1u); }", {.targets = {}})
      .draw({.width = 7, .height = 3}, {{"hits", hits}});
  EXPECT_EQ(hits.read(), 21);
}

TEST_P(Passes, SeeATargetThatWasResizedBeforeTheSubmit) {
  Texture target = row(1);
  Frame frame = runtime().frame();
  frame.pass({{{target}}}).draw(full_screen(tinted), {{"tint", green}});
  target.resize(3);
  frame.submit();
  EXPECT_EQ(letters(target), "ggg");
}

TEST_P(Passes, MismatchedTargetsAreRefusedByName) {
  const Texture target = row(2);
  const Texture depth = row(2, "depth32float");
  const Texture samples = runtime().texture({.width = 2, .samples = 4});
  EXPECT_THAT(refusal({{{row(2, "r32float")}}}), HasSubstr("target 0 is rgba8unorm, but the pass's is r32float"));
  EXPECT_THAT(refusal({{{target}, {row(2)}}}), HasSubstr("target 1 is none, but the pass's is rgba8unorm"));
  EXPECT_THAT(refusal({{{target}}, {depth}}), HasSubstr("depth format is none, but the pass's is depth32float"));
  EXPECT_THAT(refusal({{{samples}}}), HasSubstr("the pipeline has 1 sample, but the pass's targets have 4"));
  EXPECT_THAT(refusal({{{samples}}, {depth}}), HasSubstr("depth target has 1 sample, but its target 0 has 4"));
  EXPECT_THAT(refusal({{{target}, {row(3)}}}), HasSubstr("target 1 is 3x1, but its target 0 is 2x1"));
  EXPECT_THAT(refusal({.colors = {{target}}, .width = 3}), HasSubstr("is only 2x1"));
  EXPECT_THAT(refusal({{{target}, {target}}}), HasSubstr("target 1 is also its target 0"));
  EXPECT_THAT(refusal({{{depth}}}), HasSubstr("not a colour format"));
  EXPECT_THAT(refusal({.depth = {target}}), HasSubstr("neither depth nor stencil"));
  EXPECT_THAT(refusal({.depth = {depth, 2.0F}}), HasSubstr("from 0 to 1"));
  EXPECT_THAT(refusal({{{.texture = target, .level = 1}}}), HasSubstr("no level 1"));
  EXPECT_THAT(refusal({{{.texture = target, .layer = 1}}}), HasSubstr("no layer 1"));
  EXPECT_THAT(refusal({{{.texture = target, .resolve = row(2)}}}), HasSubstr("nothing to resolve"));
  EXPECT_THAT(refusal({{{.texture = samples, .resolve = row(2, "r8unorm")}}}), HasSubstr("resolves into rgba8unorm"));
  EXPECT_THAT(refusal({{{runtime().texture({.usage = TextureUsage::sampled})}}}), HasSubstr("cannot be drawn into"));
  EXPECT_THAT(refusal({{{another_runtime().texture({})}}}), HasSubstr("another runtime"));
  EXPECT_THAT(refusal({}), HasSubstr("needs a width and a height"));
  EXPECT_EQ(runtime().counters().draws, 0);
}

TEST_P(Passes, ARefusedDrawLeavesThePassUsable) {
  const Texture target = row(1);
  Frame frame = runtime().frame();
  RenderPass pass = frame.pass({{{target}}});
  const auto refused = [](auto action) { return message_of(ErrorKind::request, action); };
  EXPECT_THAT(refused([&] { pass.draw(full_screen(copying), {{"source", target}}); }),
              HasSubstr("source is also the pass's target 0"));
  EXPECT_THAT(refused([&] { pass.draw(full_screen(tinted)); }), HasSubstr(R"(no value was given for "tint")"));
  EXPECT_THAT(refused([&] { pass.viewport({0, 0, 0, 1}); }), HasSubstr("wider than zero"));
  EXPECT_THAT(refused([&] { pass.viewport({0, 0, 1, std::numeric_limits<float>::quiet_NaN()}); }), HasSubstr("finite"));
  EXPECT_THAT(refused([&] { pass.viewport({0, 0, 1, 1, 0, 2}); }), HasSubstr("from 0 to 1"));
  pass.draw(full_screen(tinted), {{"tint", red}});
  frame.submit();
  EXPECT_EQ(letters(target), "r");
}

TEST_P(Passes, EndWhenTheirFrameGoesOn) {
  const RenderPipeline fill = full_screen(tinted);
  const PassTargets targets{{{row(1)}}};
  const auto refused = [&](RenderPass pass) {
    return message_of(ErrorKind::request, [&] { pass.draw(fill, {{"tint", red}}); });
  };
  Frame frame = runtime().frame();
  const RenderPass first = frame.pass(targets);
  const RenderPass second = frame.pass(targets);
  EXPECT_THAT(refused(first), HasSubstr("this pass ended"));
  frame.submit();
  EXPECT_THAT(refused(second), HasSubstr("already submitted"));
  const RenderPass orphan = runtime().frame().pass(targets);
  EXPECT_THAT(refused(orphan), HasSubstr("no longer exists"));
}

SPRY_ON_EACH_DEVICE(Passes);

}  // namespace
}  // namespace spry::testing
