// Semantics, system values and the joining of stages, on each device.
#include "common/devices.hpp"
#include "common/errors.hpp"
#include "hlsl/hlsl.hpp"

namespace spry::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class HlslStages : public OnDevice {
 protected:
  HlslStages() { hide_dxc(); }

  /// The numbers of the first pixel. The source has the entries `vs` and `ps`.
  std::vector<float> drawn(const std::string& source, const Geometry& geometry = {}, const Bindings& bindings = {},
                           bool optimises = false) const {
    const auto load = [&](const char* entry) {
      const Module module = Module::from_source(
          "float4 corner(uint i) { return float4((i & 1) * 4.0 - 1, (i & 2) * 2.0 - 1, 0, 1); }\n" + source, "a.hlsl",
          {.entry = entry});
      return runtime().load(optimises ? Module::from_words(module.optimize().words()) : module);
    };
    const Texture target = runtime().texture({.width = 2, .height = 2, .format = "rgba32float"});
    load("vs").render(load("ps"), {.targets = {{.format = "rgba32float"}}}).draw({{{target}}}, bindings, geometry);
    return target.read({.size = {1, 1, 1}});
  }
};
SPRY_ON_EACH_DEVICE(HlslStages);

const std::string many_outputs = R"(
  struct Out { float4 at : SV_Position; float2 pair[2] : TEXCOORD1; float4 tint : COLOR; uint id : ID; bool on : ON; };
  Out vs(uint i : SV_VertexID) { Out o = {corner(i), 1, 2, 3, 4, 5, 6, 7, 8, 9, true}; return o; })";

TEST_P(HlslStages, AreJoinedBySemantic) {
  const std::string source = many_outputs + R"(
    struct In { float unread : ABSENT; bool on : ON; uint id : Id0; nointerpolation float2 tint : color0; };
    float4 ps(In given, nointerpolation float2 second : TEXCOORD2) : SV_Target { return float4(given.tint.y, given.id, second.x, given.on); })";
  for (const bool optimises : {false, true}) EXPECT_THAT(drawn(source, {}, {}, optimises), ElementsAre(6, 9, 3, 1));
}

TEST_P(HlslStages, ShadeEveryPixelAndConvertAsDirect3DDoes) {
  const std::string source = R"(
    float4 vs(uint i : SV_VertexID, out uint rate : SV_ShadingRate) : SV_Position { rate = 5; return corner(i); }
    float4 ps(float4 at : SV_Position, uint rate : SV_ShadingRate) : SV_Target {
      return float4(rate, (uint)(-8 * at.x), (int)(1e20 * at.x) >> 16, f32tof16(0.6 * at.x));
    })";
  EXPECT_THAT(drawn(source), ElementsAre(0, 0, 0x7FFF, 0x34CC));
}

TEST_P(HlslStages, AMissingSemanticIsNamed) {
  EXPECT_THAT(message_of(ErrorKind::request,
                         [&] { drawn(many_outputs + "float4 ps(float4 n : NORMAL) : SV_Target { return n; }"); }),
              HasSubstr("reads \"n\" as NORMAL0"));
}

TEST_P(HlslStages, SystemValuesAreDirect3Ds) {
  const std::string source = R"(
    cbuffer Camera { float w; }; StructuredBuffer<float> extra;
    void vs(uint i : SV_VertexID, uint instance : SV_InstanceID, out float4 at : SV_Position, out uint seen : SEEN) { at = corner(i) * w; seen = instance; }
    float4 ps(uint seen : SEEN, float4 at : SV_Position) : SV_Target { return float4(at.x, at.w, seen, extra[0]); })";
  const Geometry geometry{
      .indices = std::vector<std::uint32_t>{0, 1, 2}, .instances = 1, .base_vertex = 5, .first_instance = 3};
  EXPECT_THAT(drawn(source, geometry, {{"w", 4}, {"extra", std::vector<float>{7}}}), ElementsAre(0.5, 4, 0, 7));
}

TEST_P(HlslStages, ShareAResourceOnlyIfItIsTheSame) {
  const std::string source = R"(
    cbuffer Model : register(b0) { float size; }; cbuffer Paint : register(b0) { float shade; };
    StructuredBuffer<float> offsets, both; float gain;
    float4 vs(uint i : SV_VertexID, out float sum : SUM) : SV_Position { sum = size + offsets[0] + both[0] + gain; return corner(i); }
    float4 ps(nointerpolation float sum : SUM) : SV_Target { return float4(sum, shade, both[1], gain); })";
  EXPECT_THAT(drawn(source, {}, {{"size", 1}, {"shade", 2}, {"offsets", {10}}, {"both", {100, 3}}, {"gain", 4}}),
              ElementsAre(115, 2, 3, 4));
}

TEST_P(HlslStages, ADiscardedPixelStillHelpsItsNeighbours) {
  EXPECT_THAT(drawn(R"(float4 vs(uint i : SV_VertexID) : SV_Position { return corner(i); }
                    float4 ps(float4 at : SV_Position) : SV_Target { clip(1 - at.xy); return float4(ddx(at.x * 3), ddy(at.y * 5), 0, 1); })"),
              ElementsAre(3, 5, 0, 1));
}

TEST_F(Hlsl, OtherStagesCanBeInspected) {
  const std::string source = R"(
    struct Point { float4 at : SV_Position; float2 uv : UV; float cut : SV_ClipDistance; };
    struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float extra : EXTRA; };
    [maxvertexcount(3)] void gs(triangle Point p[3], uint id : SV_PrimitiveID, inout TriangleStream<Point> s) { s.Append(p[id % 3]); s.RestartStrip(); }
    Factors constants(InputPatch<Point, 3> p, OutputPatch<Point, 3> q) { return (Factors)(p[0].uv.x + q[1].uv.y); }
    [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)] [patchconstantfunc("constants")]
    Point hs(InputPatch<Point, 3> p, uint i : SV_OutputControlPointID) { return p[i]; }
    [domain("tri")] Point ds(Factors f, float3 w : SV_DomainLocation, const OutputPatch<Point, 3> p) { Point o = p[0]; o.at *= w.x * f.extra; return o; })";
  for (const auto& [entry, stage] : {std::pair("gs", Stage::geometry),
                                     {"hs", Stage::tessellation_control},
                                     {"ds", Stage::tessellation_evaluation}}) {
    const Module module = Module::from_source(source, "a.hlsl", {.environment = "vulkan1.1", .entry = entry});
    module.validate();
    EXPECT_EQ(module.manifest().entries.at(0).stage, stage);
  }
}

}  // namespace
}  // namespace spry::testing
