#include "cli/data/table_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <string>

#include "cli/data/table_cells.hpp"
#include "cli/data/words.hpp"
#include "support/error.hpp"

namespace spry::cli {
namespace {

using Headings = std::vector<std::string>;

/// Ignoring case, and a unit in brackets.
bool is_headed(std::string_view cell, std::string_view name) {
  return !name.empty() &&
         (same_word(cell, name) || same_word(without_blanks(cell.substr(0, cell.find_first_of("(["))), name));
}

/// The column with that heading, where there is just one.
std::optional<std::size_t> column_headed(const TableRow& header, std::string_view name) {
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < header.extent(); ++column) {
    if (!is_headed(header[column], name)) continue;
    if (found) return std::nullopt;
    found = column;
  }
  return found;
}

/// Each list has a heading for each number of an element, or an empty one where it has no name of its own.
std::vector<Headings> known_headings(const CsvTarget& target) {
  constexpr std::uint64_t widest_struct = 1 << 16;
  const Layout* element = target.element;
  if (element == nullptr) return {};
  if (is_number(*element)) return {{target.name}};
  if (element->kind == Layout::Kind::vector && element->length <= 4) {
    std::vector<Headings> lists{{"x", "y", "z", "w"}, {"r", "g", "b", "a"}};
    for (Headings& list : lists) list.resize(element->length);
    return lists;
  }
  if (element->members.empty() || number_count(*element) > widest_struct) return {};
  Headings names;
  for (const Member& member : element->members) {
    names.insert(names.end(), number_count(*member.layout), is_number(*member.layout) ? member.name : "");
  }
  return {names};
}

std::vector<std::size_t> stated_columns(const TableSurvey& survey, const std::vector<std::string>& words) {
  std::vector<std::size_t> columns;
  const std::size_t width = survey.columns.size();
  for (const std::string& word : words) {
    if (const auto column = column_headed(survey.header, word)) {
      columns.push_back(*column);
      continue;
    }
    const std::optional<IndexRange> range = IndexRange::parse(word);
    if (!range) bad_request("{} does not have one column with the heading \"{}\"", survey.table.file, word);
    const std::size_t last = word.ends_with('-') ? std::max(width, range->first) : range->last;
    if (last > width) bad_request("{} has no column {}; its last is {}", survey.table.file, last, width);
    for (std::size_t column = range->first; column <= last; ++column) columns.push_back(column - 1);
  }
  return columns;
}

std::optional<std::vector<std::size_t>> named_columns(const TableSurvey& survey, const CsvTarget& target) {
  for (const Headings& names : known_headings(target)) {
    std::vector<std::size_t> columns;
    for (const std::string& name : names) {
      if (const auto column = column_headed(survey.header, name)) columns.push_back(*column);
    }
    if (columns.empty() || columns.size() != names.size()) continue;
    const std::string_view components = names[0] == "x" ? "xyzw" : "rgba";
    const std::string_view next = components.substr(std::min(names.size(), components.size()), 1);
    if (target.element->kind == Layout::Kind::vector && column_headed(survey.header, next)) {
      refuse_line(survey, survey.header.line,
                  fmt::format("{} is of {}, which has no place for \"{}\"", target.name, target.element->type, next),
                  fmt::format("\",columns={}\"", fmt::join(names, "+")));
    }
    return columns;
  }
  return std::nullopt;
}

/// pandas and R write their row numbers under an empty heading. Once sorted or filtered, they look like any others.
bool is_row_index(const TableSurvey& survey, std::size_t column) {
  const ColumnSurvey& held = survey.columns[column];
  if (column + 1 >= survey.header.extent() || held.has_fractions) return false;
  if (!survey.header[column].empty() && survey.header[column] != "Unnamed: 0") return false;
  if (held.counts_from_zero || held.counts_from_one) return true;
  refuse_line(survey, survey.header.line, fmt::format("column {} has no heading, and may number the rows", column + 1),
              fmt::format(R"(",columns={}-" or ",columns={}-")", column + 2, column + 1));
}

/// A column without a number or a word is one of missing values, unless it only makes room.
std::vector<std::size_t> number_columns(const TableSurvey& survey) {
  const std::vector<ColumnSurvey>& all = survey.columns;
  const auto last = std::find_if(all.rbegin(), all.rend(), [](const ColumnSurvey& each) { return each.has_numbers; });
  const std::size_t end = all.rend() - last;
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].has_numbers && columns.empty() && is_row_index(survey, i)) continue;
    if (all[i].has_numbers && is_headed(survey.header[i], "date")) {
      // As text it would be left out, but a spreadsheet may write it as a count of days.
      refuse_line(survey, survey.header.line, fmt::format("column {} holds dates as numbers", i + 1),
                  R"(",columns=A+B" with those to read)");
    }
    const bool expected = survey.header.extent() != 0 ? !survey.header[i].empty() : !columns.empty() && i < end;
    // In a lone row, a word is more likely a mistake than a label.
    const bool lone = survey.row_count == 1 && survey.header.extent() == 0;
    if (all[i].has_numbers || (all[i].has_words ? lone || end == 0 : all[i].has_markers || expected))
      columns.push_back(i);
  }
  return columns;
}

/// Where only some headings are the target's names, the columns go in order, and none may contradict that.
void require_names_in_place(const TableSurvey& survey, const CsvTarget& target,
                            const std::vector<std::size_t>& columns) {
  for (const Headings& names : known_headings(target)) {
    if (names.size() < 2 || (columns.size() != 1 && columns.size() != names.size())) continue;
    for (std::size_t place = 0; place < names.size(); ++place) {
      const auto column = column_headed(survey.header, names[place]);
      if (!column || std::ranges::count(columns, *column) == 0) continue;
      if (columns.size() == 1 && !same_word(names[place], target.name)) {
        // It would be taken as a flat list, whose numbers would pair up into elements.
        bad_request("{} has numbers under \"{}\" alone, but {} takes {}", survey.table.file, names[place], target.name,
                    std::ranges::count(names, "") == 0 ? fmt::to_string(fmt::join(names, ", ")) : target.element->type);
      }
      // Letters such as `a`, `b` and `w` head all sorts of things.
      const bool telling = target.element->kind != Layout::Kind::vector || names[place] >= "x";
      if (columns.size() == 1 || !telling || columns[place] == *column) continue;
      refuse_line(survey, survey.header.line,
                  fmt::format("\"{}\" heads column {}, but is number {} of each {}", names[place], *column + 1,
                              place + 1, target.element->type),
                  R"(",columns=A+B" with their headings or numbers in the right order)");
    }
  }
}

}  // namespace

ColumnChoice choose_columns(const TableSurvey& survey, const TableOptions& options, const CsvTarget& target) {
  if (!options.columns.empty()) return {stated_columns(survey, options.columns), true};
  if (auto named = named_columns(survey, target)) return {std::move(*named), true};
  std::vector<std::size_t> columns = number_columns(survey);
  if (columns.empty()) bad_request("{} holds no numbers", survey.table.file);
  require_names_in_place(survey, target, columns);
  return {std::move(columns)};
}

}  // namespace spry::cli
