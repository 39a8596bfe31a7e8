#include "device/cpu/render/attachments.hpp"

#include <cmath>
#include <cstring>

#include "device/cpu/texture.hpp"
#include "format/texel.hpp"

namespace spry::device::cpu {
namespace {

using format::Format;
using format::Numeric;

constexpr std::size_t place_in_plane(std::int32_t x, std::int32_t y) {
  return (y / 2 * compiler::quads_across + x / 2) * 4 + y % 2 * 2 + x % 2;
}

/// Calls `move(texel, word, bytes)` to cover the box. Where it can, it takes two pixels at a time.
template <class Layer, class Move>
void for_each_word(const Layer& layer, const Box& box, const Move& move) {
  const std::int32_t width = box.right - box.left;
  const std::uint32_t stride = layer.picture.texel_bytes;
  const auto rows = [&](auto word_bytes) {
    for (std::int32_t y = 0; y < box.bottom - box.top; ++y) {
      std::byte* row = layer.picture.at(box.left, box.top + y);
      const std::size_t first = std::size_t{layer.plane} * compiler::plane_words + place_in_plane(0, y);
      std::int32_t x = 0;
      if (stride == 4) {
        for (; x + 1 < width; x += 2) move(row + 4 * x, first + 2 * x, std::integral_constant<std::size_t, 8>());
      }
      for (; x < width; ++x) move(row + x * stride, first + place_in_plane(x, 0), word_bytes);
    }
  };
  if (layer.word_bytes == 4) return rows(std::integral_constant<std::size_t, 4>());
  if (layer.word_bytes == 2) return rows(std::integral_constant<std::size_t, 2>());
  rows(std::integral_constant<std::size_t, 1>());
}

void average(const Format& format, const std::array<const std::byte*, 4>& samples, std::byte* to) {
  const auto is_unorm_byte = [](const format::Channel& channel) {
    return channel.bits == 0 || (channel.bits == 8 && channel.numeric == Numeric::unorm);
  };
  if (std::ranges::all_of(format.channels, is_unorm_byte)) {
    for (std::uint32_t i = 0; i < format.bytes; ++i) {
      unsigned sum = 2;
      for (const std::byte* sample : samples) sum += static_cast<unsigned>(sample[i]);
      to[i] = static_cast<std::byte>(sum / 4);
    }
    return;
  }
  format::Color mean{};
  for (const std::byte* sample : samples) {
    const format::Color color = format::decode(format, sample);
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += color[i] / 4;
  }
  format::encode(format, mean, to);
}

}  // namespace

Attachments::Attachments(const RenderPass& pass) {
  std::vector<const Format*> formats;
  const auto note = [&](const Surface& surface) {
    formats.push_back(surface.texture ? &surface.texture->format() : nullptr);
    if (surface.texture) samples_ = surface.texture->options().samples;
  };
  note(pass.depth.surface);
  for (const ColorAttachment& color : pass.colors) note(color.surface);
  const compiler::TileLayout layout(formats, samples_);
  planes_ = layout.planes;
  if (pass.depth.surface.texture) add_depth(pass.depth, layout.attachments[0]);
  for (std::size_t i = 0; i < pass.colors.size(); ++i) {
    if (pass.colors[i].surface.texture) add_color(pass.colors[i], layout.attachments[1 + i]);
  }
}

Attachments::Picture Attachments::picture_of(const Surface& surface, std::uint32_t sample) {
  const CpuTexture& texture = own(*surface.texture);
  const Extent size = texture.size(surface.level);
  const std::size_t row_bytes = std::size_t{size[0]} * texture.format().bytes;
  const bool is_slice = texture.options().dimension == ImageDimension::three;
  std::byte* start = texture.texels(surface.level, is_slice ? 0 : surface.layer, sample).base;
  return {start + (is_slice ? surface.layer * row_bytes * size[1] : 0), row_bytes, texture.format().bytes};
}

void Attachments::add(const Surface& surface, const compiler::TilePlanes& planes, const Texel& clear,
                      const Texel& cleared_bits) {
  for (std::uint32_t sample = 0; sample < samples_; ++sample) {
    for (std::uint32_t word = 0; word < planes.words(); ++word) {
      const std::uint32_t offset = word * planes.word_bytes();
      const auto word_of = [&](const Texel& texel) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, texel.data() + offset, planes.word_bytes());
        return bits;
      };
      const std::uint32_t cleared = word_of(cleared_bits);
      const bool is_whole = cleared == (std::uint64_t{1} << 8 * planes.word_bytes()) - 1;
      Layer layer{picture_of(surface, sample), planes.word_bytes(), planes.first + sample * planes.words() + word,
                  word_of(clear), is_whole ? 0 : ~cleared};
      layer.picture.origin += offset;
      layers_.push_back(layer);
    }
  }
}

