#include "cli/run/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/data/json.hpp"

namespace spry::cli {
namespace {

double distance(const Scalar& left, const Scalar& right) {
  if (left == right) return 0;
  return std::visit(
      [&]<class Number>(Number one) -> double {
        const Number other = std::get<Number>(right);
        if constexpr (std::is_same_v<Number, double>) {
          if (std::isnan(one) && std::isnan(other)) return 0;
          return std::isnan(one - other) ? std::numeric_limits<double>::infinity() : std::abs(one - other);
        } else {
          return static_cast<double>(static_cast<std::uint64_t>(std::max(one, other)) -
                                     static_cast<std::uint64_t>(std::min(one, other)));
        }
      },
      left);
}

bool is_address(const Layout& layout, std::uint64_t index) {
  if (layout.element) return is_address(*layout.element, index % number_count(*layout.element));
  for (const Member& member : layout.members) {
    const std::uint64_t count = number_count(*member.layout);
    if (index < count) return is_address(*member.layout, index);
    index -= count;
  }
  return static_cast<bool>(layout.pointee);
}

struct Number {
  std::uint64_t index = 0;
  std::uint64_t offset = 0;
  ScalarType type;
  double size = 0;
};

}  // namespace

std::string Differences::report(const std::string& name,
                                const std::function<std::string(const Difference&)>& describe) const {
  return fmt::format(
      "{0} differs in {1} of {2} numbers\n  first:   {0}{3} {4}\n  largest: {0}{5} {6} (off by {7:.6g})\n", name, count,
      numbers, first.path, describe(first), largest.path, describe(largest), largest.size);
}

bool are_comparable(const Result& left, const Result& right) {
  return number_count(*left.packed.layout()) == number_count(*right.packed.layout()) &&
         (!left.texture || left.shape == right.shape);
}

std::string size_text(const Result& result) {
  const Shape& shape = result.shape;
  if (shape.empty()) return fmt::format("{} numbers", number_count(*result.packed.layout()));
  return fmt::format("{} {}{}", fmt::join(shape.rbegin(), shape.rend(), "x"), result.texture ? "texel" : "element",
                     shape == Shape{1} ? "" : "s");
}

Differences find_differences(const Result& left, const Result& right, const Comparison& comparison) {
  const Value left_value = left.plain();
  const Value right_value = right.plain();
  const std::byte* left_bytes = left_value.bytes().data();
  const std::byte* right_bytes = right_value.bytes().data();
  const LayoutPtr layout = left_value.layout();
  const LayoutPtr declared = left.packed.layout();
  const bool skips_addresses = comparison.ignores_addresses && holds_references(*declared);

  Differences found;
  Number first;
  Number largest;
  for_each_number(*layout, [&](ScalarType type, std::uint64_t offset) {
    const Number here{found.numbers++, offset, type,
                      distance(load_number(type, left_bytes + offset), load_number(type, right_bytes + offset))};
    if (here.size <= comparison.tolerance || (skips_addresses && is_address(*declared, here.index))) return;
    if (found.count++ == 0) first = here;
    if (here.size > largest.size) largest = here;
    if (comparison.notify) comparison.notify(here.index, here.size);
  });
  if (found.count == 0) return found;
  const auto describe = [&](const Number& number) {
    return Difference{path_of_number(*layout, number.index), number_text(number.type, left_bytes + number.offset),
                      number_text(number.type, right_bytes + number.offset), number.size, number.index};
  };
  found.first = describe(first);
  found.largest = describe(largest);
  return found;
}

}  // namespace spry::cli
