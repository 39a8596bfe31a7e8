// The Vulkan device through the public API, with direct and with staged transfers.

#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "common/scratch.hpp"
#include "device/vulkan/free_ranges.hpp"
#include "spry/spry.hpp"
#include "vulkan/validated.hpp"

namespace spry::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

class Compute : public Validated, public ::testing::WithParamInterface<bool> {
 protected:
  ComputePipeline compile(const std::string& source) const { return gpu.load_source(source, "test.comp").compute(); }
  /// With `v` as its one buffer.
  ComputePipeline compile(const std::string& declarations, const std::string& body) const {
    return compile("#version 450\n" + declarations + "\nlayout(binding = 0) buffer V { uint v[]; };\nvoid main() {" +
                   body + "}");
  }

  Runtime gpu = create_runtime({.devices = {"vulkan"}, .force_staging = GetParam()});
};

INSTANTIATE_TEST_SUITE_P(Transfers, Compute, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Staged" : "Direct"; });

TEST_P(Compute, AChainOfCallsCostsOneUploadAndOneDownload) {
  const ComputePipeline add_one = compile(add_one_shader);
  auto values = resident(Words{1, 2, 3});
  for (int i = 0; i < 100; ++i) add_one.run({{"v", values}}, groups(3));
  EXPECT_THAT(values.read(), ElementsAre(101, 102, 103));
  const Counters counters = gpu.counters();
  EXPECT_EQ(counters.uploads, 1);
  EXPECT_EQ(counters.downloads, 1);
  EXPECT_EQ(counters.dispatches, 100);
}

TEST_P(Compute, WritesTakeEffectInCallOrder) {
  const ComputePipeline add =
      compile("layout(binding = 1) readonly buffer W { uint w[]; };", "v[0] = v[0] * 3 + w[0];");
  auto total = resident(Words{0});
  auto step = resident(Words{0});
  std::uint32_t expected = 0;
  for (std::uint32_t i = 0; i < 50; ++i) {
    step.write(Words{i});
    add.run({{"v", total}, {"w", step}}, groups(1));
    add.run({{"v", total}, {"w", Words{i + 7}}}, groups(1));
    expected = (expected * 3 + i) * 3 + i + 7;
  }
  EXPECT_THAT(total.read(), ElementsAre(expected));
}

TEST_P(Compute, BarriersStandOnlyBetweenCallsThatShareWrittenMemory) {
  const ComputePipeline add_one = compile(add_one_shader);
  auto first = resident(Words(128));
  auto second = resident(Words(128));
  const auto barriers_for = [&](const Value& one, const Value& other) {
    const std::uint64_t before = gpu.counters().barriers;
    gpu.frame().run(add_one, {{"v", one}}, groups(1)).run(add_one, {{"v", other}}, groups(1)).submit().wait();
    return gpu.counters().barriers - before;
  };
  barriers_for(first, second);  // Uploads them.
  EXPECT_EQ(barriers_for(first, second), 0);
  EXPECT_EQ(barriers_for(first.range(0, 64), first.range(64, 64)), 0);
  EXPECT_EQ(barriers_for(first, first.range(64, 64)), 1);
  EXPECT_EQ(first.read()[0], 4);
  EXPECT_EQ(first.read()[64], 2);
}

TEST_P(Compute, ARepeatedFrameAllocatesNothing) {
  const ComputePipeline add = compile("layout(binding = 1) buffer W { uint w[]; };", "v[0] += w[0];");
  auto total = resident(Words(100000));
  const auto frame = [&] {
    total.write(Words(100000));
    Frame calls = gpu.frame();
    for (int i = 0; i < 80; ++i) calls.run(add, {{"v", total}, {"w", Words(1000, 2)}}, groups(1));
    calls.submit();
    EXPECT_EQ(total.read()[0], 160);
  };
  frame();
  frame();  // The first also made the buffer.
  const std::uint64_t before = gpu.counters().allocations;
  for (int i = 0; i < 12; ++i) frame();
  EXPECT_EQ(gpu.counters().allocations, before);
}

TEST_P(Compute, ReusedMemoryStartsAsZeros) {
  const ComputePipeline add_one = compile(add_one_shader);
  for (int i = 0; i < 3; ++i) {
    auto values = resident_zeros<std::uint32_t>(999);
    add_one.run({{"v", values}}, groups(999));
    EXPECT_THAT(values.read(), Each(1));
  }
}

TEST_P(Compute, ABufferLargerThanOneReadbackComesBackWhole) {
  Words values(9 << 20);
  std::iota(values.begin(), values.end(), 0);
  auto large = resident(values);
  compile(add_one_shader).run({{"v", large}}, groups(1));
  values[0] = 1;
  EXPECT_TRUE(large.read() == values);
}

TEST_P(Compute, AnyoneMayUseItFromAnyThread) {
  const ComputePipeline add_one = compile(add_one_shader);
  std::vector<std::jthread> workers(4);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      auto count = resident(Words{0});
      for (std::uint32_t i = 1; i <= 40; ++i) {
        add_one.run({{"v", count}}, groups(1));
        if (i % 4 == 0) {
          EXPECT_THAT(count.read(), ElementsAre(i));
        }
      }
    });
  }
}

