// Shaders, descriptors and dispatches in both syntaxes.
#include <fmt/format.h>

#include "amber/scripts.hpp"

namespace spry::testing {
namespace {

class Dispatches : public Scripts {};
SPRY_ON_EACH_DEVICE(Dispatches);

const std::string out_buffer = "BUFFER out DATA_TYPE int32 SIZE 4 FILL 0\n";
const std::string out_block = "layout(binding = 0) buffer Out { int v[]; };\n";
const std::string bind_out = bound("out", "storage", 0);
const std::string run_attached = "PIPELINE compute p\nATTACH s" + bind_out + "\nEND\nRUN p 1 1 1\n";

TEST_P(Dispatches, RepeatsAndDerivedPipelinesShareBuffers) {
  const std::string script = out_buffer +
                             "BUFFER one DATA_TYPE int32 DATA 1 END\nBUFFER ten DATA_TYPE int32 DATA 10 END\n" +
                             dispatch(out_block +
                                          "layout(push_constant) uniform P { int step; int unset; };"
                                          "void main() { v[gl_WorkGroupID.y] += step + unset; }",
                                      bind_out + "\nBIND BUFFER one AS push_constant") +
                             "DERIVE_PIPELINE q FROM p\nBIND BUFFER ten AS push_constant\nEND\n"
                             "REPEAT 3\nRUN TIMED_EXECUTION q 1 2 1\n";
  EXPECT_EQ(amber(script + "END\nEXPECT out IDX 0 EQ 31 30 0"), "pass");
  EXPECT_THAT(amber(script + "EXPECT out IDX 4 LT 30\nEND"), HasSubstr("in repeat 3 of 3, out at byte 4"));
}

TEST_P(Dispatches, ConstantsAreBitsOfTheShadersOwnType) {
  EXPECT_EQ(
      amber(out_buffer +
            dispatch(out_block + "layout(constant_id = 1) const int i = 0; layout(constant_id = 2) const float f = 0;"
                                 "layout(constant_id = 3) const bool b = false;"
                                 "void main() { v[0] = i; v[1] = int(f * 2); v[2] = int(b); }",
                     "SPECIALIZE 1 AS uint32 0xffffffff SPECIALIZE 2 AS float 1.5 SPECIALIZE 3 AS int32 1 "
                     "SPECIALIZE 9 AS int32 1\nSHADER_OPTIMIZATION s\n--merge-return\nEND" +
                         bind_out) +
            "EXPECT out IDX 0 EQ -1 3 1"),
      "pass");
}

TEST_P(Dispatches, OffsetsAndRangesApplyToEachDescriptorOfAnArray) {
  EXPECT_EQ(amber(out_buffer + "BUFFER n DATA_TYPE int32 SIZE 256 SERIES_FROM 0 INC_BY 1\n" +
                  dispatch(out_block + "layout(set = 2, binding = 1) buffer In { int n[]; } a[2];"
                                       "void main() { v[0] = a[0].n[0]; v[1] = a[1].n[0]; v[2] = a[0].n.length();"
                                       "v[3] = a[1].n.length(); }",
                           bind_out + bound("n", "uniform", 7) +
                               "\nBIND BUFFER_ARRAY n n AS storage_dynamic DESCRIPTOR_SET 2 BINDING 1 OFFSET 0 256 "
                               "DESCRIPTOR_OFFSET 256 512 DESCRIPTOR_RANGE 20 -1") +
                  "EXPECT out IDX 0 EQ 64 192 5 64"),
            "pass");
}

TEST_P(Dispatches, OneBufferServesAsAnImageAndThenAsStorage) {
  EXPECT_EQ(
      amber("IMAGE out DATA_TYPE int32 DIM_2D WIDTH 2 HEIGHT 2 SERIES_FROM 1 INC_BY 1\n"
            "BUFFER t DATA_TYPE R8G8_UINT DATA 1 2 3 40 END\n" +
            dispatch("layout(binding = 0, r32i) uniform iimage2D m; layout(binding = 1) uniform usamplerBuffer t;"
                     "void main() { imageStore(m, ivec2(0, 1), imageLoad(m, ivec2(1, 0)) + int(texelFetch(t, 1).g)); }",
                     bound("out", "storage_image", 0) + bound("t", "uniform_texel_buffer", 1)) +
            "SHADER compute twice GLSL\n#version 450\n" + out_block +
            "void main() { v[2] *= 2; }\nEND\n"
            "PIPELINE compute q\nATTACH twice" +
            bind_out + "\nEND\nRUN q 1 1 1\nEXPECT out IDX 0 EQ 1 2 84 4"),
      "pass");
}

TEST_P(Dispatches, SamplersTakeAmbersDefaults) {
  EXPECT_EQ(
      amber(out_buffer +
            "IMAGE m FORMAT R32_SFLOAT DIM_2D WIDTH 2 HEIGHT 1 DATA 10 20 END\nSAMPLER plain\n"
            "SAMPLER edged ADDRESS_MODE_U clamp_to_border BORDER_COLOR float_opaque_white\n" +
            dispatch(out_block + "layout(binding = 1) uniform sampler2D both; layout(binding = 2) uniform texture2D m;"
                                 "layout(binding = 3) uniform sampler s[2]; const vec2 at = vec2(1.4, 0.5);"
                                 "void main() { v[0] = int(textureLod(both, at, 0).r);"
                                 "v[1] = int(textureLod(sampler2D(m, s[1]), at, 0).r); }",
                     bind_out + bound("m", "combined_image_sampler SAMPLER plain", 1) + bound("m", "sampled_image", 2) +
                         "\nBIND SAMPLER_ARRAY plain edged DESCRIPTOR_SET 0 BINDING 3") +
            "EXPECT out IDX 0 EQ 10 1"),
      "pass");
}

TEST_P(Dispatches, NarrowFormatsReadTheSameWhetherOrNotTheDeviceHasThem) {
  const std::array<std::string, 2> cases[] = {
      {"R8_SRGB DIM_2D WIDTH 2 HEIGHT 1 DATA 0 188", "50 0 0 100"},
      {"B8G8R8_SNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 1 2 3 127 0 -127", "-100 0 100 100"}};
  for (const auto& [image, color] : cases) {
    if (GetParam() == "webgpu" && image.starts_with("B8G8R8")) GTEST_SKIP() << "WebGPU has no bgra8snorm";
    EXPECT_EQ(
        amber(
            "BUFFER out DATA_TYPE int32 SIZE 8 FILL 9\nSAMPLER x\nIMAGE m FORMAT " + image + " END\n" +
            dispatch(
                "layout(binding = 0) buffer Out { ivec4 a, b; }; layout(binding = 1) uniform sampler2D m;"
                "layout(binding = 2) uniform samplerBuffer t; void main() {"
                "a = ivec4(round(100 * texelFetch(m, ivec2(1, 0), 0))); b = ivec4(round(100 * texelFetch(t, 1))); }",
                bind_out + bound("m", "combined_image_sampler SAMPLER x", 1) + bound("m", "uniform_texel_buffer", 2)) +
            "EXPECT out IDX 0 EQ " + color + " " + color),
        "pass");
  }
}

TEST_P(Dispatches, ShadersComeInEveryFormat) {
  const Module module = Module::from_source("#version 450\n" + out_block + "void main() { v[0] = 5; }", "a.comp");
  const std::span bytes = std::as_bytes(std::span(module.words()));
  scratch.write("s.spv", {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  scratch.write("s.comp", "#version 450\n" + out_block + "void main() { v[0] = 5; }");
  const std::string hlsl =
      "VIRTUAL_FILE \"lib/five.hlsl\"\nstatic const int five = 5;\nEND\nVIRTUAL_FILE lib/s.hlsl\n#include "
      "\"five.hlsl\"\n"
      "[[vk::binding(0)]] RWStructuredBuffer<int> v;\n[numthreads(1, 1, 1)] void main() { v[0] = five; }\nEND\n"
      "SHADER compute s HLSL VIRTUAL_FILE ./lib/s.hlsl\n";
  const std::string shaders[] = {
      "SHADER compute s SPIRV-BIN FILE s.spv\n",
      "SHADER compute s GLSL FILE s.comp\n",
      "SHADER compute s GLSL\n#version 450\n" + out_block + "// Not the END\nvoid main() { v[0] = 5; } END\n",
      "SHADER compute s SPIRV-ASM\n" + module.disassemble() + "END\n",
      fmt::format("SHADER compute s SPIRV-HEX\n{:#04x}\nEND\n",
                  fmt::join(std::span(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()), " ")),
      "SHADER compute s GLSL\n#version 310 es\n" + out_block +
          "#define END_VALUE 5\nvoid main() { v[0] =\nEND_VALUE; }\n  END # s\n",
      hlsl,
  };
  for (const std::string& shader : shaders) {
    EXPECT_EQ(amber(out_buffer + shader + run_attached + "EXPECT out IDX 0 EQ 5"), "pass") << shader.substr(0, 40);
  }
}

TEST_P(Dispatches, TheTargetIsTheShadersThenTheOptionsThenOneThatWorks) {
  const auto script = [](const std::string& target) {
    return out_buffer + "SHADER compute s GLSL " + target +
           "\n#version 450\n#extension GL_KHR_shader_subgroup_basic : require\n" + out_block +
           "void main() { v[0] = int(subgroupElect()); }\nEND\n" + run_attached + "EXPECT out IDX 0 EQ 1";
  };
  EXPECT_EQ(amber(script("")), "pass");
  EXPECT_THAT(amber(script(""), {.target = "spv1.0"}), AllOf(StartsWith("fail t:7: "), HasSubstr("SPIR-V 1.3")));
  EXPECT_EQ(amber(script("TARGET_ENV vulkan1.1"), {.target = "spv1.0"}), "pass");
}

TEST_P(Dispatches, AShadersFaultIsShownAtItsLineInTheScript) {
  EXPECT_THAT(amber(dispatch("void main() {\n  nothing();\n}", "")),
              AllOf(StartsWith("fail t:5: "), HasSubstr("    5 |   nothing();")));
  EXPECT_THAT(
      amber("SHADER compute s SPIRV-ASM\nOpCapability Shader\nOpNonsense\nEND\nPIPELINE compute p\nATTACH s\nEND"),
      StartsWith("fail t:4:"));
  EXPECT_THAT(amber(dispatch(out_block + "void main() { v[0] = 1; }", "")),
              StartsWith("fail t:10: the shader uses Out at set 0, binding 0, but the script binds nothing there"));
}

TEST_P(Dispatches, SubgroupsHaveTheRequiredSize) {
  if (GetParam() == "webgpu") GTEST_SKIP() << "WebGPU cannot require a subgroup size";
  EXPECT_EQ(
      amber("DEVICE_FEATURE SubgroupSizeControl.subgroupSizeControl\nDEVICE_FEATURE "
            "SubgroupSizeControl.computeFullSubgroups\n" +
            out_buffer +
            dispatch("#extension GL_KHR_shader_subgroup_basic : require\nlayout(local_size_x = 119) in;" + out_block +
                         "void main() { if (gl_LocalInvocationIndex == 0) v[0] = int(gl_SubgroupSize); }",
                     bind_out + "\nSUBGROUP s\nREQUIRED_SIZE MAX\nFULLY_POPULATED on\nEND") +
            fmt::format("EXPECT out IDX 0 EQ {}", runtime().device().limits.max_subgroup_size)),
      "pass");
}

TEST_P(Dispatches, ASharedIntegerCanStartAtZero) {
  EXPECT_EQ(amber(out_buffer +
                  dispatch("#extension GL_EXT_null_initializer : require\nshared int n = {};" + out_block +
                               "void main() { v[0] = atomicAdd(n, 1) + 7; }",
                           bind_out) +
                  "EXPECT out IDX 0 EQ 7"),
            "pass");
}

TEST_P(Dispatches, SubgroupsReconvergeWhereTheShaderAsksForIt) {
  const std::string outcome = amber(
      out_buffer +
      dispatch(
          "#extension GL_KHR_shader_subgroup_basic : require\n"
          "#extension GL_EXT_subgroup_uniform_control_flow : require\nlayout(local_size_x = 4) in;" +
              out_block +
              "void main() [[subgroup_uniform_control_flow]] { if (gl_SubgroupInvocationID == 1) atomicAdd(v[1], 1);"
              "else atomicAdd(v[2], 1); if (subgroupElect()) atomicAdd(v[0], 1); }",
          bind_out) +
      "EXPECT out IDX 0 EQ 1 1 3");
  const auto has = [&](const char* feature) { return std::ranges::count(runtime().device().features, feature) != 0; };
  EXPECT_THAT(
      outcome,
      StartsWith(has("shaderSubgroupUniformControlFlow") || has("shaderMaximalReconvergence") ? "pass" : "skip"));
}

TEST_P(Dispatches, VkScriptChangesItsBuffersBetweenDispatches) {
  const std::string script = R"([comment]
Anything, even an open " quote.
[require]
VK_KHR_storage_buffer_storage_class
fence_timeout 2000
[compute shader]
#version 450
layout(set = 1, binding = 2) buffer Out { vec3 v[]; };
layout(binding = 3) uniform U { mat2 m; };
layout(push_constant) uniform P { float a; int b; };
void main() { v[0] += vec3(m[1].y, a * b, v.length()); }
[test]
ssbo 1:2 3
uniform ubo 3 mat2 0 1 2 3 4
uniform float 0 0.5
uniform int 4 4
compute entrypoint main
compute 1 1 1
probe ssbo vec3 1:2 0 == 4 2 3
ssbo 1:2 subdata vec3 48 7 8 9
uniform int 4 \
  10
compute 1 1 1
tolerance 0.5, 1%, 0.5, 0
)";
  EXPECT_EQ(vk(script + "probe ssbo vec3 1:2 0 ~= 8 7.05 7.5\nprobe ssbo vec3 1:2 48 >= 7 8 9"), "pass");
  EXPECT_THAT(vk(script + "probe ssbo vec3 1:2 0 == 8 7.05 7"),
              StartsWith("fail t:25: binding 1:2 at byte 4: expected 7.05, got 7"));
  EXPECT_THAT(vk(script + "probe ssbo int 1:2 0 == 1"), StartsWith("fail t:25: binding 1:2 holds vec3, not int"));
}

}  // namespace
}  // namespace spry::testing
