// Textures and samplers from the command line: `photo=in.png,filter=nearest,mips`.
#pragma once

#include <optional>
#include <string>

#include "cli/data/arrays.hpp"
#include "spry/spry.hpp"

namespace spry::cli {

/// A VALUE with its options taken off.
struct ImageRequest {
  std::string data;  // With the options of a table.
  std::string format;
  bool mips = false;
  bool flip = false;  // Puts the bottom row first, as OpenGL expects.
  SamplerOptions sampler;
  bool has_sampler_options = false;
  bool has_filter = false;

  /// `name` is for messages.
  static ImageRequest parse(const std::string& text, const std::string& name);
};

Texture make_texture(const Runtime& runtime, const ImageRequest& request, const ImageType& type,
                     const std::string& name);

/// None where the request leaves it to the default.
std::optional<Sampler> requested_sampler(const Runtime& runtime, const Texture& texture, const ImageRequest& request,
                                         const Binding& binding, const std::string& name);

/// Layers or slices where it has them, rows unless it is 1D, then columns.
Shape texel_shape(const Texture& texture);

/// The first level in that shape, with a last dimension for its channels where it has several.
Value read_texels(const Texture& texture);

}  // namespace spry::cli
