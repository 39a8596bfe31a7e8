// Sampling against the specification's formulas and against values worked out by hand. Most tests run on Vulkan too,
// which checks the expectations themselves.
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "images/probe.hpp"
#include "images/reference.hpp"

namespace spry::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;
using enum ImageDimension;

constexpr SamplerOptions nearest{
    .mag_filter = Filter::nearest, .min_filter = Filter::nearest, .mip_filter = Filter::nearest};

struct Kind {
  const char* type;
  const char* coordinates;
  TextureOptions texture;
  std::size_t layer_at = 3;      // Which part of `p` chooses the layer; where there is one layer, any will do.
  const char* offset = nullptr;  // The first parts of (-3, 7, 1).
};

class Sampling : public Probe {
 protected:
  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

  Texture noise(TextureOptions options) {
    options.format = "r32float";
    Texture texture = runtime().texture(options);
    for (std::uint32_t level = 0; level < texture.options().levels; ++level) {
      Floats numbers = texture.read({.level = level});
      for (float& number : numbers) number = static_cast<float>(uniform(0, 1));
      texture.write(numbers, {.level = level});
    }
    return texture;
  }

  /// Any forty in a row pair each address mode with each combination of filters.
  SamplerOptions next_sampler() {
    const int number = samplers_made_++;
    return {.mag_filter = static_cast<Filter>(number & 1),
            .min_filter = static_cast<Filter>(number >> 1 & 1),
            .mip_filter = static_cast<Filter>(number >> 2 & 1),
            .address_u = static_cast<AddressMode>(number % 5),
            .address_v = static_cast<AddressMode>((number + number / 5) % 5),
            .address_w = static_cast<AddressMode>((number + 3) % 5),
            .min_level = number % 7 == 6 ? 0.75F : 0,
            .max_level = number % 7 == 5 ? 1.25F : 1000,
            .level_bias = number % 3 == 2 ? 0.375F : 0,
            .border = static_cast<BorderColor>(number % 3)};
  }

  void expect_reference(const Kind& kind, int samplers) {
    const bool shifts = kind.offset != nullptr;
    const ComputePipeline pipeline =
        probe(fmt::format("layout(binding = 2) uniform {} image; layout(binding = 3) buffer L {{ float details[]; }};",
                          kind.type),
              fmt::format("textureLod{}(image, p.{}, details[i]{})", shifts ? "Offset" : "", kind.coordinates,
                          shifts ? kind.offset : ""));
    const Texture texture = noise(kind.texture);
    for (int round = 0; round < samplers; ++round) {
      const SamplerOptions sampler = next_sampler();
      Vec4s inputs(200);
      Floats details;
      for (Vec4& input : inputs) {
        for (float& part : input) part = static_cast<float>(uniform(-2.5, 2.5));
        details.push_back(static_cast<float>(uniform(-1, 3.5)));
      }
      if (GetParam() == "webgpu" && round % 4 != 0) continue;  // There each sampler takes a long compilation.
      const Vec4s actual =
          evaluate(pipeline, {{"image", sampled(texture, runtime().sampler(sampler))}, {"details", details}}, inputs);
      const ReferenceSampler reference(texture, sampler);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Vec4& p = inputs[i];
        const double expected = reference.sample({p[0], p[1], p[2]}, p.at(kind.layer_at), details[i],
                                                 shifts ? std::array{-3, 7, 1} : std::array{0, 0, 0});
        // Vulkan lets weights be as coarse as four bits.
        ASSERT_NEAR(actual[i][0], expected, GetParam() == "cpu" ? 2e-5 : 0.07)
            << kind.type << ", sampler " << samplers_made_ - 1 << ", at " << ::testing::PrintToString(p) << ", detail "
            << details[i];
      }
    }
  }

 private:
  std::mt19937 random_{11};  // NOLINT(bugprone-random-generator-seed): the tests must repeat.
  int samplers_made_ = 0;
};
SPRY_ON_EACH_DEVICE(Sampling);

