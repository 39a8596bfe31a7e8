// OpenCL C from source to launch. These tests need clang.
#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "common/shell.hpp"
#include "common/tested_devices.hpp"
#include "spry/spry.hpp"
#include "symbols/refusal.hpp"

namespace spry {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::message_of;
using Ints = std::vector<int>;

Runtime cpu() {
  static const Runtime runtime = create_runtime({.devices = {"cpu"}});
  return runtime;
}

Program load(std::string_view source, const LoadOptions& options = {}) {
  return cpu().load_source(source, "test.cl", options);
}

constexpr std::string_view typed = R"(
typedef uint index_t;
typedef struct { char tag; float3 at; short pair[2]; } Point;
struct Step { uchar shift; double scale; };
kernel void types(global Point* points, global const index_t* order, char bias, struct Step step, local float4* spare,
                  constant long* unused) {
  global Point* point = &points[order[get_global_id(0)]];
  point->tag += bias;
  point->at *= (float)step.scale;
  point->pair[1] = point->pair[0] << step.shift;
})";

TEST(KernelArguments, HaveTheTypesThatWereWrittenAndThePlacesThatCGivesThem) {
  const Module module = Module::from_source(typed, "test.cl");
  using Row = std::tuple<std::string, std::string, BindingKind, Access, std::uint64_t, std::uint64_t>;
  std::vector<Row> rows;
  for (const Binding& each : module.manifest().bindings) {
    rows.emplace_back(each.name, each.layout->type, each.kind, each.access, each.argument->offset, each.argument->size);
  }
  using enum BindingKind;
  EXPECT_THAT(rows, ElementsAre(Row{"points", "Point[]", storage_buffer, Access::read_write, 0, 8},
                                Row{"order", "uint[]", storage_buffer, Access::read, 8, 8},
                                Row{"bias", "char", value, Access::read, 16, 1},
                                Row{"step", "Step", value, Access::read, 24, 16},
                                Row{"spare", "float4[]", local_memory, Access::read_write, 40, 8},
                                Row{"unused", "long[]", storage_buffer, Access::read, 48, 8}));
  const Layout& points = *module.manifest().bindings[0].layout;
  EXPECT_EQ(points.stride, 48);
  EXPECT_EQ(points.element->members[1].name, "at");
  EXPECT_EQ(points.element->members[2].offset, 32);
}

TEST(KernelArguments, BindByNameMemberNumberOrPosition) {
  struct Point {
    std::int8_t tag;
    std::array<float, 3> at;
    std::array<std::int16_t, 2> pair;
  };
  struct Step {
    int shift;
    float scale;
  };
  const ComputePipeline kernel = load(typed).compute();
  const auto points = resident(std::vector<Point>{{1, {1, 2, 3}, {-3, 0}}, {2, {4, 5, 6}, {7, 0}}});
  kernel.run({{"points", points},
              {"order", Ints{0}},
              {"bias", -5},
              {"step.shift", 1},
              {"scale", 2},
              {"spare", 16},
              {"@5", zeros(1)}},
             threads(1));
  kernel.launch({threads(1)}, points, Ints{1}, 3, Step{2, 0.5F}, zeros(1), zeros(0));
  const std::vector<Point> result = points.read();
  EXPECT_EQ(result[0].tag, -4);
  EXPECT_THAT(result[0].at, ElementsAre(2, 4, 6));
  EXPECT_THAT(result[0].pair, ElementsAre(-3, -6));
  EXPECT_EQ(result[1].tag, 5);
  EXPECT_THAT(result[1].at, ElementsAre(2, 2.5, 3));
  EXPECT_THAT(result[1].pair, ElementsAre(7, 28));

  const auto with = [&](const Value& order, const Value& bias, const Value& spare) {
    return refusal([&] { kernel.launch({threads(1)}, points, order, bias, Step{}, spare, zeros(0)); });
  };
  EXPECT_THAT(with(Ints{-1}, 0, 0), HasSubstr("order[0] is a uint, but -1 was given"));
  EXPECT_THAT(with(Ints{0}, 200, 0), HasSubstr("bias is a char, but 200 was given"));
  EXPECT_THAT(with(Ints{0}, 0, Ints{1, 2}), HasSubstr("spare takes a size in bytes"));
  EXPECT_THAT(with(Ints{0}, 0, std::uint64_t{1} << 63), HasSubstr("bytes of local memory"));
  EXPECT_THAT(refusal([&] { kernel.launch({threads(1)}, points); }), HasSubstr("takes 6 arguments, not 1"));
}

