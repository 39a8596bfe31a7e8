#include "cli/data/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>

#include "cli/data/csv.hpp"
#include "cli/data/npy.hpp"
#include "cli/data/value_file.hpp"
#include "cli/data/words.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/half.hpp"
#include "support/small_float.hpp"
#include "support/text.hpp"

namespace spry::cli {
namespace {

constexpr std::uint64_t any_count = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t largest_text_file = std::uint64_t{1} << 30;

bool is_table_extension(std::string_view extension) {
  return extension == ".csv" || extension == ".tsv" || extension == ".txt";
}

std::string read_text(const std::string& file) { return decode_text(read_value_file(file, largest_text_file), file); }

/// Floats take as many random bits as they can hold, so none rounds up to one.
void store_random(ScalarType type, std::uint64_t bits, std::byte* target) {
  const auto store = [&](auto number) { std::memcpy(target, &number, sizeof number); };
  if (type.kind == ScalarKind::boolean) bits >>= 63;
  if (type.kind != ScalarKind::floating) {
    std::memcpy(target, &bits, type.bits / 8);
  } else if (type.encoding != FloatEncoding::ieee) {
    const int digits =
        static_cast<int>(small_float(type.encoding).fraction_bits) + (type.encoding == FloatEncoding::mxint8 ? 0 : 1);
    const double number = std::ldexp(static_cast<double>(bits >> (64 - digits)), -digits);
    const std::uint32_t code = *to_small_float(type.encoding, number);
    std::memcpy(target, &code, type.bits / 8);
  } else if (type.bits == 64) {
    store(static_cast<double>(bits >> 11) * 0x1p-53);
  } else if (type.bits == 32) {
    store(static_cast<float>(bits >> 40) * 0x1p-24F);
  } else {
    store(to_half(static_cast<double>(bits >> 53) * 0x1p-11));
  }
}

Value random_elements(const Layout& element, std::uint64_t count, std::uint64_t seed) {
  const LayoutPtr tight = tight_layout(std::make_shared<Layout>(element));
  std::vector<std::pair<ScalarType, std::uint64_t>> numbers;
  for_each_number(*tight, [&](ScalarType type, std::uint64_t offset) { numbers.emplace_back(type, offset); });
  const LayoutPtr layout = shaped_layout(tight, Shape{count});
  const auto bytes = std::make_shared<std::vector<std::byte>>(layout->size);
  std::mt19937_64 random(seed);  // The standard fixes its numbers, so they are the same everywhere.
  for (std::uint64_t i = 0; i < count; ++i) {
    for (const auto& [type, offset] : numbers) store_random(type, random(), &(*bytes)[i * tight->size + offset]);
  }
  return Value::from_layout(layout, *bytes, bytes);
}

template <class Number>
Value counting(std::uint64_t count) {
  std::vector<Number> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// A structured array's fields go by name where they have just the members' names. Else they go in order, which
/// no name may contradict.
Value in_member_order(const Value& array, const Layout* element, const std::string& file) {
  const LayoutPtr layout = array.layout();
  const Layout& record = innermost(*layout);
  if (element == nullptr || record.members.empty() || record.members.size() != element->members.size()) return array;
  auto ordered = std::make_shared<Layout>(record);
  std::optional<std::string> absent;
  std::string moved;
  for (std::size_t i = 0; i < record.members.size(); ++i) {
    const std::string& name = element->members[i].name;
    if (name.empty() || std::ranges::count(record.members, name, &Member::name) != 1) {
      absent = name;
      continue;
    }
    ordered->members[i] = *std::ranges::find(record.members, name, &Member::name);
    if (record.members[i].name != name) moved = name;
  }
  if (moved.empty()) return array;
  if (absent) {
    bad_request(R"({} has no field "{}", and has "{}" in another place than {} has; rename or reorder its fields)",
                file, *absent, moved, element->type);
  }
  const std::function<LayoutPtr(const Layout&)> rebuilt = [&](const Layout& level) -> LayoutPtr {
    return level.element ? array_layout(rebuilt(*level.element), level.length, level.stride) : ordered;
  };
  return Value::from_layout(rebuilt(*layout), array.bytes(), std::make_shared<Value>(array));
}

TableOptions table_options(const std::vector<std::string>& words, const std::string& file) {
  TableOptions options;
  for (const std::string& word : words) {
    try {
      if (!is_table_extension(extension_of(file))) bad_request("it is not a table");
      options.apply(word);
    } catch (const Error& error) {
      bad_request("{} cannot take the option \"{}\": {}", file, word, error.what());
    }
  }
  return options;
}

Data read_data_file(const std::string& text, const std::string& name, const Layout* element) {
  const auto [file, words] = split_options(text);
  const TableOptions options = table_options(words, file);
  const std::string extension = extension_of(file);
  Data data{.file = file};
  if (extension == ".npy") {
    data.value = in_member_order(read_npy(read_value_file(file), file), element, file);
  } else if (extension == ".json") {
    data.value = read_json(read_text(file), file);
  } else if (is_table_extension(extension)) {
    data.value =
        read_csv(read_value_file(file, largest_text_file), file, {name.substr(name.rfind('.') + 1), element}, options);
  } else if (is_picture_extension(extension)) {
    data.picture = read_picture(read_value_file(file), file);
  } else {
    const std::string bytes = read_value_file(file);
    data.value = raw_bytes(std::as_bytes(std::span(bytes)));
  }
  return data;
}

[[noreturn]] void refuse_text(const std::string& text, const std::string& name) {
  if (std::error_code ignored; std::filesystem::exists(text, ignored)) {
    bad_request("cannot tell what {} holds; its name must end in .npy, .csv, .json, .bin, .png, .jpg or .hdr", text);
  }
  const std::vector<std::string> words{"zeros", "range", "random"};
  const std::string word = text.substr(0, text.find(':'));
  std::string advice = "a value is JSON, zeros:N, range:N, random:N, or a .npy, .csv, .json, .bin or picture file";
  if (text.find(',') != std::string::npos && parse_number(text.substr(0, text.find(',')))) {
    advice = fmt::format("write a list as '{}=[{:.200}]', and decimals with a point", name, text);
  } else if (const std::string nearest = nearest_word(word, words); word != text && !nearest.empty()) {
    advice = fmt::format("did you mean {}{}?", nearest, text.substr(word.size()));
  }
  bad_request("{} cannot be \"{:.200}\"; {}", name, text, advice);
}

Packing packing_for(const Picture& picture, const Layout& element) {
  if (number_count(element) != 1 || picture.channels < 3 ||
      innermost(element).scalar != ScalarType{ScalarKind::unsigned_integer, 32}) {
    return Packing::none;
  }
  for (std::size_t alpha = 3; picture.channels == 4 && alpha < picture.samples.size(); alpha += 4) {
    if (picture.samples[alpha] != 0) return Packing::colours;
  }
  return picture.channels == 4 ? Packing::transparent_colours : Packing::colours;
}

/// One element for each pixel. Floats get samples from 0 to 1 and integers the stored codes, except that a lone 32-bit
/// uint gets a colour as `packUnorm4x8` makes it.
Value pixels_for(const Picture& picture, const Layout& element, const std::string& name) {
  const std::uint64_t channels = number_count(element);
  if (!is_number(innermost(element)) || channels > 4) {
    bad_request("{} cannot take a picture, because each element is {}, not one to four numbers", name, element.type);
  }
  const ScalarType type = innermost(element).scalar;
  const bool packed = packing_for(picture, element) != Packing::none;
  if (type.kind != ScalarKind::floating && (packed || type.bits == 8) && picture.needs_16_bits()) {
    bad_request("{} holds 8 bits a channel in each {}, and the picture has 16; save it with 8, or declare a wider type",
                name, element.type);
  }
  std::vector<float> samples = picture.as_channels(packed ? 4 : channels);
  // An HDR picture has no codes, so integers take only samples that are whole.
  if (type.kind == ScalarKind::floating || (picture.largest_code == 0 && !packed)) return samples;
  const auto scale = static_cast<float>(packed || type.bits == 8 ? 0xFF : std::max(picture.largest_code, 1U));
  for (float& sample : samples) sample = std::round(sample * scale);
  if (!packed) return samples;
  std::vector<std::uint32_t> colours(samples.size() / 4);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    colours[i / 4] |= static_cast<std::uint32_t>(std::min(samples[i], 255.0F)) << (8 * (i % 4));
  }
  return colours;
}

/// The longest start of the given shape that counts the array's elements.
Shape element_shape(const Value& given, std::uint64_t length) {
  Shape shape = given.layout() ? shape_of(*given.layout()) : Shape{};
  while (!shape.empty() && product(shape) != length) shape.pop_back();
  return shape.empty() ? Shape{length} : shape;
}

/// Before anything is generated, which could take all memory.
void require_room(const Generator& generator, const Layout& layout, std::uint64_t size_limit,
                  const std::string& assignment) {
  const Shape& shape = generator.shape;
  const Layout& array = layout.members.empty() ? layout : *layout.members.back().layout;
  const double count = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
  if (count * static_cast<double>(array.stride) > static_cast<double>(size_limit)) {
    bad_request("{} is too large: the device binds at most {} bytes", assignment, size_limit);
  }
  const bool is_unsized = layout.element && layout.length == 0;
  if (generator.kind != Generator::Kind::zeros && !is_unsized &&
      product(shape) > std::max<std::uint64_t>(layout.length, 1)) {
    bad_request("{} has too many elements for {}", assignment, layout.type);
  }
}

/// A value of a layout that holds buffer references, where it is JSON, which alone can say what they point to.
std::optional<Value> read_with_references(const std::string& text, const std::string& name, const Layout& layout,
                                          const References& references) {
  if (const auto number = parse_number(text); number && layout.pointee) {
    require_usable(to_double(*number), name, references);
  }
  if (!holds_references(layout)) return std::nullopt;
  if (extension_of(text) == ".json") return read_json(read_text(text), text, layout, references);
  if (!text.starts_with('[') && !text.starts_with('{')) return std::nullopt;
  return read_json(text, "the value of " + name, layout, references);
}

}  // namespace

std::optional<Generator> Generator::parse(const std::string& text) {
  constexpr std::array words{"zeros", "range", "random"};
  const std::vector<std::string> parts = split(text, ':');
  const auto word = std::ranges::find(words, parts[0]);
  if (word == words.end()) return std::nullopt;
  Generator generator{static_cast<Kind>(word - words.begin())};
  if (parts.size() == 1 && generator.kind == Kind::zeros) return generator;
  if (parts.size() == 1 || parts.size() > (generator.kind == Kind::random ? 3 : 2)) {
    bad_request("\"{}\" is not of the form {}:N{}", text, parts[0], generator.kind == Kind::random ? "[:SEED]" : "");
  }
  const std::vector<std::string> lengths = split(parts[1], 'x');
  if (lengths.size() > most_dimensions) bad_request("{} takes at most {} dimensions", parts[0], most_dimensions);
  for (const std::string& length : lengths) {
    generator.shape.insert(generator.shape.begin(), parse_count(length, text, 0, any_count));
  }
  if (parts.size() == 3) generator.seed = parse_count(parts[2], "the seed of " + text, 0, any_count);
  return generator;
}

Value Generator::numbers(const Layout& element) const {
  if (kind == Kind::random) return random_elements(element, product(shape), seed);
  const std::uint64_t count = product(Shape{product(shape), number_count(element)});
  return count >> 32 == 0 ? counting<std::uint32_t>(count) : counting<std::uint64_t>(count);
}

bool gives_16_bit_picture(const std::string& text) { return is_16_bit_png(split_options(text).value); }

bool names_file(const std::string& text) {
  const std::string extension = extension_of(split_options(text).value);
  return extension == ".npy" || extension == ".json" || extension == ".bin" || is_table_extension(extension) ||
         is_picture_extension(extension);
}

Data read_data(const std::string& text, const std::string& name, const Layout* element) {
  if (const auto number = parse_number(text)) return {array_of(std::span(&*number, 1), {})};
  if (names_file(text)) return read_data_file(text, name, element);
  if (const auto generator = Generator::parse(text)) return {{}, generator};
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string::npos || (text[start] != '[' && text[start] != '{')) refuse_text(text, name);
  return {read_json(text, "the value of " + name)};
}

