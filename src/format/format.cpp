#include "format/format.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <vector>

#include "spry/texture_options.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace spry::format {
namespace {

struct Suffix {
  Numeric numeric;
  std::string_view name;
  std::string_view vulkan_name;
};

constexpr Suffix unorm{Numeric::unorm, "unorm", "UNORM"};
constexpr Suffix snorm{Numeric::snorm, "snorm", "SNORM"};
constexpr Suffix uscaled{Numeric::uscaled, "uscaled", "USCALED"};
constexpr Suffix sscaled{Numeric::sscaled, "sscaled", "SSCALED"};
constexpr Suffix uint{Numeric::uint, "uint", "UINT"};
constexpr Suffix sint{Numeric::sint, "sint", "SINT"};
constexpr Suffix srgb{Numeric::srgb, "unorm-srgb", "SRGB"};
constexpr Suffix sfloat{Numeric::sfloat, "float", "SFLOAT"};

constexpr std::array only_unorm{unorm};
constexpr std::array only_ufloat{Suffix{Numeric::ufloat, "ufloat", "UFLOAT"}};
constexpr std::array only_shared{Suffix{Numeric::shared_exponent, "ufloat", "UFLOAT"}};
constexpr std::array of_8_bits{unorm, snorm, uscaled, sscaled, uint, sint, srgb};
constexpr std::array of_10_bits{unorm, snorm, uscaled, sscaled, uint, sint};
constexpr std::array of_16_bits{unorm, snorm, uscaled, sscaled, uint, sint, sfloat};
constexpr std::array of_words{uint, sint, sfloat};

/// Formats with one arrangement of bits, which Vulkan numbers one after another.
struct Family {
  std::uint32_t first;
  std::string_view stem;
  std::string_view vulkan_stem;  // Names each field and its width: from the highest bit if packed, else the lowest.
  std::span<const Suffix> suffixes;
  bool packed = false;
  std::string_view ending = {};
};

constexpr Family families[] = {
    {1, "gr4", "R4G4", only_unorm, true},
    {2, "abgr4", "R4G4B4A4", only_unorm, true},
    {3, "argb4", "B4G4R4A4", only_unorm, true},
    {4, "b5g6r5", "R5G6B5", only_unorm, true},
    {5, "r5g6b5", "B5G6R5", only_unorm, true},
    {6, "a1bgr5", "R5G5B5A1", only_unorm, true},
    {7, "a1rgb5", "B5G5R5A1", only_unorm, true},
    {8, "bgr5a1", "A1R5G5B5", only_unorm, true},
    {9, "r8", "R8", of_8_bits},
    {16, "rg8", "R8G8", of_8_bits},
    {23, "rgb8", "R8G8B8", of_8_bits},
    {30, "bgr8", "B8G8R8", of_8_bits},
    {37, "rgba8", "R8G8B8A8", of_8_bits},
    {44, "bgra8", "B8G8R8A8", of_8_bits},
    {51, "rgba8", "A8B8G8R8", of_8_bits, true, "-pack32"},
    {58, "bgr10a2", "A2R10G10B10", of_10_bits, true},
    {64, "rgb10a2", "A2B10G10R10", of_10_bits, true},
    {70, "r16", "R16", of_16_bits},
    {77, "rg16", "R16G16", of_16_bits},
    {84, "rgb16", "R16G16B16", of_16_bits},
    {91, "rgba16", "R16G16B16A16", of_16_bits},
    {98, "r32", "R32", of_words},
    {101, "rg32", "R32G32", of_words},
    {104, "rgb32", "R32G32B32", of_words},
    {107, "rgba32", "R32G32B32A32", of_words},
    {110, "r64", "R64", of_words},
    {113, "rg64", "R64G64", of_words},
    {116, "rgb64", "R64G64B64", of_words},
    {119, "rgba64", "R64G64B64A64", of_words},
    {122, "rg11b10", "B10G11R11", only_ufloat, true},
    {123, "rgb9e5", "E5B9G9R9", only_shared, true},
    {1000340000, "bgra4", "A4R4G4B4", only_unorm, true},
    {1000340001, "rgba4", "A4B4G4R4", only_unorm, true},
    {1000470000, "rgb5a1", "A1B5G5R5", only_unorm, true},
    {1000470001, "a8", "A8", only_unorm},
};

/// Vulkan leaves the arrangement of depth beside stencil to the driver; this one is ours.
struct DepthStencil {
  std::uint32_t vulkan;
  const char* name;
  const char* vulkan_name;
  std::uint32_t depth_bits;
  bool stencil;
};

constexpr DepthStencil depth_stencils[] = {
    {124, "depth16unorm", "D16_UNORM", 16, false},
    {125, "depth24plus", "X8_D24_UNORM_PACK32", 24, false},
    {126, "depth32float", "D32_SFLOAT", 32, false},
    {127, "stencil8", "S8_UINT", 0, true},
    {128, "depth16unorm-stencil8", "D16_UNORM_S8_UINT", 16, true},
    {129, "depth24plus-stencil8", "D24_UNORM_S8_UINT", 24, true},
    {130, "depth32float-stencil8", "D32_SFLOAT_S8_UINT", 32, true},
};

/// In the order of SPIR-V's Image Format, from 1.
constexpr std::string_view spirv_formats[] = {
    "rgba32float",   "rgba16float", "r32float",    "rgba8unorm",   "rgba8snorm", "rg32float",   "rg16float",
    "rg11b10ufloat", "r16float",    "rgba16unorm", "rgb10a2unorm", "rg16unorm",  "rg8unorm",    "r16unorm",
    "r8unorm",       "rgba16snorm", "rg16snorm",   "rg8snorm",     "r16snorm",   "r8snorm",     "rgba32sint",
    "rgba16sint",    "rgba8sint",   "r32sint",     "rg32sint",     "rg16sint",   "rg8sint",     "r16sint",
    "r8sint",        "rgba32uint",  "rgba16uint",  "rgba8uint",    "r32uint",    "rgb10a2uint", "rg32uint",
    "rg16uint",      "rg8uint",     "r16uint",     "r8uint",       "r64uint",    "r64sint"};

Format make_format(const Family& family, std::size_t index) {
  const Suffix& suffix = family.suffixes[index];
  std::vector<std::pair<char, std::uint32_t>> fields;
  for (const char letter : family.vulkan_stem) {
    if (std::isdigit(letter) != 0) {
      fields.back().second = fields.back().second * 10 + (letter - '0');
    } else {
      fields.emplace_back(letter, 0);
    }
  }
  if (family.packed) std::ranges::reverse(fields);

  Format format;
  std::uint32_t offset = 0;
  for (const auto& [letter, bits] : fields) {
    const std::size_t channel = std::string_view("RGBA").find(letter);
    const bool linear_alpha = letter == 'A' && suffix.numeric == Numeric::srgb;
    if (channel < 4) format.channels[channel] = {offset, bits, linear_alpha ? Numeric::unorm : suffix.numeric};
    offset += bits;
  }
  format.name = fmt::format("{}{}{}", family.stem, suffix.name, family.ending);
  format.vulkan_name = fmt::format("{}_{}", family.vulkan_stem, suffix.vulkan_name);
  if (family.packed) format.vulkan_name += fmt::format("_PACK{}", offset);
  format.vulkan = family.first + index;
  format.bytes = offset / 8;
  const auto* spirv = std::ranges::find(spirv_formats, format.name);
  if (spirv != std::end(spirv_formats)) format.spirv = static_cast<spv::ImageFormat>(spirv - spirv_formats + 1);
  return format;
}

Format make_format(const DepthStencil& row) {
  Format format{.name = row.name, .vulkan_name = row.vulkan_name, .vulkan = row.vulkan};
  format.depth = row.depth_bits != 0;
  format.stencil = row.stencil;
  format.bytes = std::bit_ceil(row.depth_bits / 8 + (row.stencil ? 1 : 0));
  if (format.depth) format.channels[0] = {0, row.depth_bits, row.depth_bits == 32 ? Numeric::sfloat : Numeric::unorm};
  if (format.stencil) format.channels[format.depth ? 1 : 0] = {row.depth_bits, 8, Numeric::uint};
  return format;
}

template <class Predicate>
const Format* find_if(Predicate matches) {
  const auto found = std::ranges::find_if(all(), matches);
  return found == all().end() ? nullptr : &*found;
}

}  // namespace

