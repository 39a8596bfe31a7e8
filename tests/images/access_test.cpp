// Fetches, stores, atomics, queries, descriptor arrays and copies.
#include "common/errors.hpp"
#include "images/probe.hpp"

namespace spry::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum ImageDimension;

class Images : public Probe {};
SPRY_ON_EACH_DEVICE(Images);

TEST_P(Images, FetchesCountFromTheBoundRange) {
  const Texture texture = numbered({.width = 8, .height = 4, .layers = 3, .levels = 0});
  const Value range = texture.range({.first_level = 1, .levels = 2, .first_layer = 1});
  EXPECT_THAT(reds(evaluate("sampler2DArray", "texelFetchOffset(image, ivec3(p), int(p.w), ivec2(1, 0))", range,
                            {{-1, 0, 0, 0}, {2, 1, 1, 0}, {0, 0, 1, 1}})),
              ElementsAre(108, 123, 205));
  EXPECT_EQ(evaluate("sampler2DArray", "textureSize(image, 1), textureQueryLevels(image)", range),
            (Vec4s{{2, 1, 2, 2}}));
  EXPECT_THAT(reds(evaluate("sampler2D", "textureLod(image, vec2(0), 9)", range)), ElementsAre(202));
}

TEST_P(Images, VolumesAndCubesAreStoredByTheirThirdCoordinate) {
  const Texture volume =
      runtime().texture({.width = 2, .height = 2, .depth = 3, .format = "r32float", .dimension = three});
  const Texture cubes = numbered({.width = 2, .height = 2, .dimension = cube, .layers = 12});
  const ComputePipeline pipeline = compute(R"(
layout(binding = 0, r32f) uniform image3D volume;
layout(binding = 1, r32f) uniform imageCubeArray cubes;
void main() {
  ivec3 at = ivec3(gl_GlobalInvocationID);
  imageStore(volume, at, imageLoad(cubes, at + ivec3(0, 0, 5)) + 100 * imageSize(cubes).z + 1000 * imageSize(volume).z);
})");
  pipeline.run({{"volume", volume}, {"cubes", cubes}}, threads(2, 2, 3));
  EXPECT_THAT(volume.read({.offset = {1, 0, 1}}), ElementsAre(3225, 3227, 3229, 3231));
}

TEST_P(Images, AtomicsCountEveryInvocation) {
  if (GetParam() == "webgpu") GTEST_SKIP() << "WebGPU has no atomics on images";
  const Texture counts = runtime().texture({.width = 3, .height = 2, .format = "r32uint"});
  const auto highest = resident_zeros<int>(2);
  const ComputePipeline pipeline = compute(R"(
layout(local_size_x = 60) in;
layout(binding = 0, r32ui) uniform uimage2D counts;
layout(binding = 1, r32i) uniform iimageBuffer highest;
void main() {
  int i = int(gl_GlobalInvocationID.x);
  imageAtomicAdd(counts, ivec2(i % 3, i % 2), 1u);
  imageAtomicMax(highest, i % 2, i);
})");
  pipeline.run({{"counts", counts}, {"highest", highest}}, threads(60000));
  EXPECT_EQ(counts.read<int>(), std::vector(6, 10000));
  EXPECT_THAT(highest.read(), ElementsAre(59998, 59999));
}

TEST_P(Images, CopiesMoveBoxesBetweenLevelsAndLayers) {
  const Texture from = numbered({.width = 6, .height = 4, .layers = 3, .levels = 2});
  Texture to = runtime().texture({.width = 3, .format = "r32float", .layers = 2});
  to.copy_from(from, {.level = 1, .first_layer = 1, .offset = {1, 1, 0}}, {.offset = {1, 0, 0}});
  EXPECT_THAT(to.read(), ElementsAre(0, 110, 111, 0, 116, 117));
}

class CpuImages : public Probe {};
SPRY_ON_THE_CPU(CpuImages);

TEST_P(CpuImages, TexelsOutsideReadAsZeroAndAreNotWritten) {
  const Texture texture = numbered({.width = 2, .height = 2, .layers = 2, .levels = 2});
  const Vec4s outside{{2, 0, 0, 0}, {-1, 1, 0, 0}, {1, 2, 0, 0},  {1, 0, 1, 0}, {1, 0, -1, 0},
                      {1, 0, 0, 1}, {0, 0, 0, 2},  {1, 1, 0, 32}, {1, 1, 0, -1}};
  const Value first_layer = texture.range({.layers = 1});
  EXPECT_EQ(evaluate("sampler2DArray", "texelFetch(image, ivec3(p), int(p.w))", first_layer, outside),
            Vec4s(outside.size(), {0, 0, 0, 1}));

  const ComputePipeline pipeline = compute(R"(
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, r32f) uniform image2D image;
void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID) - 3;
  imageStore(image, at, vec4(-1));
  imageAtomicAdd(image, at, 0.5);
})");
  pipeline.run({{"image", first_layer}}, groups(1));
  EXPECT_THAT(texture.read(), ElementsAre(-0.5, -0.5, -0.5, -0.5, 4, 5, 6, 7));
}

