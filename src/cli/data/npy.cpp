#include "cli/data/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <limits>
#include <optional>

#include "cli/data/arrays.hpp"
#include "cli/data/words.hpp"
#include "support/error.hpp"

namespace spry::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr int deepest_header_nesting = 64;
constexpr std::uint32_t longest_header = 1 << 20;

/// The part of Python's syntax that headers use. A dictionary's items are its keys and values in turn.
struct Literal {
  std::string text;
  std::vector<Literal> items;
  bool is_group = false;
};

[[noreturn]] void damaged() { bad_request("its header is damaged"); }

Literal parse_literal(std::string_view& text, int depth) {
  const auto skip_separators = [&] {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\n,:"), text.size()));
    if (text.empty()) damaged();
  };
  if (depth > deepest_header_nesting) bad_request("its header is nested more than {} deep", deepest_header_nesting);
  skip_separators();
  Literal literal;
  if (const std::size_t kind = std::string_view("([{").find(text[0]); kind != std::string_view::npos) {
    literal.is_group = true;
    text.remove_prefix(1);
    for (skip_separators(); text[0] != ")]}"[kind]; skip_separators()) {
      literal.items.push_back(parse_literal(text, depth + 1));
    }
    text.remove_prefix(1);
    return literal;
  }
  const bool quoted = text[0] == '\'' || text[0] == '"';
  const std::size_t end = quoted ? text.find(text[0], 1) : text.find_first_of(" ,:)]}");
  if (end == 0 || end == std::string_view::npos) damaged();
  literal.text = quoted ? text.substr(1, end - 1) : text.substr(0, end);
  text.remove_prefix(end + (quoted ? 1 : 0));
  return literal;
}

const Literal& lookup(const Literal& dictionary, std::string_view key) {
  for (std::size_t i = 0; i + 1 < dictionary.items.size(); i += 2) {
    if (dictionary.items[i].text == key) return dictionary.items[i + 1];
  }
  damaged();
}

Shape parse_shape(const Literal& literal) {
  if (!literal.is_group) damaged();
  if (literal.items.size() > most_dimensions) bad_request("it has more than {} dimensions", most_dimensions);
  Shape shape;
  for (const Literal& length : literal.items) {
    const std::string digits = length.text.substr(0, length.text.find('L'));  // Python 2 wrote `3L`.
    shape.push_back(parse_count(digits, "its shape", 0, std::numeric_limits<std::uint64_t>::max()));
  }
  return shape;
}

/// Numbers in each element that the host cannot read as they are.
struct Repair {
  std::uint64_t offset = 0;
  std::uint64_t count = 1;
  std::uint64_t size = 0;
  bool big_endian = false;

  void apply(char* element) const {
    for (char* number = element + offset; number != element + offset + count * size; number += size) {
      if (big_endian) std::reverse(number, number + size);
      if (size <= sizeof(double)) continue;
      long double extended = 0;
      std::memcpy(&extended, number, sizeof extended);
      const auto narrowed = static_cast<double>(extended);
      std::memcpy(number, &narrowed, sizeof narrowed);
    }
  }
};

struct ElementType {
  LayoutPtr layout;  // Null for padding.
  std::uint64_t size = 0;
  std::vector<Repair> repairs;
};

