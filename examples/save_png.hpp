#pragma once

#include <png.h>

#include <spry/spry.hpp>
#include <stdexcept>

/// Saves a texture with four bytes a texel.
inline void save_png(const spry::Texture& texture, const char* path) {
  png_image image{.version = PNG_IMAGE_VERSION, .width = texture.size()[0], .height = texture.size()[1]};
  image.format = PNG_FORMAT_RGBA;
  if (png_image_write_to_file(&image, path, 0, texture.read_bytes().data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("cannot write ") + path + ": " + image.message);
  }
}
