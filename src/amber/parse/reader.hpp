// Reads a script a statement at a time. A statement is a line, with those that backslashes join to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "amber/script.hpp"

namespace spry::amber {

/// As Amber spells them: an integer, decimal or hexadecimal; a real number, which has a point; or `NaN`.
std::optional<Number> parse_number(std::string_view word);

template <class Meaning>
using Keyword = std::pair<std::string_view, Meaning>;

/// Its errors do not name the line, which `line` gives. Each `what` says in a message what was wanted.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  /// Of the current statement's start.
  [[nodiscard]] const std::size_t& line() const { return line_; }
  [[nodiscard]] std::size_t lines_read() const { return lines_read_; }

  /// Moves to the next statement that has words, and refuses any that are left in this one. False at the text's end.
  bool next_statement();
  /// The same within a block, whose `END` it takes and answers with false.
  bool next_in_block(std::string_view block);
  /// Whether the block has another word, in this statement or a later one. Takes its `END`.
  bool more_in_block(std::string_view block);
  /// The lines that follow as they are, up to the first place that `find_end` finds in one, where reading goes on.
  std::string_view raw_lines(std::size_t (*find_end)(std::string_view line));

  /// Empty at the statement's end.
  [[nodiscard]] std::string_view peek() const { return at_end() ? std::string_view() : words_[next_]; }
  [[nodiscard]] bool at_end() const { return next_ == words_.size(); }
  bool accept(std::string_view keyword);
  void expect(std::string_view keyword);
  /// Quotes are taken off.
  std::string word(std::string_view what);

  [[nodiscard]] bool at_number() const { return parse_number(peek()).has_value(); }
  Number number(std::string_view what);
  /// Refuses a point for an integer field.
  Number number_for(const Field& field);
  /// Refuses only a fraction for one.
  Number integral_for(const Field& field);
  void refuse_hexadecimal() const;
  /// Amber takes some settings only with a point, and others only without.
  double with_point(std::string_view what);
  double whole(std::string_view what);
  double real(std::string_view what) { return number(what).real; }
  std::uint32_t count(std::string_view what, std::uint32_t least = 0,
                      std::uint32_t most = std::numeric_limits<std::uint32_t>::max());
  /// The statement's other words, of which there is at least one, for the fields of `type`.
  std::vector<Number> numbers_for(const DataType& type);
  /// One to four, each of which may end in `%`.
  std::vector<Tolerance> tolerances(bool with_commas = false);

  /// The meaning of the next word. With a prefix, the keywords are spelt after it in capitals, as Vulkan's are.
  template <class Table>
  auto choice(const Table& keywords, std::string_view prefix = {}) {
    std::vector<std::string> spellings;
    for (const auto& [keyword, meaning] : keywords) {
      if (accept(spellings.emplace_back(spell(keyword, prefix)))) return meaning;
    }
    refuse_choice(spellings);
  }

  [[noreturn]] void refuse(std::string_view wanted) const;
  [[noreturn]] void refuse_choice(std::span<const std::string> spellings) const;

 private:
  static std::string spell(std::string_view keyword, std::string_view prefix);
  std::string_view take_line();
  /// Whether the statement goes on in the next line.
  bool add_words(std::string_view line);

  std::string_view rest_;
  std::size_t lines_read_ = 0;
  std::size_t line_ = 0;
  std::vector<std::string_view> words_;
  std::size_t next_ = 0;
};

}  // namespace spry::amber
