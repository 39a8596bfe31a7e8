// AmberScript's types, buffers, images and samplers.
#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

#include "amber/parse/amber_parser.hpp"
#include "amber/parse/common.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace spry::amber {
namespace {

using enum ScalarKind;

constexpr std::uint64_t largest_data_file = 1 << 30;

constexpr Keyword<ScalarType> scalars[] = {
    {"int8", {signed_integer, 8}},      {"int16", {signed_integer, 16}},    {"int32", {signed_integer, 32}},
    {"int64", {signed_integer, 64}},    {"uint8", {unsigned_integer, 8}},   {"uint16", {unsigned_integer, 16}},
    {"uint32", {unsigned_integer, 32}}, {"uint64", {unsigned_integer, 64}}, {"float16", {floating, 16}},
    {"float", {floating, 32}},          {"double", {floating, 64}},
};

constexpr Keyword<Filter> filters[] = {{"nearest", Filter::nearest}, {"linear", Filter::linear}};

// Amber's manual and its parser spell the last mode differently.
constexpr Keyword<AddressMode> address_modes[] = {
    {"repeat", AddressMode::repeat},
    {"mirrored_repeat", AddressMode::mirror_repeat},
    {"clamp_to_edge", AddressMode::clamp},
    {"clamp_to_border", AddressMode::border},
    {"mirrored_clamp_to_edge", AddressMode::mirror_clamp},
    {"mirror_clamp_to_edge", AddressMode::mirror_clamp},
};

constexpr Keyword<BorderColor> border_colors[] = {
    {"float_transparent_black", BorderColor::transparent_black},
    {"int_transparent_black", BorderColor::transparent_black},
    {"float_opaque_black", BorderColor::opaque_black},
    {"int_opaque_black", BorderColor::opaque_black},
    {"float_opaque_white", BorderColor::opaque_white},
    {"int_opaque_white", BorderColor::opaque_white},
};

/// From `uint8`, `vec3<float>` or `mat2x4<double>[]`.
std::optional<Shape> shape_named(std::string_view name) {
  Shape shape{.array = name.ends_with("[]")};
  if (shape.array) name.remove_suffix(2);
  if (const std::size_t open = name.find('<'); open != std::string_view::npos && name.ends_with('>')) {
    const bool matrix = open == 6 && name.starts_with("mat") && name[4] == 'x';
    if (!matrix && !(open == 4 && name.starts_with("vec"))) return std::nullopt;
    shape.rows = name[open - 1] - '0';
    shape.columns = matrix ? name[3] - '0' : 1;
    if (shape.rows < 2 || shape.rows > 4 || shape.columns < (matrix ? 2U : 1U) || shape.columns > 4)
      return std::nullopt;
    name = name.substr(open + 1, name.size() - open - 2);
  }
  const auto* found = std::ranges::find(scalars, name, &Keyword<ScalarType>::first);
  if (found == std::end(scalars)) return std::nullopt;
  shape.scalar = found->second;
  return shape;
}

DataType type_named(AmberParser& parser, const std::string& name, Packing packing, std::uint32_t matrix_stride = 0);

const DataType& lay_out_struct(AmberParser& parser, StructDeclaration& declaration, Packing packing) {
  if (const auto known = declaration.types.find(packing); known != declaration.types.end()) return known->second;
  DataType structure{.name = declaration.name};
  for (const StructDeclaration::Member& member : declaration.members) {
    DataType type = type_named(parser, member.type, packing, member.matrix_stride);
    if (member.array_stride != 0) type.size = std::max(member.array_stride, type.fields.back().end());
    add_member(structure, type, member.offset);
  }
  end_struct(structure, packing, declaration.stride);
  return declaration.types[packing] = std::move(structure);
}

DataType type_named(AmberParser& parser, const std::string& name, Packing packing, std::uint32_t matrix_stride) {
  const std::optional<Shape> shape = shape_named(name);
  if (matrix_stride != 0 && (!shape || shape->columns == 1)) bad_program("only a matrix has a MATRIX_STRIDE");
  if (shape) return lay_out(name, *shape, packing, matrix_stride);
  if (std::optional<DataType> type = format_type(name)) return std::move(*type);
  if (const auto index = parser.structs.find(name)) return lay_out_struct(parser, parser.declarations[*index], packing);
  bad_program("\"{}\" is not a type such as uint32, vec4<float>, R8G8B8A8_UNORM or an earlier STRUCT", name);
}

DataType read_type(AmberParser& parser) {
  const std::string name = parser.reader.word("a type");
  if (parser.reader.accept("STD140")) return type_named(parser, name, Packing::std140);
  parser.reader.accept("STD430");
  return type_named(parser, name, Packing::std430);
}

/// Stores the numbers that `reader` has for as long as `more` says.
template <class More>
void read_data(Reader& reader, Buffer& buffer, MemoryBudget& budget, More more) {
  const DataType& type = buffer.type;
  buffer.bytes.clear();
  std::size_t count = 0;
  for (; more(); ++count) {
    budget.resize(buffer, count / type.fields.size() + 1);
    type.field(count).store(reader.number_for(type.field(count)), &buffer.bytes[type.element_offset(count)]);
  }
  if (count % type.fields.size() != 0) {
    bad_program("{} has {} numbers, but each {} takes {}", buffer.name, count, type.name, type.fields.size());
  }
}

void read_data_block(AmberParser& parser, Buffer& buffer) {
  read_data(parser.reader, buffer, parser.budget, [&] { return parser.reader.more_in_block("DATA"); });
}

void read_text_file(AmberParser& parser, Buffer& buffer) {
  const std::filesystem::path path = parser.read_path();
  const std::string text = decode_text(parser.surroundings.read_file(path, largest_data_file), path.string());
  Reader reader(text);
  try {
    read_data(reader, buffer, parser.budget, [&] { return !reader.at_end() || reader.next_statement(); });
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("in line {} of {}: {}", reader.line(), path.string(), error.what()));
  }
}

