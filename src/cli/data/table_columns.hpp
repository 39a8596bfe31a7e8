// Which columns of a table are read, and in what order.
#pragma once

#include <cstddef>
#include <vector>

#include "cli/data/csv.hpp"
#include "cli/data/table_survey.hpp"

namespace spry::cli {

struct ColumnChoice {
  std::vector<std::size_t> columns;
  bool by_name = false;  // Else the rest are left out only because they seem to hold labels.
};

/// Those that the options name; else those with the target's own names; else all that hold numbers.
ColumnChoice choose_columns(const TableSurvey& survey, const TableOptions& options, const CsvTarget& target);

}  // namespace spry::cli
