// Grids with more workgroups on an axis than a GPU takes.
#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "common/devices.hpp"
#include "common/errors.hpp"

namespace spry::testing {
namespace {

using Words = std::vector<std::uint32_t>;
using Axes = std::array<std::uint32_t, 3>;

class LargeGrid : public OnDevice {};
SPRY_ON_EACH_DEVICE(LargeGrid);

// Each invocation adds what it takes itself to be, so one that runs twice or in another's place shows.
constexpr const char* ids = R"(#version 450
  layout(local_size_x = 2, local_size_z = 2) in;
  layout(binding = 0) buffer Seen { uint seen[]; };
  layout(binding = 1) buffer Counts { uint counts[3]; uint invocations; };
  shared uint last;
  uint flat_index(uvec3 id, uvec3 size) { return (id.z * size.y + id.y) * size.x + id.x; }
  uint group() { return flat_index(gl_WorkGroupID, gl_NumWorkGroups); }
  void main() {
    if (gl_LocalInvocationIndex == 3) last = group();
    barrier();
    seen[flat_index(gl_GlobalInvocationID, gl_NumWorkGroups * gl_WorkGroupSize)] += 1 + last;
    if (atomicAdd(invocations, 1) != 0) return;
    for (int axis = 0; axis < 3; ++axis) counts[axis] = gl_NumWorkGroups[axis];
  })";

Words groups_by_invocation(const Axes& count) {
  Words expected;
  for (std::uint32_t z = 0; z < 2 * count[2]; ++z) {
    for (std::uint32_t y = 0; y < count[1]; ++y) {
      for (std::uint32_t x = 0; x < 2 * count[0]; ++x)
        expected.push_back(1 + (z / 2 * count[1] + y) * count[0] + x / 2);
    }
  }
  return expected;
}

TEST_P(LargeGrid, EachWorkgroupRunsOnceAndKnowsItsPlace) {
  const std::pair<const char*, Axes> cases[] = {
      {"spv1.0", {65537, 1, 1}}, {"spv1.5", {1, 65536, 2}}, {"spv1.5", {2, 1, 65539}}};
  for (const auto& [target, count] : cases) {
    const Words expected = groups_by_invocation(count);
    auto seen = resident(Words(expected.size()));
    auto block = AnyResident(raw_bytes(std::vector<std::byte>(16)));
    const ComputePipeline pipeline = runtime().load_source(ids, "ids.comp", {.target = target}).compute();
    runtime().frame().run(pipeline, {{"Seen", seen}, {"Counts", block}}, groups(count[0], count[1], count[2])).submit();
    EXPECT_TRUE(seen.read() == expected) << target;
    Words found(4);
    std::memcpy(found.data(), block.read_bytes().data(), 16);
    EXPECT_THAT(found, ::testing::ElementsAre(count[0], count[1], count[2], expected.size()));
  }
}

TEST_P(LargeGrid, WorkgroupsShareAPlainValue) {
  auto taken = resident(Words(70001));
  compute(R"(layout(binding = 0) buffer Taken { uint taken[]; }; layout(binding = 1) buffer Next { uint next; };
             void main() { taken[atomicAdd(next, 1)] += 1; })")
      .run({{"taken", taken}, {"next", 0}}, groups(70001));
  EXPECT_TRUE(taken.read() == Words(70001, 1));
}

TEST_P(LargeGrid, OneEntryOfSeveralWithSignedIdsIsFolded) {
  const Program program = runtime().load_source(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %idle "idle" %group
    OpEntryPoint GLCompute %mark "mark" %group
    OpExecutionMode %idle LocalSize 8 1 1
    OpExecutionMode %mark LocalSize 1 1 1
    OpDecorate %group BuiltIn WorkgroupId
    OpDecorate %ints ArrayStride 4
    OpDecorate %block BufferBlock
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %int = OpTypeInt 32 1
    %zero = OpConstant %int 0
    %ivec3 = OpTypeVector %int 3
    %ints = OpTypeRuntimeArray %int
    %block = OpTypeStruct %ints
    %to_block = OpTypePointer Uniform %block
    %to_element = OpTypePointer Uniform %int
    %to_id = OpTypePointer Input %ivec3
    %to_axis = OpTypePointer Input %int
    %group = OpVariable %to_id Input
    %buffer = OpVariable %to_block Uniform
    %idle = OpFunction %void None %signature
    %first = OpLabel
    OpReturn
    OpFunctionEnd
    %mark = OpFunction %void None %signature
    %second = OpLabel
    %copy = OpCopyObject %to_id %group
    %axis = OpAccessChain %to_axis %copy %zero
    %x = OpLoad %int %axis
    %element = OpAccessChain %to_element %buffer %zero %x
    OpStore %element %x
    OpReturn
    OpFunctionEnd)",
                                                "two.spvasm");
  std::vector<int> expected(66000);
  auto marks = resident(expected);
  program.compute("mark").run({{"@0.0", marks}}, groups(expected.size()));
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_TRUE(marks.read() == expected);
}

TEST_P(LargeGrid, OneThatCannotBeFoldedIsRefusedByItsAxis) {
  const ComputePipeline idle = compute("void main() {}");
  EXPECT_THAT(message_of(ErrorKind::request, [&] { idle.run({}, groups(2, 1ULL << 32)); }),
              ::testing::HasSubstr("4294967296 groups along y are too many"));
}

}  // namespace
}  // namespace spry::testing
