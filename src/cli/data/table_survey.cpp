#include "cli/data/table_survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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
  column.whole_count += is_digits(cell) ? 1 : 0;
  column.has_fractions |= is_real || !with_point;
  column.has_long_integers |= cell.size() > digits_that_a_double_holds &&
                              !std::holds_alternative<double>(with_point ? *with_point : *with_comma);
  column.shows_point |= !with_comma;
  column.shows_comma |= !with_point;
}

bool is_year(std::string_view cell) {
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  return is_digits(cell) && cell.size() == 4 && cell >= "1800" && cell <= "2100";
}

/// How the numbers of a row go on from column to column.
struct Progression {
  bool is_monotonic = true;
  bool is_even = true;
  bool is_consecutive = false;
};

Progression progression_of(const TableRow& row, const std::vector<std::size_t>& columns) {
  const auto at = [&](std::size_t i) {
    const std::string_view cell = row[columns[i]];
    return to_double(parse_cell(cell, '.').value_or(parse_cell(cell, ',').value_or(0.0)));
  };
  Progression progression;
  const double first_step = columns.size() > 1 ? at(1) - at(0) : 0;
  for (std::size_t i = 1; i < columns.size() && progression.is_monotonic; ++i) {
    const double step = at(i) - at(i - 1);
    progression.is_monotonic = step * first_step > 0;
    progression.is_even &= std::abs(step - first_step) < 1e-9 * std::abs(first_step);
  }
  progression.is_consecutive = progression.is_even && std::abs(first_step) == 1;
  return progression;
}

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
    head_row_names();
    if (!options_.header) {
      require_one_header();
      require_first_row_is_data();
    }
    refuse_units();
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
    // pandas writes a missing value in a single column as `""`.
    std::size_t empty_cell_line = 0;
    const auto note_empty = [&] {
      if (row->size() == 1 && first_.extent() == 0 && empty_cell_line == 0) empty_cell_line = row->line;
    };
    for (; row != nullptr && !options_.header; row = reader.next()) {
      if (row->has_number() && (header.extent() != 0 || !is_numbered_header(*row))) break;
      if (row->extent() == 0) {
        note_empty();
        has_gap_ = true;
        continue;
      }
      above_header_ = has_gap_ ? TableRow() : header;
      header = *row;
      has_gap_ = false;
    }
    for (; row != nullptr && second_.extent() == 0; row = reader.next()) {
      if (row->extent() == 0) note_empty();
      if (row->extent() != 0) (first_.extent() == 0 ? first_ : second_) = *row;
    }
    if (first_.extent() == 0) refuse_without_numbers();
    survey_.first_line = header.extent() == 0 && empty_cell_line != 0 ? empty_cell_line : first_.line;
  }

  [[noreturn]] void refuse_without_numbers() const {
    RowReader reader(survey_.table, top_line_);
    const TableRow* row = reader.next();
    while (row != nullptr && !mentions_number(row->source)) row = reader.next();
    if (row == nullptr) row = &survey_.header;
    if (row->extent() == 0) bad_request("{} holds no numbers", survey_.table.file);
    bad_request("{} holds no numbers: line {} is \"{}\"; write them bare, without units or signs of currency",
                survey_.table.file, row->line, printable(std::string(row->source.substr(0, 60))));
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

  [[nodiscard]] bool lacks_one_heading() const {
    const TableRow& header = survey_.header;
    return header.extent() != 0 && header.size() == header.extent() && header.size() + 1 == first_.extent();
  }

  /// R writes no cell above its row names, and quotes them and its headings but not its numbers.
  void head_row_names() {
    TableRow& header = survey_.header;
    if (!lacks_one_heading() || has_gap_ || !header.source.starts_with('"') || !first_.source.starts_with('"')) return;
    if (first_.source.ends_with('"') && is_number_cell(first_[header.size()])) return;
    TableRow shifted = header;
    shifted.clear();
    shifted.append("");
    for (std::size_t column = 0; column < header.size(); ++column) shifted.append(header[column]);
    header = shifted;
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
      return is_word_cell(header[column]) && (number_columns_.size() > 1 || is_label_cell(header[column], true));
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

  /// Years, column numbers and the steps of a scale are headings too.
  [[nodiscard]] bool may_be_headings() const {
    const bool empty_corner = first_[0].empty() && !second_[0].empty();
    std::vector<std::size_t> columns = number_columns_;
    if (empty_corner) std::erase(columns, 0);
    const auto all = [&](const auto& test) { return std::ranges::all_of(columns, test); };
    if (second_.extent() == 0 || columns.empty()) return false;
    if (!all([&](std::size_t i) { return is_number_cell(first_[i]); })) return false;
    const Progression top = progression_of(first_, columns);
    const Progression below = progression_of(second_, columns);
    const auto has_years = [&](const TableRow& row) { return all([&](std::size_t i) { return is_year(row[i]); }); };
    // Below other headings, only as a second level of them.
    if (spans_numbers(survey_.header)) return top.is_consecutive && has_years(first_) && !has_years(second_);

    const auto counts_from = [&](const TableRow& row, std::size_t next) {
      return all([&](std::size_t i) { return row[i] == std::to_string(next++); });
    };
    const bool counts = counts_from(first_, 0);
    const bool several = columns.size() > 1;
    const bool whole = all([&](std::size_t i) { return is_digits(first_[i]); });
    const bool written_otherwise = all([&](std::size_t i) { return is_digits(first_[i]) != is_digits(second_[i]); });
    const ColumnSurvey& leftmost = survey_.columns[columns[0]];
    if (is_word_cell(first_[0]) && columns[0] != 0) {
      if (counts && !leftmost.counts_from_zero) return true;
      if (top.is_consecutive && (!below.is_consecutive || has_years(first_) != has_years(second_))) return true;
      if (several && top.is_monotonic && (written_otherwise || (top.is_even && !below.is_even))) return true;
    }
    if (!whole || empty_corner) return whole;
    if (has_years(first_) && (!has_years(second_) || (top.is_consecutive && !below.is_consecutive))) return true;

    const auto has_fractions = [&](std::size_t i) { return survey_.columns[i].has_fractions; };
    if (counts && several) return std::ranges::any_of(columns, has_fractions) || !counts_from(second_, columns.size());
    // pandas gives every float below its `0` a point.
    return written_otherwise && all(has_fractions) &&
           (several ? top.is_monotonic : counts && leftmost.whole_count == 1);
  }

  /// pandas's `0,1,2` above integers is byte for byte what spry saves from a buffer of them, so even that is refused.
  void require_first_row_is_data() const {
    if (!may_be_headings()) return;
    const std::string row = fmt::format("\"{:.60}\"", printable(std::string(first_.source)));
    const std::string options =
        fmt::format(R"(",header={}" or ",header={}")", first_.line,
                    spans_numbers(survey_.header) ? std::to_string(survey_.header.line) : "none");
    refuse_line(survey_, first_.line, row + " may be headings or data", options);
  }

  /// Split at its space, `5 kg` or `2 million` would pass for a number and a label.
  void refuse_units() const {
    if (survey_.table.separator != ' ' || stated_separator_ || survey_.header.size() == first_.size()) return;
    for (std::size_t column = 1; column < first_.size(); ++column) {
      if (!is_number_cell(first_[column - 1]) || is_number_cell(first_[column]) || is_missing_cell(first_[column]))
        continue;
      refuse_line(survey_, first_.line,
                  fmt::format("\"{:.30} {:.30}\" is not a bare number", first_[column - 1],
                              printable(std::string(first_[column]))),
                  R"(",separator=space" if the word is a label that can be left out)");
    }
  }

  /// Leaves a header only where its cells stand over their columns.
  void align_header() {
    TableRow& header = survey_.header;
    const bool spaced = survey_.table.separator == ' ';
    if (header.extent() == 0) return;
    const bool numbered = survey_.columns[0].counts_from_zero || survey_.columns[0].counts_from_one;
    if (lacks_one_heading() && !has_gap_ && (header.size() > 1 || (spaced && numbered))) {
      refuse_heading_count(
          fmt::format(R"(, or ",skip={},columns=2-" if the first column names the rows)", header.line));
    }
    if (spaced && header.size() != first_.size()) {
      // It is a title, or its headings have spaces in them.
      survey_.columns.resize(first_.size());
      header = {};
    } else if (spans_numbers(header) || options_.header) {
      // An empty row right below it is then a row of data.
      RowReader reader(survey_.table, header.line);
      reader.next();
      survey_.first_line = reader.next()->line;
    } else if (header.extent() == 1) {
      header = {};
    } else if (header.size() < first_.extent()) {
      refuse_heading_count("");
    }
  }

  [[noreturn]] void refuse_heading_count(std::string_view other_way) const {
    const TableRow& header = survey_.header;
    refuse_line(
        survey_, header.line,
        fmt::format("there are {} headings, but {} values on line {}", header.size(), first_.extent(), first_.line),
        fmt::format(R"(",skip={}" if it is a title{})", header.line, other_way));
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
