#include "format/format.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <set>

#include "common/errors.hpp"
#include "format/texel.hpp"
#include "spry/texture_options.hpp"

namespace spry::format {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A texel of up to eight bytes, as an integer.
std::uint64_t encoded(std::string_view name, const Color& color) {
  std::uint64_t texel = 0;
  encode(named(name), color, reinterpret_cast<std::byte*>(&texel));
  return texel;
}

TEST(Formats, CoverVulkansUncompressedNumbersUnderDistinctNames) {
  for (std::uint32_t number = 1; number <= 130; ++number) EXPECT_NE(find_vulkan(number), nullptr) << number;
  std::set<std::string> names;
  for (const Format& format : all()) names.insert({format.name, format.vulkan_name});
  EXPECT_EQ(names.size(), 2 * all().size());
}

TEST(Formats, AreFoundByEachName) {
  const Format& format = named("rgb10a2unorm");
  EXPECT_EQ(format.vulkan, 64);
  EXPECT_EQ(find("VK_FORMAT_A2B10G10R10_UNORM_PACK32"), &format);
  EXPECT_EQ(find(spv::ImageFormatRgb10A2), &format);
  EXPECT_EQ(named("R8G8B8A8_SRGB").name, "rgba8unorm-srgb");
  EXPECT_EQ(named("bgra8unorm").vulkan, 44);
  EXPECT_EQ(named("rgba16float").vulkan, 97);
  EXPECT_EQ(find(spv::ImageFormatR11fG11fB10f)->name, "rg11b10ufloat");
  EXPECT_EQ(find(spv::ImageFormatRgba8ui)->name, "rgba8uint");
  EXPECT_EQ(find(spv::ImageFormatR8Snorm)->name, "r8snorm");
  EXPECT_EQ(find(spv::ImageFormatR64i)->name, "r64sint");
}

TEST(Formats, AMisspeltNameGetsTheRightOne) {
  EXPECT_THAT(testing::message_of(ErrorKind::request, [] { format_info("rgba8unrom"); }),
              HasSubstr(R"(did you mean "rgba8unorm")"));
}

TEST(Texels, ChannelsLieWhereVulkanPutsThem) {
  EXPECT_EQ(encoded("bgra8unorm", {1, 0, 0.2, 0.4}), 0x66FF0033);
  EXPECT_EQ(encoded("R5G6B5_UNORM_PACK16", {1, 0, 0, 0}), 0xF800);
  EXPECT_EQ(encoded("A1R5G5B5_UNORM_PACK16", {0, 0, 1, 1}), 0x801F);
  EXPECT_EQ(encoded("rgb10a2uint", {1, 2, 3, 2}), 1 | 2 << 10 | 3 << 20 | 2U << 30);
  EXPECT_EQ(encoded("depth24plus-stencil8", {1, 7}), 0x07FFFFFF);
  EXPECT_EQ(encoded("depth32float-stencil8", {1, 7}), 0x73F800000);
}

TEST(Texels, NumbersAreRoundedAndSaturated) {
  const double nan = std::nan("");
  EXPECT_EQ(encoded("rgba8unorm", {-1, 2, nan, 0.5}), 0x8000FF00);
  EXPECT_EQ(encoded("rgba8snorm", {-2, 2, nan, -0.5}), 0xC0007F81);
  EXPECT_EQ(encoded("rgba8sint", {-300, 300, nan, -1}), 0xFF007F80);
  EXPECT_EQ(encoded("rgba8unorm-srgb", {0.5, 0.001, 1, 0.5}), 0x80FF03BC);
  EXPECT_EQ(encoded("rg16float", {1, -2}), 0xC0003C00);
  EXPECT_EQ(encoded("rg11b10ufloat", {1, -1, 1e9}), 0x3C0 | 0x3DFU << 22);
  EXPECT_EQ(encoded("rgb9e5ufloat", {1, 0.5, 0}), 256 | 128 << 9 | 16U << 27);
}

TEST(Texels, DecodingThenEncodingKeepsEveryValue) {
  std::mt19937 random(1);
  for (const Format& format : all()) {
    for (int trial = 0; trial < 200; ++trial) {
      std::array<std::byte, 32> texel{};
      for (std::byte& byte : texel) byte = static_cast<std::byte>(random());
      const Color first = decode(format, texel.data());
      encode(format, first, texel.data());
      const Color second = decode(format, texel.data());
      for (std::size_t i = 0; i < 4; ++i) {
        ASSERT_TRUE(first[i] == second[i] || (std::isnan(first[i]) && std::isnan(second[i]))) << format.name;
      }
    }
  }
}

TEST(Texels, WideIntegersStayExact) {
  const std::vector<std::int64_t> numbers{std::numeric_limits<std::int64_t>::min() + 1, (std::int64_t{1} << 60) + 1};
  const Format& format = named("rg64sint");
  EXPECT_EQ(unpack<std::int64_t>(format, pack<std::int64_t>(format, numbers)), numbers);
}

TEST(Texels, PartOfATexelIsRefused) {
  EXPECT_THAT(testing::message_of(ErrorKind::request, [] { pack<float>(named("rg8unorm"), std::vector<float>(3)); }),
              HasSubstr("takes 2 numbers"));
}

TEST(Levels, AreMeansOfTheirBoxesInEachLayer) {
  const Format& format = named("r32float");
  const std::vector<float> texels{1, 3, 5, 7, 9, 10, 20, 30, 40, 50};
  EXPECT_THAT(unpack<float>(format, next_level(format, pack<float>(format, texels), {5, 1, 1}, 2)),
              ElementsAre(2, 7, 15, 40));
}

TEST(Levels, OfSrgbAreAveragedAsLight) {
  const std::vector<std::byte> texels{std::byte{0}, std::byte{255}};
  EXPECT_THAT(next_level(named("r8unorm-srgb"), texels, {2, 1, 1}), ElementsAre(std::byte{188}));
}

}  // namespace
}  // namespace spry::format