ElementType parse_number_type(const std::string& text) {
  const std::size_t start = text.find_first_not_of("<>|=");
  if (start == std::string::npos) damaged();
  const char code = text[start];
  const std::size_t kind = std::string_view("biufcV").find(code);
  if (kind == std::string_view::npos) {
    bad_request("it holds {} ('{}'), not numbers",
                code == 'O'                  ? "Python objects"
                : code == 'U' || code == 'S' ? "text"
                                             : "dates or the like",
                text);
  }
  const std::uint64_t size = parse_count(text.substr(start + 1), "its type's size", 0, 1 << 30);
  if (code == 'V') return {nullptr, size};

  constexpr std::array kinds{ScalarKind::boolean, ScalarKind::signed_integer, ScalarKind::unsigned_integer,
                             ScalarKind::floating, ScalarKind::floating};
  const std::uint64_t count = code == 'c' ? 2 : 1;
  const std::uint64_t each = size / count;
  const bool floating = kinds[kind] == ScalarKind::floating;
  const bool known =
      code == 'b' ? each == 1 : each == 2 || each == 4 || each == 8 || each == (floating ? sizeof(long double) : 1);
  if (!known) bad_request("its type '{}' is not one that NumPy has on this machine", text);
  const LayoutPtr number = scalar_layout({kinds[kind], static_cast<std::uint32_t>(8 * std::min(each, sizeof(double)))});
  ElementType type{count == 1 ? number : array_layout(number, count, each), size};
  if (text[0] == '>' || each > sizeof(double)) type.repairs.push_back({0, count, each, text[0] == '>'});
  return type;
}

/// In C's order, or in Fortran's.
LayoutPtr strided_layout(const ElementType& element, const Shape& shape, bool fortran) {
  LayoutPtr layout = element.layout;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const auto faster = fortran ? std::span(shape).first(axis) : std::span(shape).subspan(axis + 1);
    layout = array_layout(layout, shape[axis], product(Shape{product(faster), element.size}));
  }
  return layout;
}

ElementType parse_type(const Literal& literal) {
  constexpr std::uint64_t most_repairs = 1 << 20;
  if (!literal.is_group) return parse_number_type(literal.text);
  auto layout = std::make_shared<Layout>(Layout{.kind = Layout::Kind::structure, .type = "record"});
  ElementType record{layout};
  for (const Literal& field : literal.items) {
    if (field.items.size() < 2) damaged();
    const ElementType type = parse_type(field.items[1]);
    const Shape shape = field.items.size() > 2 ? parse_shape(field.items[2]) : Shape{};
    if (type.layout) {
      if (product(shape) == 0) bad_request("its field '{:.60}' is empty", field.items[0].text);
      layout->members.push_back({field.items[0].text, record.size, strided_layout(type, shape, false)});
      layout->size = record.size + layout->members.back().layout->size;
    }
    for (std::uint64_t i = 0; !type.repairs.empty() && i < product(shape); ++i) {
      if (record.repairs.size() > most_repairs) bad_request("its records are too large; save it in native byte order");
      for (Repair repair : type.repairs) {
        repair.offset += record.size + i * type.size;
        record.repairs.push_back(repair);
      }
    }
    record.size += product(Shape{product(shape), type.size});
  }
  if (layout->members.empty()) record.layout = nullptr;
  return record;
}

Value parse_npy(std::string bytes) {
  if (bytes.starts_with("PK")) bad_request("it is an .npz archive; save the one array with numpy.save");
  constexpr std::size_t shortest = 12;
  if (!bytes.starts_with(magic) || bytes.size() < shortest) bad_request("it is not a NumPy array file");
  const int version = static_cast<unsigned char>(bytes[magic.size()]);
  if (version < 1 || version > 3) bad_request("its version {} is unknown", version);
  const std::size_t length_at = magic.size() + 2;
  const std::size_t length_size = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[length_at], length_size);
  const std::size_t start = length_at + length_size + length;
  if (length > longest_header) bad_request("its header is larger than the limit of {} MiB", longest_header >> 20);
  if (start > bytes.size()) bad_request("it is cut short in its header");

  std::string_view text = std::string_view(bytes).substr(length_at + length_size, length);
  const Literal header = parse_literal(text, 0);
  const ElementType type = parse_type(lookup(header, "descr"));
  if (!type.layout) bad_request("it holds untyped bytes, not numbers");
  const Shape shape = parse_shape(lookup(header, "shape"));
  const std::uint64_t count = product(shape);
  if (count > (bytes.size() - start) / type.size) {
    bad_request("it is cut short: its shape ({}) needs {} elements, and it has {}", fmt::join(shape, ", "), count,
                (bytes.size() - start) / type.size);
  }
  for (const Repair& repair : type.repairs) {
    for (std::uint64_t i = 0; i < count; ++i) repair.apply(&bytes[start + i * type.size]);
  }
  const bool fortran = lookup(header, "fortran_order").text == "True";
  const LayoutPtr layout = strided_layout(type, count == 0 ? Shape{0} : shape, fortran);
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return Value::from_layout(layout, std::as_bytes(std::span(*owner)).subspan(start), owner);
}