TEST(KernelArguments, OfAnotherProducerTakeEitherSignOrTheTypesThatItNames) {
  const auto doubler = [](std::string_view strings) {
    return cpu()
        .load_source(R"(OpCapability Kernel
      OpCapability Addresses
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %main "twice" )" +
                         std::string(strings) + R"(
      %void = OpTypeVoid
      %int = OpTypeInt 32 0
      %pointer = OpTypePointer CrossWorkgroup %int
      %type = OpTypeFunction %void %pointer %int
      %main = OpFunction %void None %type
      %out = OpFunctionParameter %pointer
      %number = OpFunctionParameter %int
      %start = OpLabel
      %sum = OpIAdd %int %number %number
      OpStore %out %sum
      OpReturn
      OpFunctionEnd)",
                     "test.spvasm")
        .compute();
  };
  const auto out = resident(std::vector<std::int64_t>{0, -1, 4'000'000'000});
  doubler("").launch({threads(1)}, out, -3);
  EXPECT_THAT(out.read<Ints>(), ElementsAre(-6, -1, -294'967'296));
  EXPECT_THAT(out.read<std::vector<unsigned>>(), ElementsAre(-6U, -1U, 4'000'000'000U));
  EXPECT_THAT(refusal([&] { doubler("").launch({threads(1)}, out, 1LL << 32); }), HasSubstr("@1 is an i32"));
  const ComputePipeline named = doubler(R"(%names = OpString "kernel_arg_type.twice.int*,uint,")");
  EXPECT_THAT(refusal([&] { named.launch({threads(1)}, zeros(1), -3); }), HasSubstr("@1 is a uint"));
}

constexpr std::string_view sizes = R"(
kernel void free_size(global uint* out) {
  atomic_inc(out);
  out[1] = get_local_size(0) * get_local_size(1);
}
__attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed_size(global uint* out) { atomic_inc(out); })";

TEST(KernelGroups, DivideTheThreadsExactlyUnlessASizeIsGiven) {
  const Program program = load(sizes);
  const auto count = [&](const ComputeOptions& options, const Launch& launch) {
    const auto out = resident(Ints{0, 0});
    program.compute(options).launch(launch, out);
    return out.read();
  };
  EXPECT_THAT(count({"free_size"}, {threads(67)}), ElementsAre(67, 1));
  EXPECT_THAT(count({"free_size"}, {threads(10, 9)}), ElementsAre(90, 30));
  EXPECT_THAT(count({"free_size"}, {threads(65), {64}}), ElementsAre(128, 64));
  EXPECT_THAT(count({.entry = "free_size", .workgroup_size = {{64, 1, 1}}}, {groups(3)}), ElementsAre(192, 64));
  EXPECT_THAT(count({"fixed_size"}, {groups(3)}), ElementsAre(24, 0));
  EXPECT_THAT(refusal([&] { count({"free_size"}, {groups(3)}); }), HasSubstr("does not fix its group size"));
  EXPECT_THAT(refusal([&] { count({"fixed_size"}, {groups(1), {8}}); }), HasSubstr("fixes its group size at 4x2x1"));
  EXPECT_THAT(refusal([&] { count({"free_size"}, {groups(1), {0, 2, 1}}); }), HasSubstr("is empty"));
}

TEST(KernelLaunch, TakesABlockOfAddressesAndRunsInFrames) {
  const ComputePipeline reverse = load(R"(
    kernel void reverse(short add, global int* v, local int* row) {
      row[get_local_id(0)] = v[get_global_id(0)] + add;
      barrier(CLK_LOCAL_MEM_FENCE);
      v[get_global_id(0)] = row[get_local_size(0) - 1 - get_local_id(0)];
    })")
                                      .compute();
  const Memory memory = cpu().allocate(5 * sizeof(int));
  memory.write(Ints{0, 1, 2, 3, 4});
  const struct {
    std::int16_t add;
    std::uint64_t address, local_bytes;
  } block{10, memory.address() + sizeof(int), 4 * sizeof(int)};
  const auto bytes = std::as_bytes(std::span(&block, 1));
  reverse.launch_bytes({groups(1), {4}}, bytes).wait();
  EXPECT_EQ(reinterpret_cast<const int*>(memory.host_data())[1], 14);
  cpu().frame().launch(reverse, {groups(1), {4}}, 100, memory.range(4, 16), zeros(4)).submit();
  EXPECT_THAT(memory.read<Ints>(), ElementsAre(0, 111, 112, 113, 114));
  EXPECT_THAT(refusal([&] { reverse.launch_bytes({groups(1), {4}}, bytes.first(23)); }), HasSubstr("take 24 bytes"));
}

constexpr std::string_view variables = R"(
typedef struct { long total; char last; } Tally;
global Tally tally = {-5, 0};
constant int gains[3] = {1, -2, 3};
global int cells[4] = {10, 20, 30, 40};
global int* global cursor = &cells[2];
kernel void step(int which) {
  tally.total += gains[which] * *cursor;
  tally.last = -which;
  --cursor;
})";

TEST(KernelSymbols, StartAsInitialisedAndPersist) {
  const Program program = load(variables);
  const Memory tally = program.symbol("tally");
  EXPECT_EQ(tally.size(), 16);
  EXPECT_THAT(program.symbol("gains").read<Ints>(), ElementsAre(1, -2, 3));
  EXPECT_EQ(program.symbol("cursor").read<std::uint64_t>(), program.symbol("cells").address() + 8);

  program.compute().launch({threads(1)}, 1);
  const int seven = 7;
  program.symbol("cells").write_bytes(4, std::as_bytes(std::span(&seven, 1)));
  program.compute({.workgroup_size = {{1, 1, 1}}}).launch({groups(1)}, 2);
  EXPECT_THAT((tally.read<std::array<int, 2>>()), ElementsAre(-5 - 2 * 30 + 3 * 7, -2));
  EXPECT_THAT((cpu().load(program.module()).symbol("tally").read<std::array<int, 2>>()), ElementsAre(-5, 0));
  EXPECT_THAT(refusal([&] { std::ignore = program.symbol("taly"); }), HasSubstr("did you mean \"tally\""));
}

TEST(KernelSymbols, AnImageKeepsItsTextureUntilItIsUnbound) {
  const Program program = load(R"(
    kernel void fetch(read_only image2d_t source, global uint* out) { *out = read_imageui(source, (int2)(1, 0)).x; })");
  Texture texture = cpu().texture({.width = 2, .format = "r32uint"});
  texture.write(Ints{5, 6});
  const auto out = resident(Ints{0});
  const Bindings bindings{{"out", out}};
  program.bind_texture("source", texture);
  program.compute().run(bindings, threads(1));
  EXPECT_THAT(out.read(), ElementsAre(6));
  program.unbind_texture("source");
  EXPECT_THAT(refusal([&] { program.compute().run(bindings, threads(1)); }),
              HasSubstr("no value was given for \"source\""));
}

TEST(KernelSource, WhatClangCannotTranslateIsRefusedByName) {
  const std::pair<std::string_view, const char*> cases[] = {
      {"kernel void k(global int* v, read_only pipe int p) { read_pipe(p, v); }", "pipes"},
      {R"(#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
          int one(void) { return 1; }
          int two(void) { return 2; }
          kernel void k(global int* v) { v[1] = (v[0] ? &one : &two)(); })",
       "function pointers"},
      {"kernel void k(global int* v) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *v = 1; }); }",
       "device-side enqueue"}};
  for (const auto& each : cases) {
    EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { std::ignore = load(each.first).compute(); }),
                HasSubstr(each.second));
  }
}

