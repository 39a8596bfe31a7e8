// `spry render`, on each device.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "common/shell.hpp"
#include "common/tested_devices.hpp"

namespace spry::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

class RenderCommand : public InShell, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    scratch.write("uv.frag", R"(#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec2 color;
layout(location = 2) out uint id;
void main() { color = uv; id = 7 + uint(gl_FragCoord.x); })");
    scratch.write("mesh.vert", R"(#version 450
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 paint;
layout(location = 0) out vec4 shade;
void main() { gl_Position = vec4(position, 1); gl_PointSize = 1; shade = paint; })");
    scratch.write("mesh.frag", R"(#version 450
layout(location = 0) in vec4 shade;
layout(location = 0) out vec4 color;
void main() { color = shade; })");
    SPRY_NEEDS_DEVICE(GetParam());
  }

  [[nodiscard]] Outcome render(const std::string& arguments) const {
    return shell("spry render --device " + GetParam() + " " + arguments);
  }
  /// The numbers of one name, in a flat list.
  [[nodiscard]] std::vector<double> numbers(const std::string& arguments, const std::string& name = "@0") const {
    const Outcome outcome = render(arguments + " --json --print " + name);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    std::vector<double> flat;
    const std::function<void(const Json&)> add = [&](const Json& part) {
      if (part.is_number()) return flat.push_back(part);
      for (const Json& inner : part) add(inner);
    };
    if (outcome.status == 0) add(Json::parse(outcome.out)["values"][name]);
    return flat;
  }
  [[nodiscard]] std::string refusal(const std::string& arguments, int status = 2) const {
    const Outcome outcome = render(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return outcome.err;
  }

  using Numbers = std::vector<double>;
  /// A near red triangle that is wound clockwise, then a far green one that is not. Each covers the picture.
  const std::string two_layers =
      "mesh.vert mesh.frag --size 1x1 --format rgba16float "
      "position=[[-1,-1,0.25],[3,-1,0.25],[-1,3,0.25],[-1,-1,0.5],[-1,3,0.5],[3,-1,0.5]] "
      "paint=[[1,0,0,1],[1,0,0,1],[1,0,0,1],[0,1,0,0.5],[0,1,0,0.5],[0,1,0,0.5]] ";
};

TEST_P(RenderCommand, EachOutputHasATargetThatCanBeSavedAndExpected) {
  ASSERT_EQ(render("uv.frag --size 2x1 -o uv.json --save id=id.csv").status, 0);
  EXPECT_EQ(Json::parse(scratch.read("uv.json")), Json::parse("[[[0.25, 0.5], [0.75, 0.5]]]"));
  EXPECT_EQ(scratch.read("id.csv"), "7,8\n");
  ASSERT_EQ(render("uv.frag --size 5x3 -o uv.png").status, 0);
  EXPECT_EQ(render("uv.frag --size 5x3 --expect color=uv.png").status, 0);
  EXPECT_THAT(render("uv.frag --size 2x1 --expect @2=[[7,9]]").out, HasSubstr("@2[0][1] is 8, but 9 was expected"));
}

TEST_P(RenderCommand, JsonHasATimeForEachRepeat) {
  const Json json = Json::parse(render("uv.frag --size 4x4 --repeat 3 --json").out);
  EXPECT_EQ(json["dispatch_ms"].size(), 3U);
  EXPECT_GT(json["compile_ms"], 0);
  EXPECT_THAT(json["device"].get<std::string>(), ::testing::StartsWith(GetParam()));
}

TEST_P(RenderCommand, StateOptionsChangeWhatIsSeen) {
  EXPECT_EQ(numbers(two_layers), (Numbers{0, 1, 0, 0.5}));
  EXPECT_EQ(numbers(two_layers + "--depth"), (Numbers{1, 0, 0, 1}));
  EXPECT_EQ(numbers(two_layers + "--depth-compare greater", "@depth"), (Numbers{0.5}));
  EXPECT_EQ(numbers(two_layers + "--blend alpha"), (Numbers{0.5, 0.5, 0, 1}));
  EXPECT_EQ(numbers(two_layers + "--cull front"), (Numbers{1, 0, 0, 1}));
  EXPECT_EQ(numbers(two_layers + "--cull back --front-face cw"), (Numbers{1, 0, 0, 1}));
  EXPECT_EQ(numbers(two_layers + "--count 0 --clear 0,0,1"), (Numbers{0, 0, 1, 1}));
  EXPECT_EQ(numbers(two_layers + "indices=[[3,4,5],[0,1,2]]"), (Numbers{1, 0, 0, 1}));
}

