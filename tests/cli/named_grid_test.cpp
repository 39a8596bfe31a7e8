// `--threads NAME` runs each element once, or is refused.
#include <gmock/gmock.h>

#include "common/shell.hpp"

namespace spry::testing {
namespace {

using ::testing::HasSubstr;

class NamedGrid : public InShell {
 protected:
  /// The body counts its visits in `v`, which has 24 elements in that shape.
  [[nodiscard]] std::string visits(const std::string& group, const std::string& body, const std::string& shape) const {
    scratch.write("a.comp", "#version 450\nlayout(" + group + ") in;\n" + R"(
layout(binding = 0) buffer V { uint v[]; };
layout(binding = 1) buffer C { uint next; };
struct Place { uint weight; uvec3 id; };
void visit(uint i) { if (i < 24) atomicAdd(v[i], 1); }
uvec3 through(uvec3 id) { return id; }
void main() { )" + body + " }");
    return visits_of("a.comp next=0", shape);
  }

  [[nodiscard]] std::string visits_of(const std::string& file, const std::string& shape) const {
    return result_of("spry run " + file + " v=zeros:" + shape + " --threads v --print v");
  }

  const std::string once = "v = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n";
};

TEST_F(NamedGrid, AShaderWithOneAxisRunsOverAnyShape) {
  for (const char* body : {
           "visit(gl_GlobalInvocationID.x);",
           "ivec3 id = ivec3(gl_GlobalInvocationID); visit(id.x);",
           "uvec3 id = gl_WorkGroupID * gl_WorkGroupSize + gl_LocalInvocationID; visit(through(id).x);",
           "Place p = Place(1, gl_GlobalInvocationID); visit(p.weight * p.id.x);",
           "if (all(lessThan(gl_GlobalInvocationID, uvec3(99)))) visit(gl_GlobalInvocationID.x);",
           "visit(gl_WorkGroupID.x * 4 + gl_LocalInvocationIndex);",
           "visit(atomicAdd(next, 1));",
           "ivec2 id = ivec2(gl_GlobalInvocationID); visit(id.x);",
           "ivec2 id = ivec2(gl_GlobalInvocationID.x, gl_GlobalInvocationID.y); visit(id.x);",
           "ivec2 id = ivec2(gl_GlobalInvocationID.xy); visit(id.x);",
           "int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y); visit(x);",
       }) {
    EXPECT_EQ(visits("local_size_x = 4", body, "6x4"), once) << body;
  }
  EXPECT_EQ(visits("local_size_x = 24", "visit(gl_LocalInvocationID.x);", "2x3x2x2"), once);
}

TEST_F(NamedGrid, SoDoesAKernelOrHlsl) {
  scratch.write("a.cl", "kernel void k(global uint* v) { atomic_inc(&v[get_global_id(0)]); }");
  EXPECT_EQ(visits_of("a.cl", "6x4"), once);
  scratch.write("a.hlsl", R"(RWStructuredBuffer<uint> v;
[numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { InterlockedAdd(v[id.x], 1); })");
  EXPECT_EQ(visits_of("a.hlsl", "6x4"), once);
}

TEST_F(NamedGrid, AShaderWithSeveralAxesGetsTheShape) {
  const std::string group = "local_size_x = 2, local_size_y = 2";
  const std::string plane = "uvec2 at = gl_GlobalInvocationID.xy; visit(at.y * 6 + at.x);";
  EXPECT_EQ(visits(group, plane, "6x4"), once);
  EXPECT_EQ(
      visits(group, "if (all(lessThan(gl_GlobalInvocationID.xy, uvec2(6, 4)))) visit(atomicAdd(next, 1));", "6x4"),
      once);
  EXPECT_EQ(visits(group, "ivec2 at = ivec2(gl_GlobalInvocationID); visit(at.y * 6 + at.x);", "6x4"), once);
  EXPECT_EQ(visits(group, "ivec2 at = ivec2(gl_GlobalInvocationID).yx; visit(at.x * 6 + at.y);", "6x4"), once);
  EXPECT_EQ(visits(group, "uvec3 at = gl_GlobalInvocationID; visit(at.z * 8 + at.y * 2 + at.x);", "2x4x3"), once);
  EXPECT_EQ(visits(group, "uvec3 at = gl_GlobalInvocationID; visit(at.y * 2 * gl_NumWorkGroups.x + at.x);", "24"),
            once);
  EXPECT_THAT(visits(group, plane, "24"), HasSubstr("reads its id in y, but v has one dimension; give it a shape"));
  EXPECT_THAT(visits(group, plane, "2x4x3"), HasSubstr("it is 3 long in z"));
}

TEST_F(NamedGrid, InvocationsThatWouldShareAnElementAreRefused) {
  const std::string refusal = "2 error: a.comp: --threads v would not run each element once: ";
  EXPECT_THAT(visits("local_size_x = 4, local_size_y = 2", "visit(gl_GlobalInvocationID.x);", "24"),
              ::testing::StartsWith(refusal + "a workgroup has 2 invocations in y"));
  EXPECT_THAT(visits("local_size_x = 4", "visit(gl_WorkGroupID.x);", "24"),
              ::testing::StartsWith(refusal + "a workgroup has 4 invocations in x"));
  EXPECT_THAT(visits("local_size_x = 4", "visit(gl_LocalInvocationID.x);", "24"),
              ::testing::StartsWith(refusal + "it is 24 long in x"));
  EXPECT_THAT(visits("local_size_x = 1", "visit(gl_GlobalInvocationID.y);", "6x4"),
              ::testing::StartsWith(refusal + "it is 6 long in x"));
}

TEST_F(NamedGrid, TheSuggestedLineNamesNoImageThatWouldBeRefused) {
  scratch.write("a.comp", R"(#version 450
layout(binding = 0, r32f) uniform image2DArray layers;
void main() { for (int i = 0; i < 4; ++i) imageStore(layers, ivec3(gl_GlobalInvocationID.xy, i), vec4(1)); })");
  EXPECT_EQ(result_of("$(spry info a.comp | tail -1) --save layers=o.npy"), "");
}

}  // namespace
}  // namespace spry::testing
