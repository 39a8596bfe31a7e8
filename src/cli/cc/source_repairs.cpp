#include "cli/cc/source_repairs.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <ranges>
#include <set>
#include <tuple>
#include <vector>

#include "support/files.hpp"
#include "support/text.hpp"

namespace spry::cli::cc {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view blanks = " \t\r\n";
constexpr std::size_t none = std::string::npos;

/// Just past three of `bracket` that start here with only blanks between them.
std::size_t end_of_three(const std::string& text, std::size_t at, char bracket) {
  for (int count = 1; at != none && text[at] == bracket; ++count) {
    if (count == 3) return at + 1;
    at = text.find_first_not_of(blanks, at + 1);
  }
  return none;
}

void join_launch_brackets(std::string& text) {
  const auto join = [&](std::size_t start, std::size_t end) {
    std::stable_partition(&text[start], &text[end], [](char letter) { return blanks.find(letter) == none; });
  };
  for (std::size_t open = 0; (open = text.find('<', open + 1)) != none;) {
    const std::size_t opened = end_of_three(text, open, '<');
    if (opened == none) continue;
    const std::string_view before = std::string_view(text).substr(0, text.find_last_not_of(blanks, open - 1) + 1);
    if (before.ends_with("operator")) continue;
    for (std::size_t close = opened; (close = text.find_first_of(">;\"", close)) != none && text[close] == '>';
         ++close) {
      const std::size_t closed = end_of_three(text, close, '>');
      const std::size_t next = closed == none ? none : text.find_first_not_of(blanks, closed);
      if (next == none || text[next] != '(') continue;
      join(open, opened);
      join(close, closed);
      break;
    }
  }
}

std::vector<std::string> included_names(const std::string& text) {
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = text.find("include", at + 1)) != none;) {
    const std::size_t open = text.find_first_not_of(" \t", at + std::string_view("include").size());
    if (open == none || (text[open] != '"' && text[open] != '<')) continue;
    names.push_back(text.substr(open + 1, text.find_first_of("\">\n", open + 1) - open - 1));
  }
  return names;
}

/// Where `word` last starts before `at` in the same statement.
std::size_t find_in_statement(const std::string& text, std::string_view word, std::size_t at) {
  const std::size_t found = text.rfind(word, at);
  return found != none && text.find_first_of(";{}", found) >= at ? found : none;
}

void blank_in_statement(std::string& text, std::string_view word, std::size_t at) {
  const std::size_t found = find_in_statement(text, word, at);
  if (found != none) text.replace(found, word.size(), word.size(), ' ');
}

bool is_name_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// `__shared__ T a[4], b;` becomes `typedef T a__type[4], b__type;` and then a variable of each type, without its
/// constructor.
void skip_shared_constructor(std::string& text, std::size_t at) {
  constexpr std::string_view keyword = "__shared__";
  const std::size_t start = find_in_statement(text, keyword, at);
  const std::size_t end = text.find_first_of(";={", at);
  if (start == none || end == none || text[end] != ';') return;
  std::string types = "typedef   ";
  std::string variables;
  int brackets = 0;
  int angles = 0;
  for (std::size_t i = start + keyword.size(); i <= end; ++i) {
    const char letter = text[i];
    const std::size_t name_end = types.find_last_not_of(blanks) + 1;
    if (brackets == 0 && angles == 0 && std::string_view("[,;").find(letter) != none &&
        is_name_letter(types[name_end - 1])) {
      std::size_t name = name_end;
      while (name > 0 && is_name_letter(types[name - 1])) --name;
      variables += " SPRY_UNCONSTRUCTED(" + types.substr(name, name_end - name) + ")";
      types.insert(name_end, "__type");
    }
    brackets += int{letter == '[' || letter == '('} - int{letter == ']' || letter == ')'};
    if (brackets == 0) angles += int{letter == '<'} - int{letter == '>'};
    types += letter;
  }
  text.replace(start, end + 1 - start, types + variables);
  blank_in_statement(text, "static ", start);
}

