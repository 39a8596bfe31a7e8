// printf in shaders on each device, and in kernels; the trace and the search for NaNs.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "common/errors.hpp"
#include "common/scratch.hpp"
#include "common/tested_devices.hpp"
#include "spry/spry.hpp"

namespace spry::testing {
namespace {

using Lines = std::vector<std::string>;

constexpr std::string_view preamble = R"(#version 450
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
)";

class Logged : public ::testing::Test {
 protected:
  void open(const std::string& device) {
    SPRY_NEEDS_DEVICE(device);
    runtime_ = create_runtime(
        {.devices = {device}, .log = [lines = lines_](std::string_view line) { lines->emplace_back(line); }});
    lines_->clear();
  }

  [[nodiscard]] const Runtime& runtime() const { return *runtime_; }
  /// The source starts at line 4.
  [[nodiscard]] Program glsl(std::string_view source, const std::string& name = "a.comp",
                             const LoadOptions& options = {}) const {
    return runtime().load_source(std::string(preamble) + std::string(source), name, options);
  }
  Lines take_lines() {
    runtime().wait();
    return std::exchange(*lines_, {});
  }
  Lines printed_by(const Program& program, const Grid& grid = groups(1), const Bindings& bindings = {}) {
    program.compute().run(bindings, grid);
    return take_lines();
  }

