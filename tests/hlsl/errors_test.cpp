// What is refused, what the messages and findings name, and the use of dxc.
#include "common/errors.hpp"
#include "common/scratch.hpp"
#include "hlsl/hlsl.hpp"

namespace spry::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

struct Refusal {
  std::string declarations;
  std::string body;
  std::string message;
};

/// Both parts are on line 2.
std::string refusal_of(const Refusal& refusal, ErrorKind kind) {
  const std::string source = fmt::format("RWStructuredBuffer<float> v;\n{} [numthreads(1, 1, 1)] void main() {{ {} }}",
                                         refusal.declarations, refusal.body);
  return message_of(kind, [&] { Module::from_source(source, "a.hlsl").validate(); });
}

TEST_F(Hlsl, WhatOnlyDxcCompilesIsNamed) {
  for (const Refusal& each : std::vector<Refusal>{
           {"template <typename T> T same(T x) { return x; }", "", "a template, of HLSL 2021,"},
           {"struct S { float x; S operator+(S o) { return o; } };", "", "operator overloading, of HLSL 2021,"},
           {"struct S { uint low : 4; };", "", "a bitfield, of HLSL 2021,"},
           {"", "v[0] = WaveMatch(1).x;", "WaveMatch"},
           {"", "RayQuery<0> query;", "RayQuery"},
           {"", "v[0] = vk::RawBufferLoad<float>(0);", "vk::RawBufferLoad"},
           {"RasterizerOrderedBuffer<float> b;", "", "RasterizerOrderedBuffer"},
           {"Texture2D t;", "uint status; t.Load(0, 0, status);", "the status of Load"},
       }) {
    EXPECT_THAT(refusal_of(each, ErrorKind::unsupported),
                AllOf(StartsWith("a.hlsl:2: "), HasSubstr(each.message + " needs dxc")));
  }
  EXPECT_THAT(
      refusal_of({"RWStructuredBuffer<float> w;", "RWStructuredBuffer<float> x = v; if (v[0] > 0) x = w; x[0] = 1;"},
                 ErrorKind::unsupported),
      AllOf(StartsWith("a.hlsl:2: "), HasSubstr("only be told while running")));
}

TEST_F(Hlsl, MistakesAreNamedWithTheirLine) {
  for (const Refusal& each : std::vector<Refusal>{
           {"", "v[0] = missing;", "\"missing\" is not declared"},
           {"", "flaot x;", "no type \"flaot\""},
           {"", "v[0] = 1 v[1] = 2;", "expected \";\""},
           {"", "float3 x = float2(1, 2);", "cannot convert float2 to float3"},
           {"", "float3 x = float3(1, 2);", "takes 3 numbers, but 2"},
           {"", "float2 x = 0; x.xx = 1;", "cannot be assigned to"},
           {"", "float2 x = 0; x.z;", "no member \"z\""},
           {"", "float x[2]; x[2] = 0;", "the index 2 is outside"},
           {"", "float x[(int)v[0]];", "must be a constant"},
           {"", "v[0] = v[1] & 1;", "& takes integers"},
           {"", "if (float2(1, 2) > v[0]) return;", "use any() or all()"},
           {"", "v[0] = sin(1, 2);", "sin takes 1 argument, not 2"},
           {"", "InterlockedAdd(v[0], 1);", "not on a float"},
           {"", "int x = 0; InterlockedAdd(x, 1);", "groupshared variable or"},
           {"[WaveSize(12)]", "", "powers of two"},
           {"", "discard;", "only a pixel shader"},
           {"", "v[0] = ddx(v[1]);", "takes derivatives"},
           {"", "break;", "not inside a loop"},
           {"float u;", "u = 1;", "cannot be assigned to"},
           {"StructuredBuffer<float> r;", "r[0] = 1;", "cannot be assigned to"},
           {"int f(int x) { return f(x); }", "f(1);", "no recursion"},
           {"void f(out int x) { x = 1; }", "f(1);", "must be a variable"},
           {"cbuffer C { float4 a : packoffset(c0); float b : packoffset(c0.y); };", "", "b overlaps a"},
           {"cbuffer C { float3 a : packoffset(c0.z); };", "", "cannot start at byte 8"},
           {"[[vk::image_format(\"rgba9\")]] RWTexture2D<float4> t;", "", "no image format \"rgba9\""},
           {"#include \"absent.h\"\n", "", "cannot find the included file \"absent.h\""},
       }) {
    EXPECT_THAT(refusal_of(each, ErrorKind::program),
                AllOf(StartsWith("a.hlsl:2: "), HasSubstr(each.message), HasSubstr("\n    2 | ")));
  }
}

