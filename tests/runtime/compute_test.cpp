// Names, residents and frames, on each device.
#include <gtest/gtest.h>

#include <thread>

#include "common/devices.hpp"
#include "common/errors.hpp"
#include "common/tested_devices.hpp"

namespace spry::testing {
namespace {

using Floats = std::vector<float>;
using Uints = std::vector<std::uint32_t>;

constexpr std::string_view saxpy = R"(
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Params { float a; uint n; };
void main() { uint i = gl_GlobalInvocationID.x; if (i < n) y[i] += a * x[i]; })";

constexpr std::string_view count_up = R"(
layout(binding = 0) buffer V { uint v[]; };
void main() { v[gl_GlobalInvocationID.x] += v.length(); })";

template <class Action>
std::string refusal(Action action) {
  return message_of(ErrorKind::request, action);
}

class Names : public OnDevice {
 protected:
  static constexpr std::string_view nested = R"(
struct Step { float dt; float gain; };
layout(binding = 0) uniform Ubo { Step params; Step spare; float scale; } ubo;
layout(set = 1, binding = 3) buffer Out { float data[]; } result;
layout(binding = 1) buffer Idle { float dt; float idle; };
layout(push_constant) uniform Push { float scale; };
void main() { result.data[0] = ubo.params.dt + ubo.params.gain * 10 + ubo.spare.dt * 100 + ubo.scale * scale; })";

  float run(Bindings bindings) const {
    const auto result = resident_zeros<float>(1);
    compute(nested).run(bindings.set("result", result), groups(1));
    return result.read().at(0);
  }
};
SPRY_ON_EACH_DEVICE(Names);

TEST_P(Names, EverySpellingReachesItsMember) {
  struct Step {
    float dt, gain;
  };
  struct Ubo {
    Step params, spare;
    float scale;
  };
  const Ubo ubo{{1, 2}, {3, 4}, 1000};
  EXPECT_EQ(run({{"ubo", ubo}, {"scale", 5}}), 5321);
  EXPECT_EQ(run({{"Ubo", ubo}, {"Push.scale", 5}, {"idle", 0}}), 5321);
  EXPECT_EQ(run({{"@0.0", ubo}, {"@push", 5}}), 5321);
  EXPECT_EQ(run({{"params.dt", 1}, {"ubo.params.gain", 2}, {"spare", {3, 4}}, {"@0.0.2", 1000}, {"scale", 5}}), 5321);
}

TEST_P(Names, MistakesAreRefusedByName) {
  const auto refused = [&](const Bindings& bindings) { return refusal([&] { run(bindings); }); };
  EXPECT_EQ(refused({{"scael", 1}}), "test.comp has no binding \"scael\"; did you mean \"scale\"?");
  EXPECT_EQ(refused({{"gain", 1}}),
            "test.comp: \"gain\" is ambiguous between \"ubo.params.gain\" and \"ubo.spare.gain\"");
  EXPECT_EQ(refused({{"params", {1, 2}}, {"spare", zeros()}}),
            "test.comp: no value was given for \"ubo.scale\" (float), \"scale\" (float)");
  EXPECT_EQ(refused({{"ubo", zeros()}, {"params.dt", 1}, {"scale", 1}}),
            "test.comp: ubo.params.dt is given twice, by \"ubo\" and by \"params.dt\"");
  EXPECT_EQ(refused({{"ubo", zeros()}, {"scale", {1, 2}}}), "test.comp: scale is a float, but 2 numbers were given");
  EXPECT_EQ(refused({{"ubo", zeros()}, {"scale", resident(1.0F)}}),
            "test.comp: scale takes plain numbers, but a resident was given");
  EXPECT_EQ(runtime().counters().dispatches, 0U);
}

TEST_P(Names, DescriptorArraysTakeAListOrOneEach) {
  const ComputePipeline pipeline = compute(R"(
layout(binding = 0) buffer Part { uint data[]; } parts[2];
void main() { parts[1].data[0] = parts[0].data[1]; })");
  const auto second = resident(Uints{0});
  pipeline.run({{"parts", {Uints{1, 2}, second}}}, groups(1));
  EXPECT_EQ(second.read(), Uints{2});
  pipeline.run({{"parts[0].data", Uints{3, 4}}, {"parts[1]", second}}, groups(1));
  EXPECT_EQ(second.read(), Uints{4});
  EXPECT_EQ(refusal([&] { pipeline.run({{"parts[1]", second}}, groups(1)); }),
            "test.comp: no value was given for \"parts[0]\"");
}

