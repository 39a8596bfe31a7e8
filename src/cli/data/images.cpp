#include "cli/data/images.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "cli/data/inputs.hpp"
#include "cli/data/table_options.hpp"
#include "cli/data/words.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace spry::cli {
namespace {

constexpr std::uint32_t cube_faces = 6;

Filter parse_filter(const std::string& word) { return choose<Filter>(word, {"nearest", "linear"}); }

AddressMode parse_address(const std::string& word) {
  static const std::map<std::string, std::string> synonyms{
      {"mirror-repeat", "mirror"}, {"clamp-to-edge", "clamp"}, {"wrap", "repeat"}};
  return choose<AddressMode>(synonyms.contains(word) ? synonyms.at(word) : word,
                             {"repeat", "mirror", "clamp", "border", "mirror-clamp"});
}

BorderColor parse_border(const std::string& word) {
  return choose<BorderColor>(word, {"transparent", "black", "white"});
}

bool parse_switch(const std::string& word) { return word.empty() || choose<bool>(word, {"false", "true"}); }

float parse_level(const std::string& word) {
  const auto number = parse_number(word);
  if (!number || !std::isfinite(to_double(*number))) bad_request("it takes a number");
  return static_cast<float>(to_double(*number));
}

using SamplerSetter = void (*)(SamplerOptions&, const std::string&);

const std::map<std::string, SamplerSetter>& sampler_setters() {
  using Options = SamplerOptions;
  using Word = const std::string&;
  static const std::map<std::string, SamplerSetter> setters{
      {"filter", [](Options& to, Word word) { to.mag_filter = to.min_filter = to.mip_filter = parse_filter(word); }},
      {"mag-filter", [](Options& to, Word word) { to.mag_filter = parse_filter(word); }},
      {"min-filter", [](Options& to, Word word) { to.min_filter = parse_filter(word); }},
      {"mip-filter", [](Options& to, Word word) { to.mip_filter = parse_filter(word); }},
      {"address", [](Options& to, Word word) { to.address_u = to.address_v = to.address_w = parse_address(word); }},
      {"address-u", [](Options& to, Word word) { to.address_u = parse_address(word); }},
      {"address-v", [](Options& to, Word word) { to.address_v = parse_address(word); }},
      {"address-w", [](Options& to, Word word) { to.address_w = parse_address(word); }},
      {"min-level", [](Options& to, Word word) { to.min_level = parse_level(word); }},
      {"max-level", [](Options& to, Word word) { to.max_level = parse_level(word); }},
      {"level-bias", [](Options& to, Word word) { to.level_bias = parse_level(word); }},
      {"border", [](Options& to, Word word) { to.border = parse_border(word); }},
      {"unnormalized", [](Options& to, Word word) { to.normalized_coordinates = !parse_switch(word); }},
      {"compare", [](Options& to, Word word) { to.compare = parse_compare(word); }},
  };
  return setters;
}

void apply_option(ImageRequest& request, const std::string& option) {
  const std::size_t equals = option.find('=');
  std::string key = option.substr(0, equals);
  std::ranges::replace(key, '_', '-');
  const std::string word = equals == std::string::npos ? "" : option.substr(equals + 1);
  if (key == "mips") {
    request.mips = parse_switch(word);
  } else if (key == "flip") {
    request.flip = parse_switch(word);
  } else if (key == "format") {
    request.format = format_info(word).name;
  } else if (std::ranges::count(TableOptions::keys(), key) != 0) {
    request.data += "," + option;
  } else if (const auto setter = sampler_setters().find(key); setter != sampler_setters().end()) {
    setter->second(request.sampler, word);
    request.has_sampler_options = true;
    request.has_filter |= key.ends_with("filter");
  } else {
    std::vector<std::string> keys{"flip", "format", "mips"};
    for (const auto& known : sampler_setters()) keys.push_back(known.first);
    const std::string nearest = nearest_word(key, keys);
    if (nearest.empty()) bad_request("the options are {}", fmt::join(keys, ", "));
    bad_request("did you mean \"{}\"?", nearest);
  }
}

/// How many dimensions the texels of such an image have, layers included.
std::size_t rank_of(const ImageType& type) {
  if (type.dimension == ImageDimension::three || type.dimension == ImageDimension::cube) return 3;
  return (type.dimension == ImageDimension::one ? 1 : 2) + (type.arrayed ? 1 : 0);
}

TextureOptions options_for(Shape shape, const ImageType& type) {
  const std::size_t rank = rank_of(type);
  if (shape.empty() || shape.size() > rank) {
    bad_request("it takes a size of {} dimensions, as in zeros:{}", rank,
                std::string_view("64x64x64").substr(0, 3 * rank - 1));
  }
  const bool cube = type.dimension == ImageDimension::cube;
  if (cube && shape.size() == 2) {
    const bool strip = shape[0] == cube_faces * shape[1];
    shape = {cube_faces, strip ? shape[1] : shape[0], shape[1]};
  }
  shape.insert(shape.begin(), rank - shape.size(), 1);
  if (std::ranges::max(shape) >> 32 != 0) bad_request("no texture is that large");
  TextureOptions options{.width = static_cast<std::uint32_t>(shape.back()), .dimension = type.dimension};
  if (type.dimension != ImageDimension::one) options.height = shape[rank - 2];
  if (type.dimension == ImageDimension::three) options.depth = shape[0];
  if (type.arrayed || cube) options.layers = shape[0];
  if (type.multisampled) options.samples = 4;
  return options;
}

/// The format that holds such data for such an image. `bits` is that of unsigned data, else 32.
std::string natural_format(const ImageType& type, std::uint64_t channels, std::uint32_t bits) {
  if (type.depth) return "depth32float";
  const char* letters = channels == 1 ? "r" : channels == 2 ? "rg" : "rgba";
  if (type.texel.kind == ScalarKind::floating)
    return fmt::format("{}{}{}", letters, bits, bits < 32 ? "unorm" : "float");
  if (type.texel.kind == ScalarKind::unsigned_integer) return fmt::format("{}{}uint", letters, bits);
  return fmt::format("{}32sint", letters);
}

Value picture_texels(const Picture& picture, const FormatInfo& format) {
  std::vector<float> samples = picture.as_channels(format.channels);
  // As codes, an sRGB format's texels are the file's own, and are decoded once, when they are sampled.
  const bool bytes = format.texel_bytes == format.channels && format.name.find("unorm") != std::string::npos;
  if (bytes && picture.largest_code != 0) {
    std::vector<std::uint8_t> codes(samples.size());
    std::ranges::transform(samples, codes.begin(), [](float sample) { return std::lround(sample * 0xFF); });
    return codes;
  }
  if (format.kind == ScalarKind::floating) return samples;
  const auto scale = static_cast<float>(std::max(picture.largest_code, 1U));
  for (float& sample : samples) sample = std::round(sample * scale);
  return samples;
}

/// Three channels become four with an opaque alpha, and bytes or shorts for a normalised format count from 0 to 1.
Value array_texels(const Value& array, std::uint64_t channels, const FormatInfo& format) {
  const ScalarType type = innermost(*array.layout()).scalar;
  const bool codes =
      type.kind == ScalarKind::unsigned_integer && type.bits <= 16 && format.name.find("unorm") != std::string::npos;
  const bool same_width = format.texel_bytes * 8 == format.channels * type.bits;
  const bool padded = channels == 3 && format.channels == 4;
  if (!padded && (!codes || same_width)) return array;
  const double opaque = codes ? (1 << type.bits) - 1 : 1;
  const double scale = same_width ? 1 : opaque;
  std::vector<double> numbers;
  for (const double number : array.as<std::vector<double>>()) {
    numbers.push_back(number / scale);
    if (padded && numbers.size() % 4 == 3) numbers.push_back(opaque / scale);
  }
  if (!codes || !same_width) return numbers;
  return Value(std::move(numbers)).packed(array_layout(scalar_layout(type), 0, type.bits / 8));
}

Value generated_texels(const Generator& generator, const Texture& texture, const FormatInfo& format) {
  const std::uint32_t bits =
      format.kind == ScalarKind::floating ? 32 : std::bit_floor(format.texel_bytes / format.channels) * 8;
  const Generator all{generator.kind, texel_shape(texture), generator.seed};
  return all.numbers(*shaped_layout(scalar_layout({format.kind, bits}), Shape{format.channels}));
}

template <class Item>
void flip_rows(std::span<Item> image, std::size_t height) {
  const std::size_t row = image.size() / height;
  for (std::size_t top = 0; top < height / 2; ++top) {
    std::ranges::swap_ranges(image.subspan(top * row, row), image.subspan((height - 1 - top) * row, row));
  }
}

/// Each layer or slice of an array of texels is flipped by itself.
Value flipped(const Value& array, const TextureOptions& options) {
  const Value tight = array.packed(tight_layout(array.layout()));
  const auto bytes = std::make_shared<std::vector<std::byte>>(tight.bytes().begin(), tight.bytes().end());
  const std::size_t images = std::size_t{options.depth} * options.layers;
  const std::size_t each = tight.layout()->size / images;
  for (std::size_t i = 0; i < images; ++i) flip_rows(std::span(*bytes).subspan(i * each, each), options.height);
  return Value::from_layout(tight.layout(), *bytes, bytes);
}

void flip(Data& data, const TextureOptions& options) {
  if (data.picture) flip_rows(std::span(data.picture->samples), data.picture->height);
  if (data.value.has_value()) data.value = flipped(data.value, options);
}

/// The texels that a VALUE holds.
struct TexelArray {
  Shape shape;
  std::uint64_t channels = 4;
  std::uint32_t bits = 32;  // Less only for unsigned numbers.
};

TexelArray texels_in(const Picture& picture, const ImageType& type) {
  TexelArray texels{{picture.height, picture.width}};
  if (type.dimension == ImageDimension::one && picture.height == 1) texels.shape = {picture.width};
  if (picture.largest_code != 0) texels.bits = picture.largest_code > 0xFF ? 16 : 8;
  return texels;
}

/// `format` is empty where the array is to decide it.
TexelArray texels_in(const Value& array, const ImageType& type, const std::string& format) {
  const LayoutPtr layout = array.layout();
  if (!layout || !layout->element || !is_number(innermost(*layout))) {
    bad_request("an image takes a picture, an array of rows that are all as long, or zeros:WxH");
  }
  TexelArray texels{shape_of(*layout), 1};
  if (texels.shape.size() > rank_of(type)) {
    texels.channels = texels.shape.back();
    texels.shape.pop_back();
  } else if (!format.empty() && texels.shape.back() % format_info(format).channels == 0) {
    // A table has no dimension for the channels, so they lie side by side in its rows.
    texels.channels = format_info(format).channels;
    texels.shape.back() /= texels.channels;
  }
  const ScalarType number = innermost(*layout).scalar;
  if (number.kind == ScalarKind::unsigned_integer) texels.bits = std::min(number.bits, 32U);
  return texels;
}

Texture texture_from(const Runtime& runtime, const ImageRequest& request, const ImageType& type, Data data) {
  const std::string& named_format = request.format.empty() ? type.format : request.format;
  const auto [shape, channels, bits] = data.generator ? TexelArray{data.generator->shape}
                                       : data.picture ? texels_in(*data.picture, type)
                                                      : texels_in(data.value, type, named_format);
  TextureOptions options = options_for(shape, type);
  options.format = named_format.empty() ? natural_format(type, channels, bits) : named_format;
  options.levels = request.mips ? 0 : 1;
  Texture texture = runtime.texture(options);
  if (request.flip) flip(data, options);

  const FormatInfo format = format_info(options.format);
  if (data.picture) {
    if (request.format.empty() && format.texel_bytes == format.channels && data.picture->needs_16_bits()) {
      bad_request(R"(it has 16 bits, but the shader declares {0}; add ",format={0}" to round it)", format.name);
    }
    texture.write(picture_texels(*data.picture, format));
  } else if (!data.generator) {
    texture.write(array_texels(data.value, channels, format));
  } else if (data.generator->kind != Generator::Kind::zeros) {
    const Value texels = generated_texels(*data.generator, texture, format);
    texture.write(request.flip ? flipped(texels, options) : texels);
  }
  texture.generate_levels();
  return texture;
}

}  // namespace

