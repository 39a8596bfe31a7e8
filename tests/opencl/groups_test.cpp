// What kernels share: atomics, group operations, copies and images. Also the imports that are refused.
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "common/errors.hpp"
#include "opencl/kernel.hpp"

namespace spry::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Ints = std::vector<int>;

TEST(OpenClAtomics, TheFunctionsOfVersionOneCountEveryInvocation) {
  const auto cells = resident(Ints{0, 0, 0, 0, 7, 0, -1, 0, 0});
  const auto wide = resident(std::vector<std::int64_t>{0});
  compile_opencl(R"(
    #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
    kernel void count(global int* cells, global long* wide) {
      local int in_group;
      int id = get_global_id(0);
      if (get_local_id(0) == 0) in_group = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_inc(cells);
      atom_dec(cells + 1);
      atomic_min(cells + 2, 5 - id);
      atomic_max((global uint*)cells + 3, 5u - id);
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      if (atomic_xchg(cells + 4, 1) == 7) atomic_add(cells + 5, 1);
      if (atomic_cmpxchg(cells + 6, -1, 3) == -1) atomic_add(cells + 5, 10);
      if (atomic_xchg((global float*)cells + 7, 2.0f) == 0) atomic_add(cells + 5, 100);
      write_mem_fence(CLK_LOCAL_MEM_FENCE);
      if (atomic_inc(&in_group) == get_local_size(0) - 1) atomic_inc(cells + 8);
      atom_max(wide, (long)id << 32);
    })")
      .launch({threads(1000), {50}}, cells, wide);
  EXPECT_THAT(cells.read(), ElementsAre(1000, -1000, -994, -1, 1, 111, 3, 0x40000000, 20));
  EXPECT_THAT(wide.read(), ElementsAre(std::int64_t{999} << 32));
}

TEST(OpenClAtomics, TheFunctionsOfVersionTwoCountEveryInvocation) {
  const auto cells = resident_zeros<int>(6);
  const auto reals = resident_zeros<float>(3);
  compile_opencl(R"(kernel void count(global int* cells, global float* reals) {
      global atomic_int* atoms = (global atomic_int*)cells;
      global atomic_float* sums = (global atomic_float*)reals;
      int id = get_global_id(0);
      atomic_fetch_min_explicit(atoms, -id, memory_order_relaxed, memory_scope_device);
      atomic_fetch_max((global atomic_uint*)atoms + 1, (uint)-id);
      int seen = atomic_load(atoms + 2);
      while (!atomic_compare_exchange_weak(atoms + 2, &seen, seen + 2)) {}
      if (!atomic_flag_test_and_set((global atomic_flag*)atoms + 3)) atomic_fetch_add(atoms + 4, 1);
      atomic_store(atoms + 5, 9);
      atomic_flag_clear((global atomic_flag*)atoms + 5);
      atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
      atomic_fetch_add(sums, 0.5f);
      atomic_fetch_min(sums + 1, -0.5f * id);
      float sum = 0;
      while (!atomic_compare_exchange_strong(sums + 2, &sum, sum + 0.25f)) {}
    })")
      .launch({threads(1000), {50}}, cells, reals);
  EXPECT_THAT(cells.read(), ElementsAre(-999, -1, 2000, 1, 1, 0));
  EXPECT_THAT(reals.read(), ElementsAre(500, -499.5, 250));
}

struct Collective {
  const char* call;
  /// Takes the values of a workgroup or a subgroup, and a place among them.
  int (*expected)(std::span<const int> values, std::size_t own);
};

#define SPRY_EXPECTED(expression) \
  [](std::span<const int> values, [[maybe_unused]] std::size_t own) -> int { return expression; }
constexpr Collective collectives[] = {
    {"reduce_add(x)", SPRY_EXPECTED(std::reduce(values.begin(), values.end()))},
    {"reduce_min((float)x)", SPRY_EXPECTED(std::ranges::min(values))},
    {"reduce_max((uint)x)", SPRY_EXPECTED(std::ranges::max(values, std::less<unsigned>()))},
    {"scan_inclusive_add((long)x)", SPRY_EXPECTED(std::reduce(values.begin(), values.begin() + own + 1))},
    {"scan_exclusive_add((double)x)", SPRY_EXPECTED(std::reduce(values.begin(), values.begin() + own))},
    {"scan_exclusive_max(x)", SPRY_EXPECTED(own == 0 ? INT32_MIN : std::ranges::max(values.first(own)))},
    {"broadcast(x, 1)", SPRY_EXPECTED(values[1])},
    {"any(x > 45) != 0", SPRY_EXPECTED(std::ranges::max(values) > 45)},
    {"all(x > -45) != 0", SPRY_EXPECTED(std::ranges::min(values) > -45)},
};
#undef SPRY_EXPECTED

