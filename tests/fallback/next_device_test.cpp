// What works on the CPU device still works where a GPU is preferred to it. Lavapipe stands for the GPU.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "common/errors.hpp"
#include "common/shell.hpp"
#include "common/tested_devices.hpp"
#include "spry/spry.hpp"

namespace spry::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string shader_with(const std::string& declarations, const std::string& body) {
  return fmt::format("#version 450\n{}\nlayout(binding = 0) buffer V {{ int v[]; }};\nvoid main() {{ {} }}\n",
                     declarations, body);
}

const std::string much_shared = shader_with("shared int s[50000];", "s[v[0]] = 7; v[0] = s[v[0]];");

class NextDevice : public InShell, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    SPRY_NEEDS_DEVICE("cpu");
    SPRY_NEEDS_DEVICE(GetParam());
  }
  void TearDown() override { configure(RuntimeOptions{}); }

  /// The output of a line that the GPU refuses when it is the only choice.
  [[nodiscard]] std::string after_refusal(const std::string& line) const {
    EXPECT_NE(shell(line + " --device " + GetParam()).status, 0) << line;
    return with_cpu(line);
  }

  [[nodiscard]] std::string with_cpu(const std::string& line) const {
    return result_of(line + " --device " + GetParam() + ",cpu");
  }

  /// A byte more than the GPU binds, in whole numbers.
  [[nodiscard]] static std::uint64_t too_many_ints() {
    return create_runtime({.devices = {GetParam()}}).device().limits.storage_buffer_bytes / 4 + 1;
  }
};

INSTANTIATE_TEST_SUITE_P(, NextDevice, ::testing::Values("vulkan", "webgpu"),
                         [](const auto& device) { return device.param; });

TEST_P(NextDevice, TakesAShaderPastALimit) {
  const std::array<std::string, 2> cases[] = {
      {much_shared, ""},
      {shader_with("layout(local_size_x = 64, local_size_y = 32) in;",
                   "if (gl_LocalInvocationIndex == 2047) v[0] = 7;"),
       ""},
      {shader_with("", "v[0] = 7;"), "--subgroup-size 64"},
      {shader_with("layout(binding = 1) uniform U { ivec4 u[9000]; };", "v[0] = u[v[0]].x + 7;"), "u=zeros"},
      {shader_with("layout(binding = 1) uniform isampler2D t;", "v[0] = textureSize(t, 0).x - 19993;"),
       "t=zeros:20000x1"},
      {shader_with("layout(binding = 1) uniform sampler2D t;", "v[0] = textureSize(t, 0).x;"),
       "t=zeros:7x1,format=rgb64float"},
  };
  for (const auto& [source, more] : cases) {
    scratch.write("s.comp", source);
    EXPECT_EQ(after_refusal("spry run s.comp v=[0] " + more + " --groups 1 --print v"), "v = [7]\n") << source;
  }
}

TEST_P(NextDevice, TakesABufferPastTheRange) {
  const std::uint64_t count = too_many_ints();
  scratch.write("s.comp", shader_with("layout(binding = 1) buffer W { int w[]; };", "v[0] = w.length();"));
  EXPECT_EQ(after_refusal(fmt::format("spry run s.comp v=[0] w=zeros:{} --groups 1 --print v", count)),
            fmt::format("v = [{}]\n", count));
}

TEST_P(NextDevice, GetsTheValuesThatCameThroughAPipe) {
  scratch.write("s.comp", shader_with("layout(binding = 1) uniform isampler2D t;", "v[0] += textureSize(t, 0).x;"));
  EXPECT_EQ(
      with_cpu("ln -s /dev/stdin v.json; echo [7] | spry run s.comp v=v.json t=zeros:20000x1 --groups 1 --print v"),
      "v = [20007]\n");
}

