// What one cell of a table holds. A cell counts as a word only where it cannot be a number in disguise.
#pragma once

#include <optional>
#include <string_view>

#include "spry/manifest.hpp"

namespace spry::cli {

std::string_view without_blanks(std::string_view text);

/// With that decimal mark, and perhaps the other mark, spaces or apostrophes between thousands.
std::optional<Scalar> parse_cell(std::string_view cell, char decimal_mark);
/// With either decimal mark.
bool is_number_cell(std::string_view cell);
bool is_digits(std::string_view cell);

/// Empty, or what spreadsheets and data frames write where they have no number.
bool is_missing_cell(std::string_view cell);

/// Whether it starts with a letter, unlike `<0.5`, `5 kg` or `€ 5`, and is no missing value.
bool is_word_cell(std::string_view cell);
/// Whether a number stands by itself in it, as in `about 5`.
bool mentions_number(std::string_view cell);
/// A name, a date or a time, and no amount such as `USD 5`, `about 5` or `12%`.
bool is_label_cell(std::string_view cell, bool follows_numbers);
/// A label such as `Total` or `mean`.
bool names_summary(std::string_view cell);

}  // namespace spry::cli