TEST(OpenClGroups, CollectivesSpanWorkgroupsAndSubgroups) {
  constexpr std::size_t count = 600;
  constexpr std::size_t rows = std::size(collectives);
  constexpr std::uint32_t subgroup_size = 8;
  std::string source = R"(kernel void collect(global int* results, global int* values, int rounds) {
    for (int round = rounds - 1; round >= 0; --round) { int i = get_global_id(0), x = values[i] + round;)";
  for (std::size_t k = 0; k < 2 * rows; ++k) {
    source += fmt::format("results[i + {}] = {}_group_{};\n", k * count, k < rows ? "work" : "sub",
                          collectives[k % rows].call);
  }
  const ComputePipeline pipeline =
      compile_opencl(source + "sub_group_barrier(CLK_LOCAL_MEM_FENCE); }}", {.subgroup_size = subgroup_size});
  Ints values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<int>(i * i % 101) - 50;
  for (const std::uint32_t size : {3U, 50U}) {
    const auto buffer = resident_zeros<int>(2 * rows * count);
    pipeline.launch({threads(count), {size}}, buffer, values, 2);
    const Ints results = buffer.read();
    for (std::size_t at = 0; at < results.size(); ++at) {
      const std::size_t own = at % size;
      const std::size_t reach = at / count < rows ? size : subgroup_size;
      const std::size_t first = own / reach * reach;
      const auto members = std::span(values).subspan(at % count - own + first, std::min(reach, size - first));
      const Collective& collective = collectives[at / count % rows];
      ASSERT_EQ(results[at], collective.expected(members, own - first))
          << collective.call << " of " << reach << " at " << at % count;
    }
  }
}

TEST(OpenClGroups, NonUniformFunctionsSeeOnlyActiveLanes) {
  // What lane 5 gets, where only the odd ones of eight are active.
  const std::vector<Example> examples = {
      {"sub_group_elect()", 0},
      {"sub_group_broadcast_first(lane)", 1},
      {"sub_group_non_uniform_broadcast(2 * lane, 3)", 6},
      {"sub_group_ballot(lane > 2).x", 0b10101000},
      {"sub_group_non_uniform_all_equal(lane % 2) + sub_group_non_uniform_any(lane == 2)", 1},
      {"sub_group_non_uniform_reduce_add(lane)", 16},
      {"sub_group_non_uniform_reduce_max(-1.5f * lane)", -1.5},
      {"sub_group_non_uniform_reduce_min(3L - lane) + sub_group_non_uniform_reduce_min(4U - lane)", -4 + 1},
      {"sub_group_non_uniform_scan_exclusive_mul(lane)", 3},
      {"sub_group_clustered_reduce_add(lane, 4)", 12},
      {"sub_group_shuffle_xor(lane, 2) + 10 * sub_group_rotate(lane, 4)", 17},
  };
  const auto buffer = resident_zeros<double>(8 * examples.size());
  compile_opencl(fmt::format(R"(kernel void odd(global double* results) {{
    int lane = get_sub_group_local_id();
    results += (lane ^ 5) * {};
    if (lane % 2) {{ {} }} }})",
                             examples.size(), statements_for(examples)),
                 {.subgroup_size = 8})
      .launch({groups(1), {8}}, buffer);
  expect_values(examples, buffer.read());
}

TEST(OpenClGroups, CopiesAreSharedOutAndWaitedFor) {
  Ints values(400);
  std::iota(values.begin(), values.end(), 0);
  const auto buffer = resident_zeros<int>(400);
  compile_opencl(R"(kernel void spread(global int2* results, global const int2* values) {
      local int2 tile[50];
      event_t event = async_work_group_copy(tile, values + 100 * get_group_id(0), 50, 0);
      wait_group_events(1, &event);
      int2 last = tile[49];
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 5 && get_local_id(1) == 2) tile[0] = last;
      tile[1] = work_group_broadcast((int)get_local_linear_id(), 4, 1);
      barrier(CLK_LOCAL_MEM_FENCE);
      event = async_work_group_strided_copy(results + get_group_id(0), tile, 50, 4, 0);
      wait_group_events(1, &event);
    })")
      .launch({groups(2), {6, 3}}, buffer, values);
  const Ints results = buffer.read();
  for (int at = 0; at < 400; ++at) {
    const int element = at / 8, group = at / 2 % 4;
    const int copied = element == 1 ? 10 : 200 * group + 2 * (element == 0 ? 49 : element) + at % 2;
    ASSERT_EQ(results[at], group < 2 ? copied : 0) << at;
  }
}

