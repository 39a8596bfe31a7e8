#include "cli/data/orientation.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <new>

namespace spry::cli {
namespace {

/// From 1, which is upright, to 8. Viewers take anything else for 1.
int orientation_in(std::string_view exif) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(exif.data()),
                      std::min<std::size_t>(exif.size(), std::numeric_limits<int>::max()));
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < sizeof(ExifShort)) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

}  // namespace

Picture upright(Picture stored, std::string_view exif) {
  const int orientation = orientation_in(exif);
  if (orientation == 1) return stored;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture shown{transposed ? stored.height : stored.width, transposed ? stored.width : stored.height, stored.channels,
                stored.largest_code};
  shown.samples.reserve(stored.samples.size());
  for (std::size_t y = 0; y < shown.height; ++y) {
    for (std::size_t x = 0; x < shown.width; ++x) {
      std::size_t column = transposed ? y : x;
      std::size_t row = transposed ? x : y;
      if (from_right) column = stored.width - 1 - column;
      if (from_bottom) row = stored.height - 1 - row;
      const float* pixel = &stored.samples[(row * stored.width + column) * stored.channels];
      shown.samples.insert(shown.samples.end(), pixel, pixel + stored.channels);
    }
  }
  return shown;
}

}  // namespace spry::cli
