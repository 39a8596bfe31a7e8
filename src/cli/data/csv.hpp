// Tables of numbers as spreadsheets and scripts save them.
#pragma once

#include <string>
#include <string_view>

#include "cli/data/arrays.hpp"
#include "cli/data/table_options.hpp"
#include "spry/value.hpp"

namespace spry::cli {

/// What a table is read for, which settles some of what its text leaves open.
struct CsvTarget {
  std::string name;                 // A column with this heading is taken alone for an array of single numbers.
  const Layout* element = nullptr;  // May be null.
};

/// Rows by columns, or a flat list where there is just one of either. What can be read in two ways is refused, with
/// the option that settles it.
Value read_csv(std::string_view bytes, const std::string& file, const CsvTarget& target,
               const TableOptions& options = {});

/// A line for each element of the first dimension, without a header. An array of single numbers first takes `shape`.
std::string write_csv(const Value& packed, const Shape& shape);

}  // namespace spry::cli
