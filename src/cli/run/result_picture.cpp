#include "cli/run/result_picture.hpp"

#include <algorithm>
#include <cmath>

#include "cli/console.hpp"
#include "cli/data/words.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli {
namespace {

float to_srgb(float linear) {
  return linear <= 0.0031308F ? 12.92F * linear : 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F;
}

/// Layers and slices go one below the other. In a buffer, a last dimension of up to four numbers is the channels.
Picture blank_picture(const Result& result, const Layout& layout, const std::string& name, const std::string& file) {
  Shape shape = result.shape;
  require_picture_shape(shape, name, file);
  std::uint64_t channels = number_count(layout) / std::max<std::uint64_t>(product(shape), 1);
  if (!result.texture && shape.size() == 3 && channels == 1 && shape[2] <= 4) {
    channels = shape[2];
    shape.pop_back();
  }
  const std::uint64_t height = product(std::span(shape).first(shape.size() - 1));
  if (channels > 4 || !is_number(innermost(layout)) || (height | shape.back()) >> 32 != 0) {
    bad_request("{} cannot be saved as {}, because a pixel is one to four numbers", name, file);
  }
  return {static_cast<std::uint32_t>(shape.back()), static_cast<std::uint32_t>(height),
          static_cast<std::uint32_t>(channels), 0xFF};
}

/// Red is the low byte. Where no pixel has an alpha, the colours are opaque.
Picture with_packed_colours(Picture picture, const std::vector<double>& words, bool has_alpha) {
  has_alpha |= std::ranges::any_of(words, [](double word) { return word < 0 || word >= 0x1p24; });
  picture.channels = has_alpha ? 4 : 3;
  picture.samples.reserve(words.size() * picture.channels);
  for (const double word : words) {
    for (std::uint32_t channel = 0; channel < picture.channels; ++channel) {
      picture.samples.push_back(static_cast<float>(static_cast<std::int64_t>(word) >> (8 * channel) & 0xFF) / 0xFF);
    }
  }
  return picture;
}

/// Then integers are taken for codes out of 255, which would look black and transparent among 16-bit ones.
bool comes_from_8_bits(const PictureHints& hints) { return hints.any_is_picture && !hints.any_has_16_bits; }

/// Values up to 65535 are more often grey codes than colours without blue, unless colours were given. Beside a 16-bit
/// grey picture, larger ones may be codes that overflowed, unless all are opaque colours.
bool looks_like_colours(double least, double most, const PictureHints& hints) {
  if (hints.packing == Packing::none && hints.any_has_16_bits) return least >= 0xFF000000;
  return most > (hints.packing != Packing::none && !hints.any_has_16_bits ? 0xFF : 0xFFFF);
}

/// A float is clamped, as in a normalised target. That is said where it changes a code.
void warn_of_clamping(const Picture& picture, const std::string& name, const std::string& file) {
  const float margin = 0.5F / static_cast<float>(picture.largest_code);
  const auto is_clamped = [&](float sample) { return !(sample >= -margin && sample <= 1 + margin); };
  if (const auto count = std::ranges::count_if(picture.samples, is_clamped)) {
    print_message(fmt::format(
        "warning: {} of the samples of {} are clamped to the range from 0 to 1 in {}; save it as .npy to keep them, or "
        "add \",bits={}\" to the file's name if that is meant\n",
        count, name, file, picture.largest_code > 0xFF && extension_of(file) == ".png" ? 16 : 8));
  }
}

/// Whether the result's type, or what it was made from, has more than a byte's worth in each sample.
bool has_16_bits(const Result& result, ScalarType type, const PictureHints& hints) {
  if (result.texture) {
    const FormatInfo format = format_info(result.texture->options().format);
    if (format.texel_bytes == format.channels) return false;
    if (format.name.ends_with("16unorm") || format.name.ends_with("16uint")) return true;
  }
  if (type.bits == 8) return false;
  if (type.kind == ScalarKind::floating) return hints.any_has_16_bits;
  return hints.own_has_16_bits || (type.bits == 16 && !comes_from_8_bits(hints));
}

}  // namespace

SaveRequest SaveRequest::parse(const std::string& text) {
  const auto [file, options] = split_options(text);
  if (file.empty()) return {text};
  SaveRequest request{file};
  for (const std::string& option : options) {
    if (!is_picture_extension(extension_of(file)) ||
        (option != "packed" && option != "bits=8" && option != "bits=16")) {
      bad_request("{} cannot take the option \"{}\"; a picture's are bits=8, bits=16 and packed", file, option);
    }
    request.packed |= option == "packed";
    if (option != "packed") request.bits = option == "bits=8" ? 8 : 16;
  }
  if (request.bits == 16 && (request.packed || extension_of(file) != ".png")) {
    bad_request("{} cannot take bits=16, which is for a PNG that is not packed", file);
  }
  return request;
}

void require_picture_shape(const Shape& shape, const std::string& name, const std::string& file) {
  if (shape.size() == 2 || shape.size() == 3) return;
  bad_request("{0} cannot be saved as {1}, because it has no width and height; give it as in {0}=zeros:640x480", name,
              file);
}

Picture picture_of(const Result& result, const PictureHints& hints, const std::string& name,
                   const SaveRequest& request) {
  const std::string& file = request.file;
  const Value numbers = result.plain();
  Picture picture = blank_picture(result, *numbers.layout(), name, file);
  const ScalarType type = innermost(*numbers.layout()).scalar;
  const bool hdr = extension_of(file) == ".hdr";
  const bool integers = type.kind != ScalarKind::floating;
  const auto values = numbers.as<std::vector<double>>();
  if (values.empty()) return picture;
  const auto [least, most] = std::ranges::minmax(values);

  const bool is_word = integers && type.bits == 32 && picture.channels == 1;
  if (request.packed && !is_word)
    bad_request("{} cannot be saved packed, which takes one 32-bit integer a pixel", name);
  const bool looks_packed = is_word && !result.texture && type.kind == ScalarKind::unsigned_integer &&
                            (hdr ? most >= 0x1p24 : looks_like_colours(least, most, hints));
  if (request.packed || (looks_packed && request.bits == 0)) {
    return with_packed_colours(picture, values, hints.packing == Packing::transparent_colours);
  }

  const bool grows = integers && most > 0xFF && extension_of(file) == ".png" && !comes_from_8_bits(hints);
  if (request.bits != 0 ? request.bits == 16 : grows || has_16_bits(result, type, hints)) picture.largest_code = 0xFFFF;
  if (integers && request.bits == 0 && (least < 0 || (most > picture.largest_code && !hdr))) {
    bad_request(
        R"({} holds {}, which {} cannot; save it as .npy, or add ",bits=8" or ",bits=16" to the file's name to clamp it to those{})",
        name, least < 0 ? least : most, file, is_word ? R"(, or ",packed" for colours)" : "");
  }
  const bool red_green = picture.channels == 2;
  const bool srgb = result.texture && result.texture->options().format.ends_with("-srgb") && !hdr;
  const double scale = integers && !hdr ? picture.largest_code : 1;
  picture.samples.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_alpha = i % picture.channels == 3;
    const float sample = is_alpha && hints.is_opaque ? 1 : static_cast<float>(values[i] / scale);
    picture.samples.push_back(srgb && !is_alpha ? to_srgb(sample) : sample);
    if (red_green && i % 2 == 1) picture.samples.push_back(0);
  }
  if (red_green) picture.channels = 3;
  if (!hdr && request.bits == 0) warn_of_clamping(picture, name, file);
  return picture;
}

}  // namespace spry::cli
