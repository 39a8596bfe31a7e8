#include "format/texel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "support/error.hpp"
#include "support/half.hpp"

namespace spry::format {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr Channel shared_exponent{27, 5, Numeric::uint};
constexpr int shared_bias = 24;  // The exponent's bias of 15, and the mantissa's nine bits.

std::uint64_t mask(std::uint32_t bits) { return bits == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << bits) - 1; }

std::int64_t sign_extend(std::uint64_t value, std::uint32_t bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

/// NaN becomes zero.
double saturate(double value, double low, double high) { return std::isnan(value) ? 0 : std::clamp(value, low, high); }

template <class Integer, class Number>
Integer saturate_to(Number value, Integer low, Integer high) {
  if constexpr (std::is_integral_v<Number>) {
    if (std::cmp_less(value, low)) return low;
    return std::cmp_greater(value, high) ? high : static_cast<Integer>(value);
  } else {
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(low)) return low;
    return value >= static_cast<double>(high) ? high : static_cast<Integer>(std::nearbyint(value));
  }
}

template <class Number>
std::uint64_t integer_bits(Number value, std::uint32_t bits, bool is_signed) {
  if (!is_signed) return saturate_to<std::uint64_t>(value, 0, mask(bits));
  const auto most = static_cast<std::int64_t>(mask(bits - 1));
  return saturate_to<std::int64_t>(value, -most - 1, most);
}

/// A small unsigned float is the upper bits of a half, below its sign.
std::uint64_t to_small_float(double value, std::uint32_t bits) {
  const int mantissa_bits = static_cast<int>(bits) - 5;
  const std::uint64_t infinity = std::uint64_t{31} << mantissa_bits;
  if (std::isnan(value)) return infinity | 1;
  if (value <= 0) return 0;
  if (std::isinf(value)) return infinity;
  const int exponent = std::max(std::ilogb(value), -14);
  const auto steps = static_cast<std::uint64_t>(std::nearbyint(std::ldexp(value, mantissa_bits - exponent)));
  return std::min((static_cast<std::uint64_t>(exponent + 14) << mantissa_bits) + steps, infinity - 1);
}

double decode_channel(const Channel& channel, const std::byte* texel) {
  const std::uint64_t bits = load_bits(channel, texel);
  const auto number = static_cast<double>(bits);
  const auto signed_number = static_cast<double>(sign_extend(bits, channel.bits));
  switch (channel.numeric) {
    case Numeric::unorm: return number / static_cast<double>(mask(channel.bits));
    case Numeric::snorm: return std::max(signed_number / static_cast<double>(mask(channel.bits - 1)), -1.0);
    case Numeric::uscaled:
    case Numeric::uint: return number;
    case Numeric::sscaled:
    case Numeric::sint: return signed_number;
    case Numeric::srgb: {
      const double level = number / 255;
      return level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
    }
    case Numeric::sfloat:
      if (channel.bits == 16) return from_half(bits);
      return channel.bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
    case Numeric::ufloat: return from_half(bits << (15 - channel.bits));
    case Numeric::shared_exponent:
      return std::ldexp(number, static_cast<int>(load_bits(shared_exponent, texel)) - shared_bias);
  }
  return 0;
}