TEST_P(CpuImages, SamplesAreKeptApart) {
  const Texture texture = runtime().texture({.width = 2, .format = "r32uint", .layers = 2, .samples = 4});
  const ComputePipeline fill = compute(R"(
layout(binding = 0, r32ui) uniform uimage2DMSArray image;
void main() {
  ivec3 id = ivec3(gl_GlobalInvocationID);
  imageStore(image, ivec3(id.x, 0, id.y), id.z, uvec4(id.x + 10 * id.y + 100 * id.z));
  imageAtomicAdd(image, ivec3(id.x, 0, id.y), id.z, 1000u * imageSamples(image));
})");
  fill.run({{"image", texture}}, threads(2, 2, 4));
  EXPECT_THAT(reds(evaluate("usampler2DMSArray", "texelFetch(image, ivec3(p), int(p.w))", texture,
                            {{0, 0, 0, 0}, {1, 0, 0, 3}, {0, 0, 1, 2}, {0, 0, 0, 4}})),
              ElementsAre(4000, 4301, 4210, 0));
}

TEST_P(CpuImages, AnArrayMayMixFormatsAndSamplers) {
  const ComputePipeline pipeline = probe(R"(
layout(binding = 2) uniform texture2D images[];
layout(binding = 3) uniform sampler samplers[2];
vec4 look(texture2D image, sampler how) { return textureLod(sampler2D(image, how), vec2(1.25, 0), 0); })",
                                         "look(images[nonuniformEXT(int(p.x))], samplers[nonuniformEXT(int(p.y))])");
  Texture grey = runtime().texture({.width = 2, .format = "r8unorm"});
  grey.write({0.2, 1});
  const Bindings bindings{{"images", {numbered({.width = 8, .levels = 0}), grey, numbered({.width = 4}, "r16float")}},
                          {"samplers", {runtime().sampler(), runtime().sampler({.address_u = AddressMode::repeat})}}};
  EXPECT_THAT(reds(evaluate(pipeline, bindings, {{0, 0}, {0, 1}, {1, 0}, {1, 1}, {2, 0}, {2, 1}, {3, 0}, {-1, 9}})),
              ElementsAre(7, 1.5, 1, ::testing::FloatEq(0.2F), 3, 0.5, 0, 0));
}

TEST_P(CpuImages, AnArrayOfStorageImagesMayMixFormats) {
  const Texture wide = runtime().texture({.format = "rgba32float"});
  const Texture narrow = runtime().texture({.width = 2, .format = "rg8snorm"});
  const ComputePipeline pipeline = compute(R"(
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 4) in;
layout(binding = 0) writeonly uniform image2D images[2];
void main() { imageStore(images[nonuniformEXT(gl_LocalInvocationIndex)], ivec2(0), vec4(-3, 2, 1, gl_LocalInvocationIndex)); })");
  pipeline.run({{"images", {wide, narrow}}}, groups(1));
  EXPECT_THAT(wide.read(), ElementsAre(-3, 2, 1, 0));
  EXPECT_THAT(narrow.read(), ElementsAre(-1, 1, 0, 0));
}

TEST_P(CpuImages, TexelBuffersEndWithTheirRange) {
  const auto numbers = resident(Floats{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  EXPECT_EQ(evaluate("samplerBuffer", "texelFetch(image, int(p.x)).rgb, textureSize(image)",
                     texel_buffer(numbers.byte_range(24, 12), "rgb32float"), {{0}, {1}}),
            (Vec4s{{7, 8, 9, 1}, {0, 0, 0, 1}}));
}

TEST_P(CpuImages, WhatTheDeviceLacksIsRefused) {
  EXPECT_THAT(message_of(ErrorKind::request,
                         [&] { std::ignore = runtime().texture({.width = 32768, .height = 32768, .layers = 2}); }),
              HasSubstr("must be under 8 GiB and 2^31 texels"));
  EXPECT_THAT(
      message_of(ErrorKind::unsupported,
                 [&] { std::ignore = runtime().texture({.format = "depth32float", .usage = TextureUsage::storage}); }),
      HasSubstr("depth32float"));
  EXPECT_THAT(
      message_of(ErrorKind::unsupported,
                 [&] {
                   std::ignore = probe(
                       "#extension GL_ARB_sparse_texture2 : require\nlayout(binding = 2) uniform sampler2D image;",
                       "sparseTexelFetchARB(image, ivec2(0), 0, p)");
                 }),
      HasSubstr("OpImageSparseFetch"));
}

}  // namespace
}  // namespace spry::testing
