// The smaller extensions that need current tools, and the refusal of those that the device lacks.
#include <gmock/gmock.h>

#include <cmath>

#include "check/checked.hpp"
#include "common/errors.hpp"
#include "cpu/current/run_once.hpp"

namespace spry::testing {
namespace {

using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Program load_with(const std::vector<std::string>& extensions, const std::string& glsl, const LoadOptions& options = {},
                  const Runtime& runtime = cpu_runtime()) {
  std::string head = "#version 460\n";
  for (const std::string& name : extensions) head += "#extension GL_" + name + " : require\n";
  return runtime.load_source(head + "#line 1\n" + glsl, "test.comp", options);
}

/// `body` gives `%result` from `%a`, `%b` and `%c`, which are the first three of a buffer's floats.
double compute_from(const std::string& head, const std::string& modes, const std::string& constants,
                    const std::string& body, const std::vector<double>& numbers, const LoadOptions& options = {},
                    const ComputeOptions& how = {}) {
  const std::string text = "OpCapability Shader\n" + head + R"(
OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" %v OpExecutionMode %main LocalSize 1 1 1 )" +
                           modes + R"(
OpDecorate %V Block OpMemberDecorate %V 0 Offset 0 OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 0
%void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %zero = OpConstant %uint 0
%float = OpTypeFloat 32 %vec3 = OpTypeVector %float 3 %V = OpTypeStruct %vec3 %to_V = OpTypePointer StorageBuffer %V
%to_float = OpTypePointer StorageBuffer %float %v = OpVariable %to_V StorageBuffer )" +
                           constants + R"(
%main = OpFunction %void None %action %start = OpLabel %all = OpLoad %V %v
%a = OpCompositeExtract %float %all 0 0 %b = OpCompositeExtract %float %all 0 1 %c = OpCompositeExtract %float %all 0 2 )" +
                           body + R"(
%first = OpAccessChain %to_float %v %zero %zero OpStore %first %result OpReturn OpFunctionEnd)";
  return result_of(cpu_runtime().load_source(text, "test.spvasm", options).compute(how), "@0.0", numbers)[0];
}

TEST(Extensions, Vulkan14IsATargetAndTheNewestEnvironment) {
  const std::string glsl = "layout(binding = 0) buffer B { float v[]; }; void main() { v[0] = 3; }";
  const Program program = load_with({}, glsl, {.environment = "vulkan1.4"});
  EXPECT_EQ(program.manifest().version, "1.6");
  EXPECT_THAT(result_of(program.compute(), "v", zeros(1)), ElementsAre(3));
  EXPECT_THAT(cpu_runtime().device().features, Contains("cooperativeMatrix"));
}

TEST(Extensions, IntegerDotProductsExtendAndSaturate) {
  const Program program = load_with({"EXT_integer_dot_product", "EXT_shader_explicit_arithmetic_types"}, R"(
layout(binding = 0) buffer V { int64_t v[]; };
void main() {
  uint a = uint(v[0]), b = uint(v[1]);
  int most = int(v[2]);
  v[0] = dotPacked4x8EXT(a, b);
  v[1] = dotPacked4x8EXT(int(a), int(b));
  v[2] = dotPacked4x8EXT(int(a), b);
  v[3] = dotPacked4x8EXT(a, int(b));
  v[4] = dotEXT(unpack8(int(a)), unpack8(b));
  v[5] = dotEXT(unpack16(int(a)), unpack16(int(b)));
  v[6] = dotEXT(i64vec2(most, 1), i64vec2(most, -3));
  v[7] = dotPacked4x8AccSatEXT(a, b, uint(most) * 2u);
  v[8] = dotPacked4x8AccSatEXT(int(a), int(a), most);
  v[9] = dotAccSatEXT(unpack8(int(a)), unpack8(b), -most);
  v[10] = dotAccSatEXT(ivec3(a, 2, 3), ivec3(0, 5, -7), most);
})");
  // The bytes are 255, 2, 128, 4 and 3, 254, 5, 1; with signs, -1, 2, -128, 4 and 3, -2, 5, 1.
  EXPECT_THAT(
      result_of<std::int64_t>(program.compute(), "v", {0x048002FF, 0x0105FE03, INT32_MAX, 0, 0, 0, 0, 0, 0, 0, 0}),
      ElementsAre(765 + 508 + 640 + 4, -3 - 4 - 640 + 4, -3 + 508 - 640 + 4, 765 - 4 + 640 + 4, -131,
                  0x02FF * -509 + 0x0480 * 0x0105, std::int64_t{INT32_MAX} * INT32_MAX - 3, UINT32_MAX, INT32_MAX,
                  INT32_MIN, INT32_MAX - 11));
}

