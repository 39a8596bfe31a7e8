#include "device/texture.hpp"

#include <algorithm>
#include <bit>

#include "support/error.hpp"

namespace spry::device {
namespace {

void require_shape(const TextureOptions& options, const std::string& what) {
  if (std::min({options.width, options.height, options.depth, options.layers}) == 0) {
    bad_request("{} has no texels", what);
  }
  const ImageDimension dimension = options.dimension;
  if (dimension == ImageDimension::buffer || dimension == ImageDimension::subpass) {
    bad_request("{} must have one, two or three dimensions, or be a cube", what);
  }
  if (dimension == ImageDimension::one && options.height != 1) bad_request("{} is 1D, so its height must be 1", what);
  if (dimension != ImageDimension::three && options.depth != 1) bad_request("{} has depth, so it must be 3D", what);
  if (dimension == ImageDimension::three && options.layers != 1) bad_request("{} is 3D, so it has one layer", what);
  if (dimension == ImageDimension::cube && (options.width != options.height || options.layers % 6 != 0)) {
    bad_request("{} is a cube, so it must be square and have a multiple of 6 layers", what);
  }
  if (options.samples != 1 && options.samples != 4) {
    unsupported("{} can have 1 or 4 samples, not {}", what, options.samples);
  }
  if (options.samples != 1 && (dimension != ImageDimension::two || options.levels != 1)) {
    bad_request("{} has several samples, so it must be 2D with one level", what);
  }
}

}  // namespace

TextureOptions checked(TextureOptions options, const DeviceInfo& device) {
  options.format = format::named(options.format).name;
  std::string what = fmt::format("a texture of {}x{}x{}", options.width, options.height, options.depth);
  if (options.layers != 1) what += fmt::format(" in {} layers", options.layers);
  require_shape(options, what);

  const std::uint32_t longest = std::max({options.width, options.height, options.depth});
  const DeviceLimits& limits = device.limits;
  if (longest > limits.texture_size || options.layers > limits.texture_layers) {
    bad_request("{} is too large: {} takes at most {} texels a side and {} layers", what, device.id,
                limits.texture_size, limits.texture_layers);
  }
  const std::uint32_t most_levels = std::bit_width(longest);
  if (options.levels > most_levels) bad_request("{} has at most {} levels, not {}", what, most_levels, options.levels);
  if (options.levels == 0) options.levels = most_levels;
  return options;
}

SamplerOptions checked(SamplerOptions options) {
  if (!(options.min_level <= options.max_level)) {
    bad_request("a sampler's min_level of {} is above its max_level of {}", options.min_level, options.max_level);
  }
  if (options.normalized_coordinates) return options;
  const auto clamps = [](AddressMode mode) { return mode == AddressMode::clamp || mode == AddressMode::border; };
  if (options.min_filter != options.mag_filter || options.compare || !clamps(options.address_u) ||
      !clamps(options.address_v)) {
    bad_request(
        "a sampler whose coordinates count texels needs equal min and mag filters, the address mode clamp or border, "
        "and no comparison");
  }
  options.mip_filter = Filter::nearest;
  options.min_level = options.max_level = options.level_bias = 0;
  return options;
}

Extent Texture::size(std::uint32_t level) const {
  const auto halved = [&](std::uint32_t length) { return level < 32 ? std::max(length >> level, 1U) : 1U; };
  return {halved(options_.width), halved(options_.height), halved(options_.depth)};
}

TextureView whole_view(const std::shared_ptr<Texture>& texture) {
  return {.texture = texture, .levels = texture->options().levels, .layers = texture->options().layers};
}

TextureRegion whole_level(const std::shared_ptr<Texture>& texture, std::uint32_t level) {
  return {.texture = texture, .level = level, .layers = texture->options().layers, .size = texture->size(level)};
}

}  // namespace spry::device
