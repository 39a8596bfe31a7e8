// Slang and WGSL. Stand-ins show what each compiler is told; the real ones are run where they are on the path.
#include <gmock/gmock.h>

#include "common/shell.hpp"
#include "common/tested_devices.hpp"
#include "modules/shaders.hpp"

namespace spry::testing {
namespace {

constexpr const char* scaling_wgsl = R"(@group(0) @binding(0) var<storage, read_write> v: array<u32>;
/* /* nested */ override unreal: f32; */
@id(7) override gain: u32 = 2u;
override width: u32;
@compute @workgroup_size(4) fn scale(@builtin(global_invocation_id) id: vec3u) {
  v[id.x] = v[id.x] * gain + width;
})";

class StandIns : public InShell {
 protected:
  /// It notes its arguments, and writes a module to the one that ends in `.spv`.
  void install(const std::string& name, const std::string& first = "") const {
    const std::vector<std::uint32_t> words = glsl("void main() {}", {.target = "vulkan1.0"}).words();
    scratch.write("prepared", {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]});
    std::filesystem::permissions(scratch.write("bin/" + name, "#!/bin/sh\n" + first + R"(
echo "$@" >told
for word; do case $word in *.spv) /bin/cp prepared "$word";; esac; done)"),
                                 std::filesystem::perms::owner_all);
  }

  [[nodiscard]] std::string spry(const std::string& arguments) const {
    return result_of("PATH=$PWD/bin \"$SPRY_FOLDER/spry\" " + arguments);
  }

  [[nodiscard]] std::string told(const std::string& arguments) const {
    EXPECT_THAT(spry("dis " + arguments), HasSubstr("OpEntryPoint"));
    return scratch.read("told");
  }
};

TEST_F(StandIns, AMissingCompilerIsNamed) {
  scratch.write("a.wgsl", "fn f() {}");
  scratch.write("a.slang", "void f() {}");
  EXPECT_THAT(spry("info a.wgsl"), AllOf(::testing::StartsWith("2 "), HasSubstr("naga or tint")));
  EXPECT_THAT(spry("info a.slang"), AllOf(::testing::StartsWith("2 "), HasSubstr("slangc")));
}

TEST_F(StandIns, AComplaintNamesTheUsersFile) {
  install("slangc", "echo \"$1(3): undefined identifier\" >&2; exit 1");
  scratch.write("my; own.slang", "void f() {}");
  EXPECT_THAT(spry("info 'my; own.slang'"), HasSubstr("\nmy; own.slang(3): undefined identifier"));
}

TEST_F(StandIns, TintIsGivenAnEntryAndOverridesByName) {
  install("tint");
  scratch.write("a.wgsl", scaling_wgsl);
  ASSERT_EQ(spry("compile a.wgsl --const 7=3 --const width=5 -o a.spv"), "");
  EXPECT_THAT(scratch.read("told"), HasSubstr("--entry-point scale --overrides gain=3,width=5"));
  scratch.write("b.wgsl", "@vertex fn one() {} fn helper() {} @fragment fn two() {}");
  EXPECT_THAT(spry("info b.wgsl"), HasSubstr("choose one with --entry: one, two"));
  EXPECT_THAT(told("b.wgsl --entry two"), HasSubstr("--entry-point two"));
}

TEST_F(StandIns, NagaIsGivenOverridesByIdAndItsModuleMayUseSubgroups) {
  install("naga", "case \"$*\" in *width=*) ;; *) exit 1;; esac");
  scratch.write("a.wgsl", scaling_wgsl);
  EXPECT_THAT(spry("info a.wgsl"), HasSubstr("SPIR-V 1.3"));
  EXPECT_THAT(spry("compile a.wgsl -o a.spv"), HasSubstr("--const width=VALUE"));
  EXPECT_THAT(spry("compile a.wgsl --const unreal=1"), HasSubstr("no override \"unreal\"; it has gain, width"));
  EXPECT_THAT(spry("compile a.wgsl --const width=1.5"), HasSubstr("cannot hold 1.5"));
  ASSERT_EQ(spry("compile a.wgsl --const gain=3 --const width=5 -o a.spv"), "");
  EXPECT_THAT(scratch.read("told"), HasSubstr("--override 7=3,width=5"));
}

