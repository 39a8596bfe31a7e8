// What follows a table's name to settle how it is read: `sales.csv,header=1,skip=9,columns=price`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spry/manifest.hpp"

namespace spry::cli {

/// Lines or columns, counted from 1. Both ends belong to it.
struct IndexRange {
  std::size_t first = 1;
  std::size_t last = 1;

  /// `7`, `7-9`, or `7-` for all from 7 on.
  static std::optional<IndexRange> parse(std::string_view text);
};

struct TableOptions {
  std::optional<std::size_t> header;  // The line of the headings, or 0 where there are none.
  std::vector<IndexRange> skipped;
  std::vector<std::string> columns;  // Headings or ranges.
  std::optional<char> separator;     // Zero for a single column.
  std::optional<char> decimal_mark;
  std::optional<Scalar> missing;  // What a missing value becomes.
  bool skips_missing = false;
  bool keeps_totals = false;

  static const std::vector<std::string>& keys();
  /// Takes one `KEY=VALUE`.
  void apply(const std::string& option);
};

}  // namespace spry::cli