TEST_P(Names, EntriesAndConstantsChooseACachedPipeline) {
  const Program program = runtime().load_source(R"(#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint COUNT = 1;
layout(binding = 0) buffer V { uint v[COUNT]; };
void main() { v[gl_LocalInvocationID.x] = COUNT; })",
                                                "test.comp");
  const ComputePipeline pipeline = program.compute({.constants = {{"COUNT", 3U}, {"0", 2}}});
  const auto values = resident(zeros());
  pipeline.run({{"v", values}}, threads(1));
  EXPECT_EQ(values.read<Uints>(), (Uints{3, 3, 0}));
  EXPECT_EQ(&pipeline.entry(), &program.compute({.entry = "main", .constants = {{"0", 2}, {"COUNT", 3U}}}).entry());
  EXPECT_EQ(refusal([&] { std::ignore = program.compute("mian"); }),
            "test.comp has no compute entry \"mian\"; did you mean \"main\"?");
  EXPECT_NE(message_of(ErrorKind::unsupported, [&] { std::ignore = program.compute({.subgroup_size = 3}); })
                .find("power of two"),
            std::string::npos);
}

class Residents : public OnDevice {};
SPRY_ON_EACH_DEVICE(Residents);

TEST_P(Residents, AChainCostsOneUploadAndOneDownload) {
  const ComputePipeline pipeline = compute(saxpy);
  const auto x = resident_zeros<float>(3);
  auto y = resident(Floats{10, 20, 30});
  Bindings bindings{{"x", x}, {"y", y}, {"a", 2.0F}, {"n", 3}};
  pipeline.run(bindings, threads(3));
  bindings.set("x", y);
  for (int i = 0; i < 200; ++i) pipeline.run(bindings.set("a", i == 100 ? 1 : 0), threads(3));
  pipeline.run(bindings, groups(0));
  EXPECT_EQ(y.read(), (Floats{20, 40, 60}));
  const Counters counters = runtime().counters();
  EXPECT_EQ(counters.uploads, 1U);
  EXPECT_EQ(counters.downloads, 1U);
  EXPECT_EQ(counters.dispatches, 201U);
}

TEST_P(Residents, WritesAndCopiesKeepCallOrder) {
  const ComputePipeline pipeline = compute(count_up);
  auto values = resident(Uints{1, 2});
  auto copy = resident(Uints{});
  values.write_elements(1, Uints{5});
  pipeline.run({{"v", values}}, threads(2));
  copy.copy_from(values);
  values.write(Uints{0, 0, 0});
  pipeline.run({{"v", values}}, threads(3));
  values.write_elements(1, {7.0, 8});
  const std::uint32_t nine = 9;
  values.write_bytes(0, std::as_bytes(std::span(&nine, 1)));
  pipeline.run({{"v", values}}, threads(1));
  EXPECT_EQ(copy.read(), (Uints{3, 7}));
  EXPECT_EQ(values.read(), (Uints{12, 7, 8}));
  EXPECT_EQ(refusal([&] { values.write_elements(2, Uints{1, 2}); }),
            "the resident has 3 elements, so there are not 2 from 2 on");
}

