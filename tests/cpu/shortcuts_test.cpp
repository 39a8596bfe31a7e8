// Shaders that break the conditions of docs/shortcuts.md, and must take the general path.
#include <gtest/gtest.h>

#include <bit>

#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

using Outputs = std::vector<std::uint32_t>;

constexpr std::uint32_t group_size = 32;

/// One workgroup of four subgroups. It has `n` and a `tenth`, and writes `o[i]`.
Outputs outputs_of(const std::string& glsl, std::uint32_t n, bool check) {
  const auto o = resident_zeros<std::uint32_t>(group_size);
  cpu_runtime()
      .load_source(R"(#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer O { uint o[]; };
layout(push_constant) uniform P { uint n; float tenth; };
#define i gl_LocalInvocationIndex
)" + glsl,
                   "test.comp", {.check = check})
      .compute({.subgroup_size = 8})
      .run({{"o", o}, {"n", n}, {"tenth", 0.1F}}, groups(1));
  return o.read();
}

template <class Expected>
void expect_outputs(const std::string& glsl, std::uint32_t n, const Expected& expected) {
  Outputs all;
  for (std::uint32_t i = 0; i < group_size; ++i) all.push_back(expected(i));
  EXPECT_EQ(outputs_of(glsl, n, false), all);
  EXPECT_EQ(outputs_of(glsl, n, true), all) << "with checks";
}

TEST(Shortcuts, APrivateArrayOutlastsTheOneRegionOfALoop) {
  expect_outputs(R"(void main() {
  uint last[4];
  for (uint t = 0; t < n; t++) {
    last[t % 4] = i;
    if (t > 0) o[i] = last[(t - 1) % 4];
    barrier();
  }
})",
                 2, [](std::uint32_t i) { return i; });
}

// The subgroups go from the last to the first, so each must wait.
TEST(Shortcuts, ALoadAfterAWaitDiffersBetweenSubgroups) {
  for (const std::string wait : {"atomicOr(turn, 0)", "turn"}) {
    expect_outputs(R"(shared uint turn, sum;
void main() {
  if (i == 0) { turn = 3; sum = n; }
  barrier();
  while ()" + wait + R"( != gl_SubgroupID) memoryBarrierShared();
  memoryBarrierShared();
  uint seen = sum;
  subgroupBarrier();
  if (subgroupElect()) { sum = seen + 10; memoryBarrierShared(); atomicAdd(turn, ~0u); }
  barrier();
  o[i] = seen;
})",
                   5, [](std::uint32_t i) { return 5 + 10 * (3 - i / 8); });
  }
}

TEST(Shortcuts, AUniformJumpMayBeTakenUnderALock) {
  expect_outputs(R"(shared uint lock, visits;
void main() {
  if (i == 0) lock = visits = 0;
  barrier();
  for (uint t = 0;; ++t) {
    if (subgroupElect()) while (atomicCompSwap(lock, 0, 1) != 0) {}
    if (t == n) { if (subgroupElect()) atomicExchange(lock, 0); break; }
    if (subgroupElect()) { ++visits; memoryBarrierShared(); atomicExchange(lock, 0); }
    barrier();
  }
  o[i] = visits;
})",
                 3, [](std::uint32_t) { return 3 * 4; });
}

// Each takes a ticket in its turn, from the last subgroup to the first.
TEST(Shortcuts, ASubgroupMayWaitAcrossAConstructThatHoldsABarrier) {
  const std::string start = R"(shared uint turn, tickets;
void wait() { while (atomicOr(turn, 0) % 4 != 3 - gl_SubgroupID) {} memoryBarrierShared(); }
void pass() {
  o[i] += tickets;
  subgroupBarrier();
  if (subgroupElect()) { ++tickets; memoryBarrierShared(); atomicAdd(turn, 1); }
}
void main() {
  if (i == 0) turn = tickets = 0;
  barrier();
)";
  for (const char* body : {
           "wait(); for (uint t = 0; t < n; ++t) { if (t == 0) pass(); barrier(); }",
           "for (uint t = 0; t < n; ++t) { barrier(); if (t == n - 1) wait(); } pass();",
           "for (uint t = 0; t < n; ++t) { if (t == 1) pass(); barrier(); if (t == 0) wait(); }",
           "wait(); if (n > 1) { pass(); barrier(); }",
           "if (n > 1) { barrier(); wait(); } pass();",
           "if (n > 1) { if (tenth > 1) return; wait(); } pass(); barrier();",
           "wait(); if (gl_SubgroupID == 2) { pass(); return; } if (n > 1) { pass(); barrier(); barrier(); }",
       }) {
    SCOPED_TRACE(body);
    expect_outputs(start + body + "}", 3, [](std::uint32_t i) { return 3 - i / 8; });
  }
}

