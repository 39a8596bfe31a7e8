#include "cli/data/table_rows.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <new>

#include "cli/data/table_cells.hpp"
#include "support/error.hpp"

namespace spry::cli {
namespace {

/// Unlike `#1,2.5`, `#DIV/0!` or the heading `#,x,y`.
bool is_comment(std::string_view line) {
  line = without_blanks(line);
  if (!line.starts_with('#') || is_missing_cell(line.substr(0, line.find_first_of(",;\t|")))) return false;
  if (line.size() == 1 || line[1] == ' ') return true;
  return std::ranges::any_of(line, [](char letter) { return letter >= 'a' && letter <= 'z'; }) &&
         line.find_first_of("0123456789") == std::string_view::npos && line.find_first_of(",;\t|") != 1;
}

csv_parser* new_parser(char separator) {
  auto parser = std::make_unique<csv_parser>();
  csv_init(parser.get(), 0);
  // No byte of UTF-8 is 0xFF.
  csv_set_delim(parser.get(), separator != '\0' ? separator : 0xFF);
  csv_set_blk_size(parser.get(), 1 << 16);
  return parser.release();
}

void delete_parser(csv_parser* parser) { csv_free(std::unique_ptr<csv_parser>(parser).get()); }

/// Among the first rows, those that have a number and, unless the table is a single column, a separator.
std::size_t rows_split_into_numbers(const TableText& table, std::size_t first_line) {
  constexpr int most_asked = 200;
  std::size_t count = 0;
  RowReader reader(table, first_line);
  try {
    const TableRow* row = nullptr;
    for (int asked = 0; asked < most_asked && (row = reader.next()) != nullptr; ++asked) {
      const bool is_padding = table.separator == '\t' && (*row)[0].ends_with(',');
      if ((row->size() > 1 || table.separator == '\0') && !is_padding && row->has_number()) ++count;
    }
  } catch (const Error&) {
    return count;  // Quotes that are sound with one separator are not with another.
  }
  return count;
}

}  // namespace

std::string_view TableRow::operator[](std::size_t column) const {
  if (column >= extent_) return {};
  const std::size_t start = column == 0 ? 0 : ends_[column - 1];
  return {cells_.data() + start, ends_[column] - start};
}

bool TableRow::has_number() const {
  for (std::size_t column = 0; column < extent_; ++column) {
    if (is_number_cell((*this)[column])) return true;
  }
  return false;
}

void TableRow::append(std::string_view cell) {
  ends_.push_back(cells_.append(cell).size());
  if (!cell.empty()) extent_ = ends_.size();
}

void TableRow::clear() {
  cells_.clear();
  ends_.clear();
  extent_ = 0;
}

RowReader::RowReader(const TableText& table, std::size_t first_line)
    : table_(table), first_line_(first_line), parser_(new_parser(table.separator), delete_parser) {}

std::string_view RowReader::take_line() {
  const std::string_view line = table_.text.substr(0, table_.text.find('\n'));
  table_.text.remove_prefix(std::min(line.size() + 1, table_.text.size()));
  ++line_;
  return line;
}

bool RowReader::feed(std::string_view text) {
  std::string spaced;
  if (table_.separator == ' ' && text.find('\t') != std::string_view::npos) {
    std::ranges::replace(spaced = text, '\t', ' ');
    text = spaced;
  }
  const auto on_cell = [](void* bytes, std::size_t size, void* reader) {
    auto& self = *static_cast<RowReader*>(reader);
    const std::string_view cell = without_blanks({static_cast<const char*>(bytes), size});
    if (self.table_.separator != ' ' || !cell.empty()) self.row_.append(cell);
  };
  const auto on_row = [](int, void* reader) { static_cast<RowReader*>(reader)->row_ended_ = true; };
  const std::size_t taken = csv_parse(parser_.get(), text.data(), text.size(), on_cell, on_row, this);
  if (csv_error(parser_.get()) == CSV_ENOMEM) throw std::bad_alloc();
  return taken == text.size();
}

const TableRow* RowReader::next() {
  const auto is_skipped = [&](const IndexRange& lines) { return lines.first <= line_ && line_ <= lines.last; };
  do {
    if (table_.text.empty()) return nullptr;
    row_.source = take_line();
  } while (line_ < first_line_ || std::ranges::any_of(table_.skipped, is_skipped) || is_comment(row_.source));
  row_.clear();
  row_.line = line_;
  if (without_blanks(row_.source).empty() && row_.source.find(table_.separator) == std::string_view::npos) return &row_;

  // A quote may stand for inches. But a row goes on past its line only by the rules, lest a stray one swallow the next.
  csv_set_opts(parser_.get(), 0);
  row_ended_ = false;
  for (std::string_view line = row_.source; feed(line) && feed("\n"); line = take_line()) {
    if (row_ended_) return &row_;
    if (table_.text.empty()) break;
    csv_set_opts(parser_.get(), CSV_STRICT);
  }
  bad_request(R"({0}:{1}: a quote is not closed; close it, or add ",skip={1}" to the file's name)", table_.file,
              row_.line);
}

char find_separator(TableText table, std::size_t first_line) {
  // The later ones also occur inside numbers.
  constexpr std::array candidates{';', '\t', '|', ',', ' ', '\0'};
  std::array<std::size_t, candidates.size()> counts{};
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    table.separator = candidates[i];
    counts[i] = rows_split_into_numbers(table, first_line);
  }
  const std::size_t most = std::ranges::max(counts);
  if (most == 0) return '\0';
  return candidates[std::ranges::find_if(counts, [&](std::size_t count) { return 2 * count >= most; }) -
                    counts.begin()];
}

}  // namespace spry::cli