 private:
  std::shared_ptr<Lines> lines_ = std::make_shared<Lines>();
  std::optional<Runtime> runtime_;
};

class ShaderPrintf : public Logged, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { open(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(, ShaderPrintf, ::testing::Values("cpu", "vulkan"),
                         [](const ::testing::TestParamInfo<std::string>& device) { return device.param; });

TEST_P(ShaderPrintf, FormatsAsCDoesWithVectors) {
  const std::pair<std::string, std::string> rows[] = {
      {R"("plain 100%%")", "plain 100%"},
      {R"("%d %i %u", -3, 4u, -1)", "-3 4 4294967295"},
      {R"("[%5d] [%-5d] [%05d] [%+d] [%*d]", 42, 42, -42, 42, 4, 7)", "[   42] [42   ] [-0042] [+42] [   7]"},
      {R"("%x %#X %o %08x %c", 255, 255, 8, 42, 65)", "ff 0XFF 10 0000002a A"},
      {R"("%f %.2f %8.3f %e %g %a", 1.5, 3.14159, -2.0, 1024.0, 0.0001, 0.5)",
       "1.500000 3.14   -2.000 1.024000e+03 0.0001 0x1p-1"},
      {R"("%v2d; %1.1v3f; %v4x", ivec2(-1, 2), vec3(1, 2.5, 3), uvec4(9, 10, 11, 12))",
       "-1, 2; 1.0, 2.5, 3.0; 9, a, b, c"},
      {R"("%lu %lx %ul %ld %d", ~0ul, 1ul << 40, 1ul << 40, -5000000000l, 5000000000l)",
       "18446744073709551615 10000000000 10000000000 -5000000000 5000000000"},
      {R"("%.12f %v2lu", 0.1lf, u64vec2(1, 1ul << 32))", "0.100000000000 1, 4294967296"},
      {R"("%d %u %d %.2f", int8_t(-2), uint8_t(200), int16_t(-300), float16_t(0.25))", "-2 200 -300 0.25"},
      {R"("%d %v2u %ulong", true, bvec2(false, true), 3)", "1 0, 1 3long"},
      {R"("%f %f", uintBitsToFloat(0xFFC00000), uintBitsToFloat(0xFF800000))", "nan -inf"},
      {R"("spare %d\n", 1, 2)", "spare 1"},
      {R"("")", ""},
  };
  std::string body;
  Lines expected;
  for (const auto& [arguments, line] : rows) {
    body += fmt::format("debugPrintfEXT({});\n", arguments);
    expected.push_back(line);
  }
  expected.insert(expected.end(), {"two", "lines"});
  EXPECT_EQ(printed_by(glsl("void main() {" + body + R"(debugPrintfEXT("two\nlines"); })")), expected);
}

TEST_P(ShaderPrintf, ComesByGlobalIdWhateverTheGroupsAndBarriers) {
  const Program program = glsl(R"(
    layout(local_size_x = 3, local_size_y = 2) in;
    void say(int round) { debugPrintfEXT("%v3u: %d", gl_GlobalInvocationID, round); }
    void main() {
      for (int i = 0; i < gl_GlobalInvocationID.x % 3; ++i) say(i);
      barrier();
      say(9);
    })");
  Lines expected;
  for (int id = 0; id < 15 * 6 * 2; ++id) {
    const std::string name = fmt::format("{}, {}, {}: ", id % 15, id / 15 % 6, id / 90);
    for (int round = 0; round < id % 3; ++round) expected.push_back(name + std::to_string(round));
    expected.push_back(name + "9");
  }
  EXPECT_EQ(printed_by(program, groups(5, 3, 2)), expected);
}

TEST_P(ShaderPrintf, KeepsTheOrderOfAFramesCommandsAndTheShadersOwnBindings) {
  const ComputePipeline add = glsl(R"(
    layout(local_size_x = 2) in;
    layout(set = 3, binding = 5) buffer V { int v[]; };
    layout(push_constant) uniform P { int amount; };
    void main() { debugPrintfEXT("%d", v[gl_LocalInvocationID.x] += amount); })",
                                   "add.comp", {.target = "vulkan1.0"})
                                  .compute();
  const ComputePipeline mark = glsl(R"(void main() { debugPrintfEXT("mark"); })").compute();
  auto values = resident(std::vector<int>{1, 2});
  Frame frame = runtime().frame();
  frame.run(add, {{"v", values}, {"amount", 10}}, groups(1));
  frame.run(mark, {}, groups(1));
  frame.run(add, {{"v", values}, {"amount", 100}}, groups(1));
  frame.submit();
  EXPECT_EQ(values.read(), (std::vector<int>{111, 112}));
  EXPECT_EQ(take_lines(), (Lines{"11", "12", "mark", "111", "112"}));
}

TEST_P(ShaderPrintf, VerticesComeBeforeFragmentsAndHelpersAreSilent) {
  const Program vertex = glsl(R"(void main() {
      debugPrintfEXT("vertex %d", gl_VertexIndex);
      gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
    })",
                              "a.vert");
  const Program fragment = glsl(R"(layout(location = 0) out vec4 color;
    void main() {
      color = vec4(dFdx(gl_FragCoord.x));
      if (ivec2(gl_FragCoord.xy) == ivec2(1, 1)) discard;
      debugPrintfEXT("%v2d %.0f", ivec2(gl_FragCoord.xy), color.x);
    })",
                                "b.frag");
  const Texture target = runtime().texture({.width = 3, .height = 3, .format = "rgba8unorm"});
  vertex.render(fragment).draw({.colors = {{target}}}, {}, {.count = 3});
  EXPECT_EQ(take_lines(), (Lines{"vertex 0", "vertex 1", "vertex 2", "0, 0 1", "1, 0 1", "2, 0 1", "0, 1 1", "2, 1 1",
                                 "0, 2 1", "1, 2 1", "2, 2 1"}));
}

TEST_P(ShaderPrintf, WorksInHlsl) {
  const Program program = runtime().load_source(R"([numthreads(2, 1, 1)]
    void main(uint3 id : SV_DispatchThreadID) { printf("%u is %.1v2f\n", id.x, float2(id.x, 0.5)); })",
                                                "a.hlsl");
  EXPECT_EQ(printed_by(program), (Lines{"0 is 0.0, 0.5", "1 is 1.0, 0.5"}));
}

