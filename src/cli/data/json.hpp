// Values as JSON. It has no words for what is not finite, so those are the strings "nan", "inf" and "-inf".
#pragma once

#include <string>
#include <string_view>

#include "spry/value.hpp"

namespace spry::cli {

/// `source` is for messages.
Value read_json(std::string_view text, const std::string& source);

std::string write_json(const Value& packed);
/// For people: long arrays lose their middle, and nothing is quoted but the members' names.
std::string write_short_view(const Value& packed);

/// Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

}  // namespace spry::cli