TEST(Extensions, HalvesHaveTheElementaryFunctions) {
  const std::pair<const char*, double> functions[] = {{"exp(x)", std::exp(0.75)},
                                                      {"log(x)", std::log(0.75)},
                                                      {"sin(x)", std::sin(0.75)},
                                                      {"acos(x)", std::acos(0.75)},
                                                      {"tanh(x)", std::tanh(0.75)},
                                                      {"pow(x, x)", std::pow(0.75, 0.75)},
                                                      {"atan(x, -x)", std::atan2(1, -1)},
                                                      {"inversesqrt(x)", 1 / std::sqrt(0.75)},
                                                      {"length(f16vec2(x, 1))", 1.25},
                                                      {"ldexp(x, 1)", 1.5},
                                                      {"float16_t(x)", 0.75}};
  std::string glsl = "layout(binding = 0) buffer V { float16_t v[]; }; void main() { float16_t x = v[0]; int i = 0;";
  for (const auto& [call, expected] : functions) glsl += fmt::format("v[i++] = {};", call);
  const Program program = load_with({"EXT_shader_explicit_arithmetic_types"}, glsl + "}");
  const std::vector<double> results = result_of(program.compute(), "v", std::vector(std::size(functions), 0.75));
  for (std::size_t i = 0; i < results.size(); ++i)
    EXPECT_THAT(results[i], DoubleNear(functions[i].second, std::abs(functions[i].second) / 1024))
        << functions[i].first;
}

TEST(Extensions, InvocationsReconvergeMaximally) {
  const Program program = load_with({"EXT_maximal_reconvergence", "KHR_shader_subgroup_ballot"}, R"(
layout(local_size_x = 8) in;
layout(binding = 0) buffer V { uvec4 v[]; };
uint early(uint lane) { if (lane < 3) return 1; return 2; }
void main() [[maximally_reconverges]] {
  uint lane = gl_SubgroupInvocationID;
  for (uint i = 0;; ++i) {
    if (i == lane / 2) { v[lane].x = subgroupBallot(true).x; break; }
  }
  v[lane].y = subgroupBallot(true).x;
  for (uint i = 0; i < 2; v[lane].z = subgroupBallot(true).x, ++i) {
    if (lane % 2 == i) continue;
    if (lane == 7) break;
  }
  v[lane].w = subgroupBallot(early(lane) == 1).x;
})");
  const auto results = result_of<std::array<unsigned, 4>>(program.compute({.subgroup_size = 8}), "v", zeros(8));
  for (unsigned lane = 0; lane < 8; ++lane)
    EXPECT_THAT(results[lane], ElementsAre(3 << lane / 2 * 2, 0xFF, lane == 7 ? 0 : 0x7F, 7));
}

TEST(Extensions, QuadsVoteAmongTheirActiveInvocations) {
  const Program program = load_with({"EXT_shader_quad_control", "KHR_shader_subgroup_vote"}, R"(
layout(local_size_x = 12) in;
layout(binding = 0) buffer V { int v[]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  if (v[i] != 9) v[i] = int(subgroupQuadAny(v[i] == 1)) + int(subgroupQuadAll(v[i] == 1));
})");
  EXPECT_THAT(result_of(program.compute(), "v", {1, 9, 1, 1, 0, 0, 1, 0, 0, 0, 9, 0}),
              ElementsAre(2, 9, 2, 2, 1, 1, 1, 1, 0, 0, 9, 0));
}

TEST(Extensions, ComputeShadersTakeDerivativesOverSquaresOrRuns) {
  const std::string glsl = R"(
layout(local_size_x = 6, local_size_y = 4, local_size_z = 2, GROUPING) in;
layout(binding = 0) buffer V { vec4 v[]; };
layout(binding = 1) uniform sampler2D image;
void main() {
  vec3 at = vec3(gl_GlobalInvocationID);
  float f = FIELD;
  v[gl_LocalInvocationIndex] = vec4(dFdxFine(f), dFdyFine(f), fwidthCoarse(f), texture(image, at.xy * at.z / 2).r);
})";
  const Runtime runtime = cpu_runtime();
  Texture image = runtime.texture({.width = 8, .height = 8, .format = "r32float", .levels = 4});
  for (std::uint32_t level = 0; level < 4; ++level)
    image.write(std::vector(64 >> 2 * level, level + 1.0), {.level = level});
  const auto run = [&](const char* grouping, const char* field, std::uint32_t subgroup_size) {
    const Program program = load_with({"KHR_compute_shader_derivatives"}, glsl,
                                      {.defines = {{"GROUPING", grouping}, {"FIELD", field}}}, runtime);
    return result_of<std::array<double, 4>>(program.compute({.subgroup_size = subgroup_size}), "v", zeros(48),
                                            {{"image", image}});
  };
  for (const std::uint32_t subgroup_size : {4, 32}) {
    const auto squares = run("derivative_group_quadsKHR", "at.x * at.y + at.z * at.x", subgroup_size);
    for (int i = 0; i < 48; ++i) {
      const int x = i % 6, y = i / 6 % 4, z = i / 24;
      EXPECT_THAT(squares[i], ElementsAre(y + z, x, y / 2 * 2 + z + x / 2 * 2, z == 0 ? 1 : 3)) << i;
    }
  }
  const auto runs = run("derivative_group_linearKHR", "gl_LocalInvocationIndex * gl_LocalInvocationIndex", 16);
  for (int i = 0; i < 48; ++i) {
    EXPECT_EQ(runs[i][0], 2 * (i & ~1) + 1);
    EXPECT_EQ(runs[i][1], 4 * (i & ~2) + 4);
  }
}

