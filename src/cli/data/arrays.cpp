#include "cli/data/arrays.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>
#include <utility>

#include "cli/data/words.hpp"
#include "support/error.hpp"
#include "support/half.hpp"
#include "support/small_float.hpp"

namespace spry::cli {
namespace {

template <class Number>
Number load(const std::byte* bytes) {
  Number number{};
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

template <class Number>
bool holds_exactly(const Scalar& scalar) {
  constexpr std::int64_t largest_exact = std::int64_t{1} << 53;
  return std::visit(
      []<class Held>(Held held) {
        if constexpr (std::is_same_v<Held, bool>) {
          return true;
        } else if constexpr (std::is_same_v<Held, double>) {
          return std::is_same_v<Number, double>;
        } else if constexpr (std::is_same_v<Number, double>) {
          return std::cmp_greater_equal(held, -largest_exact) && std::cmp_less_equal(held, largest_exact);
        } else {
          return std::in_range<Number>(held);
        }
      },
      scalar);
}

template <class Number>
Value dense_array(std::span<const Scalar> numbers, const Shape& shape) {
  if (!std::ranges::all_of(numbers, holds_exactly<Number>)) return {};
  std::vector<Number> dense;
  dense.reserve(numbers.size());
  for (const Scalar& number : numbers) {
    dense.push_back(std::visit([](auto held) { return static_cast<Number>(held); }, number));
  }
  return reshaped(std::move(dense), shape);
}

Value nested_lists(std::span<const Scalar> numbers, std::span<const std::uint64_t> shape) {
  if (shape.empty()) return std::visit([](auto held) { return Value(held); }, numbers.front());
  const std::uint64_t each = product(shape.subspan(1));
  std::vector<Value> items;
  items.reserve(shape[0]);
  for (std::uint64_t i = 0; i < shape[0]; ++i)
    items.push_back(nested_lists(numbers.subspan(i * each), shape.subspan(1)));
  return Value::list(std::move(items));
}

std::string half_text(std::uint16_t bits) {
  constexpr int enough_digits = 5;
  for (int digits = 1; digits < enough_digits; ++digits) {
    const double rounded = to_double(*parse_number(fmt::format("{:.{}g}", from_half(bits), digits)));
    if (to_half(rounded) == bits && std::abs(rounded) < 1000) return fmt::format("{}", rounded);
  }
  return fmt::format("{:.5g}", from_half(bits));
}

}  // namespace

std::uint64_t product(std::span<const std::uint64_t> shape) {
  constexpr std::uint64_t most = std::uint64_t{1} << 44;
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  std::uint64_t count = 1;
  for (const std::uint64_t length : shape) {
    if (length > most / count) bad_request("no memory holds an array of that size");
    count *= length;
  }
  return count;
}

bool is_number(const Layout& layout) {
  return layout.kind == Layout::Kind::scalar || layout.kind == Layout::Kind::pointer;
}

ScalarType number_type(const Layout& layout) {
  return layout.kind == Layout::Kind::pointer ? ScalarType{ScalarKind::unsigned_integer, 64} : layout.scalar;
}

std::uint64_t number_count(const Layout& layout) {
  if (layout.element) return layout.length * number_count(*layout.element);
  std::uint64_t count = is_number(layout) ? 1 : 0;
  for (const Member& member : layout.members) count += number_count(*member.layout);
  return count;
}

Shape shape_of(const Layout& layout) {
  Shape shape;
  for (const Layout* level = &layout; level->element; level = level->element.get()) shape.push_back(level->length);
  return shape;
}

const Layout& innermost(const Layout& layout) {
  const Layout* level = &layout;
  while (level->element) level = level->element.get();
  return *level;
}

LayoutPtr shaped_layout(LayoutPtr element, std::span<const std::uint64_t> shape) {
  for (const std::uint64_t length : std::views::reverse(shape)) {
    element = array_layout(element, length, element->size);
  }
  return element;
}

LayoutPtr tight_layout(const LayoutPtr& layout) {
  if (is_number(*layout)) return scalar_layout(number_type(*layout));
  if (layout->element) return shaped_layout(tight_layout(layout->element), Shape{layout->length});
  if (layout->members.size() == 1 && layout->members[0].name.empty()) return tight_layout(layout->members[0].layout);
  auto tight = std::make_shared<Layout>(*layout);
  tight->size = 0;
  for (Member& member : tight->members) {
    member.layout = tight_layout(member.layout);
    member.offset = std::exchange(tight->size, tight->size + member.layout->size);
  }
  return tight;
}

Value reshaped(const Value& array, const Shape& shape) {
  const LayoutPtr own = array.layout();
  if (!own || !own->element || own->length == 0 || shape.size() < 2 || product(shape) != own->length) return array;
  LayoutPtr layout = own->element;
  std::uint64_t stride = own->stride;
  for (const std::uint64_t length : std::views::reverse(shape)) {
    layout = array_layout(layout, length, stride);
    stride *= length;
  }
  return Value::from_layout(layout, array.bytes(), std::make_shared<Value>(array));
}

Value array_of(std::span<const Scalar> numbers, const Shape& shape) {
  if (shape.empty()) return nested_lists(numbers, shape);
  for (const auto make : {dense_array<double>, dense_array<std::int64_t>, dense_array<std::uint64_t>}) {
    if (Value array = make(numbers, shape); array.has_value()) return array;
  }
  return nested_lists(numbers, shape);
}

Scalar load_number(ScalarType type, const std::byte* bytes) {
  if (type.encoding != FloatEncoding::ieee)
    return double{
        from_small_float(type.encoding, type.bits == 16 ? load<std::uint16_t>(bytes) : load<std::uint8_t>(bytes))};
  if (type.kind == ScalarKind::floating) {
    if (type.bits == 64) return load<double>(bytes);
    return double{type.bits == 32 ? load<float>(bytes) : from_half(load<std::uint16_t>(bytes))};
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, type.bits / 8);
  if (type.kind == ScalarKind::boolean) return bits != 0;
  if (type.kind == ScalarKind::unsigned_integer) return bits;
  const std::uint32_t unused = 64 - type.bits;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::string number_text(ScalarType type, const std::byte* bytes) {
  const Scalar number = load_number(type, bytes);
  if (type.kind != ScalarKind::floating) return std::visit([](auto held) { return fmt::format("{}", held); }, number);
  const double real = to_double(number);
  if (!std::isfinite(real)) return std::isnan(real) ? "nan" : real < 0 ? "-inf" : "inf";
  std::string text = type.bits == 64                                ? fmt::format("{}", real)
                     : type != ScalarType{ScalarKind::floating, 16} ? fmt::format("{}", static_cast<float>(real))
                                                                    : half_text(load<std::uint16_t>(bytes));
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

void for_each_number(const Layout& layout, const std::function<void(ScalarType, std::uint64_t)>& visit,
                     std::uint64_t offset) {
  if (is_number(layout)) return visit(number_type(layout), offset);
  for (const Member& member : layout.members) for_each_number(*member.layout, visit, offset + member.offset);
  if (!layout.element) return;
  for (std::uint64_t i = 0; i < layout.length; ++i) for_each_number(*layout.element, visit, offset + i * layout.stride);
}

std::string path_of_number(const Layout& layout, std::uint64_t index) {
  if (layout.element) {
    const std::uint64_t each = number_count(*layout.element);
    return fmt::format("[{}]{}", index / each, path_of_number(*layout.element, index % each));
  }
  for (std::size_t i = 0; i < layout.members.size(); ++i) {
    const Member& member = layout.members[i];
    const std::uint64_t count = number_count(*member.layout);
    if (index < count) {
      return "." + (member.name.empty() ? std::to_string(i) : member.name) + path_of_number(*member.layout, index);
    }
    index -= count;
  }
  return "";
}

}  // namespace spry::cli
