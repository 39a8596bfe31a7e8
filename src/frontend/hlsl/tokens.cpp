#include "frontend/hlsl/tokens.hpp"

#include <algorithm>
#include <cctype>

#include "support/split.hpp"

namespace spry::frontend::hlsl {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

/// The number in `1.xx` and `1.0.xx` ends before the swizzle, and `1.#INF` is one number.
std::size_t number_length(std::string_view text) {
  const auto letter = [&](std::size_t at) { return at < text.size() ? text[at] : '\0'; };
  std::size_t at = 0;
  while (is_digit(letter(at))) ++at;
  if (letter(at) == '.' && std::string_view("xyzwrgba").find(letter(at + 1)) == std::string_view::npos) {
    for (++at; is_digit(letter(at));) ++at;
    if (text.substr(at).starts_with("#INF")) ++at;
  }
  const bool has_exponent = letter(at) == 'e' || letter(at) == 'E';
  if (has_exponent && (letter(at + 1) == '+' || letter(at + 1) == '-')) at += 2;
  while (is_name_letter(letter(at))) ++at;
  return at;
}

/// Zero where the line ends first.
std::size_t quoted_length(std::string_view text) {
  for (std::size_t at = 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == text[0]) return at + 1;
    if (text[at] == '\\') ++at;
  }
  return 0;
}

/// Of the blank, comment or escaped line end that starts the text.
std::size_t space_length(std::string_view text, const Location& at) {
  if (text.starts_with("\\\n")) return 2;
  if (text.starts_with("//")) {
    std::size_t end = text.find('\n');
    while (end != std::string_view::npos && text[end - 1] == '\\') end = text.find('\n', end + 1);
    return std::min(end, text.size());
  }
  if (text.starts_with("/*")) {
    const std::size_t end = text.find("*/", 2);
    if (end == std::string_view::npos) fail(at, "this comment never ends");
    return end + 2;
  }
  return std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
}

std::pair<Token::Kind, std::size_t> first_token(std::string_view text) {
  constexpr std::string_view long_signs[] = {"<<=", ">>=", "...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
                                             "--",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "::", "##"};
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
    return {Token::Kind::number, number_length(text)};
  }
  if (is_name_letter(text[0]))
    return {Token::Kind::name, std::ranges::find_if_not(text, is_name_letter) - text.begin()};
  if (const std::size_t length = text[0] == '"' || text[0] == '\'' ? quoted_length(text) : 0) {
    return {text[0] == '"' ? Token::Kind::string : Token::Kind::character, length};
  }
  for (const std::string_view sign : long_signs) {
    if (text[0] == sign[0] && text.starts_with(sign)) return {Token::Kind::sign, sign.size()};
  }
  std::size_t length = 1;
  while (length < text.size() && (text[length] & 0xC0) == 0x80) ++length;  // The rest of a UTF-8 character.
  return {Token::Kind::sign, length};
}

}  // namespace

std::vector<Token> tokens_of(std::string_view text, const SourceFile* file) {
  std::vector<Token> tokens;
  Token next{.at = {file, 1}, .starts_line = true};
  while (!text.empty()) {
    std::size_t length = space_length(text, next.at);
    if (length != 0) {
      next.follows_space = true;
      next.starts_line |= text[0] == '\n';
    } else {
      std::tie(next.kind, length) = first_token(text);
      next.text = text.substr(0, length);
      tokens.push_back(next);
      next.follows_space = next.starts_line = false;
    }
    next.at.line += std::ranges::count(text.substr(0, length), '\n');
    text.remove_prefix(length);
  }
  return tokens;
}

int precedence_of(std::string_view sign) {
  constexpr std::pair<std::string_view, int> levels[] = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
      {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  for (const auto& [each, level] : levels) {
    if (each == sign) return level;
  }
  return 0;
}

std::string unquoted(std::string_view text) {
  constexpr std::string_view escapes = "abfnrtv";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v";
  std::string letters;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    const std::size_t escape = text[at] == '\\' ? escapes.find(text[++at]) : std::string_view::npos;
    letters += escape == std::string_view::npos ? text[at] : meanings[escape];
  }
  return letters;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

void refuse_at(ErrorKind kind, const Location& at, std::string_view message) {
  constexpr std::size_t longest_quote = 200;
  constexpr std::size_t longest_message = 1000;
  std::string report = fmt::format("{}:{}: {}", at.file->name, at.line, message.substr(0, longest_message));
  std::string_view rest = at.file->text;
  std::string_view line;
  for (std::uint32_t i = 0; i < at.line && !(rest.empty() && line.empty()); ++i) line = take_until(rest, '\n');
  if (!line.empty()) report += fmt::format("\n{:5} | {}", at.line, line.substr(0, longest_quote));
  throw Error(kind, report);
}

void needs_dxc(const Location& at, std::string_view what) {
  refuse_at(ErrorKind::unsupported, at,
            fmt::format("{} needs dxc on the path; spry's own compiler takes HLSL 2018 without it", what));
}

}  // namespace spry::frontend::hlsl