TEST(Extensions, FindingsNameTheInvocationInASquare) {
  const Runtime runtime = cpu_runtime();
  const Program program = load_with({"KHR_compute_shader_derivatives"},
                                    R"(layout(local_size_x_id = 0, local_size_y = 4, derivative_group_quadsKHR) in;
layout(binding = 0) buffer V { float v[]; };
void main() { if (gl_LocalInvocationID.xy == uvec2(3, 2)) v[1] = 0; })",
                                    {.check = true}, runtime);
  result_of(program.compute({.constants = {{"0", 6}}}), "v", zeros(1));
  EXPECT_THAT(summary_of(runtime.findings()), HasSubstr("v[1] (3,2,0)"));
  EXPECT_THAT(message_of(ErrorKind::program, [&] { std::ignore = program.compute({.constants = {{"0", 5}}}); }),
              HasSubstr("5x4"));
}

TEST(Extensions, ClocksAdvance) {
  const Program program = load_with({"ARB_shader_clock", "EXT_shader_realtime_clock", "ARB_gpu_shader_int64"}, R"(
layout(binding = 0) buffer V { uint64_t v[]; };
void main() {
  v[0] = clockARB();
  do v[1] = packUint2x32(clock2x32ARB()); while (v[1] == v[0]);
  v[2] = clockRealtimeEXT();
})");
  const auto now = [] { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); };
  const std::int64_t start = now();
  const auto times = result_of<std::int64_t>(program.compute(), "v", zeros(3));
  EXPECT_TRUE(start <= times[0] && times[0] < times[1] && times[1] <= times[2] && times[2] <= now());
}

TEST(Extensions, CompositesAreReplicated) {
  const std::string constants =
      R"(%k = OpSpecConstant %float 2 %ten = OpConstant %float 10 %long = OpConstant %uint 100000
%row = OpTypeArray %vec3 %long %pair = OpTypeStruct %vec3 %vec3 %to_row = OpTypePointer Private %row %to_own = OpTypePointer Private %float
%ks = OpSpecConstantCompositeReplicateEXT %vec3 %k %mixed = OpSpecConstantOp %vec3 CompositeInsert %ten %ks 1
%rows = OpSpecConstantCompositeReplicateEXT %row %mixed %far = OpSpecConstantOp %float CompositeExtract %rows 99999 2
%tens = OpConstantCompositeReplicateEXT %vec3 %ten %hundred = OpConstant %uint 100 %short = OpTypeArray %float %hundred)";
  const std::string body =
      R"(%as = OpCompositeConstructReplicateEXT %vec3 %a %both = OpCompositeConstructReplicateEXT %pair %as
%second = OpCompositeExtract %vec3 %both 1 %some = OpCompositeExtract %vec3 %rows 5000 %sum = OpFAdd %vec3 %some %tens
%dot = OpDot %float %second %sum %many = OpCompositeConstructReplicateEXT %short %b %last = OpCompositeExtract %float %many 99
%product = OpFMul %float %far %last %result = OpFAdd %float %dot %product)";
  EXPECT_EQ(compute_from(R"(OpCapability ReplicatedCompositesEXT OpExtension "SPV_EXT_replicated_composites")",
                         "OpDecorate %k SpecId 0", constants, body, {3, 1000, 0}, {}, {.constants = {{"0", 7}}}),
            3 * (17 + 20 + 17) + 7000);

  const Program program = load_with({}, R"(#pragma use_replicated_composites
layout(local_size_x = 2, local_size_y = 2, local_size_z = 2) in;
layout(binding = 0) buffer V { uvec3 v; };
void main() { v = gl_WorkGroupSize; })");
  EXPECT_THAT(*program.manifest().entries[0].workgroup_size, ElementsAre(2, 2, 2));
}