TEST_P(Compute, SetAndBindingNumbersHaveNoLimit) {
  auto values = resident(Words{0});
  compile("layout(set = 40, binding = 60000) uniform U { uint k; };", "v[0] = k;")
      .run({{"v", values}, {"k", 9}}, groups(1));
  EXPECT_THAT(values.read(), ElementsAre(9));
}

TEST_P(Compute, AnEmptyArrayHasNoLength) {
  auto values = resident(Words{5});
  compile("layout(binding = 1) buffer W { uint w[]; };", "v[0] = w.length();")
      .run({{"v", values}, {"w", resident(Words{})}}, groups(1));
  EXPECT_THAT(values.read(), ElementsAre(0));
}

TEST_P(Compute, AccessOutOfBoundsLeavesOtherBuffersAlone) {
  const ComputePipeline add_one = compile(add_one_shader);
  auto small = resident(Words{0});
  auto neighbour = resident(Words(4096));
  add_one.run({{"v", small}}, groups(1));
  add_one.run({{"v", neighbour}}, groups(4096));
  add_one.run({{"v", small}}, groups(4096));
  EXPECT_THAT(neighbour.read(), Each(1));
}

TEST_P(Compute, BufferReferencesAreOrderedWithOtherCalls) {
  const ComputePipeline twice = compile(R"(#version 450
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Values { uint at[]; };
    layout(push_constant) uniform P { Values values; };
    void main() { values.at[0] *= 2; })");
  auto values = resident(Words{3});
  const ComputePipeline add_one = compile(add_one_shader);
  gpu.frame()
      .run(add_one, {{"v", values}}, groups(1))
      .run(twice, {{"values", values}}, groups(1))
      .run(add_one, {{"v", values}}, groups(1))
      .submit();
  EXPECT_THAT(values.read(), ElementsAre(9));
}

class Limits : public Validated {
 protected:
  std::string refusal(ErrorKind kind, const std::string& source) const {
    return message_of(kind, [&] { static_cast<void>(gpu.load_source(source, "test.comp").compute()); });
  }

  Runtime gpu = create_runtime({.devices = {"vulkan"}});
};

TEST_F(Limits, AreRefusedByName) {
  const std::string start = "#version 450\nlayout(binding = 0) buffer V { uint v[]; };\n";
  EXPECT_THAT(refusal(ErrorKind::unsupported, start + "shared uint s[1 << 20]; void main() { v[0] = s[v[1]]; }"),
              HasSubstr("4194304 bytes of shared memory"));
  EXPECT_THAT(refusal(ErrorKind::unsupported,
                      start + "layout(push_constant) uniform P { uint p[2000]; }; void main() { v[0] = p[v[1]]; }"),
              HasSubstr("8000 bytes of push constants"));
  EXPECT_THAT(refusal(ErrorKind::unsupported, start + "layout(binding = 1) uniform sampler2D t[9000000];"
                                                      "void main() { v[0] = textureSize(t[1], 0).x; }"),
              HasSubstr("9000000 samplers"));
}

TEST_F(Limits, ALineIsNotNarrowed) {
  const Program empty = gpu.load_source("#version 450\nvoid main() {}", "test.frag");
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { std::ignore = empty.render({.line_width = 100000}); }),
              HasSubstr("wide, not 100000"));
}

