#include "cli/data/table_cells.hpp"

#include <unicode/ucurr.h>

#include <algorithm>
#include <array>
#include <string>

#include "cli/data/words.hpp"
#include "support/text.hpp"

namespace spry::cli {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::size_t nowhere = std::string_view::npos;

/// Spreadsheets write a minus sign, spaces and an apostrophe of their own.
std::string with_ascii_signs(std::string_view cell) {
  constexpr std::pair<std::string_view, char> signs[] = {
      {"\u2212", '-'}, {"\u00A0", ' '}, {"\u202F", ' '}, {"\u2009", ' '}, {"\u2019", '\''}};
  std::string text;
  while (!cell.empty()) {
    const auto* sign = std::ranges::find_if(signs, [&](const auto& each) { return cell.starts_with(each.first); });
    text += sign != std::end(signs) ? sign->second : cell[0];
    cell.remove_prefix(sign != std::end(signs) ? sign->first.size() : 1);
  }
  return std::string(without_blanks(text));
}

/// Whether `mark` stands between groups of three digits.
bool groups_thousands(std::string_view cell, char mark) {
  std::size_t position = cell.find_first_not_of("+-");
  if (position == nowhere || cell[position] == '0') return false;
  for (bool first = true;; first = false) {
    const std::size_t end = std::min(cell.find_first_not_of(decimal_digits, position), cell.size());
    if (first ? end == position || end - position > 3 : end - position != 3) return false;
    if (end == cell.size() || cell[end] != mark) return !first && cell.find(mark, end) == nowhere;
    position = end + 1;
  }
}

template <std::size_t Count>
bool is_one_of(std::string_view word, const std::array<std::string_view, Count>& words) {
  return std::ranges::any_of(words, [&](std::string_view each) { return same_word(word, each); });
}

/// `2024-01-31`, `2024-01`, `31.01.2024`, `31 Jan 2024`, `2024Q1`, `1/31/24 12:00` or `12:00:05.5`.
bool is_date_or_time(std::string_view cell) {
  constexpr std::array months{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  if (cell.find_first_of(decimal_digits) != 0) return false;
  const auto has_month = [&](const char* month) {
    return cell.ends_with(month) || (cell.find(month) != nowhere && is_digits(cell.substr(cell.size() - 1)));
  };
  if (std::ranges::any_of(months, has_month)) return true;
  if (const std::size_t period = cell.find_first_of("HQMW"); period == 4 || (period == 5 && cell[4] == '-')) {
    if (is_digits(cell.substr(0, 4)) && is_digits(cell.substr(period + 1))) return true;
  }
  if (cell.find_first_not_of("0123456789-/.:+ TZAPMUC") != nowhere) return false;
  const auto twice = [&](char mark) { return std::ranges::count(cell, mark) == 2; };
  // Unlike the lap time `1:23.5`.
  const bool is_time = cell.find(':') != nowhere && (cell.find('.') == nowhere || std::ranges::count(cell, ':') > 1);
  return is_time || twice('-') || twice('/') || twice('.') || (cell.size() == 7 && cell[4] == '-');
}

/// By ISO 4217, since 1970.
bool is_currency_code(std::string_view word) {
  if (word.size() != 3) return false;
  const std::u16string code(word.begin(), word.end());
  UErrorCode status = U_ZERO_ERROR;
  return ucurr_isAvailable(code.c_str(), 0, U_DATE_MAX, &status) != 0;
}

/// Whether a number after this word is an amount, and not part of a name.
bool introduces_amount(std::string_view word) {
  constexpr auto words = std::to_array<std::string_view>(
      {"about", "above",  "almost", "approx", "approximately", "around", "at",    "below", "btc",
       "ca",    "circa",  "est",    "eur",    "euro",          "gbp",    "kr",    "less",  "more",
       "near",  "nearly", "over",   "rm",     "roughly",       "rp",     "under", "up",    "usd"});
  return is_currency_code(word) || is_one_of(word, words);
}

}  // namespace

std::string_view without_blanks(std::string_view text) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<Scalar> parse_cell(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const auto plain = parse_number(cell)) return plain;
  }
  std::string text = with_ascii_signs(cell);
  if (text.ends_with(',')) return std::nullopt;
  for (const char mark : {decimal_mark == '.' ? ',' : '.', ' ', '\''}) {
    if (text.find(mark) == nowhere) continue;
    if (!groups_thousands(text, mark)) return std::nullopt;
    std::erase(text, mark);
  }
  std::ranges::replace(text, decimal_mark, '.');
  return parse_number(text);
}