std::uint32_t Format::channel_count() const {
  return std::ranges::count_if(channels, [](const Channel& channel) { return channel.bits != 0; });
}

ScalarKind Format::kind() const {
  if (channels[0].numeric == Numeric::uint) return ScalarKind::unsigned_integer;
  return channels[0].numeric == Numeric::sint ? ScalarKind::signed_integer : ScalarKind::floating;
}

std::span<const Format> all() {
  static const std::vector<Format> formats = [] {
    std::vector<Format> made;
    for (const Family& family : families) {
      for (std::size_t i = 0; i < family.suffixes.size(); ++i) made.push_back(make_format(family, i));
    }
    for (const DepthStencil& row : depth_stencils) made.push_back(make_format(row));
    return made;
  }();
  return formats;
}

const Format* find(std::string_view name) {
  constexpr std::string_view prefix = "VK_FORMAT_";
  if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  return find_if([&](const Format& format) { return format.name == name || format.vulkan_name == name; });
}

const Format* find(spv::ImageFormat spirv) {
  if (spirv == spv::ImageFormatUnknown) return nullptr;
  return find_if([&](const Format& format) { return format.spirv == spirv; });
}

const Format* find_vulkan(std::uint32_t number) {
  return find_if([&](const Format& format) { return format.vulkan == number; });
}

const Format& named(std::string_view name) {
  if (const Format* format = find(name)) return *format;
  std::vector<std::string> names;
  for (const Format& format : all()) names.insert(names.end(), {format.name, format.vulkan_name});
  const std::string nearest = nearest_word(name, names);
  if (!nearest.empty()) bad_request(R"(there is no texel format "{}"; did you mean "{}"?)", name, nearest);
  bad_request(R"(there is no texel format "{}"; common ones are rgba8unorm, rgba16float and r32float)", name);
}

Format one_aspect(const Format& format, bool stencil) {
  Format aspect = format;
  if (format.depth && format.stencil) {
    aspect.channels = {format.channels[stencil ? 1 : 0]};
    aspect.depth = !stencil;
    aspect.stencil = stencil;
  }
  return aspect;
}

}  // namespace spry::format

spry::FormatInfo spry::format_info(std::string_view name) {
  const format::Format& found = format::named(name);
  return {found.name, found.bytes, found.channel_count(), found.kind(), found.depth, found.stencil};
}
