#include "cli/data/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "cli/data/table_cells.hpp"
#include "cli/data/table_columns.hpp"
#include "cli/data/table_survey.hpp"
#include "cli/data/words.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace spry::cli {
namespace {

std::string shown_cell(std::string_view cell) { return fmt::format("\"{:.60}\"", printable(std::string(cell))); }

/// The second reading of a table, which takes its numbers and checks that nothing else in it is one.
class NumberReader {
 public:
  NumberReader(const TableSurvey& survey, const TableOptions& options, ColumnChoice choice)
      : survey_(survey), options_(options), choice_(std::move(choice)), decimal_mark_(options.decimal_mark) {
    std::vector<bool> chosen(survey.columns.size());
    for (const std::size_t column : choice_.columns) {
      const ColumnSurvey& held = survey.columns[column];
      chosen[column] = true;
      needs_integers_ |= held.has_long_integers;
      if (!decimal_mark_ && (held.shows_point || held.shows_comma)) decimal_mark_ = held.shows_point ? '.' : ',';
    }
    needs_integers_ |= options.missing && std::abs(to_double(*options.missing)) > 0x1p53;
    for (std::size_t column = 0; column < chosen.size(); ++column) {
      const ColumnSurvey& held = survey.columns[column];
      if (held.has_numbers) least_cells_ = column + 1;
      if (!chosen[column] && (held.has_numbers || held.has_words)) others_.push_back(column);
    }
  }

  Value read() {
    const std::size_t width = choice_.columns.size();
    needs_integers_ ? exact_.reserve(survey_.row_count * width) : reals_.reserve(survey_.row_count * width);
    // A spreadsheet writes an empty row as bare separators, or in a single column as a blank line. Those at the end
    // are only padding.
    std::size_t empty_rows = 0;
    std::size_t first_empty_line = 0;
    RowReader reader = survey_.data();
    while (const TableRow* row = reader.next()) {
      if (row->extent() != 0 || row->size() == 1) {
        for (; empty_rows != 0; --empty_rows) add_empty_row(first_empty_line);
        row->extent() != 0 ? add_row(*row) : add_empty_row(row->line);
      } else if ((row->size() != 0 || survey_.columns.size() == 1) && empty_rows++ == 0) {
        first_empty_line = row->line;
      }
    }
    refuse_last_row_of_sums();
    const std::size_t count = size();
    const Shape shape = count <= width || width == 1 ? Shape{count} : Shape{count / width, width};
    return needs_integers_ ? array_of(exact_, shape) : reshaped(std::move(reals_), shape);
  }

 private:
  [[nodiscard]] std::size_t size() const { return needs_integers_ ? exact_.size() : reals_.size(); }

  void add(const Scalar& number) { needs_integers_ ? exact_.push_back(number) : reals_.push_back(to_double(number)); }

  [[noreturn]] void refuse_missing(std::size_t line, const std::string& problem) const {
    refuse_line(survey_, line, problem,
                survey_.columns.size() == 1
                    ? R"(",missing=NUMBER", ",missing=nan" or ",missing=skip")"
                    : R"(",missing=NUMBER", ",missing=nan", ",missing=skip" or ",columns=A+B")");
  }

  void add_empty_row(std::size_t line) {
    if (options_.skips_missing) return;
    if (!options_.missing) refuse_missing(line, "the row is empty");
    for (std::size_t i = 0; i < choice_.columns.size(); ++i) add(*options_.missing);
  }

  void add_row(const TableRow& row) {
    if (first_line_ == 0) first_line_ = row.line;
    require_width(row);
    const std::span others(others_.begin(), std::ranges::lower_bound(others_, row.extent()));
    for (const std::size_t column : others) require_label(row, column);
    const auto is_missing = [&](std::size_t column) { return is_missing_cell(row[column]); };
    if (options_.skips_missing && std::ranges::any_of(choice_.columns, is_missing)) return;
    for (const std::size_t column : choice_.columns) add(number_in(row, column));
    last_line_ = row.line;
    last_lacks_label_ =
        !others_.empty() && std::ranges::all_of(others, [&](std::size_t column) { return row[column].empty(); });
  }

  /// With a cell too many or too few, the others may stand in the wrong columns.
  void require_width(const TableRow& row) const {
    const std::size_t width = survey_.columns.size();
    if (row.extent() <= width && row.size() >= least_cells_) return;
    const std::size_t model = survey_.header.size() == width ? survey_.header.line : first_line_;
    refuse_line(survey_, row.line,
                fmt::format("the count of values is {} here, but {} on line {}", row.size(), width, model),
                fmt::format(R"(",skip={}" or ",skip={}" if one is no part of the table)", row.line, model));
  }

  void require_label(const TableRow& row, std::size_t column) const {
    const std::string_view cell = row[column];
    if (!options_.keeps_totals && names_summary(cell)) refuse_summary(row.line, shown_cell(cell) + " may sum up");
    if (choice_.by_name || survey_.columns[column].has_numbers || is_missing_cell(cell)) return;
    if (is_label_cell(cell, column > choice_.columns.front())) return;
    refuse_line(
        survey_, row.line,
        fmt::format("{} is not a bare number, and may be more than a label; write it as one, or leave out column {}",
                    shown_cell(cell), column + 1),
        fmt::format("\",columns={}\"", column_list()));
  }