bool is_number_cell(std::string_view cell) { return !cell.empty() && (parse_cell(cell, '.') || parse_cell(cell, ',')); }

bool is_digits(std::string_view cell) {
  return !cell.empty() && std::ranges::all_of(cell, [](char letter) { return letter >= '0' && letter <= '9'; });
}

bool is_missing_cell(std::string_view cell) {
  constexpr auto words =
      std::to_array<std::string_view>({"", "n/a", "#n/a", "na", "<na>", "n.a.", "nd", "n.d.", "null", "\\N", "nil",
                                       "none", "missing", "?", "-", "--", "\u2013", "\u2014", "."});
  if (is_one_of(cell, words)) return true;
  return cell.starts_with('#') && cell.find(' ') == nowhere && (cell.ends_with('!') || cell.ends_with('?'));
}

bool is_word_cell(std::string_view cell) {
  if (is_missing_cell(cell)) return false;
  while (!cell.empty()) {
    const CharacterKind kind = take_character(cell);
    if (kind != CharacterKind::other) return kind == CharacterKind::letter;
  }
  return false;
}

bool mentions_number(std::string_view cell) {
  for (CharacterKind before = CharacterKind::other; !cell.empty();) {
    const bool joined = cell.starts_with('_');
    const CharacterKind kind = take_character(cell);
    if (kind == CharacterKind::digit && before != CharacterKind::letter && before != CharacterKind::digit) return true;
    if (!joined) before = kind;
  }
  return false;
}

bool is_label_cell(std::string_view cell, bool follows_numbers) {
  if (is_date_or_time(cell)) return true;
  if (!is_word_cell(cell)) return false;
  const std::string text = with_ascii_signs(cell);
  const std::size_t digit = text.find_first_of(decimal_digits);
  if (digit == nowhere) return true;
  for (std::string_view rest = text; !rest.empty();) {
    if (take_character(rest) == CharacterKind::currency) return false;
  }
  // As Python prints `tensor(5)` or `np.float64(5.5)`.
  if (const std::size_t open = text.rfind('('); open != nowhere && text.ends_with(')')) {
    if (is_number_cell(std::string_view(text).substr(open + 1, text.size() - open - 2))) return false;
  }
  const std::string_view before = std::string_view(text).substr(0, digit);
  const std::string_view number = std::string_view(text).substr(digit, text.find(' ', digit) - digit);
  const std::string_view word = before.substr(0, before.find_first_of(" .-"));
  if (introduces_amount(word) || std::string_view("=~<>").find(before.back()) != nowhere) return false;
  if (!is_number_cell(number) || number.ends_with('.')) return true;
  if (!is_digits(number)) return false;
  // `Sample 5`, `A5` and `A-5` count things, but `zl 5` and `Rs.5` are prices.
  if (word.size() == before.size() || before[word.size()] == '-') return true;
  // A name starts its row or has a capital, unlike a remark such as `maybe 5`.
  return word.size() > 2 && !(follows_numbers && word[0] >= 'a' && word[0] <= 'z');
}

bool names_summary(std::string_view cell) {
  constexpr auto words = std::to_array<std::string_view>(
      {"total", "totals",        "subtotal", "sum",       "overall",    "mean",   "average", "avg",   "median",
       "summe", "zwischensumme", "gesamt",   "insgesamt", "mittelwert", "totale", "totaal",  "somme", "moyenne",
       "suma",  "summa",         "razem",    "Итого",     "Всего",      "合計",   "合计",    "总计",  "합계"});
  constexpr auto whole_labels =
      std::to_array<std::string_view>({"all", "count", "minimum", "maximum", "std", "stdev", "std dev", "Σ", "∑"});
  constexpr std::string_view marks = " :.-_()*";
  cell = cell.substr(0, cell.find_last_not_of(marks) + 1);
  return is_one_of(cell, whole_labels) || is_one_of(cell.substr(0, cell.find_first_of(marks)), words) ||
         is_one_of(cell.substr(cell.find_last_of(marks) + 1), words);
}

}  // namespace spry::cli
