// Faulty and sound compute shaders, and all that a checked run must say of each.
#include "check/checked.hpp"

namespace spry::testing {
namespace {

// Each case has 64 invocations a group, and may use `v`, `w` and `q`, of 256 zeros each.
constexpr const char* preamble = R"(#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer V { uint v[]; };
layout(binding = 1) coherent buffer W { uint w[]; };
layout(binding = 2) buffer Q { vec4 q[]; };
#define l gl_LocalInvocationID.x
#define g gl_GlobalInvocationID.x
#define group gl_WorkGroupID.x
#define DEVICE(order) gl_ScopeDevice, (gl_Semantics##order != 0 ? gl_StorageSemanticsBuffer : 0), gl_Semantics##order
#line 1
)";

Bindings usual_bindings() {
  return {
      {"v", std::vector<std::uint32_t>(256)}, {"w", std::vector<std::uint32_t>(256)}, {"q", std::vector<float>(1024)}};
}

ComputePipeline checked(const Runtime& runtime, const std::string& source) {
  return runtime.load_source(preamble + source, "test.comp", {.check = true}).compute({.subgroup_size = 16});
}

class Shaders : public ::testing::TestWithParam<Case> {};

TEST_P(Shaders, GiveTheirFindings) {
  const Runtime runtime = cpu_runtime();
  checked(runtime, GetParam().source).run(usual_bindings(), groups(GetParam().groups)).wait();
  EXPECT_EQ(summary_of(runtime.findings()), GetParam().expected);
}

const Case bounds[] = {
    {"PastTheEnd", "void main() { v[g] = 1; }", "out-of-bounds 1 v[256] (256,0,0) x64", 5},
    {"BeforeTheStart", "void main() { w[g] = v[int(g) - 2]; }", "out-of-bounds 1 v[-2] (0,0,0) x2"},
    {"AVectorCountsOnce", "void main() { q[g + 200] = vec4(1); }", "out-of-bounds 1 q[256] (56,0,0) x8"},
    {"Atomic", "void main() { atomicAdd(v[g * 5], 1); }", "out-of-bounds 1 v[260] (52,0,0) x12"},
    {"Shared", "shared uint s[60]; void main() { s[l] = 1; }", "out-of-bounds 1 s[60] (60,0,0) x4"},
    {"IntoTheNextRow", "shared uint s[8][8];\nvoid main() { if (l < 7) s[l][l + 2] = 1; }",
     "out-of-bounds 2 s[6][8] (6,0,0) x1"},
    {"IntoTheNextMember",
     "struct S { uint a[4]; uint b[4]; };\nvoid main() { S s = S(uint[](1, 2, 3, 4), uint[](5, 6, 7, 8));\n"
     "s.b[0] = g; v[g] = s.a[l % 5]; }",
     "out-of-bounds 3 s.a[4] (4,0,0) x12"},
    {"Private", "void main() { uint a[4];\nfor (uint i = 0; i <= 4; ++i) a[i] = i;\nv[g] = a[l & 3]; }",
     "out-of-bounds 2 a[4] (0,0,0) x64"},
    {"Component", "void main() { vec3 a = q[g].xyz; v[g] = uint(a[l & 3]); }", "out-of-bounds 1 a[3] (3,0,0) x16"},
    {"NullReference",
     "layout(buffer_reference) buffer R { uint x; };\nvoid main() { R r = R(uint64_t(w[0])); v[g] = r.x; }",
     "out-of-bounds 2 r.x (0,0,0) x64"},
    {"Guarded", "void main() { if (g < v.length()) v[g] = g > 0 && w[g - 1] == 0 ? 1 : 2; }", "", 5},
    {"InALoopThatNeverRuns", "void main() { for (uint i = 0; i < w[0]; ++i) v[g] += w[1000]; }", ""},
};

const Case races[] = {
    {"ReadAfterWrite", "shared uint s[64];\nvoid main() { s[l] = l;\nif (l >= 32) v[l] = s[l - 32]; }",
     "race 3/2 s[0] (32,0,0) x32"},
    {"InsideAGang", "shared uint s[64];\nvoid main() { s[l] = l;\nv[l] = s[l ^ 1]; }", "race 3/2 s[1] (0,0,0) x64"},
    {"WriteAfterRead", "void main() { uint x = v[l + 1];\nv[l] = x; }", "race 1/2 v[1] (0,0,0) x63"},
    {"TheOnlyWriterAlsoRead", "void main() { uint x = v[0];\nif (l == 0) v[0] = x + 1; }", "race 1/2 v[0] (1,0,0) x49"},
    {"TwoWrites", "void main() { v[l / 2] = l; }", "race 1/1 v[0] (0,0,0) x32"},
    {"BetweenGroups", "void main() { v[l] = g; }", "race 1/1 v[0] (0,0,0) x64", 2},
    {"ABarrierDoesNotJoinGroups", "void main() { v[g] = 1; barrier();\nif (g == 64) w[0] = v[5]; }",
     "race 2/1 v[5] (64,0,0) x1", 2},
    {"PlainAgainstAtomic", "shared uint s;\nvoid main() { if (l == 0) s = 0;\natomicAdd(s, 1); }",
     "race 3/2 s (1,0,0) x63"},
    {"ReadOfAnAtomicCount", "void main() { atomicAdd(v[0], 1);\nif (l == 63) w[0] = v[0]; }",
     "race 2/1 v[0] (63,0,0) x1"},
    {"WholeAgainstComponent", "void main() { if (l == 0) q[0] = vec4(1);\nif (l == 1) q[0].z = 2; }",
     "race 2/1 q[0].z (1,0,0) x1"},
    {"ASubgroupBarrierJoinsOnlyItsOwn",
     "shared uint s[64];\nvoid main() { s[l] = l; subgroupBarrier();\nv[l] = s[l ^ 1];\nif (l == 16) w[0] = s[0]; }",
     "race 4/2 s[0] (16,0,0) x1"},
    {"ASubgroupBarrierThatHalfSkip",
     "shared uint s[64];\nvoid main() { s[l] = l; if (l % 8 < 4) { subgroupBarrier();\nv[l] = s[l + 4]; } }",
     "race 3/2 s[4] (0,0,0) x32"},
    {"Barrier", "shared uint s[64];\nvoid main() { s[l] = l; barrier(); v[g] = s[63 - l]; }", "", 3},
    {"BufferBarrier", "void main() { v[g] = l; memoryBarrierBuffer(); barrier(); w[g] = v[g ^ 63]; }", "", 3},
    {"Components", "void main() { q[g / 4][g % 4] = 1; }", "", 3},
    {"Swizzles", "void main() { if (l % 2 == 0) q[g / 2].xy = q[g / 2].yx; else q[g / 2].zw = vec2(2); }", ""},
    {"Bytes", "shared uint8_t b[64];\nvoid main() { b[l] = uint8_t(g); barrier(); v[g] = b[l ^ 1]; }", "", 3},
    {"OneByte", "shared uint8_t b[64];\nvoid main() { b[l == 9 ? 8 : l] = uint8_t(g); }", "race 2/2 b[8] (8,0,0) x1"},
    {"ReadingInCommon", "void main() { v[g + 1] = v[0]; }", "", 3},
    {"TheGuessOfACompareAndSwap",
     "void main() { uint old = v[0], assumed; do { assumed = old; old = atomicCompSwap(v[0], assumed, assumed + 2); }\n"
     "while (old != assumed);\nif (g == 127) w[0] = v[0]; }",
     "race 3/1 v[0] (127,0,0) x1", 2},
    {"Atomics", "void main() { atomicAdd(v[l % 3], 1); w[g] = atomicLoad(v[0], DEVICE(Relaxed)); }", "", 3},
};

#define SEND(order) "void main() { if (g == 3) { v[1] = 7; atomicStore(v[0], 1u, DEVICE(" order ")); }\n"
#define RECEIVE(order) "if (g == 70 && atomicLoad(v[0], DEVICE(" order ")) == 1) w[0] = v[1]; }"
#define LAST_GROUP_SUMS(fence)                               \
  "shared bool is_last;\nvoid main() { w[g + 1] = g; " fence \
  " barrier();\n"                                            \
  "if (l == 0) is_last = atomicAdd(w[0], 1) == 2;\nbarrier();\nif (is_last) v[l] = w[l + 1] + w[l + 65]; }"
#define LOCKED(lock)                                                 \
  "void main() { if (l != 0) return;\nwhile (atomicCompSwap(w[" lock \
  "], 0, 1) != 0) {}\n"                                              \
  "memoryBarrier(); w[9] += 1; memoryBarrier(); atomicExchange(w[" lock "], 0); }"

const Case orders[] = {
    {"ReleaseAndAcquire", SEND("Release") RECEIVE("Acquire"), "", 2},
    {"NoRelease", SEND("Relaxed") RECEIVE("Acquire"), "race 2/1 v[1] (70,0,0) x1", 2},
    {"NoAcquire", SEND("Release") RECEIVE("Relaxed"), "race 2/1 v[1] (70,0,0) x1", 2},
    {"WrittenAfterTheRelease",
     "void main() { if (g == 3) { atomicStore(v[0], 1u, DEVICE(Release)); v[1] = 7; }\n" RECEIVE("Acquire"),
     "race 2/1 v[1] (70,0,0) x1", 2},
    {"WrittenByAnother",
     "void main() { if (g == 2) v[1] = 7; if (g == 3) atomicStore(v[0], 1u, DEVICE(Release));\n" RECEIVE("Acquire"),
     "race 2/1 v[1] (70,0,0) x1", 2},
    {"LastGroup", LAST_GROUP_SUMS("memoryBarrierBuffer();"), "", 3},
    {"LastGroupWithoutAFence", LAST_GROUP_SUMS(""), "race 5/2 w[1] (128,0,0) x128", 3},
    {"LastGroupWithASharedFence", LAST_GROUP_SUMS("memoryBarrierShared();"), "race 5/2 w[1] (128,0,0) x128", 3},
    {"ResettingTheFlag", SEND("Release") "if (g == 70 && atomicLoad(v[0], DEVICE(Acquire)) == 1) v[0] = 0; }", "", 2},
    {"ResettingTheCounter",
     "void main() { if (l != 0) return; memoryBarrier(); if (atomicAdd(v[0], 1) == 3) v[0] = 0; }", "", 4},
    {"ReleasedFurther",
     "void main() { if (g == 1) { v[1] = 7; groupMemoryBarrier(); atomicExchange(v[2], 1); }\n"
     "if (g == 40 && atomicAdd(v[2], 0) == 1) { memoryBarrier(); atomicExchange(v[0], 1); }\n" RECEIVE("Acquire"),
     "", 2},
    {"AnotherLanesFence",
     "void main() { if (g == 2) v[1] = 7; memoryBarrier(); if (g == 3) atomicExchange(v[0], 1);\n" RECEIVE("Acquire"),
     "race 2/1 v[1] (70,0,0) x1", 2},
    {"ASharedFenceDoesNotAcquireABuffer",
     SEND("Release") "if (g == 70 && atomicAdd(v[0], 0) == 1) { memoryBarrierShared(); w[0] = v[1]; } }",
     "race 2/1 v[1] (70,0,0) x1", 2},
    {"TooNarrowAScope", "void main() { if (l == 0) atomicAdd(v[0], 1u, gl_ScopeWorkgroup, 0, 0); }",
     "race 1/1 v[0] (0,0,0) x1", 2},
    {"NarrowButApart", "void main() { atomicAdd(v[group], 1u, gl_ScopeWorkgroup, 0, 0); }", "", 2},
    {"Lock", LOCKED("0"), "", 4},
    {"TwoLocks", LOCKED("group"), "race 3/3 w[9] (0,0,0) x2", 2},
};

const Case undefined[] = {
    {"Sum", "void main() { uint sum;\nfor (uint i = 0; i < 4; ++i) sum += w[i];\nv[g] = sum; }",
     "uninitialized 3/2 sum (0,0,0) x64"},
    {"OnOnePath", "void main() { uint x; if (l != 9) x = 1;\nif (x > 0) v[g] = 1; }", "uninitialized 2 x (9,0,0) x1"},
    {"Address", "void main() { uint i; if (l > 0) i = l;\nv[i] = 1; }", "uninitialized 2 i (0,0,0) x1"},
    {"PrivateArray", "void main() { uint a[40];\nfor (uint i = 0; i < 39; ++i) a[i] = i;\nv[g] = a[l % 40]; }",
     "uninitialized 3 a[39] (39,0,0) x1"},
    {"SharedInEveryGroup",
     "shared uint s[64];\nvoid main() { if (l < 60 || group == 0) s[l] = 1; barrier();\nv[g] = s[l]; }",
     "uninitialized 3 s[60] (124,0,0) x4", 2},
    {"AtEachCall",
     "uint f(bool sets) { uint x; if (sets) x = 1; return x; }\nvoid main() { for (uint i = 0; i < 2 + w[0]; ++i) v[g] "
     "+= f(i == 0); }",
     "uninitialized 2/1 x (0,0,0) x64"},
    {"Counter", "shared uint s;\nvoid main() { if (l == 5) atomicAdd(s, 1); }", "uninitialized 2 s (5,0,0) x1"},
    {"Member", "struct S { float a, b; };\nvoid main() { S s; s.a = 1;\nS t = s;\nq[g].x = t.b; }",
     "uninitialized 4/3 s.b (0,0,0) x64"},
    {"ThroughSharedMemory",
     "shared uint s[64];\nvoid main() { uint x; if (l != 1) x = 2;\ns[l] = x; barrier();\nv[g] = s[63 - l]; }",
     "uninitialized 4/3 x (62,0,0) x1"},
    {"ThroughASubgroup", "void main() { uint x; if (l != 20) x = 2;\nv[g] = subgroupAdd(x); }",
     "uninitialized 2 x (16,0,0) x16"},
    {"PartlySetStruct",
     "struct S { float a, b; }; shared S all[64];\n"
     "void main() { S s; s.a = 1; S t = s; all[l] = t; barrier(); S u = all[63 - l]; q[g].x = u.a; }",
     ""},
    {"PartlySetVector", "void main() { vec4 a; a.xy = vec2(l); vec4 b = a * 2; q[g].xy = b.yx; }", ""},
    {"NotChosen",
     "void main() { uint x; bool has = l > 5; if (has) x = 1; v[g] = mix(3, x, has); w[g] = uint(has && x > 0); }", ""},
    {"OnlyTheSourceLaneIsSet", "void main() { uint x; if (subgroupElect()) x = l; v[g] = subgroupBroadcastFirst(x); }",
     ""},
    {"BitFields",
     "void main() { uint x; x = bitfieldInsert(x, l, 0, 16); x = bitfieldInsert(x, g, 16, 16); v[g] = x; }", ""},
    {"TheSetHalfOfAPackedVector", "void main() { vec2 h; h.x = 1; v[g] = packHalf2x16(h) & 0xFFFF; }", ""},
    {"TheSetHalfOfAWideInteger", "void main() { uvec2 p; p.y = g; v[g] = unpackUint2x32(packUint2x32(p)).y; }", ""},
    {"TheUnsetHalfOfAWideInteger", "void main() { uvec2 p; p.y = g; v[g] = unpackUint2x32(packUint2x32(p)).x; }",
     "uninitialized 1 p (0,0,0) x64"},
    {"NeverUsed", "shared float s[64];\nvoid main() { float x = sin(s[l]); if (w[0] == 1) q[g].x = x; }", ""},

    {"Division", "void main() { uint x = 7 / (l % 32);\nv[g] = x + 1; }", "undefined-arithmetic 1/2 (0,0,0) x2"},
    {"Overflow", "void main() { v[g] = (int(l) << 31) % -int(l); }", "undefined-arithmetic 1 (0,0,0) x2"},
    {"Shift", "void main() { v[g] = 1u << l; }", "undefined-arithmetic 1 (32,0,0) x32"},
    {"Conversion", "void main() { v[g] = uint(2.5 - l); }", "undefined-arithmetic 1 (4,0,0) x60"},
    {"ConvertedNan", "void main() { if (int(q[g].x / q[g].y) > 0) v[g] = 1; }", "undefined-arithmetic 1 (0,0,0) x64"},
    {"DiscardedDivision", "void main() { uint x = 7 / l; v[g] = l == 0 ? 0 : x; }", ""},
    {"GreatestConversions", "void main() { v[g] = uint(4294967040.0 + q[g].x) + int(-2147483648.0 + q[g].x); }", ""},
};

const Case barriers[] = {
    {"InABranch", "void main() {\nif (l >= 24) barrier(); }", "barrier-divergence 2 (24,0,0) x40"},
    {"AfterAReturn", "void main() { if (g >= 100) return;\nbarrier(); v[g] = 1; }", "barrier-divergence 2 (64,0,0) x36",
     2},
    {"OneInEachArm", "void main() { if (l < 16)\nbarrier(); else\nbarrier(); }",
     "barrier-divergence 2 (0,0,0) x16; barrier-divergence 3 (16,0,0) x48"},
    {"UnevenLoop", "void main() { for (uint i = l; i < 100; i += 64)\nbarrier(); }",
     "barrier-divergence 2 (0,0,0) x36"},
    {"AfterAWaitAcrossALoopsStart",
     "shared uint turn, row[64]; void main() { if (l == 0) turn = 3; barrier();\n"
     "while (atomicOr(turn, 0) != gl_SubgroupID) {} for (uint i = 0; i < 2 + v[255]; ++i) {\n"
     "if (i == 0 && subgroupElect()) atomicAdd(turn, ~0u); row[l] = i; barrier(); v[g] = row[63 - l]; barrier(); } }",
     "", 2},
    {"WholeGroupsReturn", "void main() { if (g >= 128) return; for (uint i = 0; i < 3 + v[g]; ++i) barrier(); }", "",
     3},
};

INSTANTIATE_TEST_SUITE_P(Bounds, Shaders, ::testing::ValuesIn(bounds), name_of_case);
INSTANTIATE_TEST_SUITE_P(Races, Shaders, ::testing::ValuesIn(races), name_of_case);
INSTANTIATE_TEST_SUITE_P(Orders, Shaders, ::testing::ValuesIn(orders), name_of_case);
INSTANTIATE_TEST_SUITE_P(Undefined, Shaders, ::testing::ValuesIn(undefined), name_of_case);
INSTANTIATE_TEST_SUITE_P(Barriers, Shaders, ::testing::ValuesIn(barriers), name_of_case);

TEST(Findings, QuoteBothLines) {
  const Runtime runtime = cpu_runtime();
  const std::string source =
      "#version 450\nlayout(local_size_x = 4) in;\nlayout(binding = 0) buffer V { uint v[]; };\nshared uint s[4];\n"
      "void main() {\n  s[gl_LocalInvocationIndex] = 1;\n  v[gl_LocalInvocationIndex] = s[3];\n}\n";
  runtime.load_source(source, "a.comp", {.check = true}).compute().run({{"v", std::vector<int>(4)}}, groups(1));
  const std::vector<Finding> findings = runtime.findings();
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(to_string(findings[0]),
            "a.comp:7: race on shared \"s[3]\": invocation (0,0,0) reads what (3,0,0) wrote at line 6, with no barrier "
            "between (2 more like it)\n"
            "    6 |   s[gl_LocalInvocationIndex] = 1;\n"
            "    7 |   v[gl_LocalInvocationIndex] = s[3];");
  EXPECT_EQ(findings[0].variable, "s");
  EXPECT_TRUE(runtime.findings().empty());
}

TEST(Findings, GiveTheInstructionWithoutLines) {
  const Runtime runtime = cpu_runtime();
  const char* source = R"(OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %buffer
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 2
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %int = OpTypeInt 32 1
    %block = OpTypeStruct %int
    %block_pointer = OpTypePointer StorageBuffer %block
    %int_pointer = OpTypePointer StorageBuffer %int
    %buffer = OpVariable %block_pointer StorageBuffer
    %zero = OpConstant %int 0
    %nothing = OpUndef %int
    %main = OpFunction %void None %function
    %start = OpLabel
    %member = OpAccessChain %int_pointer %buffer %zero
    OpStore %member %nothing
    OpReturn
    OpFunctionEnd)";
  const Module stripped = Module::from_words(Module::from_source(source, "a.spvasm").words(), "a.spv", {.check = true});
  runtime.load(stripped).compute().run({{"@0.2", std::vector<int>{0}}}, groups(2));
  const std::vector<Finding> findings = runtime.findings();
  ASSERT_EQ(summary_of(findings), "race 0/0 @0.2 (0,0,0) x1; uninitialized 0/0 (0,0,0) x2");
  EXPECT_EQ(findings[0].at.file, "a.spv");
  EXPECT_TRUE(findings[0].at.text.starts_with("OpStore")) << findings[0].at.text;
}