TEST_P(ShaderPrintf, EntriesOfSeveralStagesMayShareAFunctionThatPrints) {
  const Program program = runtime().load_source(R"(
    OpCapability Shader
    OpExtension "SPV_KHR_non_semantic_info"
    %set = OpExtInstImport "NonSemantic.DebugPrintf"
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %paint "paint"
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %paint OriginUpperLeft
    OpExecutionMode %main LocalSize 2 1 1
    %text = OpString "shared"
    %void = OpTypeVoid
    %type = OpTypeFunction %void
    %say = OpFunction %void None %type %1 = OpLabel %2 = OpExtInst %void %set 1 %text OpReturn OpFunctionEnd
    %paint = OpFunction %void None %type %3 = OpLabel %4 = OpFunctionCall %void %say OpReturn OpFunctionEnd
    %main = OpFunction %void None %type %5 = OpLabel %6 = OpFunctionCall %void %say OpReturn OpFunctionEnd)",
                                                "a.spvasm");
  EXPECT_EQ(printed_by(program), (Lines{"shared", "shared"}));
}

TEST_P(ShaderPrintf, AFormatThatDoesNotFitIsRefusedWithItsLine) {
  const std::pair<std::string, std::string> rows[] = {
      {R"("%d and %d", 1)", R"("%d" has no argument: only 1 was given)"},
      {R"("%d", 1.5)", R"("%d" takes an integer, but argument 1 is a float)"},
      {R"("%d %.2f", 1, 2)", R"("%.2f" takes a float, but argument 2 is an integer)"},
      {R"("%f", vec2(1))", R"("%f" takes a float, but argument 1 is a vector of 2 floats)"},
      {R"("%v3f", vec4(1))", R"("%v3f" takes a vector of 3 floats, but argument 1 is a vector of 4 floats)"},
      {R"("%s", 1)", R"("%s" needs a string, and shaders have none)"},
      {R"("%n", 1)", R"("%n" is not a conversion; a per cent sign is written %%)"},
      {R"("100%")", R"("%" is not a conversion; a per cent sign is written %%)"},
      {R"("%99999d", 1)", R"("%9999" is wider than the limit of 4096)"},
  };
  for (const auto& [arguments, message] : rows) {
    const Program program = glsl("void main() {\n debugPrintfEXT(" + arguments + ");\n}");
    EXPECT_EQ(message_of(ErrorKind::program, [&] { return program.compute(); }), "a.comp:5: printf's " + message);
  }
}

TEST_P(ShaderPrintf, LinesThatDoNotFitAreCounted) {
  // Long lines fill the CPU device's buffer, and spare arguments fill a GPU's.
  std::string arguments;
  for (int i = 0; i < 50; ++i) arguments += ", u64vec4(1)";
  const std::string format = GetParam() == "cpu" ? "%4000u" : "%u";
  const Program program = glsl("layout(local_size_x = 64) in; void main() { debugPrintfEXT(\"" + format +
                               "\", gl_GlobalInvocationID.x" + (GetParam() == "cpu" ? "" : arguments) + "); }");
  constexpr std::size_t calls = 64 * 400;
  Lines lines = printed_by(program, threads(calls));
  const std::string warning = lines.back();
  lines.pop_back();
  EXPECT_TRUE(warning.starts_with(fmt::format("warning: {} more printed lines did not fit", calls - lines.size())))
      << warning;
  EXPECT_GT(lines.size(), 10'000U);
  for (std::size_t i = 1; i < lines.size(); ++i) ASSERT_LT(std::stoul(lines[i - 1]), std::stoul(lines[i]));
  if (GetParam() == "cpu") {
    EXPECT_EQ(std::stoul(lines.back()), lines.size() - 1);
  }
  EXPECT_EQ(printed_by(program).size(), 64U);
}

class KernelPrintf : public Logged {
 protected:
  void SetUp() override { open("cpu"); }

  /// The exact text, from a runtime that takes it raw.
  static std::string text_of(std::string_view source, std::uint32_t group_size, std::uint32_t group_count) {
    std::string text;
    const Runtime raw = create_runtime({.devices = {"cpu"}, .print = [&](std::string_view more) { text += more; }});
    raw.load_source(source, "a.cl")
        .compute({.workgroup_size = {{group_size, 1, 1}}})
        .run({}, groups(group_count))
        .wait();
    return text;
  }
};

TEST_F(KernelPrintf, FormatsAsOpenClSays) {
  EXPECT_EQ(text_of(R"(kernel void say() {
              int i = get_global_id(0);
              char own[4] = {'a' + i, 'b', 0, 'c'};
              printf("%s|%-5s|%.2s|%s|%c|", i ? "one" : "zero", "ab", "abcd", own, 'x');
              printf("%.1v4hlf|%#v2hhx|%v2hd|", (float4)(1, 2, 3, i), (uchar2)(250, 1), (short2)(-1, 2));
              printf(i ? "%d %u %hhd %ld\n" : "%x %o %hu %lu\n", -1, 8, 0x1FFFF, -5000000000L);
              printf("%g %p", 0.5f, (global int*)0);
            })",
                    2, 1),
            "zero|ab   |ab|ab|x|1.0,2.0,3.0,0.0|0xfa,0x1|-1,2|ffffffff 10 65535 18446744068709551616\n0.5 0x0"
            "one|ab   |ab|bb|x|1.0,2.0,3.0,1.0|0xfa,0x1|-1,2|-1 8 -1 -5000000000\n0.5 0x0");
}