TEST_P(Residents, AreRepackedAndFollowTheirUser) {
  const ComputePipeline padded =
      compute("layout(binding = 0, std140) buffer V { uint v[]; };\nvoid main() { v[1] *= 10; }");
  const auto values = resident(Uints{1, 2});
  Frame frame = runtime().frame();
  frame.run(compute(count_up), {{"v", values}}, threads(2)).run(padded, {{"v", values}}, groups(1));
  frame.run(compute(count_up), {{"v", values}}, threads(2)).submit().wait();
  EXPECT_EQ(values.read(), (Uints{5, 42}));
  another_runtime()
      .load_source("#version 450\n" + std::string(count_up), "other.comp")
      .compute()
      .run({{"v", values}}, threads(2));
  EXPECT_EQ(values.read(), (Uints{7, 44}));

  const ComputePipeline both = compute(R"(
layout(binding = 0, std140) buffer A { uint a[]; };
layout(binding = 1) buffer B { uint b[]; };
void main() { a[0] = b[0]; })");
  EXPECT_EQ(refusal([&] { both.run({{"a", values}, {"b", values}}, groups(1)); }),
            "test.comp: the resident of a is also bound with another layout in the same call");
  EXPECT_EQ(values.read(), (Uints{7, 44}));
}

TEST_P(Residents, ABlockWithAnUnsizedTailComesBackAsItsStruct) {
  struct Queue {
    std::uint32_t count;
    std::vector<std::array<float, 3>> items;
  };
  const ComputePipeline pipeline = compute(R"(
layout(binding = 0) buffer Queue { uint count; vec3 items[]; };
void main() { items[count++] = vec3(items.length()); })");
  const auto queue = resident(Queue{1, {{1, 2, 3}, {0, 0, 0}}});
  pipeline.run({{"Queue", queue}}, groups(1));
  EXPECT_EQ(queue.read().count, 2U);
  EXPECT_EQ(queue.read().items, (std::vector<std::array<float, 3>>{{1, 2, 3}, {2, 2, 2}}));
  EXPECT_EQ(refusal([&] { pipeline.run({{"count", resident(0U)}, {"items", zeros(1)}}, groups(1)); }),
            "test.comp: count is a uint, but a resident was given; only a whole buffer or a buffer reference takes a "
            "resident");
}

TEST_P(Residents, RangesAndRawBytes) {
  const ComputePipeline pipeline = compute(count_up);
  const auto values = resident_zeros<std::uint32_t>(70);
  pipeline.run({{"v", values.range(64, 3)}}, threads(2));
  pipeline.run({{"v", values.byte_range(0, 20)}}, threads(1));
  Uints expected(70);
  expected[0] = 5;
  expected[64] = expected[65] = 3;
  EXPECT_EQ(values.read(), expected);
  EXPECT_EQ(refusal([&] { pipeline.run({{"v", values.range(64, 7)}}, threads(1)); }),
            "test.comp: v has 70 elements, so there are not 7 from 64 on");

  const auto raw = resident(raw_bytes(std::as_bytes(std::span(expected).first(2))));
  pipeline.run({{"v", raw}}, threads(2));
  EXPECT_EQ(raw.read<Uints>(), (Uints{7, 2}));
  EXPECT_EQ(raw.read_bytes().at(4), std::byte{2});
}

TEST_P(Residents, ServeAsBufferReferences) {
  if (GetParam() == "webgpu") GTEST_SKIP() << "WebGPU has no buffer addresses";
  struct Node {
    std::uint32_t value;
    Value next;
  };
  const ComputePipeline pipeline = compute(R"(
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Sums { uint sums[]; };
layout(buffer_reference) buffer Node { uint value; Node next; };
layout(push_constant) uniform P { Node first; Sums result; };
void main() { result.sums[1] = first.value + first.next.value; })");
  auto last = resident(Node{20, 0});
  const auto result = resident_zeros<std::uint32_t>(2);
  const Bindings bindings{{"first", resident(Node{1, last})}, {"result", result}};
  pipeline.run(bindings, groups(1));
  EXPECT_EQ(result.read(), (Uints{0, 21}));
  last.write(Node{300, 0});
  pipeline.run(bindings, groups(1));
  EXPECT_EQ(result.read(), (Uints{0, 301}));
}

class Frames : public OnDevice {};
SPRY_ON_EACH_DEVICE(Frames);

