#include "cli/data/picture.hpp"

#include <png.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>

#include "cli/data/orientation.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli {
namespace {

constexpr std::uint64_t most_pixels = std::uint64_t{1} << 28;
constexpr int jpeg_quality = 95;

void require_size(std::uint64_t width, std::uint64_t height) {
  if (width == 0 || height == 0 || width * height > most_pixels) {
    bad_request("a picture has from 1 to {} pixels, not {}x{}", most_pixels, width, height);
  }
}

/// libpng leaves a failed call by `longjmp`, so each call goes through `guarded`, whose action owns nothing.
class Png {
 public:
  explicit Png(bool writing) : writing_(writing) {
    const auto create = writing ? png_create_write_struct : png_create_read_struct;
    png = create(PNG_LIBPNG_VER_STRING, &problem_, fail, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
  }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { writing_ ? png_destroy_write_struct(&png, &info) : png_destroy_read_struct(&png, &info, nullptr); }

  template <class Action>
  void guarded(Action action) {
    if (setjmp(png_jmpbuf(png)) != 0) bad_request("{}", problem_);
    action();
  }

  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  static void fail(png_structp png, png_const_charp message) {
    *static_cast<std::string*>(png_get_error_ptr(png)) = message;
    png_longjmp(png, 1);
  }

  bool writing_;
  std::string problem_;
};

std::vector<png_bytep> rows_of(std::vector<std::uint8_t>& codes, std::uint32_t height) {
  std::vector<png_bytep> rows(height);
  for (std::size_t y = 0; y < height; ++y) rows[y] = &codes[y * (codes.size() / height)];
  return rows;
}

Picture read_png(std::string_view bytes) {
  Png reader(false);
  reader.guarded([&] {
    png_set_read_fn(reader.png, &bytes, [](png_structp png, png_bytep target, std::size_t size) {
      auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
      if (size > rest.size()) png_error(png, "it is cut short");
      std::memcpy(target, rest.data(), size);
      rest.remove_prefix(size);
    });
    png_read_info(reader.png, reader.info);
    png_set_expand(reader.png);
    png_set_interlace_handling(reader.png);
    png_read_update_info(reader.png, reader.info);
  });
  const bool wide = png_get_bit_depth(reader.png, reader.info) == 16;
  Picture picture{png_get_image_width(reader.png, reader.info), png_get_image_height(reader.png, reader.info),
                  png_get_channels(reader.png, reader.info), wide ? 0xFFFFU : 0xFFU};
  require_size(picture.width, picture.height);
  std::vector<std::uint8_t> codes(png_get_rowbytes(reader.png, reader.info) * picture.height);
  std::vector<png_bytep> rows = rows_of(codes, picture.height);
  reader.guarded([&] {
    png_read_image(reader.png, rows.data());
    png_read_end(reader.png, reader.info);  // EXIF data may follow the pixels.
  });

  picture.samples.resize(codes.size() / (wide ? 2 : 1));
  for (std::size_t i = 0; i < picture.samples.size(); ++i) {
    const int code = wide ? codes[2 * i] << 8 | codes[2 * i + 1] : codes[i];
    picture.samples[i] = static_cast<float>(code) / static_cast<float>(picture.largest_code);
  }
  png_uint_32 exif_size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(reader.png, reader.info, &exif_size, &exif) == 0) return picture;
  return upright(std::move(picture), std::string("Exif\0\0", 6).append(exif, exif + exif_size));
}

/// What stb reads. It takes the end of a file for zeros, on which its HDR decoder loops for ever, so here the file goes
/// on with ones, and reading those is noted.
struct StbSource {
  std::string_view rest;
  bool overrun = false;

  static int read(void* source, char* target, int size) {
    auto& self = *static_cast<StbSource*>(source);
    const std::size_t count = self.rest.copy(target, size);
    self.rest.remove_prefix(count);
    if (count != 0 || size == 0) return static_cast<int>(count);
    self.overrun = true;
    *target = 1;
    return 1;
  }
  static void skip(void* source, int size) {
    std::string_view& rest = static_cast<StbSource*>(source)->rest;
    rest.remove_prefix(std::min<std::size_t>(std::max(size, 0), rest.size()));
  }
  static int at_end(void* source) { return static_cast<StbSource*>(source)->rest.empty() ? 1 : 0; }
};

template <class Sample>
Picture read_with_stb(std::string_view bytes, Sample* (*load)(const stbi_io_callbacks*, void*, int*, int*, int*, int),
                      std::uint32_t largest_code) {
  constexpr stbi_io_callbacks callbacks{StbSource::read, StbSource::skip, StbSource::at_end};
  int width = 0;
  int height = 0;
  int channels = 0;
  StbSource header{bytes};
  if (stbi_info_from_callbacks(&callbacks, &header, &width, &height, &channels) != 0) require_size(width, height);
  StbSource source{bytes};
  const std::unique_ptr<Sample, void (*)(void*)> samples(load(&callbacks, &source, &width, &height, &channels, 0),
                                                         stbi_image_free);
  if (source.overrun) bad_request("it is cut short");
  if (!samples) bad_request("{}", stbi_failure_reason() != nullptr ? stbi_failure_reason() : "it is damaged");
  Picture picture{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height),
                  static_cast<std::uint32_t>(channels), largest_code};
  picture.samples.assign(samples.get(), samples.get() + std::size_t{picture.width} * picture.height * picture.channels);
  for (float& sample : picture.samples) sample /= static_cast<float>(std::max(largest_code, 1U));
  return picture;
}

