// Layouts, and the methods of buffers and textures.
#include <numeric>

#include "hlsl/hlsl.hpp"

namespace spry::testing {
namespace {

/// Each word holds its own index, so that what is read says where it lay.
template <class Number>
Value counting_words() {
  static const std::vector<Number> words = [] {
    std::vector<Number> all(240);
    std::iota(all.begin(), all.end(), Number{0});
    return all;
  }();
  return raw_bytes(std::as_bytes(std::span(words)));
}

TEST_F(Hlsl, ConstantBuffersArePackedIntoRegisters) {
  expect_rows(
      {
          {"a, b, c, d, e, f, g, h", {0, 1, 2, 3, 4, 5, 8, 9, 10, 12, 16, 17, 20, 21, 24}},
          {"columns, after_columns, rows, after_rows", {0, 4, 8, 1, 5, 9, 10, 12, 13, 14, 16, 17, 18, 19}},
          {"wide, tall, list[1], columns[I(1)], rows[I(1)][I(2)]", {20, 24, 25, 26, 36, 40, 37, 41, 1, 5, 9, 18}},
          {"late, early, by_pragma, overridden", {9, 10, 4, 12, 13, 16, 17, 20, 24, 21, 25}},
          {"Whole copy = whole; copy, whole.grid[I(1)], whole.grid._m01",
           {0, 1, 1, 4, 8, 5, 9, 12, 13, 16, 17, 5, 9, 8}},
      },
      R"(struct Inner { float2 x; };
      cbuffer Vectors { float a; float3 b; float2 c; float3 d; float e[2]; float f; Inner g[1]; float h[1]; };
      cbuffer Matrices { float2x3 columns; float after_columns; row_major float2x3 rows; float after_rows; float1x2 wide; float2x1 tall; float2x2 list[2]; };
      #pragma pack_matrix(row_major)
      cbuffer Placed { float2 late : packoffset(c2.y); float early : packoffset(c1); float2x2 by_pragma : packoffset(c3); column_major float2x2 overridden : packoffset(c5); };
      #pragma pack_matrix(column_major)
      struct Whole { bool no; bool2 yes; int2x2 grid; row_major uint2x2 lines; };
      ConstantBuffer<Whole> whole;)",
      {{"Vectors", counting_words<float>()},
       {"Matrices", counting_words<float>()},
       {"Placed", counting_words<float>()},
       {"whole", counting_words<int>()}});
}

TEST_F(Hlsl, EveryMatrixIsGivenByNameAsItsRows) {
  const Value rows{{1, 2, 3}, {4, 5, 6}};
  const std::vector<double> six{1, 2, 3, 4, 5, 6};
  expect_rows({{"floats", six}, {"ints", six}, {"by_rows", six}, {"list[0]", six}, {"wide, tall", six}},
              "float2x3 floats; int2x3 ints; row_major float2x3 by_rows; StructuredBuffer<uint2x3> list; float1x3 "
              "wide; int3x1 tall;",
              {{"floats", rows},
               {"ints", rows},
               {"by_rows", rows},
               {"list", {1, 2, 3, 4, 5, 6}},
               {"wide", {1, 2, 3}},
               {"tall", {4, 5, 6}}});
}

TEST_F(Hlsl, StructuredBuffersAreTight) {
  expect_rows(
      {
          {"uint count, stride; points.GetDimensions(count, stride); count, stride, points[1], points.Load(2).z",
           {80, 12, 3, 4, 5, 8}},
          {"bodies[1]", {15, 16, 17, 18, 19, 20, 21, 23, 22, 24, 25, 26, 27, 28, 29}},
          {"grids[1], by_rows[1], sum(points, 2)", {6, 8, 10, 7, 9, 11, 4, 5, 6, 7, 21}},
          {"uint size; raw.GetDimensions(size); size, raw.Load(8), raw.Load3(20), raw.Load<int2x2>(16), "
           "raw.Load<uint64_t>(8)",
           {960, 2, 5, 6, 7, 4, 6, 5, 7, 3 * 0x1p32 + 2}},
          {"Flags f = {true, 1, 2, 3, 4}; flags[1] = f; flags[1].grid[I(0)].y += 10; flags[1].on = !flags[1].on; "
           "flags[1]",
           {0, 1, 12, 3, 4}},
          {"bytes.Store(0, F(1)); bytes.Store2(4, uint2(7, 8)); bytes.Store<double>(16, 2); bytes.Load3(0), "
           "bytes.Load(20), bytes.Load<float>(0)",
           {0x3F800000, 7, 8, 0x40000000, 1}},
      },
      R"(StructuredBuffer<float3> points;
      struct Body { float3 p; float3 v; float2x2 m; float rest[5]; };
      StructuredBuffer<Body> bodies;
      StructuredBuffer<int2x3> grids;
      StructuredBuffer<row_major float2x2> by_rows;
      ByteAddressBuffer raw;
      struct Flags { bool on; int2x2 grid; };
      RWStructuredBuffer<Flags> flags;
      RWByteAddressBuffer bytes;
      float sum(StructuredBuffer<float3> list, uint i) { return dot(list[i], 1); })",
      {{"points", counting_words<float>()},
       {"bodies", counting_words<float>()},
       {"grids", counting_words<int>()},
       {"by_rows", counting_words<float>()},
       {"raw", counting_words<int>()},
       {"flags", counting_words<int>()},
       {"bytes", counting_words<int>()}});
}

