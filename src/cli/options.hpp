// Reads the words of options that several commands share.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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
/// `X[,Y[,Z]]` or `XxY`. An axis that is left out gets `missing`.
std::array<std::uint64_t, 3> parse_axes(std::string text, std::string_view option, std::uint64_t missing,
                                        std::uint64_t least, std::uint64_t most);
/// Likewise, where each has 32 bits and is at least `missing`.
std::array<std::uint32_t, 3> parse_axes(std::string text, std::string_view option, std::uint32_t missing);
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

/// The value of --device, as `RuntimeOptions` takes it. Where no device was asked for, `needs_cpu` chooses that one.
std::vector<std::string> parse_devices(const std::string& text, bool needs_cpu);

/// Splits at the first `=`. `form` is for the message: `--save NAME=FILE`.
std::pair<std::string, std::string> split_assignment(std::string_view text, std::string_view form);
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace spry::cli
