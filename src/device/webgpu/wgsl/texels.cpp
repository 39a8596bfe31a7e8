// Texel formats as code, for texel buffers and for vertices that WebGPU cannot fetch.
#include <algorithm>

#include "device/webgpu/wgsl/translator.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

using format::Channel;
using format::Numeric;

std::uint64_t largest(const Channel& channel) {
  const bool is_signed = channel.numeric == Numeric::snorm || channel.numeric == Numeric::sint;
  return (std::uint64_t{1} << (channel.bits - (is_signed ? 1 : 0))) - 1;
}

std::string srgb_texel(Translator& translator, const std::string& code) {
  return fmt::format("textureLoad({}, vec2<u32>({}, 0u), 0)", translator.bind({.kind = Resource::Kind::srgb_codes}),
                     code);
}

std::string decode(Translator& translator, const Channel& channel, const std::string& bits,
                   const std::string& exponent) {
  std::string with_sign = fmt::format("extractBits(bitcast<i32>({}), 0u, {}u)", bits, channel.bits);

  switch (channel.numeric) {
    case Numeric::unorm: return fmt::format("(f32({}) / {}.0)", bits, largest(channel));
    case Numeric::snorm: return fmt::format("max(f32({}) / {}.0, -1.0)", with_sign, largest(channel));
    case Numeric::uscaled: return fmt::format("f32({})", bits);
    case Numeric::sscaled: return fmt::format("f32({})", with_sign);
    case Numeric::uint: return bits;
    case Numeric::sint: return with_sign;
    case Numeric::srgb: return srgb_texel(translator, bits) + ".x";
    case Numeric::sfloat: return translator.from_bits(bits, {NumberType::Kind::floating, channel.bits});
    case Numeric::ufloat: return fmt::format("unpack2x16float({} << {}u).x", bits, 15 - channel.bits);
    case Numeric::shared_exponent: return fmt::format("ldexp(f32({}), i32({}) - 24)", bits, exponent);
  }
  return "";
}

std::string encode(Translator& translator, const format::Format& format, const Channel& channel,
                   const std::string& number) {
  const std::uint64_t most = largest(channel);
  switch (channel.numeric) {
    case Numeric::unorm: return fmt::format("u32(round(saturate({}) * {}.0))", number, most);
    case Numeric::snorm: return fmt::format("bitcast<u32>(i32(round(clamp({}, -1.0, 1.0) * {}.0)))", number, most);
    case Numeric::uint: return fmt::format("min({}, {}u)", number, most);
    case Numeric::sint: return fmt::format("bitcast<u32>(clamp({0}, -{1} - 1, {1}))", number, most);
    case Numeric::sfloat:
      return translator.to_bits(channel.bits == 16 ? translator.round_to_half(number) : number,
                                {NumberType::Kind::floating, channel.bits});
    case Numeric::ufloat:
      return fmt::format("(pack2x16float(vec2<f32>(max({}, 0.0), 0.0)) >> {}u)", number, 15 - channel.bits);
    default: translator.refuse("stores to a texel buffer of " + format.name);
  }
}

}  // namespace

std::string decode_texel(Translator& translator, const format::Format& format, const std::string& byte,
                         const std::function<std::string(const std::string&)>& word) {
  const auto field = [&](std::uint32_t offset, std::uint32_t bits) {
    const std::string at = fmt::format("({} + {}u)", byte, offset / 8);
    return translator.code.temporary(
        fmt::format("extractBits({}, ({} & 3u) * 8u + {}u, {}u)", word(at + " >> 2u"), at, offset % 8, bits));
  };
  const bool wide = format.channels[0].bits == 64;
  const std::string exponent = format.channels[0].numeric == Numeric::shared_exponent ? field(27, 5) : "";
  Texts channels{"0", "0", "0", "1"};
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const Channel& channel = format.channels[i];
    if (channel.bits == 0) continue;
    if (wide) {
      channels[i] = translator.from_bits(
          fmt::format("(u64({}) | (u64({}) << 32u))", field(channel.offset, 32), field(channel.offset + 32, 32)),
          {format.kind() == ScalarKind::floating ? NumberType::Kind::floating : NumberType::Kind::integer, 64});
    } else if (i == 3 && format.channels[0].numeric == Numeric::srgb) {
      channels[i] = srgb_texel(translator, field(channel.offset, channel.bits)) + ".w";
    } else {
      channels[i] = decode(translator, channel, field(channel.offset, channel.bits), exponent);
    }
  }
  const std::string kind = !wide ? kind_name(format.kind()) : format.kind() == ScalarKind::floating ? "f64" : "u64";
  return fmt::format("vec4<{}>({})", kind, fmt::join(channels, ", "));
}

Texts encode_texel(Translator& translator, const format::Format& format, const std::string& texel) {
  Texts words((format.bytes + 3) / 4, "0u");
  for (std::size_t i = 0; i < format.channels.size(); ++i) {
    const Channel& channel = format.channels[i];
    if (channel.bits == 0) continue;
    std::string& word = words[channel.offset / 32];
    word = fmt::format("insertBits({}, {}, {}u, {}u)", word,
                       encode(translator, format, channel, fmt::format("{}[{}]", texel, i)), channel.offset % 32,
                       channel.bits);
  }
  return words;
}

}  // namespace spry::device::webgpu::wgsl