void read_binary_file(AmberParser& parser, Buffer& buffer) {
  const std::filesystem::path path = parser.read_path();
  const std::string bytes = parser.surroundings.read_file(path, largest_data_file);
  if (bytes.size() % buffer.type.stride != 0) {
    bad_program("{} has {} bytes, but each {} takes {}", path.string(), bytes.size(), buffer.type.name,
                buffer.type.stride);
  }
  parser.budget.resize(buffer, bytes.size() / buffer.type.stride);
  std::ranges::copy(std::as_bytes(std::span(bytes)), buffer.bytes.begin());
}

/// The file's own size replaces the buffer's.
void read_data_file(AmberParser& parser, Buffer& buffer) {
  if (parser.reader.accept("TEXT")) return read_text_file(parser, buffer);
  if (parser.reader.accept("BINARY")) return read_binary_file(parser, buffer);
  parser.reader.accept("PNG");
  if (!parser.surroundings.read_picture) unsupported("pictures cannot be read here");
  if (buffer.type.stride != 4) bad_program("a PNG has four bytes a pixel, so it cannot fill {}", buffer.type.name);
  Pixels pixels = parser.surroundings.read_picture(parser.read_path());
  buffer.bytes = std::move(pixels.rgba);
  parser.budget.size_image(buffer, {pixels.width, pixels.height, 1});
}

void read_fill(Reader& reader, Buffer& buffer) {
  reader.refuse_hexadecimal();
  const DataType& type = buffer.type;
  const auto integer = std::ranges::find(type.fields, false, &Field::is_float);
  const Number number = reader.integral_for(integer != type.fields.end() ? *integer : type.fields[0]);
  std::vector<std::byte>& bytes = buffer.bytes;
  if (bytes.empty()) return;
  for (const Field& field : type.fields) field.store(number, bytes.data());
  for (std::size_t done = type.stride; done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
  }
}

void read_series(Reader& reader, Buffer& buffer) {
  if (buffer.type.fields.size() != 1) bad_program("SERIES_FROM needs a scalar type, not {}", buffer.type.name);
  const Field& field = buffer.type.fields[0];
  reader.refuse_hexadecimal();
  Number number = reader.integral_for(field);
  reader.expect("INC_BY");
  reader.refuse_hexadecimal();
  const Number step = reader.integral_for(field);
  for (std::size_t start = 0; start < buffer.bytes.size(); start += buffer.type.stride) {
    field.store(number, &buffer.bytes[start]);
    number = {number.real + step.real, number.integer.value_or(0) + step.integer.value_or(0)};
  }
}

bool accept_fill_or_series(Reader& reader, Buffer& buffer) {
  const bool fills = reader.accept("FILL");
  if (!fills && !reader.accept("SERIES_FROM")) return false;
  (fills ? read_fill : read_series)(reader, buffer);
  return true;
}