TEST_P(Sampling, FlatImagesFollowTheFormulas) {
  expect_reference({"sampler2D", "xy", {.width = 13, .height = 6, .levels = 0}}, 40);
  expect_reference({"sampler2D", "xy", {.width = 4, .height = 7}}, 10);
  expect_reference({"sampler2DArray", "xyz", {.width = 5, .height = 9, .layers = 3, .levels = 2}, 2}, 4);
}

TEST_P(Sampling, LinesAndVolumesFollowTheFormulas) {
  expect_reference({"sampler1D", "x", {.width = 11, .dimension = one, .levels = 0}}, 4);
  expect_reference({"sampler1DArray", "xy", {.width = 8, .dimension = one, .layers = 2, .levels = 0}, 1}, 4);
  expect_reference({"sampler3D", "xyz", {.width = 5, .height = 4, .depth = 9, .dimension = three, .levels = 0}}, 10);
}

TEST_P(Sampling, OffsetsApplyBeforeWrapping) {
  expect_reference({"sampler2D", "xy", {.width = 6, .height = 5, .levels = 0}, 3, ", ivec2(-3, 7)"}, 15);
  expect_reference(
      {"sampler3D", "xyz", {.width = 2, .height = 3, .depth = 3, .dimension = three}, 3, ", ivec3(-3, 7, 1)"}, 3);
}

TEST_P(Sampling, CubesAreSeamless) {
  expect_reference({"samplerCube", "xyz", {.width = 5, .height = 5, .dimension = cube, .layers = 6, .levels = 0}}, 8);
  expect_reference(
      {"samplerCubeArray", "xyzw", {.width = 4, .height = 4, .dimension = cube, .layers = 18, .levels = 2}}, 4);
}

TEST_P(Sampling, GradientsChooseTheLevel) {
  const Sampler sampler = runtime().sampler(nearest);
  const Value flat = sampled(numbered({.width = 16, .height = 8, .levels = 0}), sampler);
  EXPECT_THAT(reds(evaluate("sampler2D", "textureGrad(image, vec2(0), p.xy, p.zw)", flat,
                            {{0, 0, 0, 0}, {0.125F, 0, 0, 0}, {0.01F, 0, 0, -0.5F}, {0, 1, 0.1F, 0}, {9, 9, 9, 9}})),
              ElementsAre(0, 100, 200, 300, 400));
  // A face spans two units at distance one, so at distance two a change of one is a quarter of it.
  const Value box = sampled(numbered({.width = 8, .height = 8, .dimension = cube, .layers = 6, .levels = 0}), sampler);
  EXPECT_THAT(reds(evaluate("samplerCube", "floor(textureGrad(image, vec3(2, 0.01, 0.01), p.xyz, vec3(0)) / 100)", box,
                            {{0, 0, 1}, {0, 2, 0}, {1, 0, 0}})),
              ElementsAre(1, 2, 0));
}

TEST_P(Sampling, ProjectionDividesByTheLastCoordinate) {
  const Value image = sampled(numbered({.width = 4, .height = 4}), runtime().sampler(nearest));
  EXPECT_EQ(evaluate("sampler2D", "textureProjLod(image, p.xyz, 0).r, textureProjLod(image, p, 0).r, 0, 0", image,
                     {{1.2F, 0.6F, 2, 4}}),
            (Vec4s{{6, 1, 0, 0}}));
}

TEST_P(Sampling, CoordinatesCanCountTexels) {
  const Value image =
      sampled(numbered({.width = 4, .height = 4}), runtime().sampler({.normalized_coordinates = false}));
  EXPECT_THAT(reds(evaluate("sampler2D", "textureLod(image, p.xy, 0)", image, {{2.5, 1.5}, {1, 2}, {9, -1}})),
              ElementsAre(6, 6.5, 3));
}