void Attachments::add_depth(const DepthAttachment& depth, const compiler::TilePlanes& planes) {
  const Format& format = *planes.format;
  Texel clear{};
  Texel cleared_bits{};
  const auto set = [&](const format::Channel& channel, std::uint64_t bits) {
    format::store_bits(channel, bits, clear.data());
    format::store_bits(channel, (std::uint64_t{1} << channel.bits) - 1, cleared_bits.data());
  };
  if (format.depth && depth.clear_depth) {
    // In floats, as a fragment's depth is, so that an equal one compares equal.
    const format::Channel& channel = format.channels[0];
    const auto steps = static_cast<float>((std::uint64_t{1} << channel.bits) - 1);
    set(channel, channel.numeric == Numeric::sfloat ? std::bit_cast<std::uint32_t>(*depth.clear_depth)
                                                    : std::llrint(*depth.clear_depth * steps));
  }
  if (format.stencil && depth.clear_stencil) set(format.channels[format.depth ? 1 : 0], *depth.clear_stencil);
  if ((!format.depth || depth.clear_depth) && (!format.stencil || depth.clear_stencil)) cleared_bits.fill(~std::byte{});
  add(depth.surface, planes, clear, cleared_bits);
}

void Attachments::add_color(const ColorAttachment& color, const compiler::TilePlanes& planes) {
  Texel clear{};
  Texel cleared_bits{};
  if (color.clear) {
    format::encode(*planes.format, *color.clear, clear.data());
    cleared_bits.fill(~std::byte{});
  }
  add(color.surface, planes, clear, cleared_bits);
  if (!color.resolve.texture) return;
  Resolve& resolve = resolves_.emplace_back(Resolve{planes.format, {}, picture_of(color.resolve, 0)});
  const std::uint32_t mixed = planes.format->kind() == ScalarKind::floating ? samples_ : 1;
  for (std::uint32_t sample = 0; sample < mixed; ++sample) resolve.samples.push_back(picture_of(color.surface, sample));
}

bool Attachments::has_clears() const {
  return std::ranges::any_of(layers_, [](const Layer& layer) { return layer.kept_bits != ~0U; });
}

void Attachments::load(const Box& box, bool clears, std::uint32_t* tile) const {
  constexpr std::size_t words = 4 * compiler::tile_quads;
  for (const Layer& layer : layers_) {
    std::uint32_t* plane = tile + std::size_t{layer.plane} * compiler::plane_words;
    const std::uint32_t bits = layer.clear_bits;
    const std::uint32_t kept = clears ? layer.kept_bits : ~0U;
    if (kept == 0) {
      for (std::size_t i = 0; i < words; ++i) plane[i] = bits;
      continue;
    }
    for_each_word(layer, box, [tile](const std::byte* texel, std::size_t word, auto bytes) {
      if constexpr (bytes < 4) tile[word] = 0;
      std::memcpy(tile + word, texel, bytes);
    });
    if (kept == ~0U) continue;
    for (std::size_t i = 0; i < words; ++i) plane[i] = (plane[i] & kept) | bits;
  }
}

void Attachments::store(const Box& box, const std::uint32_t* tile) const {
  for (const Layer& layer : layers_) {
    for_each_word(layer, box,
                  [tile](std::byte* texel, std::size_t word, auto bytes) { std::memcpy(texel, tile + word, bytes); });
  }
}

// Samples differ only at edges, so a row starts as its first sample.
void Attachments::resolve(const Box& box) const {
  for (const Resolve& resolve : resolves_) {
    const std::uint32_t bytes = resolve.format->bytes;
    for (std::int32_t y = box.top; y < box.bottom; ++y) {
      const auto agree = [&](std::int32_t x, std::size_t texels) {
        return std::ranges::all_of(std::span(resolve.samples).subspan(1), [&](const Picture& sample) {
          return std::memcmp(sample.at(x, y), resolve.samples[0].at(x, y), texels * bytes) == 0;
        });
      };
      const std::size_t width = box.right - box.left;
      std::memcpy(resolve.to.at(box.left, y), resolve.samples[0].at(box.left, y), width * bytes);
      if (agree(box.left, width)) continue;
      for (std::int32_t x = box.left; x < box.right; ++x) {
        if (agree(x, 1)) continue;
        const auto sample = [&](std::size_t i) { return resolve.samples[i].at(x, y); };
        average(*resolve.format, {sample(0), sample(1), sample(2), sample(3)}, resolve.to.at(x, y));
      }
    }
  }
}

}  // namespace spry::device::cpu