TEST_F(StandIns, NoIntegerOverrideLosesAFraction) {
  install("naga");
  scratch.write("a.wgsl", R"(alias Count = u32; const base = 0x1F; override plain = 4; override aliased: Count = 2u;
override derived = (plain - 1) * base; override converted = i32(2.5); override scaled = plain_half * 2;
override plain_half = 5e-1; override suffixed = 1f; @compute @workgroup_size(1) fn main() {})");
  for (const char* name : {"plain", "aliased", "derived", "converted"})
    EXPECT_THAT(spry(fmt::format("compile a.wgsl --const {}=1.5", name)), HasSubstr("cannot hold 1.5")) << name;
  EXPECT_EQ(spry("compile a.wgsl --const scaled=1.5 --const plain_half=1.5 --const suffixed=1.5 -o a.spv"), "");
}

class Slang : public InShell {
 protected:
  void SetUp() override {
    SPRY_NEEDS_DEVICE("cpu");
    if (std::getenv("CI") == nullptr && shell("command -v slangc").status != 0) GTEST_SKIP() << "needs slangc";
  }
};

TEST_F(Slang, TheOnlyEntryRunsWithOrWithoutItsName) {
  scratch.write("a.slang", R"(RWStructuredBuffer<float> v;
uniform float gain;
[vk::constant_id(0)] const int more = 2;
T twice<T : IArithmetic>(T x) { return x + x; }
[numthreads(2, 1, 1)] void scale(uint3 id : SV_DispatchThreadID) { v[id.x] = twice(v[id.x]) * gain + more; })");
  for (const std::string options : {"", "--entry scale", "--target vulkan1.1"}) {
    EXPECT_EQ(result_of("spry run a.slang 'v=[1,2]' gain=3 --const more=1 --groups 1 " + options), "v = [7.0, 13.0]\n");
  }
}

TEST_F(Slang, AFindingQuotesItsLine) {
  scratch.write("a.slang", R"(RWStructuredBuffer<uint> v;
[shader("compute")] [numthreads(2, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
  v[id.x + 1] = 5;
})");
  EXPECT_THAT(shell("spry run a.slang v=zeros:2 --groups 1 --check").out,
              AllOf(HasSubstr("\na.slang:3: "), HasSubstr("3 |   v[id.x + 1] = 5;")));
}

TEST_F(Slang, UnmarkedStagesOfOneFileDraw) {
  scratch.write("a.slang", R"(
float4 vs(uint i : SV_VertexID) : SV_Position { return float4((i & 1) * 4.0 - 1, (i & 2) * 2.0 - 1, 0, 1); }
float4 ps() : SV_Target { return float4(1, 2, 3, 4); })");
  EXPECT_THAT(result_of("spry render a.slang --vertex-entry vs --entry ps --size 1x1 --format rgba32float --print @0"),
              HasSubstr("[1.0, 2.0, 3.0, 4.0]"));
}

/// No release of Debian packages naga, so CI has only the stand-in.
class Naga : public InShell {
 protected:
  void SetUp() override {
    SPRY_NEEDS_DEVICE("cpu");
    if (shell("command -v naga").status != 0) GTEST_SKIP() << "needs naga";
  }
};

TEST_F(Naga, OverridesAreConstants) {
  scratch.write("a.wgsl", scaling_wgsl);
  const std::string run = "spry run a.wgsl 'v=[1,2,3,4]' --groups 1 ";
  EXPECT_EQ(result_of(run + "--const width=1"), "v = [3, 5, 7, 9]\n");
  EXPECT_EQ(result_of(run + "--const width=0 --const gain=10"), "v = [10, 20, 30, 40]\n");
  EXPECT_THAT(result_of(run), HasSubstr("--const width=VALUE"));
}

TEST_F(Naga, SubgroupsRunAndAFindingNamesTheFile) {
  scratch.write("a.wgsl", R"(@group(0) @binding(0) var<storage, read_write> v: array<u32>;
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
  v[i] = subgroupAdd(i);
})");
  EXPECT_EQ(result_of("spry run a.wgsl v=zeros:4 --groups 1"), "v = [6, 6, 6, 6]\n");
  EXPECT_THAT(shell("spry run a.wgsl v=zeros:3 --groups 1 --check").out, HasSubstr("\na.wgsl:3: "));
}

}  // namespace
}  // namespace spry::testing