std::uint64_t encode_channel(const Channel& channel, double value) {
  switch (channel.numeric) {
    case Numeric::unorm: return std::llrint(saturate(value, 0, 1) * static_cast<double>(mask(channel.bits)));
    case Numeric::snorm: return std::llrint(saturate(value, -1, 1) * static_cast<double>(mask(channel.bits - 1)));
    case Numeric::uscaled:
    case Numeric::uint: return integer_bits(value, channel.bits, false);
    case Numeric::sscaled:
    case Numeric::sint: return integer_bits(value, channel.bits, true);
    case Numeric::srgb: {
      const double light = saturate(value, 0, 1);
      return std::llrint(255 * (light <= 0.0031308 ? light * 12.92 : 1.055 * std::pow(light, 1 / 2.4) - 0.055));
    }
    case Numeric::sfloat:
      if (channel.bits == 16) return to_half(value);
      if (channel.bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
      return std::bit_cast<std::uint64_t>(value);
    case Numeric::ufloat: return to_small_float(value, channel.bits);
    case Numeric::shared_exponent: break;
  }
  internal_error("a channel with a shared exponent was encoded alone");
}

void encode_shared_exponent(const Format& format, Color color, std::byte* texel) {
  for (double& value : color) value = saturate(value, 0, std::ldexp(511, 31 - shared_bias));
  const double largest = std::max({color[0], color[1], color[2]});
  int exponent = largest > 0 ? std::max(std::ilogb(largest) + 16, 0) : 0;
  const auto mantissa = [&](double value) { return std::llround(std::ldexp(value, shared_bias - exponent)); };
  if (mantissa(largest) == 512) ++exponent;
  for (std::size_t i = 0; i < 3; ++i) store_bits(format.channels[i], mantissa(color[i]), texel);
  store_bits(shared_exponent, exponent, texel);
}

bool is_integer(const Channel& channel) { return channel.numeric == Numeric::uint || channel.numeric == Numeric::sint; }

template <class Number>
Number read_number(const Channel& channel, const std::byte* texel) {
  if constexpr (std::is_integral_v<Number>) {
    using Limits = std::numeric_limits<Number>;
    const auto fit = [](auto value) { return saturate_to<Number>(value, Limits::min(), Limits::max()); };
    if (!is_integer(channel)) return fit(decode_channel(channel, texel));
    const std::uint64_t bits = load_bits(channel, texel);
    return channel.numeric == Numeric::uint ? fit(bits) : fit(sign_extend(bits, channel.bits));
  } else {
    return static_cast<Number>(decode_channel(channel, texel));
  }
}

/// The mean of the texels from `first` up to `last`.
Color box_mean(const Format& format, const std::byte* texels, const std::array<std::uint32_t, 3>& size,
               const std::array<std::uint64_t, 3>& first, const std::array<std::uint64_t, 3>& last) {
  Color sum{};
  double count = 0;
  for (std::uint64_t z = first[2]; z < last[2]; ++z) {
    for (std::uint64_t y = first[1]; y < last[1]; ++y) {
      for (std::uint64_t x = first[0]; x < last[0]; ++x, ++count) {
        const Color color = decode(format, texels + ((z * size[1] + y) * size[0] + x) * format.bytes);
        for (std::size_t i = 0; i < 4; ++i) sum[i] += color[i];
      }
    }
  }
  for (double& value : sum) value /= count;
  return sum;
}

}  // namespace

std::uint64_t load_bits(const Channel& channel, const std::byte* texel) {
  std::uint64_t word = 0;
  std::memcpy(&word, texel + channel.offset / 8, (channel.offset % 8 + channel.bits + 7) / 8);
  return word >> (channel.offset % 8) & mask(channel.bits);
}

void store_bits(const Channel& channel, std::uint64_t bits, std::byte* texel) {
  const std::uint32_t shift = channel.offset % 8;
  const std::size_t bytes = (shift + channel.bits + 7) / 8;
  std::uint64_t word = 0;
  std::memcpy(&word, texel + channel.offset / 8, bytes);
  word = (word & ~(mask(channel.bits) << shift)) | (bits & mask(channel.bits)) << shift;
  std::memcpy(texel + channel.offset / 8, &word, bytes);
}

Color decode(const Format& format, const std::byte* texel) {
  Color color{0, 0, 0, 1};
  for (std::size_t i = 0; i < 4; ++i) {
    if (format.channels[i].bits != 0) color[i] = decode_channel(format.channels[i], texel);
  }
  return color;
}