std::string tuple_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

/// Of a tight layout that is not an array.
std::string type_text(const Layout& layout) {
  if (is_number(layout)) {
    const auto [kind, bits, encoding] = layout.scalar;
    const char code = kind == ScalarKind::floating ? 'f' : kind == ScalarKind::signed_integer ? 'i' : 'u';
    return fmt::format("'{}{}{}'", bits == 8 ? '|' : '<', code, bits / 8);
  }
  std::vector<std::string> fields;
  std::vector<std::string> names;
  for (const Member& member : layout.members) {
    const bool plain =
        std::ranges::all_of(member.name, [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; });
    const bool usable = plain && !member.name.empty() && std::ranges::find(names, member.name) == names.end();
    names.push_back(usable ? member.name : std::to_string(names.size()));
    const Shape shape = shape_of(*member.layout);
    fields.push_back(fmt::format("('{}', {}{})", names.back(), type_text(innermost(*member.layout)),
                                 shape.empty() ? "" : ", " + tuple_text(shape)));
  }
  return fmt::format("[{}]", fmt::join(fields, ", "));
}

/// NumPy has no bfloat16 or float8, and a float holds each exactly. The result's offsets and sizes are left stale.
LayoutPtr with_ieee_floats(const LayoutPtr& layout) {
  if (is_number(*layout))
    return layout->scalar.encoding == FloatEncoding::ieee ? layout : scalar_layout({ScalarKind::floating, 32});
  auto wide = std::make_shared<Layout>(*layout);
  if (wide->element) wide->element = with_ieee_floats(wide->element);
  for (Member& member : wide->members) member.layout = with_ieee_floats(member.layout);
  return wide;
}

/// Whether all numbers of a layout have one type, which then is `type`.
bool has_one_type(const Layout& layout, std::optional<ScalarType>& type) {
  const Layout& element = innermost(layout);
  if (is_number(element)) return (type = type.value_or(element.scalar)) == element.scalar;
  return std::ranges::all_of(element.members, [&](const Member& member) { return has_one_type(*member.layout, type); });
}

}  // namespace

Value read_npy(std::string bytes, const std::string& file) {
  try {
    return parse_npy(std::move(bytes));
  } catch (const Error& error) {
    bad_request("cannot read {}: {}", file, error.what());
  }
}

std::string write_npy(const Value& packed) {
  const LayoutPtr layout = tight_layout(with_ieee_floats(packed.layout()));
  const Layout& element = innermost(*layout);
  Shape shape = shape_of(*layout);
  std::string type = type_text(element);
  if (std::optional<ScalarType> only; !shape.empty() && !is_number(element) && has_one_type(element, only) && only) {
    type = type_text(*scalar_layout(*only));
    shape.push_back(number_count(element));
  }

  constexpr std::size_t alignment = 64;
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", type, tuple_text(shape));
  const std::size_t length_size = header.size() + 2 * alignment < 0xFFFF ? 2 : 4;
  const std::size_t prefix = magic.size() + 2 + length_size;
  header.resize((prefix + header.size() + alignment) / alignment * alignment - prefix, ' ');
  header.back() = '\n';

  std::string bytes = std::string(magic) + static_cast<char>(length_size / 2) + '\0';
  for (std::size_t i = 0; i < length_size; ++i) bytes += static_cast<char>(header.size() >> (8 * i));
  bytes += header;
  if (layout->size == 0) return bytes;
  const Value tight = packed.packed(layout);
  return bytes.append(reinterpret_cast<const char*>(tight.bytes().data()), layout->size);
}

}  // namespace spry::cli