TEST_P(RenderCommand, VerticesComeFromFilesForEachVertexOrInstance) {
  scratch.write("half.csv", "x,y,z\n0,-9,0\n0,9,0\n-9,0,0\n");
  EXPECT_EQ(numbers("mesh.vert mesh.frag position=half.csv paint=[[1,0,0,1],[0,1,0,1]] --per-instance paint --size 1x1 "
                    "--samples 4 --blend additive --format color=rgba16float"),
            (Numbers{0.5, 0.5, 0, 1}));
}

TEST_P(RenderCommand, OneHlslFileHoldsBothStages) {
  scratch.write("both.hlsl", R"(struct In { float2 place : POSITION; };
float4 corner(In input) : SV_Position { return float4(input.place, 0, 1); }
float4 paint() : SV_Target { return float4(0, 1, 1, 1); })");
  EXPECT_EQ(numbers("both.hlsl --vertex-entry corner --entry paint place=[-1,-1,3,-1,-1,3] --size 1x1"),
            (Numbers{0, 1, 1, 1}));
}

TEST_P(RenderCommand, AShadertoyShaderHasYUpAndVariablesThatStartAsZero) {
  scratch.write("toy.glsl", R"(#define T iTime
#define bitCount(x) 0.
float fma(float a, float b, float c) { return a * b + c; }
float noise2(vec2 buffer) { return fma(buffer.y, 1., bitCount(1)); }
void mainImage(out vec4 O, vec2 U) {
  for (float i; i < 2.; i++) O.r += T;
  O.g = noise2(U / iResolution.xy) + dFdy(gl_FragCoord.y);
  O.b = float(iFrame) + iMouse.x;
} // No line end follows.)");
  EXPECT_EQ(numbers("toy.glsl iTime=1.5 --size 1x2 --format rgba32float"), (Numbers{3, 1.75, 0, 0, 3, 1.25, 0, 0}));
}

TEST_P(RenderCommand, AShadertoyChannelIsUprightAndRepeats) {
  scratch.write("toy.frag", R"(void mainImage(out vec4 color, in vec2 place) {
  color = texture(iChannel1, place / iChannelResolution[1].xy + 3.0);
})");
  ASSERT_EQ(render("uv.frag --size 2x2 -o uv.png").status, 0);
  EXPECT_EQ(render("toy.frag iChannel1=uv.png --size 2x2 --expect @0=uv.png").status, 0);
  EXPECT_EQ(render("toy.frag iChannel1=uv.png,flip=false --size 2x2 --expect @0=uv.png").status, 1);
  ASSERT_EQ(render("uv.frag --size 2x2 --format color=rgba16float --save color=uv.npy").status, 0);
  const Numbers upright = numbers("toy.frag iChannel1=uv.npy,format=rgba8unorm --size 2x2");
  ASSERT_EQ(upright.size(), 16U);
  EXPECT_NEAR(upright[1], 0.25, 0.01);
  EXPECT_NEAR(upright[9], 0.75, 0.01);
}

TEST_P(RenderCommand, AShadertoyShaderKeepsItsAlphaInAFloatTargetAndItsPictureIsOpaque) {
  scratch.write("toy.glsl", "void mainImage(out vec4 o, vec2 f) { o = vec4(-1, 2, 1, 0.25); }");
  EXPECT_EQ(numbers("toy.glsl --size 1x1 --format rgba16float"), (Numbers{-1, 2, 1, 0.25}));
  EXPECT_EQ(numbers("toy.glsl --size 1x1"), (Numbers{0, 1, 1, 1}));
  ASSERT_EQ(render("toy.glsl --size 1x1 -o o.png --save @0=o.json").status, 0);
  EXPECT_EQ(scratch.read("o.json"), "[[[-1.0, 2.0, 1.0, 0.25]]]\n");
  EXPECT_EQ(render("toy.glsl --size 1x1 --expect @0=o.png").status, 0);
}