/// Without an initialiser it stays zeroed.
void read_image_initialiser(AmberParser& parser, Buffer& buffer) {
  Reader& reader = parser.reader;
  if (reader.at_end() || accept_fill_or_series(reader, buffer)) return;
  if (!reader.accept("DATA")) reader.refuse("DATA, FILL or SERIES_FROM");
  const std::uint64_t declared = buffer.elements();
  read_data_block(parser, buffer);
  if (buffer.elements() == declared) return;
  bad_program("{} is declared with {} elements, but its DATA has {}", buffer.name, declared, buffer.elements());
}

bool accept_levels_or_samples(Reader& reader, Buffer& buffer) {
  constexpr std::uint32_t most_levels = 17;
  constexpr std::uint32_t most_samples = 64;
  if (reader.accept("MIP_LEVELS")) {
    buffer.levels = reader.count("a count of levels", 1, most_levels);
    return true;
  }
  if (!reader.accept("SAMPLES")) return false;
  buffer.samples = reader.count("a count of samples", 1, most_samples);
  if (!std::has_single_bit(buffer.samples)) bad_program("the count of samples must be a power of two");
  return true;
}

void read_typed_buffer(AmberParser& parser, Buffer& buffer) {
  Reader& reader = parser.reader;
  buffer.type = read_type(parser);
  if (reader.accept("DATA")) return read_data_block(parser, buffer);
  if (reader.accept("SIZE")) {
    parser.budget.resize(buffer, reader.count("a size"));
    if (reader.accept("FILE")) return read_data_file(parser, buffer);
    if (!accept_fill_or_series(reader, buffer)) reader.refuse("FILL, SERIES_FROM or FILE");
  } else if (reader.accept("WIDTH")) {
    const std::uint32_t width = reader.count("a width", 1);
    reader.expect("HEIGHT");
    parser.budget.size_image(buffer, {width, reader.count("a height", 1), 1});
    if (!reader.at_end() && !accept_fill_or_series(reader, buffer)) reader.refuse("FILL or SERIES_FROM");
  } else {
    reader.refuse("DATA, SIZE or WIDTH");
  }
}

StructDeclaration::Member read_member(Reader& reader, std::set<std::string>& names) {
  StructDeclaration::Member member{.type = reader.word("a type")};
  if (const std::string name = reader.word("a member's name"); !names.insert(name).second) {
    bad_program("there is already a member \"{}\"", name);
  }
  while (!reader.at_end()) {
    if (reader.accept("OFFSET")) {
      member.offset = reader.count("an offset");
    } else if (reader.accept("MATRIX_STRIDE")) {
      member.matrix_stride = reader.count("a stride", 1);
    } else if (reader.accept("ARRAY_STRIDE")) {
      if (!member.type.ends_with("[]")) bad_program("only an array has an ARRAY_STRIDE");
      member.array_stride = reader.count("a stride", 1);
    } else {
      reader.refuse("OFFSET, ARRAY_STRIDE or MATRIX_STRIDE");
    }
  }
  return member;
}

}  // namespace

void read_buffer(AmberParser& parser) {
  Reader& reader = parser.reader;
  Buffer buffer{.name = parser.buffers.declare(reader, parser.script.buffers.size())};
  if (reader.accept("DATA_TYPE")) {
    read_typed_buffer(parser, buffer);
  } else if (reader.accept("FORMAT")) {
    buffer.type = read_format(reader);
    while (!reader.at_end()) {
      if (accept_levels_or_samples(reader, buffer)) continue;
      if (!reader.accept("FILE")) reader.refuse("MIP_LEVELS, SAMPLES or FILE");
      read_data_file(parser, buffer);
    }
  } else {
    reader.refuse("DATA_TYPE or FORMAT");
  }
  parser.script.buffers.push_back(std::move(buffer));
}