/// libexif's own search gives up at a segment that is not an application's, such as a comment.
std::string_view exif_segment(std::string_view jpeg) {
  constexpr std::uint8_t app1 = 0xE1;
  constexpr std::uint8_t start_of_scan = 0xDA;
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(jpeg[at]); };
  for (std::size_t at = 2; at + 4 < jpeg.size() && byte(at) == 0xFF && byte(at + 1) != start_of_scan;) {
    const std::string_view body = jpeg.substr(at + 4);
    if (byte(at + 1) == app1 && body.starts_with("Exif")) return body;
    at += byte(at + 1) == 0xFF ? 1 : 2 + (byte(at + 2) << 8 | byte(at + 3));
  }
  return {};
}

Picture read_jpeg(std::string_view bytes) {
  return upright(read_with_stb(bytes, stbi_load_from_callbacks, 0xFF), exif_segment(bytes));
}

/// Most significant byte first.
std::vector<std::uint8_t> codes_of(const std::vector<float>& samples, bool wide) {
  std::vector<std::uint8_t> codes;
  codes.reserve(samples.size() * (wide ? 2 : 1));
  for (const float sample : samples) {
    const long code = std::lround((sample > 0 ? std::min(sample, 1.0F) : 0) * (wide ? 0xFFFF : 0xFF));
    if (wide) codes.push_back(static_cast<std::uint8_t>(code >> 8));
    codes.push_back(static_cast<std::uint8_t>(code));
  }
  return codes;
}

std::string write_png(const Picture& picture) {
  constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                    PNG_COLOR_TYPE_RGB_ALPHA};
  const bool wide = picture.largest_code > 0xFF;
  std::vector<std::uint8_t> codes = codes_of(picture.samples, wide);
  std::vector<png_bytep> rows = rows_of(codes, picture.height);
  std::string bytes;
  Png writer(true);
  writer.guarded([&] {
    const auto append = [](png_structp png, png_bytep data, std::size_t size) {
      static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(data), size);
    };
    png_set_write_fn(writer.png, &bytes, append, [](png_structp) {});
    png_set_IHDR(writer.png, writer.info, picture.width, picture.height, wide ? 16 : 8,
                 colour_types[picture.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(writer.png, 3);  // Several times quicker than the default, for files a little larger.
    png_set_rows(writer.png, writer.info, rows.data());
    png_write_png(writer.png, writer.info, PNG_TRANSFORM_IDENTITY, nullptr);
  });
  return bytes;
}

std::string write_with_stb(const Picture& picture, bool hdr) {
  constexpr std::uint32_t longest_jpeg_side = 0xFFFF;
  if (!hdr && std::max(picture.width, picture.height) > longest_jpeg_side) {
    bad_request("a JPEG's sides are at most {} pixels", longest_jpeg_side);
  }
  const auto append = [](void* bytes, void* data, int size) {
    static_cast<std::string*>(bytes)->append(static_cast<const char*>(data), size);
  };
  const auto width = static_cast<int>(picture.width);
  const auto height = static_cast<int>(picture.height);
  std::vector<float> colours = picture.as_channels(3);
  for (float& colour : colours) colour = colour > 0 ? std::min(colour, 1e38F) : 0;
  std::string bytes;
  const int done =
      hdr ? stbi_write_hdr_to_func(append, &bytes, width, height, 3, colours.data())
          : stbi_write_jpg_to_func(append, &bytes, width, height, 3, codes_of(colours, false).data(), jpeg_quality);
  if (done == 0) bad_request("it could not be encoded");
  return bytes;
}

}  // namespace

bool Picture::needs_16_bits() const {
  const auto fits_a_byte = [](float sample) { return std::lround(sample * 0xFFFF) % 0x101 == 0; };
  return largest_code > 0xFF && !std::ranges::all_of(samples, fits_a_byte);
}

std::vector<float> Picture::as_channels(std::uint32_t count) const {
  std::vector<float> result;
  result.reserve(std::size_t{width} * height * count);
  for (std::size_t start = 0; start < samples.size(); start += channels) {
    const float* pixel = &samples[start];
    const std::size_t step = channels < 3 ? 0 : 1;
    std::array colour{pixel[0], pixel[step], pixel[2 * step], channels % 2 == 0 ? pixel[channels - 1] : 1.0F};
    if (count == 2 && channels == 2) colour[1] = pixel[1];
    // The luma of Rec. 601, written so that a grey stays exact.
    if (count == 1) colour[0] = colour[1] + 0.299F * (colour[0] - colour[1]) + 0.114F * (colour[2] - colour[1]);
    result.insert(result.end(), colour.begin(), colour.begin() + count);
  }
  return result;
}

bool is_picture_extension(std::string_view extension) {
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg" || extension == ".hdr";
}

bool is_16_bit_png(const std::string& file) {
  std::error_code ignored;
  if (!is_picture_extension(extension_of(file)) || !std::filesystem::is_regular_file(file, ignored)) return false;
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&image, file.c_str()) == 0) return false;
  png_image_free(&image);
  return (image.format & PNG_FORMAT_FLAG_LINEAR) != 0;
}

Picture read_picture(std::string_view bytes, const std::string& file) {
  try {
    if (bytes.starts_with("\x89PNG")) return read_png(bytes);
    if (bytes.starts_with("\xFF\xD8")) return read_jpeg(bytes);
    if (bytes.starts_with("#?R")) return read_with_stb(bytes, stbi_loadf_from_callbacks, 0);
    bad_request("it is not a PNG, JPEG or Radiance HDR picture");
  } catch (const Error& error) {
    bad_request("cannot read {}: {}", file, error.what());
  }
}

std::string write_picture(const Picture& picture, const std::string& file) {
  try {
    require_size(picture.width, picture.height);
    const std::string extension = extension_of(file);
    return extension == ".png" ? write_png(picture) : write_with_stb(picture, extension == ".hdr");
  } catch (const Error& error) {
    bad_request("cannot write {}: {}", file, error.what());
  }
}

}  // namespace spry::cli
