// Clocks, averages and Markdown.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spry::bench {

using Work = std::function<void()>;

double milliseconds(const Work& work);
double median(std::vector<double> values);

/// The median milliseconds of each work over `rounds`, after two that are not counted. The works take turns, forwards
/// and then backwards, so that a busy moment and the cost of going first fall on all alike.
std::vector<double> median_times(const std::vector<Work>& works, int rounds);

/// Prints a Markdown table of numbers as its rows come.
class Table {
 public:
  /// The first heading is that of the rows' names. A table without rows prints nothing.
  Table(std::string caption, std::vector<std::string> headings);

  void add(std::string_view name, std::vector<double> numbers);
  /// Adds each column's geometric mean over some rows, where there are several.
  void add_mean(std::string_view name, std::size_t first_row, std::size_t end_row) const;
  void add_mean() const { add_mean("geometric mean", 0, size()); }
  [[nodiscard]] std::size_t size() const { return rows_.size(); }

 private:
  std::string caption_;
  std::vector<std::string> headings_;
  std::vector<std::vector<double>> rows_;
};

}  // namespace spry::bench
