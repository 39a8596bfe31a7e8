// Pictures, in buffers and in images.
#include <fmt/core.h>
#include <png.h>
#include <zlib.h>

#include "cli/files.hpp"

namespace spry::testing {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

class Pictures : public Files {
 protected:
  /// One row of two pixels.
  void write_png(png_uint_32 format, const std::string& samples, const std::string& palette = "") const {
    png_image image{.version = PNG_IMAGE_VERSION, .width = 2, .height = 1, .format = format};
    image.colormap_entries = palette.size() / 3;
    ASSERT_NE(
        png_image_write_to_file(&image, (scratch.folder() / "in.png").c_str(), 0, samples.data(), 0, palette.data()),
        0);
  }

  [[nodiscard]] std::string read_png(png_uint_32 format) const {
    png_image image{.version = PNG_IMAGE_VERSION};
    if (png_image_begin_read_from_file(&image, (scratch.folder() / "out.png").c_str()) == 0) return image.message;
    image.format = format;
    std::string samples(PNG_IMAGE_SIZE(image), '\0');
    png_image_finish_read(&image, nullptr, samples.data(), 0, nullptr);
    return samples;
  }

  /// As `WIDTHxHEIGHT BITS`.
  [[nodiscard]] std::string size_of_png() const {
    const std::string bytes = scratch.read("out.png");
    return bytes.size() < 25 ? "none" : fmt::format("{}x{} {}", int{bytes[19]}, int{bytes[23]}, int{bytes[24]});
  }

  [[nodiscard]] std::string resample(const std::string& arguments) const {
    scratch.write("copy.comp", R"(#version 450
layout(binding = 0) uniform sampler2D photo;
layout(binding = 1, rgba8) uniform writeonly image2D result;
layout(push_constant) uniform P { float level; };
void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID);
  imageStore(result, at, textureLod(photo, (at + 0.5) / imageSize(result), level));
})");
    return result_of("spry run copy.comp --threads result --save result=out.png " + arguments);
  }
};

TEST_F(Pictures, EveryKindOfPngFillsABuffer) {
  write_png(PNG_FORMAT_GRAY, "\0\xFF"s);
  EXPECT_EQ(with_array("vec4", "v=in.png --print v"), "v = [[0.0, 0.0, 0.0, 1.0], [1.0, 1.0, 1.0, 1.0]]\n");
  write_png(PNG_FORMAT_LINEAR_Y, bytes_of<std::uint16_t>({258, 65535}));
  EXPECT_EQ(with_array("uint", "v=in.png --print v"), "v = [258, 65535]\n");
  write_png(PNG_FORMAT_RGB_COLORMAP, "\1\0"s, "\1\2\3\4\5\6");
  EXPECT_EQ(with_array("ivec3", "v=in.png --print v"), "v = [[4, 5, 6], [1, 2, 3]]\n");
  ASSERT_EQ(with_array("uint", "v=in.png --save v=out.png"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_RGBA), "\4\5\6\xFF\1\2\3\xFF");
}

TEST_F(Pictures, ATwoDimensionalBufferIsSavedClamped) {
  ASSERT_EQ(with_array("float", "v=[[-1,0.2],[1,7]] --save v=out.png"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_GRAY), "\0\x33\xFF\xFF"s);
  EXPECT_THAT(with_array("float", "v=[[-1,0.2],[1,7]] --save v=out.png 2>&1"),
              HasSubstr("2 of the samples of v are clamped"));
  EXPECT_EQ(with_array("float", "v=[[-1,0.2],[1,7]] --save v=out.png,bits=8 2>&1"), "");
}

TEST_F(Pictures, JpegAndHdrReadBackAndAreRefusedWhenCutShort) {
  ASSERT_EQ(with_array("float", "v=range:16x16 --save v=o.hdr --save v=o.jpg"), "");
  EXPECT_EQ(with_array("float", "v=o.hdr --expect v=range:256 --save v=o.npy"), "");
  EXPECT_EQ(with_array("float", "v=o.jpg --expect v=o.jpg --save v=o.npy"), "");
  for (const std::string file : {"o.hdr", "o.jpg"}) {
    const std::string bytes = scratch.read(file);
    EXPECT_EQ(read_as("float", file, bytes.substr(0, bytes.size() - 30)),
              "2 error: a.comp: cannot read " + file + ": it is cut short\n");
  }
}

TEST_F(Pictures, AnImageReadsBackTheTableAndBytesThatItWasSavedAs) {
  const std::string arguments = "photo=random:3x2 level=0 ";
  ASSERT_EQ(resample(arguments + "result=zeros:3x2 --save result=o.csv --save result=o.bin"), "");
  EXPECT_EQ(resample(arguments + "result=o.csv --expect result=o.csv --expect result=o.bin"), "");
  EXPECT_EQ(resample("photo=zeros:3x2 level=0 result=o.csv --expect result=o.bin"), "1 ");
}