// (1 + 2^-12)^2 - 1 keeps its last bit only where the product is not rounded.
TEST(Extensions, FloatControlsForbidWhatTheyDoNotAllow) {
  const std::string head =
      R"(OpCapability FloatControls2 OpCapability FMAKHR OpExtension "SPV_KHR_float_controls2" OpExtension "SPV_KHR_fma")";
  const std::string none = "OpExecutionModeId %main FPFastMathDefault %float %zero ";
  const std::string all = "OpExecutionModeId %main FPFastMathDefault %float %everything ";
  const auto result = [&](const std::string& modes, const std::string& body, const std::vector<double>& numbers) {
    return compute_from(head, modes, "%everything = OpConstant %uint 0x7000F %big = OpConstant %float 0x1p30", body,
                        numbers, {.fast_math = true});
  };
  const std::vector<double> near_one{1 + 0x1p-12, 1 + 0x1p-12, -1};
  const std::string multiply_add = "%product = OpFMul %float %a %b %result = OpFAdd %float %product %c";
  EXPECT_EQ(result(none, multiply_add, near_one), 0x1p-11);
  EXPECT_EQ(result(all + "OpDecorate %result FPFastMathMode NotNaN", multiply_add, near_one), 0x1p-11);
  EXPECT_EQ(result(none, "%result = OpFmaKHR %float %a %b %c", near_one), 0x1p-11 + 0x1p-24);

  const std::string there_and_back = "%sum = OpFAdd %float %a %big %result = OpFSub %float %sum %big";
  EXPECT_EQ(result(all, there_and_back, {1, 0, 0}), 1);
  EXPECT_EQ(result(none, there_and_back, {1, 0, 0}), 0);
  EXPECT_EQ(result("OpDecorate %sum FPFastMathMode AllowContract OpDecorate %result FPFastMathMode AllowContract",
                   there_and_back, {1, 0, 0}),
            0);
}

TEST(Extensions, TranslationLeavesNothingOut) {
  const auto translated = [](const char* extension, const std::string& value) {
    const Module module =
        load_with({extension}, "layout(binding = 0) buffer V { int v[]; }; void main() { v[0] = " + value + "; }")
            .module();
    try {
      return module.translate(Language::hlsl);
    } catch (const Error& error) {
      return std::string(error.what());
    }
  };
  EXPECT_THAT(translated("EXT_bfloat16", "int(bfloat16_t(v[1]))"), HasSubstr("since it has bfloat16"));
  EXPECT_THAT(translated("EXT_integer_dot_product", "dotPacked4x8EXT(v[0], v[1])"),
              ::testing::AnyOf(HasSubstr("dot4add"), HasSubstr("SPV_KHR_integer_dot_product")));
}

TEST(Extensions, AnEmptyArrayIsBlamedOnTheConstantsBehindIt) {
  const Program program = load_with({}, R"(
layout(constant_id = 0) const int size = 2; layout(constant_id = 1) const int split = 4;
layout(binding = 0) buffer V { int v[]; };
void main() { int part[size / split]; v[0] = part[v[1]]; })");
  EXPECT_THAT(message_of(ErrorKind::program, [&] { std::ignore = program.compute(); }),
              HasSubstr(R"(an expression of the constants "size", "split" gives an array the length 0)"));
}

TEST(Extensions, TheRestAreRefusedByName) {
  const struct {
    const char* glsl_extension;
    const char* declarations;
    const char* body;
    const char* named;
  } lacking[] = {
      {"EXT_ray_query", "", "rayQueryEXT query; v[0] = float(rayQueryProceedEXT(query));", "SPV_KHR_ray_query"},
      {"EXT_long_vector", "", "vector<float, 5> x = vector<float, 5>(v[1]); v[0] = x[4];", "SPV_EXT_long_vector"},
      {"NV_shader_sm_builtins", "", "v[0] = gl_SMCountNV;", "SPV_NV_shader_sm_builtins"},
      {"NV_shader_subgroup_partitioned", "", "v[0] = subgroupPartitionNV(v[1]).x;", "_shader_subgroup_partitioned"},
      {"AMD_shader_trinary_minmax", "", "v[0] = max3(v[0], v[1], v[2]);", "SPV_AMD_shader_trinary_minmax"},
      {"EXT_split_barrier", "#extension GL_KHR_memory_scope_semantics : require\n",
       "controlBarrierArrive(2, 2, 0, 0); controlBarrierWait(2, 2, 0, 0);", "_split_barrier"},
      {"EXT_abort", "", "if (v[0] > 0) abortEXT(\"no\");", "SPV_KHR_"},
  };
  for (const auto& each : lacking) {
    const std::string glsl = fmt::format("{} layout(binding = 0) buffer V {{ float v[]; }}; void main() {{ {} }}",
                                         each.declarations, each.body);
    EXPECT_THAT(
        message_of(ErrorKind::unsupported, [&] { std::ignore = load_with({each.glsl_extension}, glsl).compute(); }),
        HasSubstr(each.named))
        << each.glsl_extension;
  }
}

}  // namespace
}  // namespace spry::testing