TEST(Findings, FollowOneBufferThroughTwoBindings) {
  const Runtime runtime = cpu_runtime();
  const ComputePipeline shift = checked(runtime, "void main() { v[g] = w[g + 1]; }");
  const auto values = resident(std::vector<std::uint32_t>(256));
  shift.run({{"v", values}, {"w", values}}, groups(1));
  EXPECT_EQ(summary_of(runtime.findings()), "race 1/1 w[1] (0,0,0) x63");
}

TEST(Findings, DoNotSpanDispatches) {
  const Runtime runtime = cpu_runtime();
  const ComputePipeline step = checked(runtime, "void main() { v[(l + w[0]) % 64] += 1; }");
  const auto values = resident(std::vector<std::uint32_t>(64));
  for (const std::uint32_t turn : {0, 1}) step.run({{"v", values}, {"w", std::vector{turn}}}, groups(1));
  EXPECT_EQ(summary_of(runtime.findings()), "");
  EXPECT_EQ(values.read(), std::vector<std::uint32_t>(64, 2));
}

// Its shadow is too large to stay unpacked.
TEST(Findings, ReachBackThroughALargeBuffer) {
  constexpr std::uint32_t count = 1 << 22;
  const Runtime runtime = cpu_runtime();
  const char* source =
      "void main() { if (l < 16) q[g / 64 * 16 + l] += 1; if (l == 0 && group % 4096 == 5) q[group * 16].y = 0;\n"
      "if (g == gl_NumWorkGroups.x * 64 - 1) v[0] = uint(q[1000].y); }";
  Bindings bindings = usual_bindings();
  checked(runtime, source).run(bindings.set("q", std::vector<float>(count)), groups(count / 64));
  const std::vector<Finding> findings = runtime.findings();
  ASSERT_EQ(summary_of(findings), "race 2/1 q[1000].y (4194303,0,0) x1");
  EXPECT_EQ(findings[0].other->invocation[0], 1000 / 16 * 64 + 1000 % 16);
}