TEST_P(Sampling, GathersGoRoundTheFootprint) {
  const Value image =
      sampled(numbered({.width = 4, .height = 4, .levels = 0}), runtime().sampler({.address_u = AddressMode::repeat}));
  EXPECT_EQ(evaluate("sampler2D", "textureGather(image, p.xy)", image, {{0.5, 0.5}, {0, 0}}),
            (Vec4s{{9, 10, 6, 5}, {3, 0, 0, 3}}));
  EXPECT_EQ(evaluate("sampler2D", "textureGather(image, p.xy, 3)", image), (Vec4s{{1, 1, 1, 1}}));
  EXPECT_EQ(evaluate("sampler2D", "textureGatherOffset(image, p.xy, ivec2(p.zw))", image, {{0.5, 0.5, 5, -1}}),
            (Vec4s{{6, 7, 3, 2}}));
  EXPECT_EQ(evaluate("sampler2D",
                     "textureGatherOffsets(image, p.xy, ivec2[](ivec2(0), ivec2(1, 0), ivec2(-2, 2), ivec2(0, -1)))",
                     image, {{0.5, 0.5}}),
            (Vec4s{{5, 6, 15, 1}}));
}

TEST_P(Sampling, ComparisonComesBeforeTheFilter) {
  Texture depth = runtime().texture({.width = 4, .format = "depth32float"});
  depth.write({0.25, 0.5, 0.75, 1});
  const ComputePipeline pipeline =
      probe("layout(binding = 2) uniform sampler2DShadow image;", "textureLod(image, p.xyz, 0)");
  // Each comparison's number has a bit for each of less, equal and greater.
  for (int number = 0; number < 8; ++number) {
    const Value image = sampled(depth, runtime().sampler({.compare = static_cast<Compare>(number)}));
    const auto bit = [&](int place) { return static_cast<float>(number >> place & 1); };
    EXPECT_THAT(reds(evaluate(pipeline, {{"image", image}},
                              {{0.625, 0, 0.5}, {0.375, 0, 0.5}, {0.125, 0, 0.5}, {0.5, 0, 0.6F}})),
                ElementsAre(bit(0), bit(1), bit(2), (bit(0) + bit(2)) / 2));
  }
  const Value image = sampled(depth, runtime().sampler({.compare = Compare::less}));
  EXPECT_EQ(evaluate("sampler2DShadow", "textureGather(image, p.xy, p.z)", image, {{0.5, 0, 0.6F}}),
            (Vec4s{{0, 1, 1, 0}}));
  EXPECT_THAT(reds(evaluate("sampler2DShadow", "textureProjLod(image, p, 0)", image, {{1.25, 0, 1.25, 2}})),
              ElementsAre(1));
}

TEST_P(Sampling, IntegersKeepTheirValuesAndHaveAnIntegerBorder) {
  SamplerOptions options = nearest;
  options.address_u = AddressMode::border;
  options.border = BorderColor::opaque_white;
  Texture texture = runtime().texture({.width = 2, .format = "rg16sint", .levels = 2});
  texture.write({-7, 300, 5, -32768});
  texture.write({8, 9}, {.level = 1});
  const Value image = sampled(texture, runtime().sampler(options));
  EXPECT_EQ(evaluate("isampler2D", "textureLod(image, p.xy, p.z)", image, {{0.2F}, {0.7F}, {0.7F, 0, 0.6F}, {1.2F}}),
            (Vec4s{{-7, 300, 0, 1}, {5, -32768, 0, 1}, {8, 9, 0, 1}, {1, 1, 0, 1}}));
  EXPECT_EQ(evaluate("isampler2D", "textureGather(image, p.xy, 1)", image, {{0}, {1}}),
            (Vec4s{{1, 300, 300, 1}, {-32768, 1, 1, -32768}}));
}

TEST_P(Sampling, GathersAndComparisonsCrossACubesEdges) {
  // Near the middle of the edge where the right of +X meets the left of -Z.
  const TextureOptions options{.width = 2, .height = 2, .dimension = cube, .layers = 12};
  EXPECT_EQ(evaluate("samplerCubeArray", "textureGather(image, p)", numbered(options), {{1, 0, -0.99F, 1}}),
            (Vec4s{{27, 46, 44, 25}}));
  Texture depth =
      runtime().texture({.width = 2, .height = 2, .format = "depth32float", .dimension = cube, .layers = 6});
  depth.write(Floats(4, 1), {.first_layer = 5, .layers = 1});
  const Value image = sampled(depth, runtime().sampler({.compare = Compare::less}));
  EXPECT_THAT(
      reds(evaluate("samplerCubeShadow", "textureGrad(image, p, vec3(0), vec3(0))", image, {{1, 0, -0.75, 0.5}})),
      ElementsAre(0.25));
}