TEST(OpenClGroups, CopiesCountInTheirOwnElements) {
  const auto results = resident_zeros<float>(3);
  compile_opencl(R"(kernel void copy(global float* results, global const float* values) {
      local float3 triples[3];
      local half halves[4];
      event_t event = async_work_group_copy(triples + 1, (global const float3*)values, 2, 0);
      event = async_work_group_strided_copy(halves + 1, (global const half*)values + 1, 2, 2, event);
      wait_group_events(1, &event);
      vstore3((float3)(triples[1].z, triples[2].x, halves[2]), 0, results);
    })")
      .launch({threads(1)}, results, std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_THAT(results.read(), ElementsAre(3, 5, 2));
}

TEST(OpenClGroups, InstructionsThatClangDoesNotWrite) {
  const auto buffer = resident(Ints{1, 2, 300, -400, 10, 20, 30, 40, 0, 0, 0, 0, 0, 0, 0, 0});
  cpu_runtime()
      .load_source(R"(
    OpCapability Kernel
    OpCapability Addresses
    OpCapability Int8
    OpCapability Int64
    OpCapability SubgroupShuffleINTEL
    OpCapability SubgroupBufferBlockIOINTEL
    OpExtension "SPV_INTEL_subgroups"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %main "main"
    OpDecorate %narrow SaturatedConversion
    %void = OpTypeVoid
    %byte = OpTypeInt 8 0
    %int = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %pair = OpTypeVector %int 2
    %four = OpTypeVector %int 4
    %pointer = OpTypePointer CrossWorkgroup %int
    %signature = OpTypeFunction %void %pointer
    %one = OpConstant %int 1
    %seven = OpConstant %float 7
    %main = OpFunction %void None %signature
    %data = OpFunctionParameter %pointer
    %entry = OpLabel
    %both = OpSubgroupBlockReadINTEL %pair %data
    %first = OpCompositeExtract %int %both 0
    %second = OpCompositeExtract %int %both 1
    %down = OpSubgroupShuffleDownINTEL %int %first %second %one
    %up = OpSubgroupShuffleUpINTEL %int %first %second %one
    %narrow = OpSConvert %byte %first
    %saturated = OpSConvert %int %narrow
    %real = OpConvertSToF %float %first
    %modulus = OpFMod %float %real %seven
    %whole = OpConvertFToS %int %modulus
    %all = OpCompositeConstruct %four %down %up %saturated %whole
    OpSubgroupBlockWriteINTEL %data %all
    OpReturn
    OpFunctionEnd)",
                   "test.spvasm")
      .compute({.subgroup_size = 4})
      .launch({groups(1), {4}}, buffer);
  EXPECT_THAT(buffer.read(), ElementsAre(2, 300, -400, 10, -400, 10, 20, 30, 1, 2, 127, -128, 1, 2, 6, 6));
}

TEST(OpenClImports, GenericPointersKnowTheirSpace) {
  const auto buffer = resident_zeros<int>(3);
  compile_opencl(R"(kernel void spaces(global int* results) {
      local int shared;
      int own = 0, i = get_global_id(0);
      int* pointer = i == 0 ? (int*)results : i == 1 ? (int*)&shared : &own;
      results[i] = (to_global(pointer) != 0) + 2 * (to_local(pointer) != 0) + 4 * (to_private(pointer) != 0) +
                   8 * (get_fence(pointer) == CLK_LOCAL_MEM_FENCE);
    })")
      .launch({groups(1), {3}}, buffer);
  EXPECT_THAT(buffer.read(), ElementsAre(1, 10, 4));
}

TEST(OpenClImports, AnUnknownOneIsRefusedByName) {
  const auto refusal = [](const std::string& source) {
    return message_of(ErrorKind::unsupported,
                      [&] { compile_opencl(source).launch({threads(1)}, resident_zeros<float>(1)).wait(); });
  };
  EXPECT_THAT(refusal("__attribute__((overloadable)) float blend(float, uint); kernel void k(global float* x) { *x = "
                      "blend(*x, 2u); }"),
              HasSubstr("\"blend(float, unsigned int)\""));
  EXPECT_THAT(refusal("float atom_exchange(float); kernel void k(global float* x) { *x = atom_exchange(*x); }"),
              HasSubstr("\"atom_exchange\""));
}

