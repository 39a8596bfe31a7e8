// The CPU device's compiled conversions against the host's, for every format.
#include "format/format.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <random>

#include "format/texel.hpp"
#include "images/probe.hpp"

namespace spry::testing {
namespace {

using format::Format;
using format::Numeric;

constexpr std::uint32_t texels = 256;

class Formats : public Probe {
 protected:
  /// A pipeline for each kind of number, with `@` in the source replaced by GLSL's prefix for it.
  [[nodiscard]] ComputePipeline for_kind(ScalarKind kind, const std::string& source) const {
    std::string text;
    const char* prefix = kind == ScalarKind::floating ? "" : kind == ScalarKind::signed_integer ? "i" : "u";
    for (const char letter : source) text += letter == '@' ? prefix : std::string(1, letter);
    return pipelines_.contains(text) ? pipelines_.at(text) : pipelines_.emplace(text, compute(text)).first->second;
  }

  std::mt19937 random_{7};  // NOLINT(bugprone-random-generator-seed): the tests must repeat.

 private:
  mutable std::map<std::string, ComputePipeline> pipelines_;
};
SPRY_ON_THE_CPU(Formats);

double number_of(ScalarKind kind, std::uint32_t bits) {
  if (kind == ScalarKind::floating) return std::bit_cast<float>(bits);
  return kind == ScalarKind::signed_integer ? static_cast<double>(static_cast<std::int32_t>(bits)) : bits;
}

bool has_wide_integers(const Format& format) {
  return format.channels[0].bits == 64 && format.kind() != ScalarKind::floating;
}

TEST_P(Formats, EveryFormatIsFetchedAsTheHostReadsIt) {
  for (const Format& stored : format::all()) {
    if (has_wide_integers(stored)) continue;
    std::vector<std::byte> bytes(std::size_t{texels} * stored.bytes, std::byte{0xFF});
    for (std::size_t i = stored.bytes; i < bytes.size(); ++i) {
      bytes[i] = static_cast<std::byte>(stored.bytes == 1 ? i - 1 : random_());
    }
    Texture texture = runtime().texture({.width = texels, .format = stored.name});
    texture.write_bytes(bytes);
    for (const bool stencil : {false, true}) {
      if (stencil && !stored.stencil) continue;
      const Format seen = format::one_aspect(stored, stencil);
      const auto results = resident(raw_bytes(std::vector<std::byte>(texels * sizeof(Vec4))));
      for_kind(seen.kind(), R"(
layout(local_size_x = 16) in;
layout(binding = 0) uniform @sampler2D image;
layout(binding = 1) buffer Out { @vec4 results[]; };
void main() { results[gl_GlobalInvocationID.x] = texelFetch(image, ivec2(gl_GlobalInvocationID), 0); })")
          .run({{"image", texture.range({.stencil = stencil})}, {"results", results}}, threads(texels));
      std::vector<std::uint32_t> words(std::size_t{texels} * 4);
      std::memcpy(words.data(), results.read_bytes().data(), texels * sizeof(Vec4));
      for (std::size_t i = 0; i < words.size(); ++i) {
        double expected = format::decode(seen, &bytes[i / 4 * seen.bytes])[i % 4];
        if (seen.kind() == ScalarKind::floating) expected = static_cast<float>(expected);
        // Without a fused multiply-add, a normalised number may be one step off.
        const double tolerance = seen.channels[0].numeric <= Numeric::snorm ? 1.2e-7 * std::abs(expected) : 0;
        const double actual = number_of(seen.kind(), words[i]);
        if (actual == expected || (std::isnan(actual) && std::isnan(expected))) continue;
        ASSERT_NEAR(actual, expected, tolerance) << seen.name << " number " << i;
      }
    }
  }
}

TEST_P(Formats, EveryFormatIsStoredAsTheHostWritesIt) {
  std::vector<std::uint32_t> floats;
  for (const float special :
       {0.0F, 1.0F, -1.0F, NAN, INFINITY, -INFINITY, 65504.0F, 1e9F, 1e-6F, 0.9995F, 511.9F, 0.0F}) {
    floats.push_back(std::bit_cast<std::uint32_t>(special));
  }
  std::vector<std::uint32_t> integers(floats.size());
  while (floats.size() < std::size_t{texels} * 4) {
    // With so few digits, no product is rounded before the texel is.
    const float fraction = static_cast<float>(random_() % 256) / 128 - 0.5F;
    floats.push_back(std::bit_cast<std::uint32_t>(
        floats.size() % 5 != 0 ? fraction : std::ldexp(fraction, static_cast<int>(random_() % 40) - 22)));
    integers.push_back(static_cast<std::int32_t>(random_()) >> random_() % 32);
  }
  for (const Format& format : format::all()) {
    if (!format.is_color()) continue;
    const std::vector<std::uint32_t>& words = format.kind() == ScalarKind::floating ? floats : integers;
    const Texture texture = runtime().texture({.width = texels, .format = format.name});
    for_kind(format.kind(), R"(
layout(local_size_x = 16) in;
layout(binding = 0) writeonly uniform @image2D image;
layout(binding = 1) buffer In { @vec4 colors[]; };
void main() { imageStore(image, ivec2(gl_GlobalInvocationID), colors[gl_GlobalInvocationID.x]); })")
        .run({{"image", texture}, {"colors", raw_bytes(std::as_bytes(std::span(words)))}}, threads(texels));
    const std::vector<std::byte> actual = texture.read_bytes();
    for (std::size_t texel = 0; texel < texels; ++texel) {
      format::Color color{};
      for (std::size_t i = 0; i < 4; ++i) color[i] = number_of(format.kind(), words[4 * texel + i]);
      std::vector<std::byte> expected(format.bytes);
      format::encode(format, color, expected.data());
      ASSERT_THAT(format::decode(format, &actual[texel * format.bytes]),
                  ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), format::decode(format, expected.data())))
          << format.name << " given " << ::testing::PrintToString(color);
    }
  }
}

