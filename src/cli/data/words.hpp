// Reads numbers and keywords as people type them, in options, values and tables alike.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spry/manifest.hpp"
#include "spry/texture_options.hpp"

namespace spry::cli {

/// A number as people type it: `-3`, `+.5`, `1e3`, `0xff`, `inf`, `nan`, `true`. Integers stay exact.
std::optional<Scalar> parse_number(std::string_view text);
double to_double(const Scalar& number);

/// Ignoring case.
bool same_word(std::string_view left, std::string_view right);

/// `option` is for the message.
std::uint64_t parse_count(std::string_view text, std::string_view option, std::uint64_t least, std::uint64_t most);
/// Finite, and not negative.
double parse_amount(std::string_view text, std::string_view option);

/// A word's place in the list, where `_` is as good as `-`.
std::size_t place_among(std::string word, const std::vector<std::string>& words);
/// The words are in the order of the enum's values.
template <class Enum>
Enum choose(const std::string& word, const std::vector<std::string>& words) {
  return static_cast<Enum>(place_among(word, words));
}
Compare parse_compare(const std::string& word);

std::vector<std::string> split(std::string_view text, char separator);

/// `photo.png,mips,filter=nearest`.
struct WithOptions {
  std::string value;
  std::vector<std::string> options;
};
WithOptions split_options(std::string_view text);

}  // namespace spry::cli
