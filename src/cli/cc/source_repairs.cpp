#include "cli/cc/source_repairs.hpp"

#include <algorithm>
#include <set>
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

}  // namespace

std::map<fs::path, std::string> repair_sources(const fs::path& source, std::span<const fs::path> include_folders) {
  std::map<fs::path, std::string> repaired;
  std::set<fs::path> seen;
  for (std::vector<fs::path> waiting{source}; !waiting.empty();) {
    const fs::path path = waiting.back();
    waiting.pop_back();
    std::error_code error;
    if (!fs::is_regular_file(path, error) || !seen.insert(fs::canonical(path, error)).second) continue;
    const std::string bytes = read_file(path);
    // Other files keep their bytes, which their strings may depend on.
    const bool is_wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
    std::string text = is_wide ? decode_text(bytes, path.string()) : bytes;
    join_launch_brackets(text);
    for (const std::string& name : included_names(text)) {
      waiting.push_back(path.parent_path() / name);
      for (const fs::path& folder : include_folders) waiting.push_back(folder / name);
    }
    if (text != bytes) repaired[path] = std::move(text);
  }
  return repaired;
}

}  // namespace spry::cli::cc
