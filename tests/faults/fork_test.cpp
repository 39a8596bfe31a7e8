// A process that forks while it has runtimes.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>

#include "common/devices.hpp"
#include "common/errors.hpp"

namespace spry::testing {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

constexpr std::uint32_t forked_elements = 1 << 16;

/// Its loop sends the work to the device's threads, and is endless where `rounds` is odd.
ComputePipeline adder_on(const Runtime& runtime) {
  return runtime
      .load_source(R"(#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer B { uint v[]; };
        layout(binding = 1) uniform U { uint rounds; };
        void main() { for (uint i = 0; i != rounds; i += 2) v[gl_GlobalInvocationID.x] += 1; })",
                   "add.comp")
      .compute();
}

Completion add_one(const ComputePipeline& adder, const Resident<std::vector<std::uint32_t>>& v) {
  return adder.run({{"v", v}, {"rounds", 2}}, threads(forked_elements));
}

Resident<std::vector<std::uint32_t>> forked_zeros() { return resident(std::vector<std::uint32_t>(forked_elements)); }

void expect_to_work(const Runtime& runtime) {
  const auto v = forked_zeros();
  add_one(adder_on(runtime), v);
  EXPECT_THAT(v.read(), Each(1U));
}

/// The child ends as a program does, with its static destructors. It is killed if it hangs.
void in_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(30);
    EXPECT_NO_THROW(body());
    std::exit(::testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  ASSERT_EQ(::waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

class Fork : public OnDevice {
 protected:
  void TearDown() override { configure(RuntimeOptions()); }
};

TEST_P(Fork, TheChildUsesTheDefaultRuntimeAndNewOnes) {
  configure({.devices = {GetParam()}, .cpu_threads = 3});
  expect_to_work(spry::runtime());
  in_child([] {
    expect_to_work(spry::runtime());
    expect_to_work(create_runtime({.devices = {"cpu"}}));
    in_child([] { expect_to_work(spry::runtime()); });
  });
  expect_to_work(spry::runtime());
}

TEST_P(Fork, AnInheritedRuntimeWorksOnTheCpuAndIsRefusedOnAGpu) {
  std::optional inherited = create_runtime({.devices = {GetParam()}, .cpu_threads = 3});
  std::optional adder = adder_on(*inherited);
  std::optional v = forked_zeros();
  Completion queued = add_one(*adder, *v);
  in_child([&] {
    if (GetParam() == "cpu") {
      add_one(*adder, *v);
      EXPECT_THAT(v->read(), Each(2U));
    } else {
      const std::function<void()> uses[] = {[&] { queued.wait(); }, [&] { add_one(*adder, *v); },
                                            [&] { std::ignore = v->read(); }, [&] { adder_on(*inherited); }};
      for (const auto& use : uses) EXPECT_THAT(message_of(ErrorKind::request, use), HasSubstr("before a fork"));
    }
    queued = {};
    v.reset();
    adder.reset();
    inherited.reset();
  });
  EXPECT_THAT(v->read(), Each(1U));
}

SPRY_ON_EACH_DEVICE(Fork);

class ForkOnCpu : public OnDevice {};

TEST_P(ForkOnCpu, WorkThatDoesNotEndFailsInTheChildAlone) {
  const ComputePipeline adder = adder_on(runtime());
  const Completion endless = adder.run({{"v", forked_zeros()}, {"rounds", 1}}, threads(forked_elements));
  in_child([&] {
    EXPECT_THAT(message_of(ErrorKind::stopped, [&] { endless.wait(); }), HasSubstr("when the process forked"));
    expect_to_work(runtime());
  });
  EXPECT_FALSE(endless.wait_for({}));
  runtime().cancel();
}

INSTANTIATE_TEST_SUITE_P(, ForkOnCpu, ::testing::Values("cpu"));

}  // namespace
}  // namespace spry::testing
