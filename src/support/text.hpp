#pragma once

#include <span>
#include <string>
#include <string_view>

namespace spry {

/// A text file's bytes with `\n` line ends. Those with a byte-order mark become UTF-8 without it. `name` is for
/// messages.
std::string decode_text(std::string_view bytes, std::string_view name);

/// In any script.
enum class CharacterKind { letter, digit, currency, other };

/// Removes the first character of UTF-8 text, which is not empty.
CharacterKind take_character(std::string_view& text);

/// With `?` for each control character, so that a module's names cannot steer the terminal.
std::string printable(std::string text);

/// The candidate most like a misspelt word, or an empty string when none is close.
std::string nearest_word(std::string_view word, std::span<const std::string> candidates);

}  // namespace spry