TEST_P(Frames, CopyPlainValuesAndRunOnlyWhenSubmitted) {
  const ComputePipeline pipeline = compute(saxpy);
  auto y = resident(Floats{0});
  Floats x{1};
  Frame first = runtime().frame();
  Frame second = runtime().frame();
  first.run(pipeline, {{"x", std::span(x)}, {"y", y}, {"a", 1}, {"n", 1}}, threads(1));
  x[0] = 10;
  second.run(pipeline, {{"x", x}, {"y", y}, {"a", 1}, {"n", 1}}, threads(1));
  EXPECT_EQ(refusal([&] { second.run(pipeline, {{"x", x}, {"y", y}, {"a", 1}, {"n", -1}}, threads(1)); }),
            "test.comp: n is a uint, but -1 was given");
  y.write(Floats{100});
  EXPECT_TRUE(second.submit().wait_for(std::chrono::nanoseconds::max()));
  EXPECT_EQ(y.read(), Floats{110});
  first.submit();
  EXPECT_EQ(y.read(), Floats{111});
  EXPECT_EQ(refusal([&] { first.submit(); }), "this frame was already submitted; make a new one with Runtime::frame");
  EXPECT_EQ(refusal([&] { another_runtime().frame().run(pipeline, {}, groups(1)); }),
            "the pipeline belongs to another runtime than the frame");
}

TEST_P(Frames, TooManyGroupsAreRefused) {
  EXPECT_TRUE(refusal([&] {
                compute(count_up).run({{"v", zeros(1)}}, groups(1, std::uint64_t{1} << 40));
              }).starts_with("test.comp: 1099511627776 groups along y are too many"));
}

TEST_P(Frames, SeveralThreadsShareARuntime) {
  const ComputePipeline pipeline = compute(count_up);
  const auto shared = resident(Uints{0});
  const Bindings bindings{{"v", shared}};
  std::array<Uints, 4> results;
  {
    std::vector<std::jthread> workers;
    workers.reserve(results.size());
    for (Uints& result : results) {
      workers.emplace_back([&] {
        const auto own = resident(Uints{0, 1});
        for (int i = 0; i < 100; ++i) {
          pipeline.run({{"v", own}}, threads(2));
          pipeline.run(bindings, threads(1));
        }
        result = own.read();
      });
    }
  }
  for (const Uints& result : results) EXPECT_EQ(result, (Uints{200, 201}));
  EXPECT_EQ(shared.read(), Uints{400});
}

TEST(Cancelling, AStoppedCallIsThrownByRead) {
  SPRY_NEEDS_DEVICE("cpu");
  const Runtime runtime = create_runtime({.devices = {"cpu"}});
  const Program program = runtime.load_source(R"(#version 450
layout(binding = 0) coherent buffer V { uint v[]; };
void main() { while (v[0] != 0) atomicAdd(v[1], 1); })",
                                              "spin.comp");
  auto values = resident(Uints{1, 0});
  const Completion call = program.compute().run({{"v", values}}, groups(1));
  EXPECT_FALSE(call.wait_for(std::chrono::milliseconds(5)));
  runtime.cancel();
  EXPECT_FALSE(message_of(ErrorKind::stopped, [&] { std::ignore = values.read(); }).starts_with('('));
  values.write(Uints{0, 7});
  program.compute().run({{"v", values}}, groups(1));
  EXPECT_EQ(values.read(), (Uints{0, 7}));
}

TEST(Devices, PreferencesAreTriedInOrderAndEachFailureHasItsReason) {
  EXPECT_EQ(refusal([] { create_runtime({.devices = {"cuda"}}); }),
            "there is no device \"cuda\"; choose cpu, gpu, vulkan, vulkan:N or webgpu");
  const std::string reasons =
      message_of(ErrorKind::unsupported, [] { create_runtime({.devices = {"vulkan:99", "vulkan:98"}}); });
  EXPECT_TRUE(reasons.starts_with("no device will do:\n  vulkan:99: ")) << reasons;
  EXPECT_NE(reasons.find("\n  vulkan:98: "), std::string::npos);

  const std::string last = list_devices().available.at(0).id;
  configure({.devices = {"vulkan:99", last}});
  EXPECT_EQ(runtime().device().id, last);
  const Runtime replacement = create_runtime({.devices = {last}});
  configure(replacement);
  EXPECT_EQ(&runtime().device(), &replacement.device());
  configure(RuntimeOptions{});
}

}  // namespace
}  // namespace spry::testing