TEST_F(Pictures, ImagesTakeSamplerAndFormatOptions) {
  write_png(PNG_FORMAT_GRAY, "\0\xC8"s);
  const auto greys = [&](const std::string& arguments) {
    return resample(arguments).empty() ? read_png(PNG_FORMAT_RGB) : "failed";
  };
  EXPECT_EQ(greys("photo=in.png level=0 result=zeros:1x1"), "\x64\x64\x64");
  EXPECT_EQ(greys("photo=in.png,filter=nearest level=0 result=zeros:1x1"), "\xC8\xC8\xC8");
  EXPECT_EQ(greys("photo=in.png,mips,filter=nearest level=1 result=zeros:2x1"), std::string(6, '\x64'));
  EXPECT_EQ(greys("photo=in.png,format=rgba8unorm-srgb level=0 result=zeros:2x1"), "\0\0\0\x93\x93\x93"s);
  EXPECT_EQ(greys("photo=[[[1,0,0.2]]] level=0 result=zeros:1x1"), "\xFF\0\x33"s);
  EXPECT_EQ(resample("photo=in.png,fliter=nearest level=0 result=zeros:1x1"),
            "2 error: copy.comp: photo cannot take the option \"fliter=nearest\": did you mean \"filter\"?\n");
}

TEST_F(Pictures, SixteenBitsStaySixteenBits) {
  const std::string codes = bytes_of<std::uint16_t>({7, 200});
  write_png(PNG_FORMAT_LINEAR_Y, codes);
  for (const std::string type : {"uint", "int", "float"}) {
    ASSERT_EQ(with_array(type, "v=in.png --save v=out.png"), "");
    EXPECT_EQ(read_png(PNG_FORMAT_LINEAR_Y), codes) << type;
  }
  scratch.write("copy.comp", R"(#version 450
layout(binding = 0) uniform sampler2D photo;
layout(binding = 1, r32f) uniform image2D result;
void main() { ivec2 at = ivec2(gl_GlobalInvocationID); imageStore(result, at, texelFetch(photo, at, 0)); })");
  ASSERT_EQ(result_of("spry run copy.comp photo=in.png result=zeros:2x1 --threads result --save result=out.png"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_LINEAR_Y), codes);

  EXPECT_THAT(resample("photo=in.png level=0 result=in.png"), HasSubstr("it has 16 bits, but the shader declares"));
  EXPECT_EQ(resample("photo=in.png level=0 result=in.png,format=rgba8unorm"), "");

  ASSERT_EQ(with_array("uint", "v=[[300,65535]] --save v=out.png"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_LINEAR_Y), bytes_of<std::uint16_t>({300, 65535}));
  ASSERT_EQ(with_array("float", "v=[[0.25,1]] --save v=out.png,bits=16"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_LINEAR_Y), bytes_of<std::uint16_t>({16384, 65535}));

  write_png(PNG_FORMAT_LINEAR_RGB, bytes_of<std::uint16_t>({1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(with_array("uvec3", "v=in.png --print v"), "v = [[1, 2, 3], [4, 5, 6]]\n");
  EXPECT_THAT(with_array("uint", "v=in.png"),
              HasSubstr("v holds 8 bits a channel in each uint, and the picture has 16"));
}

TEST_F(Pictures, PackedColoursWithoutAlphaAreOpaque) {
  ASSERT_EQ(with_array("uint", "v=[[255,197121]] --save v=out.png"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_RGBA), "\xFF\0\0\xFF\1\2\3\xFF"s);
  ASSERT_EQ(with_array("uint", "v=[[255,513]] --save v=out.png,packed"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_RGBA), "\xFF\0\0\xFF\1\2\0\xFF"s);

  const std::string transparent = "\1\2\0\0\3\4\0\0"s;
  write_png(PNG_FORMAT_RGBA, transparent);
  ASSERT_EQ(with_array("uint", "v=in.png --save v=out.png"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_RGBA), transparent);
}

TEST_F(Pictures, IntegersAreClampedOnlyOnRequest) {
  EXPECT_THAT(with_array("int", "v=[[-1,300]] --save v=out.png"), HasSubstr("v holds -1, which out.png cannot"));
  EXPECT_THAT(with_array("int", "v=[[0,70000]] --save v=out.png"), HasSubstr("v holds 70000"));
  EXPECT_THAT(with_array("uint", "v=[[0,300]] --save v=out.jpg"), HasSubstr("v holds 300"));
  EXPECT_EQ(size_of_png(), "none");
  ASSERT_EQ(with_array("int", "v=[[-1,300]] --save v=out.png,bits=8"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_GRAY), "\0\xFF"s);
}

TEST_F(Pictures, IntegersKeepTheDepthOfThePictureThatTheyCameFrom) {
  const auto scaled = [&](const std::string& type, const std::string& factor) {
    scratch.write("scale.comp", fmt::format(R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer V {{ {0} v[]; }};
void main() {{ v[gl_GlobalInvocationID.x] *= {0}({1}); }})",
                                            type, factor));
    return result_of("spry run scale.comp v=in.png --threads v --save v=out.png");
  };
  write_png(PNG_FORMAT_RGB, "\1\2\3\4\5\xC8");
  ASSERT_EQ(scaled("u16vec4", "1"), "");
  EXPECT_EQ(size_of_png(), "2x1 8");
  EXPECT_EQ(read_png(PNG_FORMAT_RGBA), "\1\2\3\xFF\4\5\xC8\xFF");
  EXPECT_THAT(scaled("uvec4", "2, 2, 2, 1"), HasSubstr("v holds 400, which out.png cannot"));
  write_png(PNG_FORMAT_LINEAR_Y, bytes_of<std::uint16_t>({7, 40000}));
  EXPECT_THAT(scaled("uint", "2"), HasSubstr("v holds 80000, which out.png cannot"));
}

TEST_F(Pictures, GreyAndAlphaFillTwoNumbers) {
  write_png(PNG_FORMAT_GA, "\1\2\3\4");
  EXPECT_EQ(with_array("uvec2", "v=in.png --print v"), "v = [[1, 2], [3, 4]]\n");
}

std::string tiff_with_orientation(char orientation) {
  return "MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0"s + orientation + std::string(6, '\0');
}

TEST_F(Pictures, EachOrientationIsApplied) {
  ASSERT_EQ(with_array("uint", "v=[[1,2,3],[4,5,6]] --save v=stored.png"), "");
  const std::string stored = scratch.read("stored.png");
  const std::vector<std::string> shown{"1,2,3\n4,5,6\n",  "3,2,1\n6,5,4\n",  "6,5,4\n3,2,1\n",  "4,5,6\n1,2,3\n",
                                       "1,4\n2,5\n3,6\n", "4,1\n5,2\n6,3\n", "6,3\n5,2\n4,1\n", "3,6\n2,5\n1,4\n"};
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const std::string body = "eXIf" + tiff_with_orientation(static_cast<char>(i + 1));
    std::string chunk = "\0\0\0"s + static_cast<char>(body.size() - 4) + body;
    const uLong checksum = crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
    for (int shift = 24; shift >= 0; shift -= 8) chunk += static_cast<char>(checksum >> shift);
    constexpr std::size_t end_of_header = 33;
    constexpr std::size_t size_of_end = 12;
    scratch.write("in.png",
                  std::string(stored).insert(i % 2 == 0 ? end_of_header : stored.size() - size_of_end, chunk));
    ASSERT_EQ(with_array("uint", "v=in.png --save v=o.csv"), "");
    EXPECT_EQ(scratch.read("o.csv"), shown[i]) << i + 1;
  }
}

TEST_F(Pictures, APhotographIsTurnedWhateverComesBeforeItsExifData) {
  ASSERT_EQ(with_array("float", "v=zeros:16x8 --save v=in.jpg"), "");
  const auto segment = [](const std::string& body) {
    return "\xFF\xE1\0"s + static_cast<char>(body.size() + 2) + body;
  };
  const std::string comment = "\xFF\xFE\0\4hi"s;
  const std::string segments = comment + segment("other metadata") + segment("Exif\0\0"s + tiff_with_orientation(6));
  scratch.write("in.jpg", scratch.read("in.jpg").insert(2, segments));
  ASSERT_EQ(with_array("float", "v=in.jpg --save v=out.png"), "");
  EXPECT_EQ(size_of_png(), "8x16 8");
}

TEST_F(Pictures, AnImageTakesTheOptionsOfATableAndCanFlipIt) {
  scratch.write("t.csv", "2020\n0.2\n1.0\n");
  ASSERT_EQ(resample("photo=[[0.2],[1]],flip level=0 result=zeros:1x2"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_RGB), "\xFF\0\0\x33\0\0"s);
  ASSERT_EQ(resample("photo=t.csv,filter=nearest,header=1 level=0 result=zeros:2x1"), "");
  EXPECT_EQ(read_png(PNG_FORMAT_RGB), "\x33\0\0\xFF\0\0"s);
}

}  // namespace
}  // namespace spry::testing