TEST_F(Limits, AModuleThatBreaksVulkansRulesNeverReachesTheDriver) {
  const std::string source = R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %uint = OpTypeInt 32 0
    %cross_device = OpConstant %uint 0
    %semantics = OpConstant %uint 72
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpMemoryBarrier %cross_device %semantics
    OpReturn
    OpFunctionEnd)";
  const Program program = gpu.load_source(source, "test.spvasm");
  EXPECT_THAT(message_of(ErrorKind::program, [&] { static_cast<void>(program.compute()); }), HasSubstr("Vulkan"));
}

TEST_F(Limits, WhatIsLackingIsNamed) {
  const Module module = Module::from_source(R"(
    OpCapability Shader
    OpCapability Int64
    OpCapability RayQueryKHR
    OpExtension "SPV_KHR_ray_query"
    OpExtension "SPV_KHR_storage_buffer_storage_class"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpReturn
    OpFunctionEnd)",
                                            "test.spvasm");
  EXPECT_THAT(gpu.lacks(module), ElementsAre("RayQueryKHR", "SPV_KHR_ray_query"));
}

TEST_F(Limits, AnAbsentDeviceIsNamed) {
  EXPECT_THAT(message_of(ErrorKind::unsupported, [] { create_runtime({.devices = {"vulkan:99"}}); }),
              HasSubstr("there is no vulkan:99"));
}

/// Sets an environment variable for one test.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    ::setenv(name, value.c_str(), 1);
  }
  ~Variable() { before_ ? ::setenv(name_, before_->c_str(), 1) : ::unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

TEST(Drivers, AMissingOneIsAReason) {
  const Scratch scratch;
  const Variable old_name("VK_ICD_FILENAMES", scratch.folder() / "none.json");
  const Variable new_name("VK_DRIVER_FILES", scratch.folder() / "none.json");
  const DeviceList list = list_devices();
  const auto vulkan = std::ranges::find(list.unavailable, "vulkan", &UnavailableDevice::id);
  ASSERT_NE(vulkan, list.unavailable.end());
  EXPECT_THAT(vulkan->reason, HasSubstr("no Vulkan driver"));
}

TEST_F(Limits, PipelinesAreCachedOnDiskAndADamagedCacheIsIgnored) {
  const Scratch scratch;
  const Module module = Module::from_source(add_one_shader, "add.comp");
  const Variable cache("SPRY_CACHE", scratch.folder());
  for (int run = 0; run < 2; ++run) {
    auto values = resident(Words{1});
    create_runtime({.devices = {"vulkan"}}).load(module).compute().run({{"v", values}}, groups(1));
    EXPECT_THAT(values.read(), ElementsAre(2));
    int files = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.folder())) {
      if (!entry.is_regular_file()) continue;
      scratch.write(entry.path(), "damaged");
      ++files;
    }
    EXPECT_EQ(files, 1);
  }
}

TEST(Drivers, AProcessMayExitWithWorkQueued) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto queue_and_exit = [] {
    ::setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);  // So that the driver is still compiling.
    configure(RuntimeOptions{.devices = {"vulkan"}});
    runtime().load_source(add_one_shader, "add.comp").compute().run({{"v", Words(1000)}}, groups(1000));
    std::exit(3);
  };
  EXPECT_EXIT(queue_and_exit(), ::testing::ExitedWithCode(3), "");
}

TEST(FreeRanges, NeverOverlapAndJoinAgain) {
  constexpr std::uint64_t size = 4096;
  device::vulkan::FreeRanges ranges(size);
  std::vector<bool> taken(size);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> live;
  std::mt19937 random(4);
  for (int step = 0; step < 3000; ++step) {
    const std::uint64_t length = random() % 200 + 1;
    const std::uint64_t alignment = 1U << random() % 7;
    if (const auto offset = random() % 3 != 0 ? ranges.take(length, alignment) : std::nullopt) {
      ASSERT_EQ(*offset % alignment, 0);
      for (std::uint64_t i = *offset; i < *offset + length; ++i) {
        ASSERT_FALSE(taken.at(i));
        taken[i] = true;
      }
      live.emplace_back(*offset, length);
    } else if (!live.empty()) {
      std::swap(live[random() % live.size()], live.back());
      ranges.give_back(live.back().first, live.back().second);
      std::fill_n(taken.begin() + live.back().first, live.back().second, false);
      live.pop_back();
    }
  }
  EXPECT_FALSE(ranges.all_free());
  for (const auto& [offset, length] : live) ranges.give_back(offset, length);
  EXPECT_EQ(ranges.take(size, 1), 0);
}

}  // namespace
}  // namespace spry::testing
