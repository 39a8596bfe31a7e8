#include "cli/data/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include "support/error.hpp"

namespace spry::cli {
namespace {

template <class Number, class... Base>
std::optional<Number> read_all(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// A word, or a word and a value. A file's name has a dot first, and JSON or a generator other marks.
bool looks_like_option(std::string_view part) {
  const std::string_view key = part.substr(0, part.find('='));
  const bool is_word = !key.empty() && key.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-") == std::string_view::npos;
  return is_word && key != "zeros" && part.find('/') == std::string_view::npos;
}

}  // namespace

bool same_word(std::string_view left, std::string_view right) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(left, right, {}, lower, lower);
}

std::optional<Scalar> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text == "-0") return -0.0;
  if (const auto number = read_all<std::int64_t>(text)) return *number;
  if (const auto number = read_all<std::uint64_t>(text)) return *number;
  if (const auto number = read_all<double>(text)) return *number;
  if (text.starts_with("0x") || text.starts_with("0X")) {
    if (const auto number = read_all<std::uint64_t>(text.substr(2), 16)) return *number;
  }
  if (same_word(text, "true")) return true;
  if (same_word(text, "false")) return false;
  return std::nullopt;
}

double to_double(const Scalar& number) {
  return std::visit([](auto held) { return static_cast<double>(held); }, number);
}

std::uint64_t parse_count(std::string_view text, std::string_view option, std::uint64_t least, std::uint64_t most) {
  auto count = read_all<std::uint64_t>(text);
  if (const auto real = read_all<double>(text);
      !count && real && *real >= 0 && *real < 0x1p53 && *real == std::floor(*real)) {
    count = static_cast<std::uint64_t>(*real);
  }
  if (count && *count >= least && *count <= most) return *count;
  if (most == std::numeric_limits<std::uint64_t>::max()) {
    bad_request("{} takes a whole number of {} or more, not \"{}\"", option, least, text);
  }
  bad_request("{} takes a whole number from {} to {}, not \"{}\"", option, least, most, text);
}

double parse_amount(std::string_view text, std::string_view option) {
  const auto amount = read_all<double>(text);
  if (amount && std::isfinite(*amount) && *amount >= 0) return *amount;
  bad_request("{} takes a number of 0 or more, not \"{}\"", option, text);
}

std::size_t place_among(std::string word, const std::vector<std::string>& words) {
  std::ranges::replace(word, '_', '-');
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) bad_request("choose one of {}", fmt::join(words, ", "));
  return found - words.begin();
}

Compare parse_compare(const std::string& word) {
  return choose<Compare>(word,
                         {"never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always"});
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

WithOptions split_options(std::string_view text) {
  const std::vector<std::string> parts = split(text, ',');
  const auto first_option = std::find_if_not(parts.rbegin(), parts.rend(), looks_like_option).base();
  return {fmt::to_string(fmt::join(parts.begin(), first_option, ",")), {first_option, parts.end()}};
}

}  // namespace spry::cli
