#include "amber/run/expectations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/error.hpp"

namespace spry::amber {
namespace {

// Amber's defaults. The first is less than the step between floats, and the second half of one between 8-bit codes.
constexpr Tolerance number_tolerance{1e-6, true};
constexpr Tolerance pixel_tolerance{0.002, false};

/// Whether a test holds with a component's own tolerance, as Amber's manual asks, and with the one that Amber really
/// uses. That is the first, except for the channels of a pixel that is given four.
template <class Test>
bool holds_within(std::span<const Tolerance> given, std::size_t component, const Tolerance& fallback, bool is_pixel,
                  const Test& test) {
  if (given.empty()) return test(fallback);
  if (!(is_pixel && given.size() == 4) && !test(given[0])) return false;
  return given.size() == 1 || test(component < given.size() ? given[component] : fallback);
}

double margin(const Tolerance& tolerance, double expected) {
  return tolerance.amount * (tolerance.percent ? std::abs(expected) / 100 : 1);
}

/// Between two numbers of one field. Integers are subtracted first, since large ones are equal as doubles.
double gap_between(const Scalar& left, const Scalar& right) {
  if (std::holds_alternative<double>(left)) return std::abs(to_double(left) - to_double(right));
  const auto bits = [](const Scalar& number) {
    return std::visit([](auto held) { return static_cast<std::uint64_t>(held); }, number);
  };
  const Scalar::variant& one = left;
  const Scalar::variant& other = right;
  return static_cast<double>(one < other ? bits(right) - bits(left) : bits(left) - bits(right));
}

/// A NaN is close to a NaN alone, and an infinity to itself.
bool is_close(double actual, double expected, const Tolerance& tolerance) {
  if (std::isnan(actual) || std::isnan(expected)) return std::isnan(actual) && std::isnan(expected);
  if (std::isinf(actual) || std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <= margin(tolerance, expected);
}

std::string show(const Scalar& number, const Field& field) {
  if (field.is_float() && field.scalar.bits < 64) return fmt::to_string(static_cast<float>(to_double(number)));
  return std::visit([](auto held) { return fmt::to_string(held); }, number);
}

std::string show(std::span<const Tolerance> tolerances) {
  std::string text = tolerances.empty() ? "" : " within";
  for (const auto& [amount, percent] : tolerances) text += fmt::format(" {}{}", amount, percent ? "%" : "");
  return text;
}

/// A half is compared with what the script says, not with the nearest half.
Scalar expected_for(const Field& field, const Number& number) {
  return field.is_float() && field.scalar.bits < 32 ? Scalar(double{static_cast<float>(number.real)})
                                                    : field.convert(number);
}

bool holds(const ExpectNumbers& expect, const Field& field, const Scalar& actual, const Number& number) {
  const Scalar expected = expected_for(field, number);
  const auto equal = [&] {
    if (!field.is_float() && expect.tolerances.empty()) return actual == expected;
    return holds_within(expect.tolerances, field.component, number_tolerance, false, [&](const Tolerance& tolerance) {
      if (field.is_float()) return is_close(to_double(actual), to_double(expected), tolerance);
      return gap_between(actual, expected) <= margin(tolerance, to_double(expected));
    });
  };
  // Both are of one alternative, so these compare the numbers.
  const Scalar::variant& left = actual;
  const Scalar::variant& right = expected;
  switch (expect.comparison) {
    case Comparison::equal: return equal();
    case Comparison::not_equal: return !equal();
    case Comparison::less: return left < right;
    case Comparison::less_equal: return left <= right;
    case Comparison::greater: return left > right;
    case Comparison::greater_equal: break;
  }
  return left >= right;
}

std::string share_that_differs(std::size_t wrong, std::size_t all, std::string_view things) {
  return all == 1 ? "" : fmt::format(" ({} of {} {} wrong)", wrong, all, things);
}

void require_alike(const Buffer& left, const Buffer& right) {
  if (!left.type.same_layout(right.type) || left.type.format != right.type.format) {
    bad_program("{} holds {}, but {} holds {}, or is packed otherwise", left.name, left.type.name, right.name,
                right.type.name);
  }
  if (left.elements() != right.elements()) {
    bad_program("{} has {} elements, but {} has {}", left.name, left.elements(), right.name, right.elements());
  }
  if (left.size && right.size && left.size != right.size) {
    bad_program("{} is {}, but {} is {}", left.name, fmt::join(*left.size, "x"), right.name,
                fmt::join(*right.size, "x"));
  }
}

std::string show_element(const Buffer& buffer, std::size_t element) {
  constexpr std::size_t most_shown = 16;
  const std::span fields(buffer.type.fields);
  std::vector<std::string> numbers;
  for (const Field& field : fields.first(std::min(fields.size(), most_shown))) {
    numbers.push_back(show(field.load(&buffer.bytes[element * buffer.type.stride]), field));
  }
  return fmt::format("{}{}", fmt::join(numbers, " "), fields.size() > most_shown ? " ..." : "");
}

std::string compare_bytes(const Buffer& buffer, const Buffer& reference) {
  const std::size_t stride = buffer.type.stride;
  std::size_t wrong = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < buffer.elements(); ++i) {
    if (std::memcmp(&buffer.bytes[i * stride], &reference.bytes[i * stride], stride) != 0 && wrong++ == 0) first = i;
  }
  if (wrong == 0) return {};
  std::string place = fmt::format("byte {}", first * stride);
  if (buffer.size) {
    const auto [width, height, depth] = *buffer.size;
    const std::string slice = depth == 1 ? "" : fmt::format(", {}", first / width / height);
    place = fmt::format("({}, {}{})", first % width, first / width % height, slice);
  }
  return fmt::format("{} at {}: expected {} as in {}, got {}{}", buffer.name, place, show_element(reference, first),
                     reference.name, show_element(buffer, first),
                     share_that_differs(wrong, buffer.elements(), "elements"));
}

double root_mean_square(const Buffer& buffer, const Buffer& reference) {
  double sum = 0;
  for (std::size_t start = 0; start < buffer.bytes.size(); start += buffer.type.stride) {
    for (const Field& field : buffer.type.fields) {
      const double gap = gap_between(field.load(&buffer.bytes[start]), field.load(&reference.bytes[start]));
      sum += gap * gap;
    }
  }
  return sum == 0 ? 0 : std::sqrt(sum / static_cast<double>(buffer.elements() * buffer.type.fields.size()));
}

/// The earth mover's distance between the histograms of one channel, from 0 to 1, for the channel where it is largest.
double histogram_distance(const Buffer& buffer, const Buffer& reference) {
  constexpr std::size_t codes = 256;
  double largest = 0;
  for (const Field& field : buffer.type.fields) {
    if (field.scalar != ScalarType{ScalarKind::unsigned_integer, 8} || buffer.type.fields.size() != 4) {
      bad_program("histograms are of four unsigned 8-bit channels, but {} holds {}", buffer.name, buffer.type.name);
    }
    std::array<std::int64_t, codes> surplus{};
    for (std::size_t at = field.offset; at < buffer.bytes.size(); at += buffer.type.stride) {
      ++surplus[std::to_integer<std::size_t>(buffer.bytes[at])];
      --surplus[std::to_integer<std::size_t>(reference.bytes[at])];
    }
    std::int64_t carried = 0;
    std::int64_t work = 0;
    for (const std::int64_t count : surplus) work += std::abs(carried += count);
    if (work != 0)
      largest = std::max(largest, static_cast<double>(work) / static_cast<double>(buffer.elements() * codes));
  }
  return largest;
}

std::string show_color(std::span<const double> color, double scale) {
  std::string text;
  for (const double channel : color) text += fmt::format("{}{:.6g}", text.empty() ? "" : " ", channel * scale);
  return text;
}

}  // namespace

std::string check(const ExpectNumbers& expect, Memory& memory) {
  constexpr std::array relations{"", "other than ", "less than ", "at most ", "more than ", "at least "};
  const Buffer& buffer = memory.host(expect.buffer);
  std::string first;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < expect.numbers.size(); ++i) {
    const Field& field = buffer.type.field(i);
    const std::uint64_t element = expect.offset + buffer.type.element_offset(i);
    if (element + field.end() > buffer.bytes.size()) {
      return fmt::format("expected a number at byte {} of {}, which has {} bytes", element + field.offset, buffer.name,
                         buffer.bytes.size());
    }
    const Scalar actual = field.load(&buffer.bytes[element]);
    if (holds(expect, field, actual, expect.numbers[i]) || wrong++ != 0) continue;
    first =
        fmt::format("{} at byte {}: expected {}{}{}, got {}", buffer.name, element + field.offset,
                    relations[static_cast<std::size_t>(expect.comparison)],
                    show(expected_for(field, expect.numbers[i]), field), show(expect.tolerances), show(actual, field));
  }
  return wrong == 0 ? "" : first + share_that_differs(wrong, expect.numbers.size(), "numbers");
}