TEST_F(KernelPrintf, ComesByGroupThenBarrierThenLocalIndex) {
  EXPECT_EQ(text_of(R"(kernel void say() {
              if (get_local_id(0) == 2) printf("group %d:", (int)get_group_id(0));
              barrier(CLK_LOCAL_MEM_FENCE);
              printf(" %d", (int)get_global_id(0));
              printf(",");
              barrier(CLK_LOCAL_MEM_FENCE);
              if (get_local_id(0) == 0) printf("\n");
            })",
                    3, 2),
            "group 0: 0, 1, 2,\ngroup 1: 3, 4, 5,\n");
}

TEST_F(KernelPrintf, TheLogGetsLinesAndABadFormatFailsItsLaunch) {
  const ComputePipeline pipeline = runtime()
                                       .load_source(R"(kernel void say(int fails) {
    printf("%d%s", (int)get_global_id(0), get_global_id(0) == 1 ? "\n" : " ");
    if (fails) printf("%s", 7);
  })",
                                                    "a.cl")
                                       .compute({.workgroup_size = {{4, 1, 1}}});
  pipeline.run({{"fails", 0}}, groups(1));
  EXPECT_EQ(take_lines(), (Lines{"0 1", "2 3 "}));
  const std::string message = message_of(ErrorKind::program, [&] { pipeline.run({{"fails", 1}}, groups(1)).wait(); });
  EXPECT_TRUE(message.starts_with("a.cl:") &&
              message.ends_with(R"("%s" takes a pointer, but argument 1 is an integer)"))
      << message;
}

TEST_F(KernelPrintf, ATraceGivesAnEventNoValue) {
  const Scratch scratch;
  const auto file = scratch.write("a.cl", R"(kernel void copy(global int* v) {
    local int near[2];
    event_t copied = async_work_group_copy(near, v, 2, 0);
    wait_group_events(1, &copied);
    v[get_global_id(0)] = near[0];
  })");
  const Lines lines =
      printed_by(runtime().load(file, {.trace = {{1, 0, 0}}}), threads(2), {{"v", std::vector<int>{7, 9}}});
  EXPECT_THAT(lines, ::testing::Not(::testing::Contains(::testing::ContainsRegex("=>.*copied = "))));
  EXPECT_THAT(lines, ::testing::Contains(::testing::EndsWith("v[1] = 7")));
}