void drop_device_from_shared(std::string& text, std::size_t at) {
  const std::size_t end = text.find(';', at);
  if (end != none && find_in_statement(text, "__shared__", end) != none) blank_in_statement(text, "__device__", end);
}

void drop_unroll(std::string& text, std::size_t at) {
  const std::size_t found = find_in_statement(text, "unroll", at);
  const std::size_t hash = text.rfind('#', found);
  if (found != none && hash != none && text.find('\n', hash) > found) text.replace(hash, 2, "//");
}

void give_main_its_type(std::string& text, std::size_t at) {
  if (text.compare(at, std::string_view("main").size(), "main") == 0) text.insert(at, "int ");
}

struct Remedy {
  std::string_view error;
  void (*apply)(std::string& text, std::size_t at);
};

constexpr Remedy remedies[] = {
    {": error: initialization is not supported for __shared__ variables", skip_shared_constructor},
    {": error: __constant__, __device__, and __managed__ are not allowed on non-static", drop_device_from_shared},
    {": error: expected a for, while, or do-while loop to follow '#pragma unroll", drop_unroll},
    {": error: a type specifier is required for all declarations", give_main_its_type},
};

struct Place {
  fs::path file;
  std::size_t line = 0;
  std::size_t column = 0;

  bool operator<(const Place& other) const {
    return std::tie(line, column, file) < std::tie(other.line, other.column, other.file);
  }
};

/// From `file:line:column`.
std::optional<Place> parse_place(std::string_view text) {
  Place place;
  for (std::size_t* number : {&place.column, &place.line}) {
    const std::size_t colon = text.rfind(':');
    if (colon == none) return std::nullopt;
    std::from_chars(text.data() + colon + 1, text.data() + text.size(), *number);
    text = text.substr(0, colon);
  }
  std::error_code error;
  place.file = fs::canonical(text, error);
  return error || place.line == 0 || place.column == 0 ? std::nullopt : std::optional(place);
}

/// Past the end where the text has no such place.
std::size_t offset_of(const std::string& text, const Place& place) {
  std::size_t start = 0;
  for (std::size_t line = 1; line < place.line && start < text.size(); ++line)
    start = std::min(text.find('\n', start), text.size()) + 1;
  return start + place.column - 1;
}

}  // namespace

bool repair_errors(std::string_view messages, Repairs& repairs) {
  std::map<Place, const Remedy*> faults;
  for (const Remedy& remedy : remedies) {
    for (std::size_t at = 0; (at = messages.find(remedy.error, at + 1)) != none;) {
      const std::size_t line = messages.rfind('\n', at) + 1;
      if (const std::optional<Place> place = parse_place(messages.substr(line, at - line))) faults[*place] = &remedy;
    }
  }
  bool changed = false;
  // From the last to the first, so that a repair moves no place that is still to come.
  for (const auto& [place, remedy] : faults | std::views::reverse) {
    const std::string before = repairs.contains(place.file) ? repairs[place.file] : read_file(place.file);
    std::string text = before;
    if (const std::size_t at = offset_of(text, place); at < text.size()) remedy->apply(text, at);
    if (text == before) continue;
    repairs[place.file] = std::move(text);
    changed = true;
  }
  return changed;
}

Repairs repair_sources(const fs::path& source, std::span<const fs::path> include_folders) {
  Repairs repaired;
  std::set<fs::path> seen;
  for (std::vector<fs::path> waiting{source}; !waiting.empty();) {
    const fs::path path = waiting.back();
    waiting.pop_back();
    std::error_code error;
    if (!fs::is_regular_file(path, error) || !seen.insert(fs::canonical(path, error)).second) continue;
    const std::string bytes = read_file(path);
    std::string text = decode_text(bytes, path.string());
    join_launch_brackets(text);
    for (const std::string& name : included_names(text)) {
      waiting.push_back(path.parent_path() / name);
      for (const fs::path& folder : include_folders) waiting.push_back(folder / name);
    }
    if (text != bytes) repaired[fs::canonical(path, error)] = std::move(text);
  }
  return repaired;
}

}  // namespace spry::cli::cc
