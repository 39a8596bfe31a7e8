// Textures, samplers and texel buffers, on each device.
#include <gtest/gtest.h>

#include "common/devices.hpp"
#include "common/errors.hpp"

namespace spry::testing {
namespace {

using Floats = std::vector<float>;
using Bytes = std::vector<std::uint8_t>;

constexpr std::string_view sample_once = R"(
layout(binding = 0) uniform sampler2D photo;
layout(binding = 1) buffer Out { float result; };
layout(push_constant) uniform P { vec2 at; float level; };
void main() { result = textureLod(photo, at, level).r; })";

class Textures : public OnDevice {
 protected:
  [[nodiscard]] float sample(const Value& photo, float x, float level = 0) const {
    const auto result = resident(0.0F);
    compute(sample_once).run({{"photo", photo}, {"result", result}, {"at", {x, 0.5}}, {"level", level}}, groups(1));
    return result.read();
  }

  [[nodiscard]] Texture ramp() const {
    Texture texture = runtime().texture({.width = 4, .format = "r32float", .levels = 0});
    texture.write({0, 4, 8, 20});
    return texture;
  }
};
SPRY_ON_EACH_DEVICE(Textures);

TEST_P(Textures, AreSampledWithTheDefaultOrAGivenSampler) {
  const Texture texture = ramp();
  EXPECT_EQ(sample(texture, 0.25F), 2);
  EXPECT_EQ(sample(texture, 1.125F), 20);
  const Sampler sampler = runtime().sampler({.mag_filter = Filter::nearest, .address_u = AddressMode::repeat});
  EXPECT_EQ(sample(sampled(texture, sampler), 1.3F), 4);
}

TEST_P(Textures, LevelsAreGeneratedAndBoundAsRanges) {
  Texture texture = ramp();
  texture.generate_levels();
  EXPECT_EQ(texture.options().levels, 3U);
  EXPECT_EQ(texture.read({.level = 1}), (Floats{2, 14}));
  EXPECT_EQ(sample(texture, 0.5F, 2), 8);
  EXPECT_EQ(sample(texture.range({.first_level = 1, .levels = 1}), 0.75F, 1), 14);
}

TEST_P(Textures, BytesAreStoredCodesAndFloatsAreWhatShadersSee) {
  Texture texture = runtime().texture({.width = 2, .format = "bgra8unorm"});
  texture.write(Bytes{255, 0, 51, 255, 0, 0, 0, 0});
  texture.write({0, 1, 0, 1}, {.offset = {1, 0, 0}});
  EXPECT_EQ(texture.read(), (Floats{1, 0, 0.2F, 1, 0, 1, 0, 1}));
  EXPECT_EQ(texture.read_bytes().at(0), std::byte{51});
  EXPECT_EQ(message_of(ErrorKind::request, [&] { texture.write({1, 2, 3}); }),
            "2 texels of bgra8unorm take 8 numbers, but 3 were given");
}

TEST_P(Textures, AreWrittenCopiedAndResized) {
  const ComputePipeline pipeline = compute(R"(
layout(binding = 0, r32ui) uniform uimage2D picture;
void main() { imageStore(picture, ivec2(gl_GlobalInvocationID), uvec4(imageSize(picture).x + gl_GlobalInvocationID.x)); })");
  Texture texture = runtime().texture({.width = 2, .format = "r32uint"});
  Texture copy = runtime().texture({.width = 3, .format = "r32uint"});
  const Bindings bindings{{"picture", texture}};
  pipeline.run(bindings, threads(2));
  copy.copy_from(texture, {}, {.offset = {1, 0, 0}});
  texture.resize(3);
  pipeline.run(bindings, threads(2));
  EXPECT_EQ(copy.read<int>(), (std::vector{0, 2, 3}));
  EXPECT_EQ(texture.read<int>(), (std::vector{3, 4, 0}));
}

TEST_P(Textures, ASeparateSamplerMayBeLeftOut) {
  const ComputePipeline pipeline = compute(R"(
layout(binding = 0) uniform texture2D photos[2];
layout(binding = 1) uniform sampler how;
layout(binding = 2) buffer Out { float result; };
void main() { result = textureLod(sampler2D(photos[1], how), vec2(0.3125, 0.5), 0).r; })");
  const auto result = resident(0.0F);
  Bindings bindings{{"photos", {runtime().texture({}), ramp()}}, {"result", result}};
  pipeline.run(bindings, groups(1));
  EXPECT_EQ(result.read(), 3);
  pipeline.run(bindings.set("how", runtime().sampler({.mag_filter = Filter::nearest})), groups(1));
  EXPECT_EQ(result.read(), 4);
}

TEST_P(Textures, TexelBuffersTakeResidentsAndPlainValues) {
  const ComputePipeline pipeline = compute(R"(
layout(binding = 0) uniform samplerBuffer colours;
layout(binding = 1, r32f) uniform imageBuffer result;
void main() { imageStore(result, 1, texelFetch(colours, 1).gggg); })");
  const auto result = resident_zeros<float>(2);
  pipeline.run({{"colours", texel_buffer({0, 0, 0, 0, 0, 255, 0, 0}, "rgba8unorm")}, {"result", result}}, groups(1));
  EXPECT_EQ(result.read(), (Floats{0, 1}));
}

TEST_P(Textures, MismatchesAreRefusedByName) {
  const auto refused = [&](const Value& photo) {
    return message_of(ErrorKind::request, [&] { std::ignore = sample(photo, 0); });
  };
  EXPECT_EQ(refused(Floats{1}), "test.comp: photo takes a texture, but 1 number was given");
  EXPECT_EQ(refused(runtime().texture({.format = "r32uint"})),
            "test.comp: photo holds floats, but r32uint gives uints");
  EXPECT_EQ(refused(runtime().texture({.dimension = ImageDimension::three})),
            "test.comp: photo is a 2D image, but a 3D texture was given");
  EXPECT_EQ(refused(ramp().range({.first_level = 3})), "test.comp: photo has 3 levels, so there are not 1 from 3 on");
  EXPECT_EQ(refused(another_runtime().texture({})), "test.comp: photo belongs to another runtime");
}

}  // namespace
}  // namespace spry::testing
