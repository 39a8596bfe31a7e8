// A first reading of a table: where its headings and its data are, and what each column holds.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "cli/data/table_options.hpp"
#include "cli/data/table_rows.hpp"

namespace spry::cli {

/// What the rows of data hold in one column.
struct ColumnSurvey {
  bool has_numbers = false;
  bool has_words = false;    // Anything but numbers and missing values.
  bool has_markers = false;  // Missing values that are not empty.
  bool has_fractions = false;
  bool has_long_integers = false;  // Which a double may not hold.
  bool shows_point = false;        // A number that can be read only with this decimal mark.
  bool shows_comma = false;
  bool counts_from_zero = true;
  bool counts_from_one = true;
  std::size_t whole_count = 0;  // Cells of nothing but digits.
};

struct TableSurvey {
  TableText table;
  TableRow header;  // Empty where there is none.
  std::size_t first_line = 1;
  std::size_t row_count = 0;
  std::vector<ColumnSurvey> columns;

  [[nodiscard]] RowReader data() const { return RowReader(table, first_line); }
};

/// Refuses a table in which that is in doubt. `element`, which may be null, is what the table is read for.
TableSurvey survey_table(std::string_view text, std::string_view file, const TableOptions& options,
                         const Layout* element);

/// Names the line, what is wrong with it, and the options that settle it.
[[noreturn]] void refuse_line(const TableSurvey& survey, std::size_t line, std::string_view problem,
                              std::string_view options);

}  // namespace spry::cli
