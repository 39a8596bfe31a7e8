// SPV_KHR_untyped_pointers. No compiler that the tests have emits it, so the modules are assembly.
#include <gmock/gmock.h>

#include <bit>

#include "check/checked.hpp"
#include "common/errors.hpp"
#include "cpu/current/run_once.hpp"

namespace spry::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

struct UntypedShader {
  std::string capabilities;
  std::string variables;  // Beside `%v`, a block of words.
  std::string decorations;
  std::string declarations;
  std::string body;
  std::uint32_t invocations = 1;

  [[nodiscard]] Program load(const Runtime& runtime = cpu_runtime(), const LoadOptions& options = {}) const {
    const bool has_addresses = capabilities.find("Addresses") != std::string::npos;
    const bool has_matrices = capabilities.find("CooperativeMatrix") != std::string::npos;
    return runtime.load_source(
        fmt::format(R"(OpCapability Shader OpCapability UntypedPointersKHR {}
OpExtension "SPV_KHR_untyped_pointers" OpMemoryModel {} {}
OpEntryPoint GLCompute %main "main" %v {} OpExecutionMode %main LocalSize {} 1 1 OpName %v "v" {}
OpDecorate %V Block OpMemberDecorate %V 0 Offset 0 OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 0
OpDecorate %words ArrayStride 4 OpDecorate %pointer ArrayStride 8
%void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
%uvec2 = OpTypeVector %uint 2 %vec2 = OpTypeVector %float 2 %words = OpTypeRuntimeArray %uint %V = OpTypeStruct %words
%c0 = OpConstant %uint 0 %c1 = OpConstant %uint 1 %c2 = OpConstant %uint 2 %c3 = OpConstant %uint 3
%c4 = OpConstant %uint 4 %c12 = OpConstant %uint 12
%pointer = OpTypeUntypedPointerKHR StorageBuffer %v = OpUntypedVariableKHR %pointer StorageBuffer %V {}
%main = OpFunction %void None %action %start = OpLabel
%v1 = OpUntypedAccessChainKHR %pointer %V %v %c0 %c1 %v2 = OpUntypedInBoundsAccessChainKHR %pointer %words %v %c2
%v4 = OpUntypedAccessChainKHR %pointer %words %v2 %c2 {} OpReturn OpFunctionEnd)",
                    capabilities, has_addresses ? "PhysicalStorageBuffer64" : "Logical",
                    has_matrices ? "Vulkan" : "GLSL450", variables, invocations, decorations, declarations, body),
        "test.spvasm", options);
  }

  /// Checking and optimising must change nothing, and find nothing.
  void expect(const Words& before, const Words& after, const Bindings& others = {}) const {
    const Runtime runtime = cpu_runtime();
    const Program plain = load(runtime);
    for (const Program& program : {plain, load(runtime, {.check = true}), runtime.load(plain.module().optimize())})
      EXPECT_EQ(result_of<std::uint32_t>(program.compute({.subgroup_size = 4}), "v", before, others), after);
    EXPECT_EQ(summary_of(runtime.findings()), "");
  }
};

std::uint32_t bits_of(float number) { return std::bit_cast<std::uint32_t>(number); }

TEST(UntypedPointers, EachAccessSaysWhatLiesThere) {
  const UntypedShader shader{.body = R"(
%pair = OpLoad %vec2 %v %square = OpDot %float %pair %pair OpStore %v2 %square
%length = OpUntypedArrayLengthKHR %uint %V %v 0 %old = OpAtomicIAdd %uint %v4 %c1 %c0 %length
OpAtomicStore %v %c1 %c0 %old %sum = OpAtomicLoad %uint %v4 %c1 %c0 OpStore %v1 %sum)"};
  shader.expect({bits_of(3), bits_of(4), 0, 0, 10}, {10, 15, bits_of(25), 0, 15});
  const Program program = shader.load();
  EXPECT_EQ(program.manifest().bindings.at(0).kind, BindingKind::storage_buffer);
  EXPECT_EQ(program.manifest().entries[0].bindings.at(0).access, Access::read_write);
  const Program reader = UntypedShader{.body = "%word = OpLoad %uint %v4"}.load();
  EXPECT_EQ(reader.manifest().entries[0].bindings.at(0).access, Access::read);
}

TEST(UntypedPointers, StepByTheirStrideAndDifferInBytes) {
  UntypedShader{.capabilities = "OpCapability VariablePointers", .body = R"(
%first = OpLoad %uint %v %is_zero = OpIEqual %bool %first %c0 %chosen = OpSelect %pointer %is_zero %v %v1
%far = OpUntypedPtrAccessChainKHR %pointer %uvec2 %chosen %c2 %c1 %bytes = OpPtrDiff %uint %far %v OpStore %far %bytes)"}
      .expect({9, 0, 0, 0, 0, 0, 0}, {9, 0, 0, 0, 0, 0, 24});
}

TEST(UntypedPointers, CopyByTheOtherSidesTypeOrByBytes) {
  UntypedShader{.body = "%size = OpLoad %uint %v OpCopyMemorySized %v4 %v1 %size OpCopyMemorySized %v %v2 %c4"}.expect(
      {12, 1, 2, 3, 0, 0, 0, 9}, {2, 1, 2, 3, 1, 2, 3, 9});
  UntypedShader{.variables = "%pair",
                .declarations = "%to_pair = OpTypePointer Private %uvec2 %pair = OpVariable %to_pair Private",
                .body = "OpCopyMemory %pair %v OpCopyMemory %v2 %pair"}
      .expect({5, 6, 0, 0, 9}, {5, 6, 5, 6, 9});
}