TEST_P(Formats, WideIntegersKeepAllTheirBits) {
  Texture texture = runtime().texture({.width = 2, .format = "r64uint"});
  texture.write(std::vector<std::uint64_t>{0x0123456789ABCDEF, 0});
  compute(R"(
#extension GL_EXT_shader_image_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(binding = 0, r64ui) uniform u64image2D image;
void main() {
  imageStore(image, ivec2(1, 0), ~imageLoad(image, ivec2(0)));
  imageAtomicAdd(image, ivec2(0), 0x100000001ul);
})")
      .run({{"image", texture}}, groups(1));
  EXPECT_EQ(texture.read<std::uint64_t>(), (std::vector<std::uint64_t>{0x0123456889ABCDF0, 0xFEDCBA9876543210}));
}

TEST_P(Formats, AFilterBlendsWhatTheHostReads) {
  const ComputePipeline pipeline = probe("layout(binding = 2) uniform sampler2D image;", "textureLod(image, p.xy, 0)");
  const Sampler sampler = runtime().sampler({.address_u = AddressMode::repeat});
  Vec4s inputs;
  for (std::uint32_t x = 0; x < texels; ++x) inputs.push_back({(static_cast<float>(x) + 0.75F) / texels});
  for (const char* name : {"r8snorm", "r8unorm-srgb", "gr4unorm", "r16unorm", "r5g6b5unorm", "rgb8unorm",
                           "rgba8unorm-srgb", "rg16snorm", "rgba16unorm", "depth24plus"}) {
    const Format& format = format::named(name);
    std::vector<std::byte> bytes(std::size_t{texels} * format.bytes);
    for (std::size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = static_cast<std::byte>(format.bytes == 1 ? i * 7 : random_());
    Texture texture = runtime().texture({.width = texels, .format = name});
    texture.write_bytes(bytes);
    const Vec4s actual = evaluate(pipeline, {{"image", sampled(texture, sampler)}}, inputs);
    const auto number = [&](std::size_t i) {
      return format::decode(format, &bytes[i / 4 % texels * format.bytes])[i % 4];
    };
    for (std::size_t i = 0; i < 4 * actual.size(); ++i) {
      ASSERT_NEAR(actual[i / 4][i % 4], 0.75 * number(i) + 0.25 * number(i + 4), 3e-5) << name << " number " << i;
    }
  }
}

TEST_P(Formats, TheNearestSampleEqualsTheFetchedTexel) {
  const ComputePipeline pipeline =
      probe("layout(binding = 2) uniform sampler2D image;",
            "textureLod(image, vec2(p.x + 0.5, 0) / 64, 0) - texelFetch(image, ivec2(p.x, 0), 0)");
  const Sampler sampler = runtime().sampler({.mag_filter = Filter::nearest, .min_filter = Filter::nearest});
  std::vector<std::byte> bytes(256);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i);
  Vec4s inputs;
  for (int x = 0; x < 64; ++x) inputs.push_back({static_cast<float>(x)});
  for (const char* name : {"rgba8unorm", "rgba8unorm-srgb"}) {
    Texture texture = runtime().texture({.width = 64, .format = name});
    texture.write_bytes(bytes);
    EXPECT_EQ(evaluate(pipeline, {{"image", sampled(texture, sampler)}}, inputs), Vec4s(64)) << name;
  }
}

TEST_P(Formats, AFilterKeepsAPlainColourAndItsBorder) {
  const ComputePipeline pipeline =
      probe("layout(binding = 2) uniform sampler2D image;", "textureLod(image, p.xy, p.z)");
  const Sampler sampler = runtime().sampler({.address_u = AddressMode::border, .border = BorderColor::opaque_white});
  for (const char* name : {"rgba8unorm", "rgba8snorm", "rgba8unorm-srgb", "rgb10a2unorm", "bgr5a1unorm", "rgba16unorm",
                           "rgba16float", "rgba64float"}) {
    Texture texture = runtime().texture({.width = 3, .height = 2, .format = name, .levels = 2});
    texture.write(Floats(24, 1));
    texture.generate_levels();
    const Vec4s inputs{{0.3F, 0.4F, 0.1F}, {0.01F, 0.7F, 0}, {1.1F, 0.6F, 0.7F}};
    EXPECT_EQ(evaluate(pipeline, {{"image", sampled(texture, sampler)}}, inputs), Vec4s(3, {1, 1, 1, 1})) << name;
  }
}

}  // namespace
}  // namespace spry::testing