std::string check(const ExpectPixels& expect, Memory& memory) {
  const Buffer& buffer = memory.declared(expect.buffer);
  const auto [x, y, width, height] = expect.box;
  // To Amber, a buffer without a width and height is one pixel.
  const std::array<std::uint32_t, 3> size =
      buffer.size || buffer.bytes.empty() ? image_size(buffer) : std::array{1U, 1U, 1U};
  if (width == 0 || height == 0 || std::uint64_t{x} + width > size[0] || std::uint64_t{y} + height > size[1]) {
    return fmt::format("expected {}x{} pixels at ({}, {}) of {}, which is {}x{}", width, height, x, y, buffer.name,
                       size[0], size[1]);
  }
  const auto numbers = memory.texture(expect.buffer).read<double>({.offset = {x, y, 0}, .size = {width, height, 1}});
  const std::size_t pixels = std::size_t{width} * height;
  const std::size_t channels = numbers.size() / pixels;
  // Channels that the format lacks are not compared. Only one format lacks red.
  const std::size_t skipped = buffer.type.format == "A8_UNORM" ? 3 : 0;
  const std::span expected =
      std::span(expect.color).subspan(skipped, std::min(channels, expect.color.size() - skipped));

  std::size_t wrong = 0;
  std::size_t first = 0;
  for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
    bool close = true;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      // For a pixel, Amber takes a percentage of the actual value.
      close &= holds_within(expect.tolerances, skipped + i, pixel_tolerance, true, [&](const Tolerance& tolerance) {
        return is_close(expected[i], numbers[pixel * channels + i], tolerance);
      });
    }
    if (!close && wrong++ == 0) first = pixel;
  }
  if (wrong == 0) return {};
  return fmt::format("{} at ({}, {}): expected {}{}, got {}{}", buffer.name, x + first % width, y + first / width,
                     show_color(expected, expect.shown_scale), show(expect.tolerances),
                     show_color(std::span(numbers).subspan(first * channels, expected.size()), expect.shown_scale),
                     share_that_differs(wrong, pixels, "pixels"));
}

std::string check(const ExpectBuffer& expect, Memory& memory) {
  const Buffer& buffer = memory.host(expect.buffer);
  const Buffer& reference = memory.host(expect.reference);
  require_alike(buffer, reference);
  if (expect.measure == ExpectBuffer::Measure::bytes) return compare_bytes(buffer, reference);
  const bool by_mean = expect.measure == ExpectBuffer::Measure::root_mean_square;
  const double distance = by_mean ? root_mean_square(buffer, reference) : histogram_distance(buffer, reference);
  // Amber keeps the tolerance as a float.
  if (distance <= std::max<double>(expect.tolerance, static_cast<float>(expect.tolerance))) return {};
  return fmt::format("{} and {}: expected a {} of at most {}, got {:.6g}", buffer.name, reference.name,
                     by_mean ? "root mean square error" : "histogram distance", expect.tolerance, distance);
}

}  // namespace spry::amber