TEST(UntypedPointers, OnlyAColumnOfARowMajorMatrixHasGaps) {
  UntypedShader{.decorations =
                    "OpMemberDecorate %M 0 Offset 0 OpMemberDecorate %M 0 RowMajor "
                    "OpMemberDecorate %M 0 MatrixStride 8",
                .declarations = "%mat2 = OpTypeMatrix %vec2 2 %M = OpTypeStruct %mat2",
                .body = R"(
%to_column = OpUntypedAccessChainKHR %pointer %M %v %c0 %c1 %column = OpLoad %vec2 %to_column
%corner = OpUntypedAccessChainKHR %pointer %M %v %c0 %c0 %c0 %neighbours = OpLoad %vec2 %corner
OpStore %v4 %column OpStore %v2 %neighbours)"}
      .expect({1, 2, 3, 4, 0, 0}, {1, 2, 1, 2, 2, 4});
}

TEST(UntypedPointers, SharedBlocksOverlapOnlyWhereAliased) {
  for (const bool is_aliased : {false, true}) {
    UntypedShader{
        .capabilities =
            R"(OpCapability WorkgroupMemoryExplicitLayoutKHR OpExtension "SPV_KHR_workgroup_memory_explicit_layout")",
        .variables = "%a %b",
        .decorations = std::string("OpDecorate %S Block OpMemberDecorate %S 0 Offset 0 ") +
                       (is_aliased ? "OpDecorate %a Aliased OpDecorate %b Aliased" : ""),
        .declarations = R"(%S = OpTypeStruct %vec2 %shared = OpTypeUntypedPointerKHR Workgroup
%a = OpUntypedVariableKHR %shared Workgroup %S %b = OpUntypedVariableKHR %shared Workgroup %S)",
        .body = "OpStore %a %c3 OpStore %b %c4 %word = OpLoad %uint %a OpStore %v %word"}
        .expect({0}, {is_aliased ? 4U : 3U});
  }
}

TEST(UntypedPointers, ReachPushConstantsAddressesAndArraysOfBuffers) {
  const Runtime runtime = cpu_runtime();
  const Memory memory = runtime.allocate(8);
  memory.write_bytes(0, std::as_bytes(std::span<const std::uint32_t>(Words{7, 8})));
  const Program program =
      UntypedShader{
          .capabilities = "OpCapability PhysicalStorageBufferAddresses",
          .variables = "%p %list",
          .decorations =
              R"(OpName %list "list" OpMemberName %P 0 "from" OpDecorate %P Block OpMemberDecorate %P 0 Offset 0
OpDecorate %list DescriptorSet 0 OpDecorate %list Binding 1 OpDecorate %L Block OpMemberDecorate %L 0 Offset 0)",
          .declarations = R"(%address = OpTypeUntypedPointerKHR PhysicalStorageBuffer %P = OpTypeStruct %address
%pushed = OpTypeUntypedPointerKHR PushConstant %p = OpUntypedVariableKHR %pushed PushConstant %P
%L = OpTypeStruct %uint %two = OpTypeArray %L %c2 %list = OpUntypedVariableKHR %pointer StorageBuffer %two)",
          .body = R"(%from = OpLoad %address %p %second = OpUntypedAccessChainKHR %address %words %from %c1
%word = OpLoad %uint %second Aligned 4 OpStore %v %word
%block = OpUntypedAccessChainKHR %pointer %two %list %c1 %other = OpLoad %uint %block OpStore %v1 %other)"}
          .load(runtime);
  EXPECT_THAT(
      result_of(program.compute(), "v", zeros(2), {{"from", memory.address()}, {"list[0]", 20}, {"list[1]", 21}}),
      ElementsAre(8, 21));
}

TEST(UntypedPointers, AMatrixsStrideCountsInBytes) {
  UntypedShader{
      .capabilities =
          R"(OpCapability CooperativeMatrixKHR OpCapability VulkanMemoryModel OpExtension "SPV_KHR_cooperative_matrix")",
      .declarations =
          "%matrix = OpTypeCooperativeMatrixKHR %uint %c3 %c2 %c2 %c0 %c8 = OpConstant %uint 8 "
          "%c6 = OpConstant %uint 6",
      .body = R"(%tile = OpCooperativeMatrixLoadKHR %matrix %v %c0 %c12
%v6 = OpUntypedAccessChainKHR %pointer %words %v %c6 OpCooperativeMatrixStoreKHR %v6 %tile %c1 %c8)",
      .invocations = 4}
      .expect({1, 2, 3, 4, 5, 6, 0, 0, 0, 0}, {1, 2, 3, 4, 5, 6, 1, 4, 2, 5});
}

TEST(UntypedPointers, TheirFaultsAreFoundOrRefused) {
  const Runtime runtime = cpu_runtime();
  const Program program = UntypedShader{.body = "OpStore %v4 %c1"}.load(runtime, {.check = true});
  EXPECT_THAT(result_of(program.compute(), "v", zeros(2)), ElementsAre(0, 0));
  EXPECT_THAT(summary_of(runtime.findings()), HasSubstr("out-of-bounds"));

  const UntypedShader in_private{
      .variables = "%own",
      .declarations = "%private = OpTypeUntypedPointerKHR Private %own = OpUntypedVariableKHR %private Private %uint",
      .body = "OpStore %own %c1"};
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { std::ignore = in_private.load().compute(); }),
              HasSubstr("storage class Private"));
  const UntypedShader forges{.declarations = "%sampler = OpTypeSampler", .body = "%forged = OpLoad %sampler %v"};
  EXPECT_THAT(message_of(ErrorKind::program, [&] { std::ignore = forges.load().compute(); }),
              HasSubstr("can be reinterpreted"));
}

}  // namespace
}  // namespace spry::testing
