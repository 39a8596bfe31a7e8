// What the tables share, and those that time dispatches inside this process.
#include "tables.hpp"

#include <atomic>
#include <thread>

#include "render_scenes.hpp"
#include "spry_dispatch.hpp"
#include "support/error.hpp"

namespace spry::bench {
namespace {

// The kernels that the compiler was designed on come first in workloads.json.
constexpr std::size_t first_kernels = 10;

bool is_among(std::string_view name, const std::vector<std::string>& names) {
  return names.empty() || std::ranges::find(names, name) != names.end();
}

/// About a tenth of a millisecond of arithmetic, in enough independent chains to keep a core's vector units full.
void plain_arithmetic() {
  using Vector = float __attribute__((vector_size(16)));
  // Being volatile, it keeps the compiler from doing the work itself or dropping it.
  volatile float opaque = 0.5F;
  const float factor = opaque;
  std::array<Vector, 12> chains{};
  for (Vector& chain : chains) chain += opaque;
  for (int step = 0; step < 40000; ++step) {
#pragma GCC unroll 12
    for (Vector& chain : chains) chain = chain * factor + factor;
  }
  for (const Vector& chain : chains) opaque = chain[0] + chain[1] + chain[2] + chain[3];
}

void plain_loop(bool on_two_threads) {
  std::atomic<int> pieces = 200;
  const auto work = [&] {
    while (pieces-- > 0) plain_arithmetic();
  };
  const std::jthread second = on_two_threads ? std::jthread(work) : std::jthread();
  work();
}

}  // namespace

void Bench::row(std::string_view name, const Work& measure) {
  if (!is_among(name, options_.only)) return;
  measured_rows_.emplace(name);
  try {
    measure();
  } catch (const Error& error) {
    ++failed_rows_;
    fmt::print(stderr, "error: {}: {}\n", name, error.what());
  }
}

void Bench::kernel_rows(const std::function<void(const Workload&)>& measure, const std::vector<std::string>& names) {
  for (const Workload& workload : workloads) {
    if (is_among(workload.name, names)) row(workload.name, [&] { measure(workload); });
  }
}

Runtime Bench::vulkan_runtime() const {
  for (const DeviceInfo& device : list_devices().available) {
    if (device.name == lavapipe.name()) return create_runtime({.devices = {device.id}});
  }
  unsupported("spry does not list {}; `spry devices` says why", lavapipe.name());
}

void kernels_table(Bench& bench) {
  Table table("Milliseconds a dispatch, with its wait.", {"kernel", "spry", "lavapipe", "times faster"});
  std::size_t first_rows = 0;
  bench.kernel_rows([&](const Workload& workload) {
    const Job job = workload.job();
    SpryDispatch ours(bench.cpu, job);
    PlainDispatch theirs(bench.lavapipe, job);
    // One after the other, so that each finds its own data in the caches.
    const double our_time = median_times({std::cref(ours.compile())}, bench.rounds(7)).front();
    const double their_time = median_times({std::cref(theirs.compile())}, bench.rounds(7)).front();
    workload.check(ours.result(), theirs.result());
    table.add(workload.name, {our_time, their_time, their_time / our_time});
    if (&workload < bench.workloads.data() + first_kernels) ++first_rows;
  });
  if (first_rows > 0 && first_rows < table.size()) {
    table.add_mean(fmt::format("the first {}", first_rows), 0, first_rows);
    table.add_mean(fmt::format("the other {}", table.size() - first_rows), first_rows, table.size());
  }
  table.add_mean();
}

void check_table(Bench& bench) {
  Table table("Milliseconds a dispatch. Only the first column is checked, and it runs on one thread.",
              {"kernel", "checked", "spry", "lavapipe", "checked over spry", "checked over lavapipe"});
  bench.kernel_rows([&](const Workload& workload) {
    const Job job = workload.job();
    SpryDispatch checked(bench.cpu, job);
    SpryDispatch ours(bench.cpu, job);
    PlainDispatch theirs(bench.lavapipe, job);
    const auto times = median_times(
        {std::cref(checked.compile({.check = true})), std::cref(ours.compile()), std::cref(theirs.compile())},
        bench.rounds(3));
    if (const std::vector<Finding> findings = bench.cpu.findings(); !findings.empty())
      bad_program("{}", to_string(findings.front()));
    workload.check(checked.result(), theirs.result());
    table.add(workload.name, {times[0], times[1], times[2], times[0] / times[1], times[0] / times[2]});
  });
  table.add_mean();
}

void render_table(Bench& bench) {
  Table table("Milliseconds a 1280x720 picture, with its clear and wait. lavapipe is driven by spry's Vulkan device.",
              {"scene", "spry", "lavapipe", "times faster"});
  const Runtime vulkan = bench.vulkan_runtime();
  for (const Scene& scene : render_scenes()) {
    bench.row(scene.name, [&] {
      const Drawing theirs = scene.prepare(vulkan);
      const Drawing ours = scene.prepare(bench.cpu);
      const auto times = median_times({std::cref(ours), std::cref(theirs)}, bench.rounds(7));
      ours.check(theirs);
      table.add(scene.name, {times[0], times[1], times[1] / times[0]});
    });
  }
  table.add_mean();
}

void vulkan_table(Bench& bench) {
  Table table("Milliseconds a dispatch on lavapipe, through spry's Vulkan device and through plain calls.",
              {"kernel", "spry", "plain calls", "spry over plain"});
  const Runtime vulkan = bench.vulkan_runtime();
  bench.kernel_rows([&](const Workload& workload) {
    const Job job = workload.job();
    SpryDispatch ours(vulkan, job);
    PlainDispatch theirs(bench.lavapipe, job);
    const auto times = median_times({std::cref(ours.compile()), std::cref(theirs.compile())}, bench.rounds(10));
    workload.check(ours.result(), theirs.result());
    table.add(workload.name, {times[0], times[1], times[0] / times[1]});
  });
  table.add_mean();
}

void overhead_table(Bench& bench) {
  Table table("Microseconds a dispatch of one group, with its wait. saxpy has no loop, and mandelbrot has one.",
              {"kernel", "spry", "lavapipe", "spry over lavapipe"});
  // A thousand dispatches take as many milliseconds as one takes microseconds.
  const auto thousand = [](const auto& dispatch) {
    return [&dispatch] {
      for (int count = 0; count < 1000; ++count) dispatch();
    };
  };
  const auto measure = [&](const Workload& workload) {
    Job job = workload.job();
    job.groups = {1, 1, 1};
    SpryDispatch ours(bench.cpu, job);
    PlainDispatch theirs(bench.lavapipe, job);
    const auto times = median_times({thousand(ours.compile()), thousand(theirs.compile())}, bench.rounds(10));
    workload.check(ours.result(), theirs.result());
    table.add(workload.name, {times[0], times[1], times[0] / times[1]});
  };
  bench.kernel_rows(measure, {"saxpy", "mandelbrot"});
}

void threads_table(Bench& bench) {
  Table table(
      "Milliseconds a dispatch on one thread and on two. The last column is the gain of a plain C++ loop of vector\n"
      "arithmetic, timed between the dispatches: what the machine's second processor can give.",
      {"kernel", "one thread", "two threads", "gain", "plain loop's gain"});
  const Runtime one_thread = create_runtime({.devices = {"cpu"}, .cpu_threads = 1});
  const Runtime two_threads = create_runtime({.devices = {"cpu"}, .cpu_threads = 2});
  const auto measure = [&](const Workload& workload) {
    const Job job = workload.job();
    SpryDispatch on_one(one_thread, job);
    SpryDispatch on_two(two_threads, job);
    const auto times = median_times(
        {std::cref(on_one.compile()), std::cref(on_two.compile()), [] { plain_loop(false); }, [] { plain_loop(true); }},
        bench.rounds(20));
    PlainDispatch reference(bench.lavapipe, job);
    reference.compile()();
    for (const SpryDispatch* dispatch : {&on_one, &on_two}) workload.check(dispatch->result(), reference.result());
    table.add(workload.name, {times[0], times[1], times[0] / times[1], times[2] / times[3]});
  };
  bench.kernel_rows(measure, {"mandelbrot", "matmul", "nbody", "options", "raymarch", "convolution", "sha1", "gcd"});
  table.add_mean();
}

}  // namespace spry::bench
