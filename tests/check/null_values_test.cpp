#include "check/checked.hpp"

namespace spry::testing {
namespace {

// GLSL spells out such a constant's elements, so only assembly has one.
constexpr const char* clears_a_long_array = R"(; Version: 1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %v "v"
OpDecorate %list ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %v DescriptorSet 0
OpDecorate %v Binding 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%length = OpConstant %uint 65
%array = OpTypeArray %uint %length
%null = OpConstantNull %array
%list = OpTypeRuntimeArray %uint
%block = OpTypeStruct %list
%to_array = OpTypePointer Workgroup %array
%to_shared = OpTypePointer Workgroup %uint
%to_block = OpTypePointer StorageBuffer %block
%to_word = OpTypePointer StorageBuffer %uint
%tile = OpVariable %to_array Workgroup
%v = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %fn
%start = OpLabel
OpStore %tile %null
%cell = OpAccessChain %to_shared %tile %one
%old = OpLoad %uint %cell
%new = OpIAdd %uint %old %one
%out = OpAccessChain %to_word %v %zero %zero
OpStore %out %new
OpReturn
OpFunctionEnd
)";

TEST(NullValues, ALongArrayThatOneStoreClearsRaisesNoAlarm) {
  const Runtime runtime = cpu_runtime();
  const auto v = resident_zeros<std::uint32_t>(1);
  runtime.load_source(clears_a_long_array, "test.spvasm", {.check = true}).compute().run({{"v", v}}, groups(1));
  EXPECT_EQ(v.read()[0], 1);
  EXPECT_EQ(summary_of(runtime.findings()), "");
}

}  // namespace
}  // namespace spry::testing