TEST(KernelDevice, TheDefaultRuntimeSendsAKernelToTheCpuUnlessOneDeviceIsRequired) {
  SPRY_NEEDS_DEVICE("vulkan");
  configure({.devices = {"vulkan", "cpu"}});
  ASSERT_EQ(runtime().device().kind, DeviceKind::vulkan);
  const Module module = Module::from_source("kernel void one(global int* out) { ++*out; }");
  const Program program = runtime().load(module);
  EXPECT_EQ(program.runtime().device().id, "cpu");
  const auto out = resident(Ints{1});
  runtime().frame().launch(program.compute(), {threads(1)}, out).submit();
  EXPECT_THAT(out.read(), ElementsAre(2));

  configure({.devices = {"vulkan"}});
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { std::ignore = runtime().load(module); }), HasSubstr("Kernel"));
  configure(RuntimeOptions());
}

using KernelCommand = testing::InShell;

TEST_F(KernelCommand, CompilesWithDefinesIncludesAndLinksAndKeepsTypesAndLinesInTheModule) {
  scratch.write("lib dir/scale.h", "inline int scale(int x) { return x * FACTOR; }\n");
  scratch.write("src/near.h", "#include <scale.h>\nint offset(global int* at);\n");
  scratch.write("src/main.cl",
                "\xEF\xBB\xBF#include \"near.h\"\r\nkernel void k(global int* v, local int* t) {\r\n"
                "  t[0] = scale(v[0]);\r\n  v[1] = t[0] + offset(v);\r\n}");
  scratch.write("offset.cl", "int offset(global int* at) { return at[1]; }");
  EXPECT_EQ(result_of("spry compile src/main.cl -D FACTOR=3 -I 'lib dir' -o k.spv >/dev/null &&"
                      "spry run k.spv --link offset.cl 'v=[-2,-1]' t=4 --threads 1 --expect 'v=[-2,-7]' >/dev/null &&"
                      "spry dis k.spv | grep -c 'OpLine .* 4 0$'"),
            "1\n");
}

TEST_F(KernelCommand, SaysWhatIsWrongWithTheSourceOrWithClang) {
  scratch.write("bad.cl", "kernel void k(global int* v) {\n  v[0] = missing;\n}\n");
  EXPECT_THAT(result_of("spry validate bad.cl"), ::testing::MatchesRegex("1 .*bad.cl:2:10: error: .*'missing'.*"));
  EXPECT_THAT(result_of("PATH=$SPRY_FOLDER spry validate bad.cl"), HasSubstr("2 error: bad.cl needs a clang"));
  EXPECT_THAT(result_of("SPRY_CLANG=./absent spry validate bad.cl"), HasSubstr("./absent: there is no such program"));
}

TEST_F(KernelCommand, InfoGivesALineThatRuns) {
  scratch.write("types.cl", typed);
  EXPECT_THAT(result_of("spry info types.cl | tail -1 | sh"), HasSubstr("points"));
}

}  // namespace
}  // namespace spry