TEST(Shortcuts, BarriersStillHoldBesideSuchAWait) {
  expect_outputs(R"(shared uint turn, ring[32];
void main() {
  if (i == 0) turn = 3;
  barrier();
  uint held[2] = uint[](i, i);
  while (atomicOr(turn, 0) != gl_SubgroupID) {}
  for (uint t = 0; t < n; ++t) {
    if (t == 0 && subgroupElect()) atomicAdd(turn, ~0u);
    ring[i] = held[t % 2];
    barrier();
    held[(t + 1) % 2] = ring[(i + 9) % 32];
    barrier();
  }
  o[i] = held[n % 2];
})",
                 5, [](std::uint32_t i) { return (i + 5 * 9) % group_size; });
}

TEST(Shortcuts, AWaitMayDecideThroughAnArray) {
  expect_outputs(R"(shared uint turn;
void main() {
  if (i == 0) turn = 3;
  barrier();
  uint seen[4];
  do { seen[n] = atomicOr(turn, 0); } while (seen[n % 4] != gl_SubgroupID);
  if (subgroupElect()) atomicAdd(turn, ~0u);
  o[i] = seen[n];
})",
                 1, [](std::uint32_t i) { return i / 8; });
}

TEST(Shortcuts, OneIndexMayMakeUpForAnother) {
  const auto cell = [](const std::string& row, const std::string& column) {
    return "shared uint grid[8][4];\nvoid main() { grid[i / 4][i % 4] = i + 1; barrier(); o[i] = grid[" + row + "][" +
           column + "]; }";
  };
  expect_outputs(cell("int(i * i % 8 + n)", "int(i % 3 - 4 * n)"), 400'000'000,
                 [](std::uint32_t i) { return i * i % 8 * 4 + i % 3 + 1; });
  // These sums are far outside, though their low 32 bits are inside and their clamped terms would cancel.
  expect_outputs(cell("int(i * i % 8 + n)", "int(i % 3 + n * i * 4)"), 1 << 30, [](std::uint32_t) { return 0; });
  expect_outputs(cell("int(i * i % 8 + n)", "int(i % 3 - n)"), 1 << 30, [](std::uint32_t) { return 0; });
}

// GLSL has no 64-bit indices, so the random shaders lack this.
TEST(Shortcuts, ALargeUnsignedIndexMayBeCancelled) {
  const auto v = resident(Outputs{3'000'000'003, 3'000'000'002, 12, 13});
  cpu_runtime()
      .load_source(R"(OpCapability Shader
OpCapability Int64
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize 2 1 1
OpName %v "v"
OpDecorate %id BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %v DescriptorSet 0
OpDecorate %v Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%ulong = OpTypeInt 64 0
%zero = OpConstant %uint 0
%eight = OpConstant %uint 8
%bias = OpConstant %ulong 18446744070709551616
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %words
%to_block = OpTypePointer Uniform %block
%to_word = OpTypePointer Uniform %uint
%to_input = OpTypePointer Input %uint
%v = OpVariable %to_block Uniform
%id = OpVariable %to_input Input
%main = OpFunction %void None %function
%start = OpLabel
%i = OpLoad %uint %id
%own = OpAccessChain %to_word %v %zero %i
%key = OpLoad %uint %own
%wide_key = OpUConvert %ulong %key
%length = OpArrayLength %uint %v 0
%wide_length = OpUConvert %ulong %length
%none = OpShiftRightLogical %ulong %wide_length %eight
%hidden_bias = OpBitwiseXor %ulong %bias %none
%index = OpIAdd %ulong %wide_key %hidden_bias
%entry = OpAccessChain %to_word %v %zero %index
%value = OpLoad %uint %entry
OpStore %own %value
OpReturn
OpFunctionEnd)",
                   "test.spvasm")
      .compute()
      .run({{"v", v}}, groups(1));
  EXPECT_EQ(v.read(), (Outputs{13, 12, 12, 13}));
}

TEST(Shortcuts, AFloatHasOneValueOnBothSidesOfABarrier) {
  expect_outputs(R"(shared float products[32], sums[32];
void main() {
  float product = float(i) * tenth, sum = product - float(n);
  products[i] = product;
  sums[i] = sum;
  barrier();
  o[i] = floatBitsToUint(sum) ^ floatBitsToUint(sums[i]);
})",
                 1, [](std::uint32_t) { return 0; });
}

TEST(Shortcuts, AProductThatHasANameIsRounded) {
  expect_outputs("void main() { float product = float(i) * tenth; o[i] = floatBitsToUint(product - float(n)); }", 1,
                 [](std::uint32_t i) {
                   const volatile float product = static_cast<float>(i) * 0.1F;
                   return std::bit_cast<std::uint32_t>(product - 1);
                 });
}

TEST(Shortcuts, ChecksChangeNoFloat) {
  const std::string glsl = R"(void main() {
  float table[3] = float[](3.0, 0.1, 3.3), x = float(i) * tenth;
  float sum = table[1] * table[2] - x;
  for (uint k = 0; k < n; ++k) sum += pow(x, table[0]) * tenth + dot(vec2(x, sum), vec2(tenth));
  o[i] = floatBitsToUint(sum);
})";
  for (const std::uint32_t rounds : {0, 3}) EXPECT_EQ(outputs_of(glsl, rounds, true), outputs_of(glsl, rounds, false));
}

}  // namespace
}  // namespace spry::testing
