#include "cli/data/table_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "cli/data/words.hpp"
#include "support/error.hpp"

namespace spry::cli {
namespace {

constexpr std::size_t last_index = std::numeric_limits<std::size_t>::max();

std::optional<std::size_t> parse_index(std::string_view text) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  return error == std::errc() && end == text.data() + text.size() && index != 0 ? std::optional(index) : std::nullopt;
}

}  // namespace

std::optional<IndexRange> IndexRange::parse(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = parse_index(text.substr(0, dash));
  if (!first) return std::nullopt;
  if (dash == std::string_view::npos) return IndexRange{*first, *first};
  const auto last = dash + 1 == text.size() ? last_index : parse_index(text.substr(dash + 1));
  return last && *last >= *first ? std::optional(IndexRange{*first, *last}) : std::nullopt;
}

const std::vector<std::string>& TableOptions::keys() {
  static const std::vector<std::string> all{"header", "skip", "columns", "separator", "decimal", "missing", "totals"};
  return all;
}

void TableOptions::apply(const std::string& option) {
  const std::size_t equals = option.find('=');
  const std::string key = option.substr(0, equals);
  const std::string word = equals == std::string::npos ? "" : option.substr(equals + 1);
  if (key == "header") {
    header = word == "none" ? 0 : parse_index(word);
    if (!header) bad_request("it takes the number of a line, or none");
  } else if (key == "skip") {
    for (const std::string& part : split(word, '+')) {
      const auto lines = IndexRange::parse(part);
      if (!lines) bad_request("it takes lines, as in skip=2+7-9+20-");
      skipped.push_back(*lines);
    }
  } else if (key == "columns") {
    columns = split(word, '+');
    if (std::ranges::count(columns, "") != 0) bad_request("it takes headings or numbers, as in columns=price+3-5");
  } else if (key == "separator") {
    constexpr char separators[] = {',', ';', '\t', '|', ' ', '\0'};
    separator = separators[place_among(word, {"comma", "semicolon", "tab", "bar", "space", "none"})];
  } else if (key == "decimal") {
    decimal_mark = choose<bool>(word, {"point", "comma"}) ? ',' : '.';
  } else if (key == "missing") {
    skips_missing = word == "skip";
    missing = parse_number(word);
    if (!missing && !skips_missing) bad_request("it takes a number, nan or skip");
  } else if (key == "totals") {
    keeps_totals = choose<bool>(word, {"refuse", "keep"});
  } else {
    bad_request("a table's options are {}", fmt::join(keys(), ", "));
  }
}

}  // namespace spry::cli