TEST(OpenClImages, AreSampledReadAndQueried) {
  const std::vector<Example> examples = {
      {"read_imagef(plane, (int2)(unit, unit)).x + read_imagef(plane, edge, (int2)(9 * unit, -unit)).x", 50 + 30},
      {"read_imagef(plane, border, (int2)(-unit, 0)).x + read_imagef(plane, border, (int2)(4 * unit, 0)).w", 1},
      {"read_imagef(plane, border, (float2)(3.9f * one, 1.9f)).x + read_imagef(plane, border, (float2)(4 * one, 0)).x",
       70},
      {"read_imagef(plane, smooth, (float2)(one, one)).x", 25},
      {"read_imagef(plane, repeat, (float2)(1.3f * one, -0.1f)).x", 50},
      {"read_imagef(plane, mirror, (float2)(1.3f * one, -0.1f)).x", 20},
      {"read_imagef(plane, given, (float2)(0.5f * one, 0.25f)).x", 15},
      {"read_imagef(plane, given, (int2)(7 * unit, unit)).x", 70},
      {"read_imagef(plane, given, (float2)(0.1f * one), one).x", 25},
      {"read_imagef(plane, given, (float2)(0.1f * one), (float2)(one, 0), (float2)(0)).x", 35},
      {"read_imageh(plane, smooth, (float2)(one, 0.5f)).x + read_imageh(plane, (int2)(unit)).x", 55},
      {"read_imagei(layers, edge, (int4)(unit, 0, 5 * unit, 0)).y + read_imagei(layers, edge, (float4)(0, 0, 0.4f * "
       "one, 0)).x",
       -8 + 1},
      {"read_imageui(volume, edge, (int4)(0, unit, 2 * unit, 0)).x + read_imageui(volume, (int4)(0, 0, unit, 0)).x",
       250 + 3},
      {"get_image_width(plane) + 10 * get_image_height(plane) + 100 * get_image_depth(volume) + 1000 * "
       "get_image_array_size(layers)",
       2324},
      {"get_image_dim(volume).y + 10 * get_image_dim(plane).x", 42},
      {"get_image_channel_data_type(plane) == CLK_FLOAT && get_image_channel_data_type(layers) == CLK_SIGNED_INT8", 1},
      {"get_image_channel_order(plane) == CLK_R && get_image_channel_order(layers) == CLK_RG", 1},
  };
  const Runtime runtime = cpu_runtime();
  Texture plane = runtime.texture({.width = 4, .height = 2, .format = "r32float", .levels = 3});
  plane.write({0, 10, 20, 30, 40, 50, 60, 70});
  plane.generate_levels();
  Texture layers = runtime.texture({.width = 2, .format = "rg8sint", .layers = 2});
  layers.write({1, -2, 3, -4, 5, -6, 7, -8});
  Texture volume = runtime.texture({.height = 2, .depth = 3, .format = "r8uint", .dimension = ImageDimension::three});
  volume.write({1, 2, 3, 4, 5, 250});
  const auto results = resident_zeros<double>(examples.size());
  load_opencl(runtime, R"(
    constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    constant sampler_t repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
    constant sampler_t mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;
    kernel void examples(global double* results, image2d_t plane, image2d_array_t layers, image3d_t volume, sampler_t given, float one, int unit) {
      const sampler_t smooth = CLK_ADDRESS_NONE | CLK_FILTER_LINEAR;)" +
                           statements_for(examples) + "}")
      .compute()
      .launch({threads(1)}, results, plane, layers, volume, runtime.sampler({}), 1, 1);
  expect_values(examples, results.read());
}

TEST(OpenClImages, AreWrittenThroughFunctionsThatAreNotInlined) {
  const Runtime runtime = cpu_runtime();
  Texture source = runtime.texture({.width = 3, .format = "r32float"});
  source.write({0.2, 0.4, 2});
  const Texture colors = runtime.texture({.width = 3, .format = "rg8unorm"});
  const Texture counts = runtime.texture({.width = 3, .format = "r8sint", .dimension = ImageDimension::one});
  load_opencl(runtime, R"(
    constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    __attribute__((noinline)) float at(image2d_t image, sampler_t sampler, int x) { return read_imagef(image, sampler, (int2)(x, 0)).x; }
    kernel void shift(image2d_t source, write_only image2d_t colors, write_only image1d_t counts) {
      int x = get_global_id(0);
      write_imagef(colors, (int2)(x, 0), (float4)(at(source, edge, x - 1), at(source, border, x + 1), 0, 0));
      write_imagei(counts, x, (int4)(-100 * x));
    })")
      .compute()
      .launch({threads(5)}, source, colors, counts);
  EXPECT_THAT(colors.read(), ::testing::Pointwise(::testing::FloatEq(), std::vector<float>{0.2, 0.4, 0.2, 1, 0.4, 0}));
  EXPECT_THAT(counts.read<int>(), ElementsAre(0, -100, -128));
}

}  // namespace
}  // namespace spry::testing