TEST_P(NextDevice, TakesAPictureThatIsTooWide) {
  scratch.write("toy.glsl", "void mainImage(out vec4 color, vec2 at) { color = vec4(iResolution.x == 20000.0); }");
  EXPECT_THAT(after_refusal("spry render toy.glsl --size 20000x1 --print @0"),
              StartsWith("@0 = [[[1.0, 1.0, 1.0, 1.0], "));
}

TEST_P(NextDevice, IsNotAskedForWhatTheFirstCanDo) {
  scratch.write("s.comp", shader_with("", "v[0] = 7;"));
  EXPECT_THAT(with_cpu("spry run s.comp v=[0] --groups 70000 --json"), StartsWith(R"({"device": ")" + GetParam()));
}

TEST_P(NextDevice, LeavesAMistakeItsUsualMessage) {
  scratch.write("s.comp", much_shared);
  EXPECT_THAT(with_cpu("spry run s.comp vv=[0] --groups 1"), AllOf(StartsWith("2 "), HasSubstr("no binding \"vv\"")));
}

TEST_P(NextDevice, ShowsPrintedLinesOnce) {
  scratch.write("s.comp", shader_with("#extension GL_EXT_debug_printf : require", R"(debugPrintfEXT("is %d", v[0]);)"));
  EXPECT_EQ(with_cpu("spry run s.comp v=[7] --groups 1"), "is 7\n");
}

TEST_P(NextDevice, TakesAScriptThatIsRefusedButNotOneThatIsWrong) {
  const auto script = [](const std::string& shader, const std::string& before, int expected) {
    return fmt::format(
        "#!amber\nSHADER compute s GLSL\n{}END\nBUFFER v DATA_TYPE int32 DATA 0 END\nPIPELINE compute p\n"
        "ATTACH s\nBIND BUFFER v AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n{}\nRUN p 1 1 1\n"
        "EXPECT v IDX 0 EQ {}\n",
        shader, before, expected);
  };
  scratch.write("large.amber", script(much_shared, "", 7));
  scratch.write("small.amber", script(shader_with("", "v[0] = 7;"), "", 7));
  scratch.write("wrong.amber", script(much_shared, "EXPECT v IDX 0 EQ 1", 7));
  EXPECT_THAT(shell("spry test large.amber small.amber wrong.amber --device " + GetParam() + ",cpu").out,
              StartsWith("pass large.amber (on cpu)\npass small.amber\nFAIL wrong.amber\n"));
}

TEST_P(NextDevice, IsWhatARuntimeFallsBackTo) {
  const std::optional<Runtime> second = create_runtime({.devices = {GetParam(), "cpu", GetParam()}}).fallback();
  ASSERT_TRUE(second);
  EXPECT_EQ(second->device().id, "cpu");
  EXPECT_FALSE(second->fallback());
}

TEST_P(NextDevice, GetsThePipelinesAndCallsThatTheDefaultRuntimeRefuses) {
  configure({.devices = {GetParam(), "cpu"}});
  auto values = resident(std::vector{1});
  const ComputePipeline add =
      runtime()
          .load_source(shader_with("layout(binding = 1) buffer W { int w[]; };", "v[0] += w.length();"), "a.comp")
          .compute();
  add.run({{"v", values}, {"w", std::vector{0}}}, groups(1));
  runtime().load_source(much_shared, "b.comp").compute().run({{"v", values}}, groups(1));
  add.run({{"v", values}, {"w", resident_zeros<int>(too_many_ints())}}, groups(1));
  add.run({{"v", values}, {"w", std::vector{0, 0}}}, groups(1));
  EXPECT_THAT(values.read(), ElementsAre(7 + too_many_ints() + 2));
  EXPECT_EQ(runtime().counters().dispatches, 2);

  configure({.devices = {GetParam(), "vulkan:99"}});
  EXPECT_THAT(
      message_of(ErrorKind::unsupported, [] { std::ignore = runtime().load_source(much_shared, "b.comp").compute(); }),
      HasSubstr("200000 bytes of shared memory"));
}

}  // namespace
}  // namespace spry::testing
