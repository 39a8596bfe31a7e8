#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "cpu/cpu.hpp"

namespace spry::testing {

/// `race 8/7 row[63] (0,0,0) x64`: the kind, the line and any other, the element, the invocation and the count.
inline std::string summary_of(const std::vector<Finding>& findings) {
  std::vector<std::string> lines;
  for (const Finding& finding : findings) {
    const auto [x, y, z] = finding.at.invocation;
    lines.push_back(fmt::format("{} {}{} {}{}({},{},{}) x{}", to_string(finding.kind), finding.at.line,
                                finding.other ? fmt::format("/{}", finding.other->line) : "", finding.element,
                                finding.element.empty() ? "" : " ", x, y, z, finding.count));
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

struct Case {
  const char* name;
  const char* source;    ///< Its first line counts as line 1.
  const char* expected;  ///< A summary; empty for a sound program.
  std::uint32_t groups = 1;
};

inline std::string name_of_case(const ::testing::TestParamInfo<Case>& info) { return info.param.name; }
// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
inline void PrintTo(const Case& each, std::ostream* stream) { *stream << each.name; }

}  // namespace spry::testing
