#include "amber/parse/reader.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "support/error.hpp"
#include "support/split.hpp"
#include "support/text.hpp"

namespace spry::amber {
namespace {

constexpr auto npos = std::string_view::npos;

/// The bytes of the separator that `text` starts with, if any. Text that is pasted from a web page has no-break spaces.
std::size_t separator_length(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  if (text.starts_with(no_break_space)) return no_break_space.size();
  return text.substr(0, 1).find_first_of(" \t\v\f") == 0 ? 1 : 0;
}

/// A comma or a bracket is a word by itself.
std::size_t plain_length(std::string_view text) {
  const auto is_mark = [&](std::size_t at) { return std::string_view("#,()").find(text[at]) != npos; };
  std::size_t length = 0;
  while (length < text.size() && !is_mark(length) && separator_length(text.substr(length)) == 0) ++length;
  return std::max<std::size_t>(length, 1);
}

template <class Type, class... Base>
std::optional<Type> read_whole(std::string_view word, Base... base) {
  Type value{};
  const char* end = std::to_address(word.end());
  const std::from_chars_result result = std::from_chars(std::to_address(word.begin()), end, value, base...);
  if (word.empty() || result.ptr != end) return std::nullopt;
  if constexpr (std::is_floating_point_v<Type>) {
    // Too large is infinite and too small is zero.
    if (result.ec == std::errc::result_out_of_range) return std::strtod(std::string(word).c_str(), nullptr);
  }
  if (result.ec != std::errc()) return std::nullopt;
  return value;
}

std::size_t quoted_length(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == '"') return i + 1;
  }
  bad_program("a quote is not closed");
}

}  // namespace

std::optional<Number> parse_number(std::string_view word) {
  const bool negative = word.starts_with('-');
  if (negative) word.remove_prefix(1);
  if (!negative && word.size() == 3 && ::strcasecmp(std::string(word).c_str(), "nan") == 0) return Number{NAN};
  if (word.find_first_of("0123456789") != (!negative && word.starts_with('.') ? 1 : 0)) return std::nullopt;
  const bool hexadecimal = !negative && word.starts_with("0x");
  const auto whole = hexadecimal ? read_whole<std::uint64_t>(word.substr(2), 16) : read_whole<std::uint64_t>(word);
  if (whole) {
    const auto size = static_cast<double>(*whole);
    return Number{negative && *whole != 0 ? -size : size, negative ? -*whole : *whole};
  }
  if (word.find('.') == npos) return std::nullopt;
  if (const auto real = read_whole<double>(word)) return Number{negative ? -*real : *real};
  return std::nullopt;
}

std::string_view Reader::take_line() {
  ++lines_read_;
  return take_until(rest_, '\n');
}

bool Reader::add_words(std::string_view line) {
  const std::size_t first = words_.size();
  while (!line.empty() && !line.starts_with('#')) {
    std::size_t length = separator_length(line);
    if (length == 0) {
      length = line.starts_with('"') ? quoted_length(line) : plain_length(line);
      words_.push_back(line.substr(0, length));
    }
    line.remove_prefix(length);
  }
  if (words_.size() == first || !words_.back().ends_with('\\')) return false;
  words_.back().remove_suffix(1);
  if (words_.back().empty()) words_.pop_back();
  return true;
}

bool Reader::next_statement() {
  if (!at_end()) refuse("the end of the line");
  words_.clear();
  next_ = 0;
  while (words_.empty() && !rest_.empty()) {
    line_ = lines_read_ + 1;
    while (add_words(take_line()) && !rest_.empty()) {
    }
  }
  return !words_.empty();
}

bool Reader::next_in_block(std::string_view block) {
  if (!next_statement()) bad_program("the script ends before the END of its last {}", block);
  return !accept("END");
}

bool Reader::more_in_block(std::string_view block) { return at_end() ? next_in_block(block) : !accept("END"); }

std::string_view Reader::raw_lines(std::size_t (*find_end)(std::string_view line)) {
  if (!at_end()) refuse("the end of the line");
  const std::string_view start = rest_;
  std::size_t end = 0;
  while (!rest_.empty() && (end = find_end(rest_.substr(0, rest_.find('\n')))) == npos) take_line();
  if (!rest_.empty()) rest_.remove_prefix(end);
  return start.substr(0, start.size() - rest_.size());
}

