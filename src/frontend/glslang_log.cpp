#include "frontend/glslang_log.hpp"

#include <algorithm>
#include <charconv>

#include "spirv/tools_age.hpp"
#include "support/error.hpp"
#include "support/split.hpp"

namespace spry::frontend {
namespace {

/// The line that a message which starts with `FILE:LINE:` speaks of, ready to show under it.
std::string quoted_line(std::string_view message, std::string_view file, std::string_view text) {
  constexpr std::size_t longest_shown = 200;
  if (!message.starts_with(file) || !message.substr(file.size()).starts_with(':')) return {};
  std::size_t line = 0;
  std::from_chars(message.data() + file.size() + 1, message.data() + message.size(), line);
  if (line == 0 || text.find("#line") != std::string_view::npos) return {};
  for (std::size_t i = 1; i < line; ++i) {
    if (text.find('\n') == std::string_view::npos) return {};
    text.remove_prefix(text.find('\n') + 1);
  }
  text = text.substr(0, std::min(text.find('\n'), longest_shown));
  return text.empty() ? std::string() : fmt::format("\n{:5} | {}", line, text);
}

}  // namespace

void refuse_with_log(std::string_view log, const std::string& name, std::string_view text,
                     const std::list<Includes::File>& included) {
  constexpr std::size_t most_shown = 10;
  constexpr std::size_t longest_shown = 1000;
  constexpr std::string_view mark = "ERROR: ";
  // Its parser's words for a full stack.
  if (log.find(":  memory exhausted") != std::string_view::npos) {
    bad_request("{}: an expression or a statement is nested too deeply for glslang's parser; split it", name);
  }
  std::string report;
  std::size_t shown = 0;
  for (std::string_view rest = log; !rest.empty() && shown < most_shown;) {
    std::string_view line = take_until(rest, '\n');
    if (!line.starts_with(mark) || line.find("compilation terminated") != std::string_view::npos) continue;
    if (line.find("compilation errors") != std::string_view::npos) continue;
    line = line.substr(mark.size(), std::min(line.find_last_not_of(' ') + 1 - mark.size(), longest_shown));
    std::string quote = quoted_line(line, name, text);
    bool placed = line.starts_with(name + ":");
    for (const Includes::File& file : included) {
      if (quote.empty()) quote = quoted_line(line, file.path, file.text);
      placed |= line.starts_with(file.path + ":");
    }
    report += fmt::format("{}{}{}{}", shown++ == 0 ? "" : "\n", placed ? "" : name + ": ", line, quote);
  }
  if (report.empty()) report = fmt::format("{}: {}", name, log.substr(0, longest_shown));
  throw Error(ErrorKind::program, report + spirv::note_on_outdated_tools());
}

}  // namespace spry::frontend