TEST_F(Hlsl, AtomicsAndCountersGiveWhatWasThere) {
  expect_rows(
      {
          {"int was; InterlockedMin(ints[1], -5, was); InterlockedMax(ints[2], -5); InterlockedAdd(ints[3], 2.5); was, "
           "ints[1], ints[2], ints[3]",
           {1, -5, 2, 5}},
          {"uint was; InterlockedCompareExchange(ints[4], 4, 40, was); InterlockedCompareStore(ints[5], 4, 40); "
           "InterlockedXor(ints[6], 3); was, ints[4], ints[5], ints[6]",
           {4, 40, 5, 5}},
          {"float was; bytes.InterlockedMin(4, I(-5)); bytes.InterlockedMin(8, U(-5)); bytes.InterlockedExchange(12, "
           "9, was); bytes.Load<int3>(4), was",
           {-5, 2, 9, 3}},
          {"float was; bytes.InterlockedExchangeFloat(0, 1.5, was); bytes.InterlockedCompareStoreFloatBitwise(0, 1.5, "
           "2.5); was, bytes.Load<float>(0)",
           {0, 2.5}},
          {"ints.IncrementCounter(), next(ints), ints.DecrementCounter()", {7, 8, 8}},
          {"push(sink, source.Consume()); source.Consume()", {1}},
      },
      R"(RWStructuredBuffer<int> ints; RWByteAddressBuffer bytes; AppendStructuredBuffer<int> sink; ConsumeStructuredBuffer<int> source;
      uint next(RWStructuredBuffer<int> list) { return list.IncrementCounter(); }
      void push(AppendStructuredBuffer<int> list, int x) { list.Append(x); })",
      {{"ints", counting_words<int>()},
       {"ints@count", 7},
       {"bytes", counting_words<int>()},
       {"sink", counting_words<int>()},
       {"sink@count", 0},
       {"source", counting_words<int>()},
       {"source@count", 3}});
}

