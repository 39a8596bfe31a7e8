// Splits a table's text into rows and cells, one row at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/data/table_options.hpp"

struct csv_parser;  // NOLINT(readability-identifier-naming): libcsv's.

namespace spry::cli {

class TableRow {
 public:
  /// Zero for a blank line.
  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  /// The size without the empty cells at its end.
  [[nodiscard]] std::size_t extent() const { return extent_; }
  /// Without quotes and surrounding blanks. Empty past the end.
  [[nodiscard]] std::string_view operator[](std::size_t column) const;
  [[nodiscard]] bool has_number() const;

  void append(std::string_view cell);
  void clear();

  std::size_t line = 0;     // Where it starts.
  std::string_view source;  // That line, as the file has it.

 private:
  std::string cells_;  // End to end.
  std::vector<std::uint32_t> ends_;
  std::size_t extent_ = 0;
};

/// A table's text, and what is needed to split it.
struct TableText {
  std::string_view text;
  std::string_view file;
  std::span<const IndexRange> skipped;
  char separator = '\0';  // A space stands for any run of blanks, and zero for a single column.
};

/// Leaves out comments and skipped lines.
class RowReader {
 public:
  explicit RowReader(const TableText& table, std::size_t first_line = 1);

  /// Null at the end. The row is valid until the next call.
  const TableRow* next();

 private:
  std::string_view take_line();
  bool feed(std::string_view text);

  TableText table_;  // With the text that is left.
  std::size_t first_line_;
  std::size_t line_ = 0;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  TableRow row_;
  bool row_ended_ = false;
};

/// The one that splits the rows that hold numbers.
char find_separator(TableText table, std::size_t first_line);

}  // namespace spry::cli
