// Stages, their bindings and their state.
#include <gmock/gmock.h>

#include "common/errors.hpp"
#include "render/drawing.hpp"

namespace spry::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Pipelines : public Drawing {
 protected:
  /// Full-screen, with these declarations in each stage. The vertex stage gives red and the fragment stage green.
  [[nodiscard]] RenderPipeline mixing(const std::string& vertex, const std::string& red_level,
                                      const std::string& fragment, const std::string& green_level,
                                      const RenderState& state = {}) const {
    return pipeline(vertex + "layout(location = 0) out float level; void main() { level = " + red_level +
                        "; gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }",
                    fragment + "layout(location = 0) flat in float level; layout(location = 0) out vec4 color;" +
                        "void main() { color = vec4(level, " + green_level + ", 0, 1); }",
                    state);
  }
  [[nodiscard]] std::string drawn(const RenderPipeline& pipeline, const Bindings& bindings = {}) const {
    const Texture target = row(1);
    pipeline.draw({{{target}}}, bindings);
    return letters(target);
  }
  [[nodiscard]] std::string refusal(std::string_view vertex, std::string_view fragment,
                                    const RenderState& state = {}) const {
    return message_of(ErrorKind::request, [&] { std::ignore = pipeline(vertex, fragment, state); });
  }
};

TEST_P(Pipelines, AFragmentShaderAloneCoversTheTargetFromTheTopLeft) {
  const Texture target = runtime().texture({.width = 2, .height = 2, .format = "rg32float"});
  full_screen("layout(location = 0) in vec2 uv; layout(location = 0) out vec2 color; void main() { color = uv; }",
              {.targets = {{"R32G32_SFLOAT"}}})
      .draw({{{target}}});
  EXPECT_THAT(target.read(), ElementsAre(0.25, 0.25, 0.75, 0.25, 0.25, 0.75, 0.75, 0.75));
}

TEST_P(Pipelines, AreKeptByTheirStagesAndState) {
  const Program vertex = program(positioned, "a.vert");
  const Program fragment = program(tinted, "b.frag");
  const RenderPipeline first = vertex.render(fragment);
  EXPECT_EQ(&first.state(), &vertex.render(fragment).state());
  EXPECT_NE(&first.state(), &vertex.render(fragment, {.cull_mode = CullMode::back}).state());
  EXPECT_NE(&first.state(), &vertex.render(program(tinted, "c.frag")).state());
}

TEST_P(Pipelines, ABlockThatBothStagesDeclareIsGivenOnce) {
  const std::string block = "layout(binding = 0) uniform U { float r; float g; } u;";
  EXPECT_EQ(drawn(mixing(block, "u.r", block, "u.g"), {{"r", 1}, {"u.g", 1}}), "y");
  EXPECT_EQ(drawn(mixing("layout(binding = 0) uniform U { float r; } u;", "u.r", block, "u.g"), {{"u", {0, 1}}}), "g");
}

TEST_P(Pipelines, EachStageMayHaveItsOwnPartOfThePushConstants) {
  const RenderPipeline both = mixing("layout(push_constant) uniform A { float r; } a;", "a.r",
                                     "layout(push_constant) uniform B { layout(offset = 16) float g; } b;", "b.g");
  EXPECT_EQ(drawn(both, {{"a.r", 1}, {"b.g", 0}}), "r");
  EXPECT_EQ(drawn(both, {{"r", 0}, {"g", 1}}), "g");
  const std::array<float, 5> raw{1, 0, 0, 0, 1};
  EXPECT_EQ(drawn(both, {{"@push", raw_bytes(std::as_bytes(std::span(raw)))}}), "y");
}

TEST_P(Pipelines, TwoBlocksWithOneNumberAreRefusedUnlessGivenByIt) {
  const RenderPipeline both =
      mixing("layout(binding = 0) uniform A { float r; };", "r", "layout(binding = 0) uniform B { vec2 g; };", "g.y");
  EXPECT_THAT(message_of(ErrorKind::request, [&] { std::ignore = drawn(both, {{"r", 1}, {"g", {1, 1}}}); }),
              HasSubstr(R"(@0.0 holds "r" (float) at byte 0 in a.vert, but "g" (vec2) at byte 0 in b.frag)"));
  EXPECT_EQ(drawn(both, {{"@0.0", {0, 1}}}), "g");
}

TEST_P(Pipelines, ATextureThatBothStagesReadGoesByEitherName) {
  const RenderPipeline both = mixing("layout(binding = 0) uniform sampler2D one;", "texelFetch(one, ivec2(0), 0).r",
                                     "layout(binding = 0) uniform sampler2D two;", "texelFetch(two, ivec2(0), 0).a");
  Texture texture = row(1);
  texture.write(red);
  EXPECT_EQ(drawn(both, {{"one", texture}}), "y");
  EXPECT_EQ(drawn(both, {{"two", texture}}), "y");
}

TEST_P(Pipelines, BufferReferencesOfBothStagesKeepTheirTypes) {
  if (GetParam() == "webgpu") GTEST_SKIP() << "WebGPU has no buffer addresses";
  const std::string extension = "#extension GL_EXT_buffer_reference : require\n";
  const RenderPipeline both = mixing(extension + "layout(buffer_reference) readonly buffer R { float r; };" +
                                         "layout(binding = 0) uniform A { R a; };",
                                     "a.r",
                                     extension + "layout(buffer_reference) readonly buffer G { int pad; int g; };" +
                                         "layout(binding = 1) uniform B { G b; };",
                                     "b.g");
  EXPECT_EQ(drawn(both, {{"a", resident(1.0F)}, {"b", resident(std::array{0, 1})}}), "y");
}

