// PNG, JPEG and Radiance HDR pictures. No colour is converted: a sample is its stored code over the largest one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spry::cli {

struct Picture {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t channels = 0;      // Grey, grey and alpha, RGB, or RGBA.
  std::uint32_t largest_code = 0;  // 255 or 65535; zero for HDR, whose samples are any floats.
  std::vector<float> samples;      // From the top row down.

  /// Whether 8 bits would lose some of its codes.
  [[nodiscard]] bool needs_16_bits() const;
  /// Its samples as one grey level, its first two channels, RGB, or RGBA.
  [[nodiscard]] std::vector<float> as_channels(std::uint32_t count) const;
};

bool is_picture_extension(std::string_view extension);

/// False where the file cannot be read, and for a pipe, which could not be read again.
bool is_16_bit_png(const std::string& file);

/// The contents tell the format. It is turned as its EXIF data says.
Picture read_picture(std::string_view bytes, const std::string& file);

/// The extension tells the format. PNG and JPEG clamp samples; JPEG and HDR drop alpha.
std::string write_picture(const Picture& picture, const std::string& file);

}  // namespace spry::cli
