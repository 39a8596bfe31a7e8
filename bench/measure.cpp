#include "measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

namespace spry::bench {
namespace {

constexpr int warm_up_rounds = 2;

void print_row(std::string_view name, std::span<const double> numbers) {
  fmt::print("| {} |", name);
  for (const double number : numbers) fmt::print(" {:.{}f} |", number, number < 10 ? 2 : number < 1000 ? 1 : 0);
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace

double milliseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<double> median_times(const std::vector<Work>& works, int rounds) {
  std::vector<std::vector<double>> times(works.size());
  for (int round = -warm_up_rounds; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < works.size(); ++turn) {
      const std::size_t index = round % 2 == 0 ? turn : works.size() - 1 - turn;
      const double time = milliseconds(works[index]);
      if (round >= 0) times[index].push_back(time);
    }
  }
  std::vector<double> medians(works.size());
  std::ranges::transform(times, medians.begin(), median);
  return medians;
}

Table::Table(std::string caption, std::vector<std::string> headings)
    : caption_(std::move(caption)), headings_(std::move(headings)) {}

void Table::add(std::string_view name, std::vector<double> numbers) {
  if (rows_.empty()) {
    fmt::print("\n{}\n\n|", caption_);
    for (const std::string& heading : headings_) fmt::print(" {} |", heading);
    fmt::print("\n|---|");
    for (std::size_t column = 1; column < headings_.size(); ++column) fmt::print("--:|");
    fmt::print("\n");
  }
  print_row(name, numbers);
  rows_.push_back(std::move(numbers));
}

void Table::add_mean(std::string_view name, std::size_t first_row, std::size_t end_row) const {
  if (end_row < first_row + 2) return;
  const auto rows = std::span(rows_).subspan(first_row, end_row - first_row);
  std::vector<double> means(rows.front().size(), 1);
  for (const std::vector<double>& row : rows) {
    for (std::size_t column = 0; column < means.size(); ++column) {
      means[column] *= std::pow(row[column], 1 / static_cast<double>(rows.size()));
    }
  }
  print_row(fmt::format("**{}**", name), means);
}

}  // namespace spry::bench