TEST_P(Pipelines, AConstantGoesToEachStageThatDeclaresIt) {
  const auto with = [&](std::vector<ConstantValue> constants) {
    return drawn(mixing("layout(constant_id = 0) const float r = 0;", "r", "layout(constant_id = 1) const float g = 0;",
                        "g", {.constants = std::move(constants)}));
  };
  EXPECT_EQ(with({{"g", 1.0}}), "g");
  EXPECT_EQ(with({{"0", 1.0}, {"g", 1.0}}), "y");
  EXPECT_THAT(message_of(ErrorKind::request, [&] { with({{"blue", 1.0}}); }), HasSubstr(R"(no constant "blue")"));
}

TEST_P(Pipelines, AChannelOrTargetWithoutAnOutputKeepsItsContents) {
  const Texture first = row(1);
  const Texture second = row(1);
  full_screen(
      "layout(location = 0) out float color; layout(location = 2) out vec4 spare;"
      "void main() { color = 1; spare = vec4(1); }",
      {.targets = {{}, {}}})
      .draw({{{first, {{0, 0, 1, 1}}}, {second, {{0, 1, 0, 1}}}}});
  EXPECT_EQ(letters(first) + letters(second), "mg");
}

TEST_P(Pipelines, MismatchedStagesAreRefusedByName) {
  EXPECT_THAT(refusal(positioned, shaded),
              HasSubstr(R"(b.frag reads "shade" (vec4) at location 0, but a.vert writes nothing there)"));
  EXPECT_THAT(refusal("layout(location = 0) out vec2 uv; void main() { uv = vec2(0); }", shaded),
              HasSubstr(R"(a.vert writes "uv" (vec2) there)"));
  EXPECT_THAT(refusal("layout(location = 0) out ivec4 id; void main() { id = ivec4(0); }", shaded),
              HasSubstr(R"(a.vert writes "id" (ivec4) there)"));
  EXPECT_THAT(refusal("layout(binding = 0) uniform U { vec4 p; } u; void main() { gl_Position = u.p; }",
                      "layout(binding = 0) uniform sampler2D photo; layout(location = 0) out vec4 color;"
                      "void main() { color = texture(photo, vec2(0)); }"),
              AllOf(HasSubstr(R"(@0.0 is the uniform buffer "u" in a.vert)"), HasSubstr(R"("photo" in b.frag)")));
  const Program fragment = program(tinted, "b.frag");
  EXPECT_THAT(message_of(ErrorKind::request, [&] { std::ignore = fragment.render(program(positioned, "a.vert")); }),
              HasSubstr("b.frag has no vertex entry"));
  const Program foreign = another_runtime().load(fragment.module());
  EXPECT_THAT(message_of(ErrorKind::request, [&] { std::ignore = program(positioned, "a.vert").render(foreign); }),
              HasSubstr("another runtime"));
}

TEST_P(Pipelines, AStateThatCannotWorkIsRefusedByName) {
  EXPECT_THAT(refusal(positioned, tinted, {.targets = {{"r32uint"}}}),
              HasSubstr(R"("color" (vec4) cannot go to target 0, because r32uint holds integers)"));
  EXPECT_THAT(refusal(positioned, tinted, {.targets = {{"r32uint", Blend::over()}}}), HasSubstr("cannot be blended"));
  EXPECT_THAT(refusal(positioned, tinted, {.targets = {{"depth32float"}}}), HasSubstr("not a colour format"));
  EXPECT_THAT(refusal(positioned, tinted, {.targets = {{"rgba8unrom"}}}), HasSubstr("rgba8unorm"));
  EXPECT_THAT(refusal(positioned, tinted, {.depth_format = "r32float"}), HasSubstr("neither depth nor stencil"));
  EXPECT_THAT(refusal(positioned, tinted, {.samples = 3}), HasSubstr("1 or 4 samples"));
  EXPECT_THAT(refusal(positioned, tinted, {.line_width = 0}), HasSubstr("line width"));
}

TEST_P(Pipelines, OtherStagesAreRefusedByName) {
  const std::string message = message_of(ErrorKind::unsupported, [&] {
    std::ignore = program("layout(points) in; layout(points, max_vertices = 1) out; void main() {}", "c.geom").render();
  });
  EXPECT_THAT(message, ::testing::ContainsRegex("c.geom.*[gG]eometry"));
}

TEST_P(Pipelines, AnEntryBuildsByItself) {
  const Program vertex = program(painted_vertices, "a.vert");
  EXPECT_NO_THROW(vertex.build(vertex.manifest().entries[0]));
  const Program fragment = program(R"(
    struct Light { vec3 direction; float power[2]; };
    layout(location = 1) in Light light;
    layout(location = 5, component = 1) flat in uvec2 ids;
    layout(location = 6) in mat2 turn;
    layout(location = 2) out ivec2 result;
    void main() { result = ivec2(turn * vec2(ids) * light.power[1]); })",
                                   "b.frag");
  EXPECT_NO_THROW(fragment.build(fragment.manifest().entries[0]));
}

SPRY_ON_EACH_DEVICE(Pipelines);

}  // namespace
}  // namespace spry::testing
