// A result as a picture: how many bits its samples get, and whether an integer is a grey level or a packed colour.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/data/picture.hpp"
#include "cli/run/workspace.hpp"

namespace spry::cli {

/// The FILE of `--save NAME=FILE`, with its options taken off: `out.png,bits=16`.
struct SaveRequest {
  std::string file;
  std::uint32_t bits = 0;  // Zero leaves it to the result.
  bool packed = false;

  static SaveRequest parse(const std::string& text);
};

void require_picture_shape(const Shape& shape, const std::string& name, const std::string& file);

/// Refuses integers that the picture would not hold, unless the request names its bits.
Picture picture_of(const Result& result, const PictureHints& hints, const std::string& name,
                   const SaveRequest& request);

}  // namespace spry::cli