TEST_F(KernelPrintf, ATraceQuotesTheFileAndNamesVariablesAndArguments) {
  const Scratch scratch;
  const auto file = scratch.write("a.cl", R"(kernel void halve(global float* v) {
    int i = get_global_id(0);
    v[i] = v[i] / 2;
  })");
  const Lines lines =
      printed_by(runtime().load(file, {.trace = {{1, 0, 0}}}), threads(2), {{"v", std::vector<float>{1, 5}}});
  for (const char* end : {"a.cl:2: int i = get_global_id(0);  => i = 1", "a.cl:3: v[i] = v[i] / 2;  => v[1] = 2.5"}) {
    EXPECT_EQ(std::ranges::count_if(lines, [&](const std::string& line) { return line.ends_with(end); }), 1)
        << fmt::format("{}", fmt::join(lines, "\n"));
  }
}

class Watching : public Logged {
 protected:
  void SetUp() override { open("cpu"); }

  Lines findings_of(const Program& program, const Bindings& bindings, const Grid& grid) {
    program.compute().run(bindings, grid);
    Lines lines;
    for (const Finding& finding : runtime().findings()) {
      EXPECT_EQ(finding.kind, FindingKind::non_finite);
      lines.push_back(fmt::format("{} x{}: {}", finding.at.line, finding.count, finding.message));
    }
    return lines;
  }
};

TEST_F(Watching, ATraceFollowsOneInvocationThroughLoopsAndCalls) {
  const Program program = glsl(R"(layout(local_size_x = 4) in;
struct Particle { vec2 place; int age; };
layout(binding = 0) buffer Particles { Particle all[]; };
float twice(float x) {
  return 2 * x;
}
void main() {
  uint i = gl_GlobalInvocationID.x;
  float sum = 0;
  for (int j = 0; j < 2; ++j) sum += 1.5;
  while (true) {
    if (i == 5)
      break;
    return;
  }
  if (i == 6) {
    sum = -1;
  }
  all[i].place.y = twice(sum);
  debugPrintfEXT("hello");
  all[0] = Particle(vec2(1, 2), -7);
})",
                               "a.comp", {.trace = {{5, 0, 0}}});
  const Lines expected{
      "a.comp:11: uint i = gl_GlobalInvocationID.x;  => i = 5",
      "a.comp:12: float sum = 0;  => sum = 0.0",
      "a.comp:13: for (int j = 0; j < 2; ++j) sum += 1.5;  => j = 0, sum = 1.5, j = 1",
      "a.comp:13: for (int j = 0; j < 2; ++j) sum += 1.5;  => sum = 3.0, j = 2",
      "a.comp:14: while (true) {",
      "a.comp:15: if (i == 5)",
      "a.comp:16: break;",
      "a.comp:19: if (i == 6) {",
      "a.comp:22: all[i].place.y = twice(sum);  => twice:x = 3.0",
      "a.comp:8: return 2 * x;  => returns 6.0",
      "a.comp:22: all[i].place.y = twice(sum);  => all[5].place.y = 6.0",
      R"(a.comp:23: debugPrintfEXT("hello");)",
      "hello",
      "a.comp:24: all[0] = Particle(vec2(1, 2), -7);  => all[0] = {place: (1.0, 2.0), age: -7}",
  };
  struct Particle {
    std::array<float, 2> place;
    int age;
  };
  EXPECT_EQ(printed_by(program, threads(8), {{"all", std::vector<Particle>(8)}}), expected);
}

