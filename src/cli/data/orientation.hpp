// Cameras store a picture as the sensor lay, and say in its EXIF data which way is up.
#pragma once

#include <string_view>

#include "cli/data/picture.hpp"

namespace spry::cli {

/// The picture as viewers show it. `exif` starts with its `Exif` header, or is empty.
Picture upright(Picture stored, std::string_view exif);

}  // namespace spry::cli