TEST_F(Hlsl, FindingsNameTheLinesOfIncludesAndAGuardedIndexIsNone) {
  const Scratch scratch;
  const auto file = scratch.write("a.hlsl", R"(RWStructuredBuffer<float> v;
    #include "put.h"
    [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { if (i < 1 && v[i] == 0) put(9); })");
  for (const std::uint32_t line : {2, 3}) {
    const auto header = scratch.write("put.h", "void put(uint i) {" + std::string(line - 1, '\n') + "v[i] = 1; }");
    const Runtime runtime = cpu();
    runtime.load(file, {.check = true}).compute().run({{"v", std::vector<float>(1)}}, groups(1)).wait();
    const std::vector<Finding> findings = runtime.findings();
    ASSERT_EQ(findings.size(), 1);
    EXPECT_EQ(findings[0].at.file, header.string());
    EXPECT_EQ(findings[0].at.line, line);
    EXPECT_EQ(findings[0].element, "v[9]");
  }
}

TEST_F(Hlsl, FindingsNameVariablesAndWhatDirect3DDefinesIsNone) {
  const Runtime runtime = cpu();
  const Module module = Module::from_source(R"(RWStructuredBuffer<float> v; float at(uint i) { return v[i]; }
    [numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) {
      float table[2] = {1, 2}, unset;
      v[0] = (uint)(v[0] - 1) + (i > 0 ? at(9) : 0) + (i > 0 && abs(v[9]) > 0) + all(bool2(i, 1) || i) + 1 / i;
      v[1] = table[i + 2];
      v[2] = unset; })",
                                            "a.hlsl", {.check = true});
  runtime.load(module).compute().run({{"v", std::vector<float>(3)}}, groups(1)).wait();
  const std::vector<Finding> findings = runtime.findings();
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].at.line, 5);
  EXPECT_EQ(findings[0].element, "table[2]");
  EXPECT_EQ(findings[1].at.line, 6);
  EXPECT_EQ(findings[1].element, "unset");
}

/// There is no package of dxc to test with, so a script stands in. It takes only HLSL 2018, and gives a prepared
/// module.
TEST_F(Hlsl, DxcIsUsedWhereItIsOnThePath) {
  const Scratch scratch;
  const Module prepared = Module::from_source(R"(OpCapability Shader OpMemoryModel Logical GLSL450
      OpEntryPoint Fragment %main "paint" %tint OpExecutionMode %main OriginUpperLeft OpName %tint "in.var.Color1"
      OpDecorate %tint Location 0 OpDecorate %a DescriptorSet 0 OpDecorate %a Binding 0 OpDecorate %b DescriptorSet 0 OpDecorate %b Binding 0
      %void = OpTypeVoid %function = OpTypeFunction %void %float = OpTypeFloat 32 %input = OpTypePointer Input %float
      %sampler = OpTypeSampler %bound = OpTypePointer UniformConstant %sampler
      %tint = OpVariable %input Input %a = OpVariable %bound UniformConstant %b = OpVariable %bound UniformConstant
      %main = OpFunction %void None %function %start = OpLabel OpReturn OpFunctionEnd)",
                                              "a.spvasm");
  scratch.write("prepared.spv", {reinterpret_cast<const char*>(prepared.words().data()), prepared.words().size() * 4});
  const auto script = scratch.write("dxc", fmt::format(R"(#!/bin/sh
      echo "$@" > '{0}/arguments'
      case "$*" in *-T\ cs*) echo "$1:3:1: error: no good"; exit 1;; *-HV\ 2018) /bin/cp '{0}/prepared.spv' "$6";; *) exit 1;; esac)",
                                                       scratch.folder().string()));
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  ::setenv("PATH", scratch.folder().c_str(), 1);

  const Module module =
      Module::from_source("float16_t paint() : SV_Target { return 0; }", "my.hlsl",
                          {.defines = {{"N", "4"}}, .include_folders = {"/headers"}, .target = "vulkan1.1"});
  module.validate();
  for (const char* words :
       {"-spirv -T ps_6_", "-E paint", "-fspv-target-env=vulkan1.1 ", "-fvk-use-dx-layout", "-fvk-use-dx-position-w",
        "-fspv-debug=line", "-enable-16bit-types", "-I /headers", "-D N=4"}) {
    EXPECT_THAT(scratch.read("arguments"), HasSubstr(words));
  }
  EXPECT_THAT(module.disassemble(), HasSubstr("paint input at 0 COLOR1"));
  EXPECT_NE(module.manifest().bindings.at(0).binding, module.manifest().bindings.at(1).binding);
  EXPECT_THAT(
      message_of(ErrorKind::program, [] { Module::from_source("[numthreads(1, 1, 1)] void main() {}", "my.hlsl"); }),
      HasSubstr("\nmy.hlsl:3:1: error: no good"));
}

}  // namespace
}  // namespace spry::testing
