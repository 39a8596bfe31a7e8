#include "cli/data/table_survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>

#include "cli/data/arrays.hpp"
#include "cli/data/table_cells.hpp"
#include "cli/data/words.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace spry::cli {
namespace {

/// The separator that a first line such as `sep=;` gives to Excel.
std::optional<char> announced_separator(std::string_view text) {
  constexpr std::string_view key = "sep=";
  std::string_view line = text.substr(0, text.find('\n'));
  if (line.size() > 2 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  return line.size() == key.size() + 1 && line.starts_with(key) ? std::optional(line.back()) : std::nullopt;
}

void note_cell(ColumnSurvey& column, std::string_view cell, std::size_t row) {
  constexpr std::size_t digits_that_a_double_holds = 15;
  column.counts_from_zero = column.counts_from_zero && cell == std::to_string(row);
  column.counts_from_one = column.counts_from_one && cell == std::to_string(row + 1);
  if (cell.empty()) return;
  const std::optional<Scalar> with_point = parse_cell(cell, '.');
  const bool is_real = with_point && std::holds_alternative<double>(*with_point);
  const bool is_plain = with_point && (is_real ? column.shows_point : cell.find(',') == std::string_view::npos);
  const std::optional<Scalar> with_comma = is_plain ? with_point : parse_cell(cell, ',');
  if (!with_point && !with_comma) {
    (is_missing_cell(cell) ? column.has_markers : column.has_words) = true;
    return;
  }
  column.has_numbers = true;
  column.has_fractions |= is_real || !with_point;
  column.has_long_integers |= cell.size() > digits_that_a_double_holds &&
                              !std::holds_alternative<double>(with_point ? *with_point : *with_comma);
  column.shows_point |= !with_comma;
  column.shows_comma |= !with_point;
}

bool is_year(std::string_view cell) { return is_digits(cell) && cell.size() == 4 && cell >= "1800" && cell <= "2100"; }

class Surveyor {
 public:
  Surveyor(std::string_view text, std::string_view file, const TableOptions& options) : options_(options) {
    const std::optional<char> announced = announced_separator(text);
    top_line_ = std::max<std::size_t>(announced ? 2 : 1, options.header.value_or(0));
    survey_.table = {text, file, options.skipped};
    stated_separator_ = options.separator ? options.separator : announced;
    survey_.table.separator = stated_separator_ ? *stated_separator_ : find_separator(survey_.table, top_line_);
  }

  TableSurvey run(const Layout* element) {
    find_head();
    if (element != nullptr && is_number(*element) && splits_numbers(element->scalar)) {
      survey_.table.separator = '\0';
      find_head();
    }
    survey_columns();
    if (!options_.header) {
      require_one_header();
      require_first_row_is_data();
    }
    align_header();
    return std::move(survey_);
  }

 private:
  /// Unless the options say otherwise, the header is the last row above the first number.
  void find_head() {
    TableRow& header = survey_.header;
    header = above_header_ = first_ = second_ = {};
    has_gap_ = false;
    RowReader reader(survey_.table, top_line_);
    const TableRow* row = reader.next();
    if (options_.header.value_or(0) != 0) {
      if (row == nullptr || row->line != *options_.header || row->extent() == 0) {
        bad_request("{}:{}: there are no headings on this line", survey_.table.file, *options_.header);
      }
      header = *row;
      row = reader.next();
    }
    for (; row != nullptr && !options_.header; row = reader.next()) {
      if (row->has_number() && (header.extent() != 0 || !is_numbered_header(*row))) break;
      if (row->extent() == 0) {
        has_gap_ = true;
        continue;
      }
      above_header_ = has_gap_ ? TableRow() : header;
      header = *row;
      has_gap_ = false;
    }
    for (; row != nullptr && second_.extent() == 0; row = reader.next()) {
      if (row->extent() != 0) (first_.extent() == 0 ? first_ : second_) = *row;
    }
    if (first_.extent() == 0) refuse_without_numbers();
    survey_.first_line = first_.line;
  }

  [[noreturn]] void refuse_without_numbers() const {
    const TableRow& last = survey_.header;
    if (last.extent() == 0) bad_request("{} holds no numbers", survey_.table.file);
    bad_request("{} holds no numbers: line {} is \"{}\"; write them bare, without units or signs of currency",
                survey_.table.file, last.line, printable(std::string(last.source.substr(0, 60))));
  }

  /// Where columns have no names, pandas heads them `,0,1,2`.
  static bool is_numbered_header(const TableRow& row) {
    for (std::size_t column = 1; column < row.extent(); ++column) {
      if (row[column] != std::to_string(column - 1)) return false;
    }
    return row[0].empty();
  }

  /// `1,5` or `1 234` on each line is one number or two. As a table of integers, spry may have saved it itself.
  [[nodiscard]] bool splits_numbers(ScalarType type) const {
    const char separator = survey_.table.separator;
    if (stated_separator_ || (separator != ',' && separator != ' ') || survey_.header.extent() > 1) return false;
    if (separator == ',' && options_.decimal_mark == ',' && first_.extent() <= 2 && !first_.source.ends_with('"')) {
      return first_.source.find('"') == std::string_view::npos;
    }
    const bool real = type.kind == ScalarKind::floating;
    bool evident = survey_.header.extent() == 1;
    bool has_points = false;
    RowReader reader = survey_.data();
    while (const TableRow* row = reader.next()) {
      if (row->extent() == 0) continue;
      if (!parse_cell(row->source, '.') && !(real && parse_cell(row->source, ','))) return false;
      const std::string_view second = (*row)[1];
      has_points |= row->source.find('.') != std::string_view::npos;
      evident |= second.empty() || !parse_number((*row)[0]) || (second[0] == '0' && is_digits(second.substr(1, 1)));
    }
    if (evident || second_.extent() == 0 || (separator == ',' && (!real || has_points))) return evident;
    refuse_line(
        survey_, first_.line,
        fmt::format("\"{}\" is ambiguous: it may be two numbers, or one", without_blanks(first_.source)),
        separator == ',' ? R"(",separator=comma" or ",decimal=comma")" : R"(",separator=space" or ",separator=none")");
  }

  void survey_columns() {
    std::vector<ColumnSurvey>& columns = survey_.columns;
    columns.resize(std::max(first_.size(), survey_.header.size()));
    RowReader reader = survey_.data();
    while (const TableRow* row = reader.next()) {
      if (row->extent() == 0) continue;
      for (std::size_t i = 0; i < std::min(row->size(), columns.size()); ++i) {
        note_cell(columns[i], (*row)[i], survey_.row_count);
      }
      ++survey_.row_count;
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].has_numbers) number_columns_.push_back(i);
    }
  }

