#include "support/text.hpp"

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/error.hpp"

namespace spry {
namespace {

/// Bytes without a mark stay as they are: a shader's comment may be Latin-1, and a CUDA program's strings anything.
std::string to_utf8(std::string_view bytes, std::string_view name) {
  // ICU counts in 32 bits.
  constexpr std::size_t longest = std::numeric_limits<std::int32_t>::max();
  if (bytes.size() > longest) bad_request("{} is larger than the limit of 2 GiB for text", name);
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark = 0;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), bytes.size(), &mark, &status);
  if (encoding == nullptr) return std::string(bytes);
  bytes.remove_prefix(mark);
  // The first round only measures.
  std::string text;
  do {
    status = U_ZERO_ERROR;
    text.resize(ucnv_convert("UTF-8", encoding, text.data(), text.size(), bytes.data(), bytes.size(), &status));
  } while (status == U_BUFFER_OVERFLOW_ERROR);
  if (U_FAILURE(status) != 0) bad_request("cannot read {} as {}: {}", name, encoding, u_errorName(status));
  return text;
}

/// Insertions, deletions, changes and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view name) {
  std::string text = to_utf8(bytes, name);
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] != '\r') {
      text[kept++] = text[i];
    } else if (text[i + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
  return text;
}

CharacterKind take_character(std::string_view& text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const auto length = static_cast<std::int32_t>(std::min<std::size_t>(text.size(), U8_MAX_LENGTH));
  std::int32_t taken = 0;
  UChar32 character = 0;
  U8_NEXT_OR_FFFD(bytes, taken, length, character);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro.
  text.remove_prefix(taken);
  if (u_isalpha(character) != 0) return CharacterKind::letter;
  if (u_isdigit(character) != 0) return CharacterKind::digit;
  return u_charType(character) == U_CURRENCY_SYMBOL ? CharacterKind::currency : CharacterKind::other;
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return text;
}

std::string nearest_word(std::string_view word, std::span<const std::string> candidates) {
  constexpr std::size_t longest_compared = 256;
  std::string nearest;
  std::size_t least = word.size() / 2 + 2;
  for (const std::string& candidate : candidates) {
    if (std::max(word.size(), candidate.size()) > longest_compared) continue;
    if (const std::size_t distance = edit_distance(word, candidate); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace spry