TEST_F(Hlsl, TexturesLoadSampleAndGather) {
  const Runtime runtime = runtime_for_rows();
  Texture picture = runtime.texture({.width = 4, .height = 2, .format = "r32float", .levels = 2});
  picture.write(std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8});
  picture.write(std::vector<float>{10, 20}, {.level = 1});
  Texture depths = runtime.texture({.format = "depth32float"});
  depths.write(std::vector<float>{0.5});
  expect_rows(
      {
          {"picture[uint2(2, 1)], picture.Load(int3(1, 0, 1)), picture.Load(int3(0, 0, 0), int2(1, 1)), "
           "picture.mips[1][uint2(0, 0)]",
           {7, 20, 6, 10}},
          {"uint w, h, levels; float x, y; picture.GetDimensions(x, y); picture.GetDimensions(1, w, h, levels); x, y, "
           "w, h, levels",
           {4, 2, 2, 1, 2}},
          {"picture.SampleLevel(smooth, float2(0.25, 0.25), 0), picture.SampleLevel(smooth, float2(0.125, 0.25), 0, "
           "int2(2, 1))",
           {1.5, 7}},
          {"Both both = {picture, smooth}; picture.SampleGrad(smooth, float2(0.25, 0.5), float2(0.5, 0), 0), "
           "look(both)",
           {10, 20}},
          {"picture.Gather(smooth, float2(0.25, 0.5)), picture.GatherRed(smooth, float2(0.25, 0.5), int2(I(2), 0))",
           {5, 6, 2, 1, 7, 8, 4, 3}},
          {"depths.SampleCmpLevelZero(less, 0.5, 0.25), shadow(depths, 0.75)", {1, 0}},
          {"canvas[uint2(1, 0)] = float2(1, 2); canvas[uint2(1, 0)].y += 5; canvas[uint2(1, 0)] *= 2; "
           "canvas.Load(int2(1, 0))",
           {2, 14}},
          {"uint was; hits[0] = 3; InterlockedAdd(hits[0], 4, was); uint n; hits.GetDimensions(n); was, hits[0], n",
           {3, 7, 2}},
      },
      R"(Texture2D<float> picture, depths; SamplerState smooth; SamplerComparisonState less; RWTexture2D<float2> canvas; RWBuffer<uint> hits;
      struct Both { Texture2D<float> t; SamplerState s; };
      float look(Both both) { return both.t.SampleLevel(both.s, float2(0.75, 0.5), 1); }
      float shadow(Texture2D<float> map, float depth) { return map.SampleCmpLevelZero(less, 0.5, depth); })",
      {{"picture", picture},
       {"depths", depths},
       {"smooth", runtime.sampler()},
       {"less", runtime.sampler({.compare = Compare::less})},
       {"canvas", runtime.texture({.width = 2, .format = "rg32float"})},
       {"hits", std::vector<std::uint32_t>(2)}});
}

TEST_F(Hlsl, AttributesReachTheManifest) {
  const Module module = Module::from_source(R"(
      [[vk::binding(3, 1), vk::image_format("rgba8")]] RWTexture2D<float4> canvas;
      [[vk::binding(4), vk::counter_binding(9)]] AppendStructuredBuffer<float> list;
      Texture2D<float> depths : register(t5, space2); SamplerComparisonState less;
      struct Push { float a; [[vk::offset(32)]] float b; }; [[vk::push_constant]] Push push;
      [[vk::constant_id(6)]] const uint width = 8;
      groupshared float row[width * 2];
      void paint(RWTexture2D<float4> target, float x) { target[uint2(0, 0)] = x; }
      [numthreads(width, 1, 1)] void main() { list.Append(push.b + row[1]); paint(canvas, depths.SampleCmpLevelZero(less, 0, 0)); })",
                                            "a.hlsl");
  module.validate();
  std::vector<std::string> seen;
  for (const Binding& each : module.manifest().bindings) {
    seen.push_back(fmt::format("{} {}.{}", each.name, each.set, each.binding));
    if (each.image) seen.back() += each.image->depth ? " depth" : " " + each.image->format;
  }
  EXPECT_THAT(seen, ::testing::UnorderedElementsAre("canvas 1.3 rgba8unorm", "list 0.4", "list@count 0.9",
                                                    "depths 2.5 depth", "less 0.0"));
  EXPECT_EQ(module.manifest().push_constants.at(0).layout->members.at(1).offset, 32);
  EXPECT_EQ(module.manifest().constants.at(0).id, 6);
  EXPECT_EQ(module.freeze({{{"width", 16U}}}).manifest().entries[0].workgroup_size->at(0), 16);
}

}  // namespace
}  // namespace spry::testing