bool Reader::accept(std::string_view keyword) {
  if (at_end() || peek() != keyword) return false;
  ++next_;
  return true;
}

void Reader::expect(std::string_view keyword) {
  if (!accept(keyword)) refuse(keyword);
}

std::string Reader::word(std::string_view what) {
  if (at_end()) refuse(what);
  const std::string_view spelling = words_[next_++];
  if (!spelling.starts_with('"')) return std::string(spelling);
  std::string text;
  for (std::size_t i = 1; i + 1 < spelling.size(); ++i) text += spelling[spelling[i] == '\\' ? ++i : i];
  return text;
}

Number Reader::number(std::string_view what) {
  const std::optional<Number> value = parse_number(peek());
  if (!value && read_whole<double>(peek())) {
    bad_program("Amber cannot read \"{:.80}\"; it takes numbers such as -2, 0.5, 1.0e-5 and NaN", peek());
  }
  if (!value) refuse(what);
  ++next_;
  return *value;
}

Number Reader::number_for(const Field& field) {
  const std::optional<Number> value = parse_number(peek());
  if (!field.is_float() && !(value && value->integer)) refuse("an integer");
  return number("a number");
}

Number Reader::integral_for(const Field& field) {
  std::optional<Number> value = parse_number(peek());
  if (!value || value->integer || std::abs(value->real) >= 0x1p53 || value->real != std::floor(value->real)) {
    return number_for(field);
  }
  ++next_;
  return {value->real, static_cast<std::int64_t>(value->real)};
}

void Reader::refuse_hexadecimal() const {
  if (peek().starts_with("0x")) refuse("a decimal number");
}

double Reader::with_point(std::string_view what) {
  if (peek().find('.') == npos) refuse(fmt::format("{} with a point, such as 1.0,", what));
  return real(what);
}

double Reader::whole(std::string_view what) {
  refuse_hexadecimal();
  if (peek().find('.') != npos) refuse(fmt::format("{} without a point", what));
  return real(what);
}

std::uint32_t Reader::count(std::string_view what, std::uint32_t least, std::uint32_t most) {
  refuse_hexadecimal();
  const std::optional<Number> value = parse_number(peek());
  if (!value) refuse(what);
  if (!value->integer || value->real < least || value->real > most) {
    refuse(fmt::format("{}, a whole number from {} to {},", what, least, most));
  }
  ++next_;
  return *value->integer;
}

std::vector<Number> Reader::numbers_for(const DataType& type) {
  std::vector<Number> numbers;
  do {
    numbers.push_back(number_for(type.field(numbers.size())));
  } while (!at_end());
  return numbers;
}

std::vector<Tolerance> Reader::tolerances(bool with_commas) {
  constexpr std::size_t most = 4;
  std::vector<Tolerance> found;
  while (found.size() < most) {
    const bool attached = peek().ends_with('%');
    const std::optional<Number> amount = parse_number(peek().substr(0, peek().size() - (attached ? 1 : 0)));
    if (!amount || std::isnan(amount->real) || amount->real < 0) break;
    ++next_;
    found.push_back({amount->real, attached || accept("%")});
    if (with_commas) accept(",");
  }
  if (found.empty()) refuse("a tolerance such as 2, 1.0e-5 or 3%");
  return found;
}

std::string Reader::spell(std::string_view keyword, std::string_view prefix) {
  std::string spelling(prefix);
  for (const char letter : keyword) spelling += prefix.empty() ? letter : static_cast<char>(std::toupper(letter));
  return spelling;
}

void Reader::refuse(std::string_view wanted) const {
  if (at_end()) bad_program("expected {} before the end of the line", wanted);
  bad_program("expected {} where \"{:.80}\" is", wanted, peek());
}

void Reader::refuse_choice(std::span<const std::string> spellings) const {
  if (const std::string nearest = at_end() ? "" : nearest_word(peek(), spellings); !nearest.empty()) {
    bad_program("\"{}\" is not known here; did you mean {}?", peek(), nearest);
  }
  refuse(fmt::format("{} or {}", fmt::join(spellings.first(spellings.size() - 1), ", "), spellings.back()));
}

}  // namespace spry::amber