void read_image(AmberParser& parser) {
  constexpr std::array<std::string_view, 3> sides{"WIDTH", "HEIGHT", "DEPTH"};
  Reader& reader = parser.reader;
  Buffer buffer{.name = parser.buffers.declare(reader, parser.script.buffers.size())};
  std::array<std::uint32_t, 3> size{};
  std::size_t dimensions = 1;
  while (true) {
    if (const auto* side = std::ranges::find(sides, reader.peek()); side != sides.end()) {
      reader.expect(*side);
      size[side - sides.begin()] = reader.count("a size", 1);
    } else if (reader.peek().starts_with("DIM_")) {
      constexpr Keyword<ImageDimension> kinds[] = {
          {"DIM_1D", ImageDimension::one}, {"DIM_2D", ImageDimension::two}, {"DIM_3D", ImageDimension::three}};
      buffer.dimension = reader.choice(kinds);
      dimensions = static_cast<std::size_t>(*buffer.dimension) + 1;
    } else if (reader.accept("DATA_TYPE")) {
      buffer.type = type_named(parser, reader.word("a type"), Packing::std430);
    } else if (reader.accept("FORMAT")) {
      buffer.type = read_format(reader);
    } else if (!accept_levels_or_samples(reader, buffer)) {
      break;
    }
  }
  if (buffer.type.fields.empty()) reader.refuse("FORMAT or DATA_TYPE");
  for (std::size_t i = 0; i < size.size(); ++i) {
    if (size[i] == 0 && i < dimensions) reader.refuse(sides[i]);
    size[i] = std::max(size[i], 1U);
  }
  parser.budget.size_image(buffer, size);
  read_image_initialiser(parser, buffer);
  parser.script.buffers.push_back(std::move(buffer));
}

void read_struct(AmberParser& parser) {
  constexpr std::size_t most_structs = 1000;  // Which bounds their nesting.
  Reader& reader = parser.reader;
  if (parser.declarations.size() == most_structs) bad_request("a script may have at most {} structs", most_structs);
  StructDeclaration declaration{.name = parser.structs.declare(reader, parser.declarations.size())};
  if (reader.accept("STRIDE")) declaration.stride = reader.count("a stride", 1);
  std::set<std::string> names;
  while (reader.next_in_block("STRUCT")) {
    const StructDeclaration::Member& member = declaration.members.emplace_back(read_member(reader, names));
    if (member.type == declaration.name) bad_program("{} cannot hold itself", member.type);
    type_named(parser, member.type, Packing::std430, member.matrix_stride);
  }
  lay_out_struct(parser, parser.declarations.emplace_back(std::move(declaration)), Packing::std430);
}

void read_sampler(AmberParser& parser) {
  struct Draft {
    SamplerOptions options{.mag_filter = Filter::nearest,
                           .min_filter = Filter::nearest,
                           .mip_filter = Filter::nearest,
                           .address_u = AddressMode::repeat,
                           .address_v = AddressMode::repeat,
                           .address_w = AddressMode::repeat,
                           .max_level = 1,
                           .compare = Compare::never};
    bool compares = false;
  };
  constexpr Keyword<void (*)(AmberParser&, Draft&)> settings[] = {
      {"MAG_FILTER", [](auto& from, auto& to) { to.options.mag_filter = from.reader.choice(filters); }},
      {"MIN_FILTER", [](auto& from, auto& to) { to.options.min_filter = from.reader.choice(filters); }},
      {"ADDRESS_MODE_U", [](auto& from, auto& to) { to.options.address_u = from.reader.choice(address_modes); }},
      {"ADDRESS_MODE_V", [](auto& from, auto& to) { to.options.address_v = from.reader.choice(address_modes); }},
      {"ADDRESS_MODE_W", [](auto& from, auto& to) { to.options.address_w = from.reader.choice(address_modes); }},
      {"BORDER_COLOR", [](auto& from, auto& to) { to.options.border = from.reader.choice(border_colors); }},
      {"MIN_LOD", [](auto& from, auto& to) { to.options.min_level = from.reader.with_point("a level"); }},
      {"MAX_LOD", [](auto& from, auto& to) { to.options.max_level = from.reader.with_point("a level"); }},
      {"NORMALIZED_COORDS", [](auto&, auto& to) { to.options.normalized_coordinates = true; }},
      {"UNNORMALIZED_COORDS", [](auto&, auto& to) { to.options.normalized_coordinates = false; }},
      {"COMPARE", [](auto& from, auto& to) { to.compares = from.read_switch(); }},
      {"COMPARE_OP", [](auto& from, auto& to) { to.options.compare = read_compare(from.reader); }},
  };
  parser.samplers.declare(parser.reader, parser.script.samplers.size());
  Draft draft;
  while (!parser.reader.at_end()) parser.reader.choice(settings)(parser, draft);
  SamplerOptions& options = draft.options;
  if (!draft.compares) options.compare.reset();
  if (!options.normalized_coordinates) options.min_level = options.max_level = 0;
  if (options.max_level < options.min_level) bad_program("MAX_LOD is less than MIN_LOD");
  parser.script.samplers.push_back(options);
}

}  // namespace spry::amber