TEST(Images, HaveBoundsAndRaces) {
  const Runtime runtime = cpu_runtime();
  const Texture image = runtime.texture({.width = 8, .height = 8, .format = "r32uint"});
  const auto findings_of = [&](const std::string& statement) {
    checked(runtime,
            "layout(binding = 3, r32ui) uniform uimage2D image;\nvoid main() { ivec2 p = ivec2(l % 8, l / 8); " +
                statement + " }")
        .run(usual_bindings().set("image", image), groups(1));
    return summary_of(runtime.findings());
  };
  EXPECT_EQ(findings_of("imageStore(image, p, imageLoad(image, p) + 1); imageAtomicAdd(image, p, 1);"), "");
  EXPECT_EQ(findings_of("v[g] = imageLoad(image, p + ivec2(1, 0)).x;"), "out-of-bounds 2 image[8][0] (7,0,0) x8");
  EXPECT_EQ(findings_of("imageStore(image, p - ivec2(0, 1), uvec4(1));"), "out-of-bounds 2 image[0][-1] (0,0,0) x8");
  EXPECT_EQ(findings_of("imageAtomicAdd(image, p * 2, 1);"), "out-of-bounds 2 image[8][0] (4,0,0) x48");
  EXPECT_EQ(findings_of("imageStore(image, p / ivec2(2, 1), uvec4(l));"), "race 2/2 image (0,0,0) x32");
}

}  // namespace
}  // namespace spry::testing