ImageRequest ImageRequest::parse(const std::string& text, const std::string& name) {
  const auto [data, options] = split_options(text);
  ImageRequest request{data};
  for (const std::string& option : options) {
    try {
      apply_option(request, option);
    } catch (const Error& error) {
      bad_request("{} cannot take the option \"{}\": {}", name, option, error.what());
    }
  }
  return request;
}

Texture make_texture(const Runtime& runtime, const ImageRequest& request, const ImageType& type,
                     const std::string& name) {
  Data data = read_data(request.data, name, nullptr);
  try {
    return texture_from(runtime, request, type, std::move(data));
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{} cannot be {:.60}: {}", name, request.data, error.what()));
  }
}

std::optional<Sampler> requested_sampler(const Runtime& runtime, const Texture& texture, const ImageRequest& request,
                                         const Binding& binding, const std::string& name) {
  if (!request.has_sampler_options) return std::nullopt;
  if (binding.kind != BindingKind::combined_image_sampler) {
    bad_request("{} has no sampler of its own, so it takes only the options flip, format and mips", name);
  }
  SamplerOptions options = request.sampler;
  const FormatInfo format = format_info(texture.options().format);
  if (!request.has_filter && (format.kind != ScalarKind::floating || format.depth)) {
    options.mag_filter = options.min_filter = options.mip_filter = Filter::nearest;
  }
  if (binding.image->depth && !options.compare) options.compare = Compare::less_equal;
  return runtime.sampler(options);
}

Shape texel_shape(const Texture& texture) {
  const TextureOptions options = texture.options();
  Shape shape{options.width};
  if (options.dimension != ImageDimension::one) shape.insert(shape.begin(), options.height);
  if (options.dimension == ImageDimension::three) shape.insert(shape.begin(), options.depth);
  if (options.layers != 1) shape.insert(shape.begin(), options.layers);
  return shape;
}

Value read_texels(const Texture& texture) {
  const FormatInfo format = format_info(texture.options().format);
  Shape shape = texel_shape(texture);
  if (format.channels != 1) shape.push_back(format.channels);
  const Value flat = texture.read_value();
  const ScalarType type{innermost(*flat.layout()).scalar.kind, format.texel_bytes == 8 * format.channels ? 64U : 32U};
  return reshaped(flat.packed(array_layout(scalar_layout(type), 0, type.bits / 8)), shape);
}

}  // namespace spry::cli
