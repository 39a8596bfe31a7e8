#include "spry/findings.hpp"

#include <fmt/format.h>

namespace spry {
namespace {

std::string quoted_line(const Occurrence& place) {
  if (place.text.empty()) return "";
  return fmt::format("\n{:>5} | {}", place.line != 0 ? place.line : place.instruction, place.text);
}

}  // namespace

std::string_view to_string(FindingKind kind) {
  constexpr std::string_view names[] = {"out-of-bounds",        "race",      "uninitialized", "barrier-divergence",
                                        "undefined-arithmetic", "non-finite"};
  return names[static_cast<int>(kind)];
}

std::string to_string(const Finding& finding) {
  const Occurrence& at = finding.at;
  std::string text = at.line != 0 ? fmt::format("{}:{}: {}", at.file, at.line, finding.message)
                                  : fmt::format("{}: instruction {}: {}", at.file, at.instruction, finding.message);
  if (finding.count > 1) text += fmt::format(" ({} more like it)", finding.count - 1);
  const std::string other = finding.other ? quoted_line(*finding.other) : "";
  return text + (other != quoted_line(at) ? other : "") + quoted_line(at);
}

}  // namespace spry