TEST_F(Watching, ATraceKeepsHlslsVariablesAndLeavesOutOurShadertoyCode) {
  const Program hlsl = runtime().load_source(R"(RWStructuredBuffer<float> result;
    [numthreads(2, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
      float part = id.x / 4.0;
      result[id.x] = part;
    })",
                                             "a.hlsl", {.trace = {{1, 0, 0}}});
  const Lines lines = printed_by(hlsl, groups(1), {{"result", std::vector<float>(2)}});
  for (const char* line :
       {"a.hlsl:3: float part = id.x / 4.0;  => part = 0.25", "a.hlsl:4: result[id.x] = part;  => result[1] = 0.25"}) {
    EXPECT_EQ(std::ranges::count(lines, line), 1) << fmt::format("{}", fmt::join(lines, "\n"));
  }

  const Program toy = runtime().load_source("void mainImage(out vec4 color, vec2 place) { color = vec4(place.x); }",
                                            "toy.glsl", {.trace = {{1, 0, 0}}});
  const RenderPipeline pipeline = toy.render();
  Bindings zeros;
  for (const char* name : {"iTime", "iTimeDelta", "iFrameRate", "iFrame", "iSampleRate"}) zeros.set(name, 0);
  for (const char* name : {"iMouse", "iDate", "iChannelTime"}) zeros.set(name, std::vector<float>(4));
  zeros.set("iResolution", std::vector<float>{2, 1, 1});
  pipeline.draw({.colors = {{runtime().texture({.width = 2, .format = "rgba8unorm"})}}}, zeros);
  EXPECT_EQ(take_lines(), Lines{"toy.glsl:1: void mainImage(out vec4 color, vec2 place) { color = vec4(place.x); }"
                                "  => color = (1.5, 1.5, 1.5, 1.5)"});
}

TEST_F(Watching, WithoutLinesATraceShowsInstructions) {
  const Program program = runtime().load_source(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %1 "main"
    OpExecutionMode %1 LocalSize 2 1 1
    %2 = OpTypeVoid
    %3 = OpTypeFunction %2
    %4 = OpTypeInt 32 1
    %5 = OpConstant %4 -4
    %1 = OpFunction %2 None %3
    %6 = OpLabel
    OpBranch %7
    %7 = OpLabel
    %8 = OpPhi %4 %5 %6
    %9 = OpIMul %4 %8 %8
    OpReturn
    OpFunctionEnd)",
                                                "a.spvasm", {.trace = {{1, 0, 0}}});
  EXPECT_EQ(
      printed_by(program),
      (Lines{"a.spvasm: instruction 10: OpBranch %7", "a.spvasm: instruction 12: %8 = OpPhi %int %int_n4 %6  => -4",
             "a.spvasm: instruction 13: %9 = OpIMul %int %8 %8  => 16", "a.spvasm: instruction 14: OpReturn"}));
}

TEST_F(Watching, OnlyAnInvocationsFirstNanOrInfinityIsFound) {
  const Program program = glsl(R"(layout(local_size_x = 8) in;
layout(binding = 0) buffer V { float v[]; };
void main() {
  float x = v[gl_GlobalInvocationID.x];
  float root = sqrt(x + 1);
  vec2 ratio = vec2(1, 2) / vec2(1, x);
  v[gl_GlobalInvocationID.x] = root + ratio.y + log(x - 2);
})",
                               "a.comp", {.fast_math = true, .find_nan = true});
  const float nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(
      findings_of(program, {{"v", std::vector<float>{nan, 3, 0, -2, -5, 4, 4, 4}}}, groups(1)),
      (Lines{"8 x2: invocation (3,0,0) makes a NaN from finite values: Sqrt(-1.0) = nan",
             "9 x1: invocation (2,0,0) makes an infinity from finite values: (1.0, 2.0) / (1.0, 0.0) = (1.0, inf)"}));
}

TEST_F(Watching, TheInsidesOfMathsAndDeliberateInfinitiesAreNotFound) {
  const Program program = glsl(R"(layout(local_size_x = 4) in;
layout(binding = 0) buffer V { float v[]; };
void main() {
  float x = v[gl_GlobalInvocationID.x];
  float far = uintBitsToFloat(0x7F800000 | uint(x < -1e38)) + unpackHalf2x16(0x7C00 | uint(x < -1e38)).x;
  v[gl_GlobalInvocationID.x] = tanh(x) + atan(x, 0.0 * x + 1e-30) + pow(abs(tanh(x)), 2) + exp(-abs(x)) + min(far, 1);
})",
                               "a.comp", {.find_nan = true});
  EXPECT_EQ(findings_of(program, {{"v", std::vector<float>{0, 1e30F, -1e30F, 200}}}, groups(1)), Lines{});
}

}  // namespace
}  // namespace spry::testing