  [[nodiscard]] std::string column_list() const {
    std::string list;
    const std::vector<std::size_t>& columns = choice_.columns;
    for (std::size_t first = 0, last = 0; first < columns.size(); first = ++last) {
      while (last + 1 < columns.size() && columns[last + 1] == columns[last] + 1) ++last;
      list += fmt::format("{}{}", first == 0 ? "" : "+", columns[first] + 1);
      if (last != first) list += fmt::format("-{}", columns[last] + 1);
    }
    return list;
  }

  [[nodiscard]] Scalar number_in(const TableRow& row, std::size_t column) const {
    const std::string_view cell = row[column];
    if (const auto number = parse_cell(cell, decimal_mark_ ? *decimal_mark_ : mark_without_evidence(row, cell))) {
      return *number;
    }
    if (is_missing_cell(cell)) {
      if (options_.missing) return *options_.missing;
      refuse_missing(row.line, cell.empty() ? fmt::format("value {} is empty", column + 1)
                                            : shown_cell(cell) + " is not a number");
    }
    if (is_number_cell(cell)) {
      bad_request("{}:{}: {} does not have the table's decimal mark, \"{}\"; write all its numbers one way",
                  survey_.table.file, row.line, shown_cell(cell), decimal_mark_.value_or('.'));
    }
    const bool may_head = row.line == first_line_ && !options_.header;
    refuse_line(survey_, row.line, shown_cell(cell) + " is not a number",
                fmt::format(R"({}",skip={}" to leave out the row{})",
                            may_head ? fmt::format(R"(",header={}" if these are headings, or )", row.line) : "",
                            row.line, survey_.columns.size() > 1 ? R"(, or ",columns=A+B" to read only those)" : ""));
  }

  /// No number shows which mark is which, so any that has one is like `1,234`. Semicolons go with decimal commas.
  [[nodiscard]] char mark_without_evidence(const TableRow& row, std::string_view cell) const {
    const char usual = survey_.table.separator == ';' ? ',' : '.';
    if (cell.find(usual == ',' ? '.' : ',') == std::string_view::npos || !is_number_cell(cell)) return usual;
    refuse_line(survey_, row.line, shown_cell(cell) + " is ambiguous: its mark may be for thousands or for decimals",
                R"(",decimal=point" or ",decimal=comma")");
  }

  [[noreturn]] void refuse_summary(std::size_t line, const std::string& subject) const {
    refuse_line(survey_, line, subject + " other rows", fmt::format(R"(",skip={}" or ",totals=keep")", line));
  }

  /// In whatever language it is labelled, or none. A sum of two terms is too likely a chance, unless the row alone has
  /// no label. A table with neither labels nor headings may be one that spry saved, which is all data.
  void refuse_last_row_of_sums() const {
    const std::size_t width = choice_.columns.size();
    const auto at = [&](std::size_t i) { return needs_integers_ ? to_double(exact_[i]) : reals_[i]; };
    if (options_.keeps_totals || (others_.empty() && survey_.header.extent() == 0) || size() < 3 * width) return;
    const std::size_t last_row = size() - width;
    const auto is_close = [](double made, double given) { return std::abs(made - given) <= 1e-9 * std::abs(made); };
    bool sums = true;
    bool means = last_lacks_label_;
    bool varies = false;  // Equal rows are each their own mean.
    std::size_t most_terms = 0;
    for (std::size_t column = 0; column < width; ++column) {
      double sum = 0;
      std::size_t terms = 0;
      for (std::size_t i = column; i < last_row; i += width) {
        sum += at(i);
        varies |= at(i) != at(column);
        terms += at(i) != 0 ? 1 : 0;
      }
      sums &= is_close(sum, at(last_row + column));
      means &= is_close(sum * static_cast<double>(width) / static_cast<double>(last_row), at(last_row + column));
      if (sum != 0) most_terms = std::max(most_terms, terms);
    }
    if ((sums || (means && varies)) && most_terms >= (last_lacks_label_ ? 2 : 3)) {
      refuse_summary(last_line_, fmt::format("this row is the {} of the", sums ? "sum" : "mean"));
    }
  }

  const TableSurvey& survey_;
  const TableOptions& options_;
  ColumnChoice choice_;
  std::vector<std::size_t> others_;  // The columns that hold something and are not read.
  std::size_t least_cells_ = 0;
  std::optional<char> decimal_mark_;
  bool needs_integers_ = false;  // Then the numbers are in `exact_`, which takes twice the memory.
  std::vector<double> reals_;
  std::vector<Scalar> exact_;
  std::size_t first_line_ = 0;
  std::size_t last_line_ = 0;
  bool last_lacks_label_ = false;
};

}  // namespace

Value read_csv(std::string_view bytes, const std::string& file, const CsvTarget& target, const TableOptions& options) {
  std::string text = decode_text(bytes, file);
  if (text.ends_with('\x1A')) text.pop_back();  // DOS's end of a file.
  const TableSurvey survey = survey_table(text, file, options, target.element);
  return NumberReader(survey, options, choose_columns(survey, options, target)).read();
}

std::string write_csv(const Value& packed, const Shape& shape) {
  // Several vectors on a line would not read back, since that looks like a table with the wrong columns.
  const bool of_numbers = packed.layout()->element && is_number(*packed.layout()->element);
  const LayoutPtr layout = (of_numbers ? reshaped(packed, shape) : packed).layout();
  const std::uint64_t columns = number_count(layout->element ? *layout->element : *layout);
  const std::byte* bytes = packed.bytes().data();
  std::string text;
  std::uint64_t written = 0;
  for_each_number(*layout, [&](ScalarType type, std::uint64_t offset) {
    text += number_text(type, bytes + offset);
    text += ++written % columns == 0 ? '\n' : ',';
  });
  return text;
}

}  // namespace spry::cli