  [[nodiscard]] bool spans_numbers(const TableRow& row) const {
    // pandas gives its row numbers no heading.
    return row.extent() != 0 && std::ranges::all_of(number_columns_, [&](std::size_t column) {
             return !row[column].empty() || (column == 0 && number_columns_.size() > 1);
           });
  }

  /// A row without numbers may also be data in which each number is missing or mistyped.
  void require_one_header() const {
    const TableRow& header = survey_.header;
    if (header.extent() == 0 || is_numbered_header(header) || number_columns_.empty()) return;
    const auto is_heading = [&](std::size_t column) {
      return is_word_cell(header[column]) && (number_columns_.size() > 1 || !mentions_number(header[column]));
    };
    const auto filled = std::ranges::find_if(number_columns_, [&](std::size_t i) { return !header[i].empty(); });
    const bool is_title = filled == number_columns_.end() && has_gap_;
    const bool is_second = spans_numbers(above_header_);
    if (is_title || (!is_second && std::ranges::any_of(number_columns_, is_heading))) return;
    const std::string_view cell = filled != number_columns_.end() ? header[*filled] : header.source;
    refuse_line(
        survey_, header.line,
        fmt::format("\"{:.60}\" is not a number, and may be a heading or a value", printable(std::string(cell))),
        fmt::format(R"(",header={0}" or ",skip={0}"{1})", header.line,
                    is_missing_cell(cell) ? R"(, or ",missing=nan" and ",header=)" +
                                                (is_second ? std::to_string(above_header_.line) : "none") + '"'
                                          : ""));
  }

  /// Years and column numbers are headings too. No table that spry saves is in doubt: it has no labels, and it writes
  /// each float with a point.
  void require_first_row_is_data() const {
    const auto all = [&](const auto& test) { return std::ranges::all_of(number_columns_, test); };
    if (second_.extent() == 0 || number_columns_.empty() || spans_numbers(survey_.header)) return;
    if (!all([&](std::size_t column) { return is_digits(first_[column]); })) return;
    std::vector<double> numbers;
    for (const std::size_t column : number_columns_) numbers.push_back(to_double(*parse_number(first_[column])));
    const bool rises = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
    const bool falls = std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end();
    const bool several = numbers.size() > 1;
    const bool counts = rises && numbers.front() == 0 && numbers.back() == static_cast<double>(numbers.size() - 1);
    const bool years = all([&](std::size_t column) { return is_year(first_[column]); }) &&
                       !all([&](std::size_t column) { return is_year(second_[column]); });

    const auto has_fractions = [&](std::size_t column) { return survey_.columns[column].has_fractions; };
    const bool some_fractions = std::ranges::any_of(number_columns_, has_fractions);
    const bool only_fractions = all([&](std::size_t i) { return has_fractions(i) && !is_digits(second_[i]); });
    const bool labelled = std::ranges::any_of(survey_.columns, &ColumnSurvey::has_words);
    const bool empty_corner = first_[0].empty() && !second_[0].empty();
    const bool doubtful = empty_corner || ((years || (counts && several)) && (some_fractions || labelled)) ||
                          (only_fractions && (counts || (several && (rises || falls))));
    if (!doubtful) return;
    refuse_line(survey_, first_.line,
                fmt::format("\"{:.60}\" may be headings or data", printable(std::string(first_.source))),
                fmt::format(R"(",header={}" or ",header=none")", first_.line));
  }

  /// Leaves a header only where its cells stand over their columns.
  void align_header() {
    TableRow& header = survey_.header;
    const bool spaced = survey_.table.separator == ' ';
    if (header.extent() == 0) return;
    if (header.size() + 1 == first_.size() && header.size() == header.extent() && first_.size() == first_.extent() &&
        header.size() > 1 && survey_.columns[0].counts_from_one) {
      // R writes no cell above its row numbers.
      TableRow shifted = header;
      shifted.clear();
      shifted.append("");
      for (std::size_t column = 0; column < header.size(); ++column) shifted.append(header[column]);
      header = shifted;
    }
    if (spaced && header.size() > first_.size()) {
      // Its headings have spaces in them.
      survey_.columns.resize(first_.size());
      header = {};
    } else if (spans_numbers(header) || options_.header) {
      // An empty row right below it is then a row of data.
      RowReader reader(survey_.table, header.line);
      reader.next();
      survey_.first_line = reader.next()->line;
    } else if (header.extent() == 1) {
      header = {};
    } else if (!spaced && header.size() < first_.extent()) {
      refuse_line(
          survey_, header.line,
          fmt::format("there are {} headings, but {} values on line {}", header.size(), first_.extent(), first_.line),
          fmt::format(R"(",skip={}" if it is a title)", header.line));
    }
  }

  const TableOptions& options_;
  std::optional<char> stated_separator_;
  std::size_t top_line_ = 1;
  TableSurvey survey_;
  TableRow above_header_;  // Empty where an empty row comes between.
  bool has_gap_ = false;   // Between the header and the first row of data.
  TableRow first_;
  TableRow second_;
  std::vector<std::size_t> number_columns_;
};

}  // namespace

TableSurvey survey_table(std::string_view text, std::string_view file, const TableOptions& options,
                         const Layout* element) {
  return Surveyor(text, file, options).run(element);
}

void refuse_line(const TableSurvey& survey, std::size_t line, std::string_view problem, std::string_view options) {
  bad_request("{}:{}: {}; after the file's name, add {}", survey.table.file, line, problem, options);
}

}  // namespace spry::cli