TEST_P(RenderCommand, AShadertoyShaderIsGlslEsAndItsUnboundChannelsAreBlack) {
  scratch.write("toy.glsl", R"(#ifdef GL_ES
precision mediump float;
const float es = 1.;
#endif
void mainImage(out vec4 o, vec2 f) {
  o = texture(iChannel0, f) + texture(iChannel1, f.xyy) + texture(iChannel2, f.xyy);
  o.r += es + f.x * 4097. - 2048.;
})");
  EXPECT_EQ(numbers("toy.glsl -D iChannel1Type=samplerCube -D iChannel2Type=sampler3D --size 1x1 --format rgba32float"),
            (Numbers{1.5, 0, 0, 3}));
}

TEST_P(RenderCommand, ASixteenBitPictureIsDrawnInSixteenBits) {
  scratch.write("toy.glsl", "void mainImage(out vec4 o, vec2 f) { o = texelFetch(iChannel0, ivec2(f), 0); }");
  ASSERT_EQ(render("uv.frag --size 3x1 -o in.png,bits=16").err, "");
  ASSERT_EQ(render("toy.glsl iChannel0=in.png --size 3x1 -o out.png").err, "");
  EXPECT_NEAR(numbers("toy.glsl iChannel0=out.png --size 1x1 --format rgba32float").at(0), 1.0 / 6, 2e-5);
}

TEST_P(RenderCommand, AShadertoyErrorIsAtTheAuthorsLine) {
  scratch.write("toy.glsl", "void mainImage(out vec4 color, in vec2 place) {\n  color = vec4(iTme);\n}\n");
  EXPECT_THAT(refusal("toy.glsl --size 1x1 -o out.png", 1),
              ::testing::AllOf(HasSubstr("toy.glsl:2: 'iTme'"), HasSubstr("2 |   color = vec4(iTme);")));
}

TEST_P(RenderCommand, MistakesAreRefusedByNameAndWriteNothing) {
  scratch.write("grow.geom", "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; void main() {}");
  const std::string rest = " --size 1x1 -o out.png";
  EXPECT_THAT(refusal("uv.frag -o out.png"), HasSubstr("--size WxH"));
  EXPECT_THAT(refusal("uv.frag --size 1x1"), HasSubstr("-o FILE"));
  EXPECT_THAT(refusal("uv.frag --size 0x1 -o out.png"), HasSubstr("--size"));
  EXPECT_THAT(refusal("uv.frag --size 1000000x1 -o out.png"), HasSubstr("1000000"));
  EXPECT_THAT(refusal("uv.frag --cull rear" + rest), HasSubstr("--cull cannot be \"rear\"; choose one of none"));
  EXPECT_THAT(refusal("uv.frag --format r8unorm" + rest), HasSubstr("\"id\" (uint) cannot go to target 2"));
  EXPECT_THAT(refusal("mesh.frag mesh.vert" + rest), HasSubstr("mesh.vert has no fragment entry"));
  EXPECT_THAT(refusal("mesh.frag" + rest), HasSubstr("mesh.frag reads \"shade\" (vec4) at location 0"));
  EXPECT_THAT(refusal("mesh.vert grow.geom mesh.frag" + rest), HasSubstr("grow.geom is a geometry shader"));
  EXPECT_THAT(refusal("mesh.vert mesh.frag postion=[0,0,0]" + rest), HasSubstr("did you mean \"position\"?"));
  EXPECT_THAT(refusal("mesh.vert mesh.frag position=[0,0,0]" + rest), HasSubstr("vertex input \"paint\" (vec4)"));
  EXPECT_THAT(refusal(two_layers + "--count 9 -o out.png"), HasSubstr("position has only 6"));
  EXPECT_THAT(refusal(two_layers + "--depth --samples 4 --print @depth"), HasSubstr("@depth cannot be read"));
  EXPECT_FALSE(std::filesystem::exists(scratch.folder() / "out.png"));
}

INSTANTIATE_TEST_SUITE_P(, RenderCommand, ::testing::Values("cpu", "vulkan", "webgpu"),
                         [](const ::testing::TestParamInfo<std::string>& device) { return device.param; });

}  // namespace
}  // namespace spry::testing