class CpuSampling : public Probe {};
SPRY_ON_THE_CPU(CpuSampling);

TEST_P(CpuSampling, NormalisedDepthClampsTheReference) {
  Texture depth = runtime().texture({.format = "depth16unorm"});
  depth.write({1});
  const Value image = sampled(depth, runtime().sampler({.compare = Compare::less_equal}));
  EXPECT_THAT(reds(evaluate("sampler2DShadow", "textureLod(image, p.xyz, 0)", image, {{0, 0, 1.5}})), ElementsAre(1));
}

TEST_P(CpuSampling, AShaderCanSetTheLeastLevel) {
  const ComputePipeline pipeline =
      probe("#extension GL_ARB_sparse_texture_clamp : require\nlayout(binding = 2) uniform sampler2D image;",
            "textureGradClampARB(image, vec2(0), vec2(0.25, 0), vec2(0), p.x)");
  EXPECT_THAT(reds(evaluate(pipeline, {{"image", numbered({.width = 8, .levels = 0})}}, {{0}, {2.5}})),
              ElementsAre(100, 250));
}

TEST_P(CpuSampling, QuadsGiveTheImplicitLevel) {
  const ComputePipeline pipeline =
      probe(R"(#extension GL_NV_compute_shader_derivatives : require
layout(local_size_x = 16, derivative_group_linearNV) in;
layout(binding = 2) uniform sampler2D image;)",
            "textureQueryLod(image, p.xy), texture(image, p.xy).r, texture(image, p.xy, -1).r");
  Texture texture = runtime().texture({.width = 16, .height = 16, .format = "r32float", .levels = 4});
  for (std::uint32_t level = 0; level < 4; ++level)
    texture.write(Floats(256 >> 2 * level, static_cast<float>(level)), {.level = level});
  Vec4s inputs;
  // Steps of 2 texels, of 5 on a slant, of a quarter, and of 32.
  for (const auto& [x, y] : {std::pair(2.0F, 0.0F), {3, 4}, {0, 0.25}, {32, 0}}) {
    inputs.insert(inputs.end(), {{0, 0}, {x / 16, y / 16}, {0.01F, 0}, {x / 16 + 0.01F, y / 16}});
  }
  const Vec4s results = evaluate(pipeline, {{"image", texture}}, inputs);
  const float slant = std::log2(5.0F);
  const Vec4s expected{{1, 1, 1, 0}, {slant, slant, slant, slant - 1}, {0, -2, 0, 0}, {3, 5, 3, 3}};
  for (std::size_t i = 0; i < results.size(); ++i) EXPECT_THAT(results[i], Pointwise(FloatNear(1e-3), expected[i / 4]));
}

TEST_P(CpuSampling, WildCoordinatesAreHarmless) {
  const Vec4s inputs{
      {NAN, NAN, NAN, NAN}, {INFINITY, -INFINITY, 1, INFINITY}, {1e30F, -1e30F, 1e30F, -1e30F}, {0, 0, 0, 0}};
  Texture box = runtime().texture({.width = 2, .height = 2, .format = "r8unorm", .dimension = cube, .layers = 6});
  box.write(Floats(24, 1));
  EXPECT_EQ(reds(evaluate("samplerCube", "textureLod(image, p.xyz, p.w)", box, inputs)), Floats(4, 1));
  Texture flat = runtime().texture({.width = 3, .height = 3, .format = "r8unorm", .layers = 2, .levels = 2});
  flat.write(Floats(18, 1));
  flat.generate_levels();
  for (const AddressMode mode :
       {AddressMode::repeat, AddressMode::mirror_repeat, AddressMode::clamp, AddressMode::mirror_clamp}) {
    const Value image = sampled(flat, runtime().sampler({.address_u = mode, .address_v = mode}));
    EXPECT_EQ(reds(evaluate("sampler2DArray", "textureLod(image, p.xyz, p.w)", image, inputs)), Floats(4, 1));
  }
}

}  // namespace
}  // namespace spry::testing
