// The checker on whole programs: the benchmark's kernels with one fault each, random shaders, draws and OpenCL C.
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "check/checked.hpp"
#include "common/random_check.hpp"

namespace spry::testing {
namespace {

const std::filesystem::path kernel_folder = SPRY_KERNEL_FOLDER;

std::string source_of(const std::string& kernel) {
  std::ifstream file(kernel_folder / (kernel + ".comp"));
  return {std::istreambuf_iterator<char>(file), {}};
}

bool has(const std::vector<Finding>& findings, FindingKind kind) {
  return std::ranges::count(findings, kind, &Finding::kind) != 0;
}

/// Its start is random, which is as far as a few groups read.
Value array_of(const std::string& type, std::size_t count) {
  std::vector<std::uint32_t> words(count * (type == "f32x4" ? 4 : 1));
  std::mt19937 random(count);
  for (std::size_t i = 0; i < std::min<std::size_t>(words.size(), 8192); ++i)
    words[i] = type == "u32" ? random() : std::bit_cast<std::uint32_t>(static_cast<float>(random() % 1000) / 1000);
  return raw_bytes(std::as_bytes(std::span(words)));
}

std::vector<Finding> findings_in(const std::string& source, const Bindings& bindings, const Grid& grid) {
  const Runtime runtime = cpu_runtime();
  runtime.load_source(source, "kernel.comp", {.check = true}).compute().run(bindings, grid).wait();
  return runtime.findings();
}

TEST(BenchmarkKernels, NeedEachOfTheirBarriers) {
  const std::string barrier = "barrier();";
  std::size_t removed = 0;
  for (const nlohmann::json& workload : nlohmann::json::parse(std::ifstream(kernel_folder / "workloads.json"))) {
    const std::string source = source_of(workload["name"]);
    if (source.find(barrier) == std::string::npos) continue;
    SCOPED_TRACE(workload["name"].get<std::string>());
    Bindings bindings{{"result", array_of(workload["result"][0], workload["result"][1])}};
    for (const nlohmann::json& input : workload["inputs"])
      bindings.set(input[0].get<std::string>(), array_of(input[1], input[2]));
    for (const nlohmann::json& parameter : workload["params"])
      bindings.set(parameter[0].get<std::string>(), parameter[2].get<double>());
    EXPECT_EQ(summary_of(findings_in(source, bindings, groups(2))), "");
    for (std::size_t at = 0; (at = source.find(barrier, at)) != std::string::npos; ++at, ++removed) {
      const std::string faulty = std::string(source).replace(at, barrier.size(), ";");
      // In its last round, each invocation has only its own two elements.
      const bool is_needed = workload["name"] != "blelloch" || at != source.rfind(barrier);
      EXPECT_EQ(has(findings_in(faulty, bindings, groups(2)), FindingKind::race), is_needed) << faulty;
    }
  }
  EXPECT_GE(removed, 25);
}

TEST(BenchmarkKernels, NeedEachOfTheirGuards) {
  struct Guarded {
    std::string kernel;
    std::string guard;
    std::string without;
    Bindings bindings;
    Grid grid = threads(100);
  };
  const std::vector<float> hundred(100, 1);
  const std::vector<float> fours(400, 1);
  const std::string outside = "p.x >= width || p.y >= height";
  const Bindings picture{{"result", hundred}, {"width", 10}, {"height", 10}};
  const Guarded cases[] = {
      {"saxpy", "i < n", "true", {{"x", hundred}, {"y", hundred}, {"result", hundred}, {"n", 100}, {"a", 2}}},
      {"reduce", "i < n", "true", {{"x", hundred}, {"result", std::vector{0}}, {"n", 100}}},
      {"reduce", "l < stride", "true", {{"x", hundred}, {"result", std::vector{0}}, {"n", 100}}},
      {"histogram", "i < n", "true", {{"values", hundred}, {"result", fours}, {"n", 100}, {"per_invocation", 2}}},
      {"nbody", "i >= n", "false", {{"bodies", fours}, {"result", fours}, {"n", 100}, {"softening", 1}}},
      {"options",
       "i >= n",
       "false",
       {{"spot", hundred}, {"years", hundred}, {"result", hundred}, {"n", 100}, {"rate", 0.1}, {"volatility", 0.3}}},
      {"mandelbrot", outside, "false", Bindings(picture).set("limit", 4), threads(10, 10)},
      {"raymarch", outside, "false", picture, threads(10, 10)},
      {"blur", outside, "false", Bindings(picture).set("pixels", hundred), threads(10, 10)},
      {"blur", "ivec2(width - 1, height - 1)", "ivec2(99)", Bindings(picture).set("pixels", hundred), threads(10, 10)},
  };
  for (const auto& [kernel, guard, without, bindings, grid] : cases) {
    std::string source = source_of(kernel);
    EXPECT_EQ(summary_of(findings_in(source, bindings, grid)), "") << kernel;
    source.replace(source.find(guard), guard.size(), without);
    EXPECT_TRUE(has(findings_in(source, bindings, grid), FindingKind::out_of_bounds)) << source;
  }
}

// They go outside `source`, `totals` and a row of `grid` and part at barriers on purpose, and do nothing else that is
// wrong.
TEST(RandomPrograms, GiveTheSameResultsAndNoFalseAlarm) {
  const Runtime runtime = cpu_runtime();
  const char* seeds = std::getenv("SPRY_SEEDS");
  for (std::uint32_t seed = 1; seed <= (seeds != nullptr ? std::stoul(seeds) : 12) && !HasFailure(); ++seed) {
    const RandomProgram program = random_program(seed);
    SCOPED_TRACE("seed " + std::to_string(seed) + ":\n" + program.source);
    expect_as_interpreted(runtime, program, 4U << seed % 5, {.check = true});
    for (const Finding& finding : runtime.findings())
      EXPECT_TRUE(finding.kind == FindingKind::barrier_divergence ||
                  (finding.kind == FindingKind::out_of_bounds &&
                   (finding.variable == "source" || finding.variable == "totals" || finding.variable == "grid")))
          << to_string(finding);
  }
}

class Draws : public ::testing::TestWithParam<Case> {};

// The picture is 5 by 3, so its quads have helpers.
TEST_P(Draws, GiveTheirFindings) {
  const Runtime runtime = cpu_runtime();
  const std::string preamble =
      "#version 450\nlayout(location = 0) out vec4 color;\nlayout(binding = 0) buffer V { uint v[]; };\n"
      "#define p ivec2(gl_FragCoord.xy)\n#line 1\n";
  const RenderPipeline pipeline = runtime.load_source(preamble + GetParam().source, "test.frag", {.check = true})
                                      .render({.targets = {{"rgba8unorm"}}});
  pipeline.draw({.colors = {{runtime.texture({.width = 5, .height = 3})}}}, {{"v", std::vector<int>(15)}}).wait();
  EXPECT_EQ(summary_of(runtime.findings()), GetParam().expected);
}

const Case draws[] = {
    {"Helpers", "void main() { color = vec4(dFdx(float(v[p.y * 5 + p.x]))); v[p.y * 5 + p.x] = 1; }", ""},
    {"UnwrittenAlpha", "void main() { color.rgb = vec3(1); }", ""},
    {"Discarded", "void main() { float x; if (p.x > 1) x = 1; color = vec4(x); if (p.x <= 1) discard; }", ""},
    {"PastTheEnd", "void main() { color = vec4(v[p.y * 6 + p.x]); }", "out-of-bounds 1 v[15] (3,2,0) x2"},
    {"Race", "void main() { color = vec4(1); v[p.y * 5 + min(p.x, 3)] = p.x; }", "race 1/1 v[3] (3,0,0) x3"},
    {"UnsetColour", "void main() { vec3 sum;\nsum += 0.5;\ncolor = vec4(sum, 1); }", "uninitialized 2 sum (0,0,0) x15"},
    {"AddedToTheOutput", "void main() { color += 0.5; }", "uninitialized 1 color (0,0,0) x15"},
    {"Division", "void main() { color = vec4(7 / p.x); }", "undefined-arithmetic 1 (0,0,0) x3"},
};
INSTANTIATE_TEST_SUITE_P(, Draws, ::testing::ValuesIn(draws), name_of_case);

TEST(Vertices, GoByTheirIndexAndInstance) {
  const Runtime runtime = cpu_runtime();
  const char* source =
      "#version 450\nlayout(binding = 0) readonly buffer P { vec4 places[]; };\n"
      "void main() { gl_Position = places[gl_InstanceIndex * 3 + gl_VertexIndex]; }";
  const RenderPipeline pipeline =
      runtime.load_source(source, "test.vert", {.check = true}).render({.depth_format = "depth32float"});
  const Texture depth = runtime.texture({.width = 4, .height = 4, .format = "depth32float"});
  pipeline.draw({.depth = {depth}}, {{"places", std::vector<float>(20)}}, {.count = 3, .instances = 2}).wait();
  EXPECT_EQ(summary_of(runtime.findings()), "out-of-bounds 3 places[5] (2,1,0) x1");
}

constexpr const char* kernels = R"(#define g get_global_id(0)
kernel void copy(global int* to, global const int* from, int shift) { to[g] = from[g + shift]; }
kernel void turn(global int* to, global const int* from, int wait) {
  local int row[8];
  row[g] = from[g];
  if (wait) barrier(CLK_LOCAL_MEM_FENCE);
  to[g] = row[7 - g];
}
typedef struct { int a[4]; int b[4]; char tag; } Pair;
void fill(int* items, int count) { for (int i = 0; i < count; ++i) items[i] = i; }
kernel void members(global Pair* to, global const int* from, int count) {
  Pair pair;
  fill(pair.a, 4);
  pair.b[0] = pair.a[count];
  if (g == 0) to[0] = pair;
}
kernel void walk(global int* to, global const int* from, int count) {
  int items[6];
  fill(items, count);
  to[g] = items[g % 6];
}
kernel void components(global int4* to, global int3* other, int number) {
  if (g == 0) to[0].x = number;
  if (g == 1) to[0].yw += number;
  if (g < 3) to[1][g] = number;
  if (g == 4) other[0].y = number;
  if (g == 5) other[0].z = number;
})";

TEST(Kernels, AreCheckedThroughTheirPointers) {
  const Runtime runtime = cpu_runtime();
  const Program program = runtime.load_source(kernels, "test.cl", {.check = true});
  const auto findings_of = [&](const char* entry, const auto& to, const auto& from, int number) {
    program.compute(entry).launch({threads(8), {8, 1, 1}}, to, from, number).wait();
    return summary_of(runtime.findings());
  };
  const Memory to = runtime.allocate(64);
  const Memory from = runtime.allocate(32);
  from.range(0, 24).fill({});
  EXPECT_EQ(findings_of("copy", to, from, 0), "uninitialized 2 from[6] (6,0,0) x2");
  EXPECT_EQ(findings_of("copy", from, to, 0), "");
  EXPECT_EQ(findings_of("copy", to, from, 0), "");
  EXPECT_EQ(findings_of("copy", to, from, 3), "out-of-bounds 2 from[8] (5,0,0) x3");
  EXPECT_EQ(findings_of("copy", to, to, -1), "out-of-bounds 2 from[-1] (0,0,0) x1; race 2/2 from[0] (1,0,0) x7");
  EXPECT_EQ(findings_of("turn", to, from, 1), "");
  EXPECT_EQ(findings_of("turn", to, from, 0), "race 7/5 row[7] (0,0,0) x8");
  EXPECT_EQ(findings_of("members", to, from, 3), "");
  EXPECT_EQ(findings_of("members", to, from, 4),
            "out-of-bounds 14 pair.0[4] (0,0,0) x8; uninitialized 15/14 pair.0[4] (0,0,0) x1");
  EXPECT_EQ(findings_of("walk", to, from, 6), "");
  EXPECT_EQ(findings_of("walk", to, from, 5), "uninitialized 20 items[5] (5,0,0) x1");
  EXPECT_EQ(findings_of("walk", to, from, 7), "out-of-bounds 10 items[6] (0,0,0) x8");

  EXPECT_EQ(findings_of("components", to, from, 7), "");

  // The new allocation would get the old one's address, if that were not held back.
  const std::uint64_t stale = runtime.allocate(32).address();
  const Memory successor = runtime.allocate(32);
  const std::array<std::uint64_t, 3> block{stale, from.address(), 0};
  ASSERT_NE(successor.address(), stale);
  program.compute("copy").launch_bytes({threads(8), {8, 1, 1}}, std::as_bytes(std::span(block)).first(20)).wait();
  EXPECT_EQ(runtime.findings().at(0).message,
            "out of bounds in buffer \"to\": invocation (0,0,0) writes memory that has been freed");
}

}  // namespace
}  // namespace spry::testing