BufferInput read_buffer_input(const std::string& text, const std::string& name, const LayoutPtr& layout,
                              std::uint64_t size_limit, const References& references) {
  if (const std::optional<Value> value = read_with_references(text, name, *layout, references)) {
    return {*value, layout->element ? Shape{value->size()} : Shape{}};
  }
  const Layout& element = layout->element ? *layout->element : *layout;
  if (layout->size > size_limit) {
    bad_request("{} takes {} bytes, but the device binds at most {}", name, layout->size, size_limit);
  }
  Data data = read_data(text, name, &element);
  Shape shape;
  if (data.generator) {
    shape = data.generator->shape;
    if (shape.empty()) return {zeros().packed(layout, name), layout->element ? Shape{layout->length} : Shape{}};
    require_room(*data.generator, *layout, size_limit, name + "=" + text);
    const bool cleared = data.generator->kind == Generator::Kind::zeros;
    if (cleared && layout->element && layout->length == 0) return {zeros(product(shape)), shape};
    data.value = cleared ? zeros(product(shape)) : data.generator->numbers(element);
  } else if (data.picture) {
    shape = {data.picture->height, data.picture->width};
    data.value = pixels_for(*data.picture, element, name);
  }
  try {
    const Value packed = data.value.packed(layout, name);
    if (!layout->element) return {packed};
    return {packed, shape.empty() ? element_shape(data.value, packed.size()) : shape,
            data.picture ? packing_for(*data.picture, element) : Packing::none};
  } catch (const Error& error) {
    if (data.file.empty()) throw;
    throw Error(error.kind(), fmt::format("{} (in {})", error.what(), data.file));
  }
}

}  // namespace spry::cli