void encode(const Format& format, const Color& color, std::byte* texel) {
  std::memset(texel, 0, format.bytes);
  if (format.channels[0].numeric == Numeric::shared_exponent) return encode_shared_exponent(format, color, texel);
  for (std::size_t i = 0; i < 4; ++i) {
    const Channel& channel = format.channels[i];
    if (channel.bits != 0) store_bits(channel, encode_channel(channel, color[i]), texel);
  }
}

template <class Number>
std::vector<Number> unpack(const Format& format, std::span<const std::byte> texels) {
  std::vector<Number> numbers;
  numbers.reserve(texels.size() / format.bytes * format.channel_count());
  for (std::size_t offset = 0; offset + format.bytes <= texels.size(); offset += format.bytes) {
    for (const Channel& channel : format.channels) {
      if (channel.bits != 0) numbers.push_back(read_number<Number>(channel, &texels[offset]));
    }
  }
  return numbers;
}

template <class Number>
std::vector<std::byte> pack(const Format& format, std::span<const Number> numbers) {
  const std::uint32_t count = format.channel_count();
  if (numbers.size() % count != 0) {
    bad_request("a texel of {} takes {} numbers, but {} were given in all", format.name, count, numbers.size());
  }
  std::vector<std::byte> texels(numbers.size() / count * format.bytes);
  auto next = numbers.begin();
  for (std::size_t offset = 0; offset < texels.size(); offset += format.bytes) {
    if (is_integer(format.channels[0])) {
      for (const Channel& channel : std::span(format.channels).first(count)) {
        store_bits(channel, integer_bits(*next++, channel.bits, channel.numeric == Numeric::sint), &texels[offset]);
      }
      continue;
    }
    Color color{};
    for (std::size_t i = 0; i < 4; ++i) {
      if (format.channels[i].bits != 0) color[i] = static_cast<double>(*next++);
    }
    encode(format, color, &texels[offset]);
  }
  return texels;
}

template std::vector<float> unpack(const Format&, std::span<const std::byte>);
template std::vector<double> unpack(const Format&, std::span<const std::byte>);
template std::vector<std::int64_t> unpack(const Format&, std::span<const std::byte>);
template std::vector<std::uint64_t> unpack(const Format&, std::span<const std::byte>);
template std::vector<std::byte> pack(const Format&, std::span<const float>);
template std::vector<std::byte> pack(const Format&, std::span<const double>);
template std::vector<std::byte> pack(const Format&, std::span<const std::int64_t>);
template std::vector<std::byte> pack(const Format&, std::span<const std::uint64_t>);

std::vector<std::byte> next_level(const Format& format, std::span<const std::byte> texels,
                                  const std::array<std::uint32_t, 3>& size, std::uint32_t layers) {
  const std::uint64_t layer_bytes = std::uint64_t{size[0]} * size[1] * size[2] * format.bytes;
  if (texels.size() != layer_bytes * layers) internal_error("a level's bytes do not match its size");
  std::array<std::uint64_t, 3> half{};
  for (std::size_t axis = 0; axis < 3; ++axis) half[axis] = std::max(size[axis] / 2, 1U);
  const std::uint64_t per_layer = half[0] * half[1] * half[2];

  std::vector<std::byte> level(per_layer * layers * format.bytes);
  for (std::uint64_t i = 0; i < per_layer * layers; ++i) {
    const std::array place{i % half[0], i / half[0] % half[1], i / (half[0] * half[1]) % half[2]};
    std::array<std::uint64_t, 3> first{};
    std::array<std::uint64_t, 3> last{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      first[axis] = place[axis] * size[axis] / half[axis];
      last[axis] = (place[axis] + 1) * size[axis] / half[axis];
    }
    const std::byte* layer = texels.data() + i / per_layer * layer_bytes;
    std::byte* texel = &level[i * format.bytes];
    if (format.kind() == ScalarKind::floating) {
      encode(format, box_mean(format, layer, size, first, last), texel);
    } else {
      std::memcpy(texel, layer + ((first[2] * size[1] + first[1]) * size[0] + first[0]) * format.bytes, format.bytes);
    }
  }
  return level;
}

}  // namespace spry::format
