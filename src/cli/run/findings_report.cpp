#include "cli/run/findings_report.hpp"

#include <fmt/format.h>

#include <vector>

#include "cli/data/json.hpp"

namespace spry::cli {
namespace {

std::string members_of(const Occurrence& place, std::string_view prefix) {
  return fmt::format(R"("{0}file": {1}, "{0}line": {2}, "{0}instruction": {3}, "{0}text": {4}, "{0}invocation": [{5}])",
                     prefix, json_string(place.file), place.line, place.instruction, json_string(place.text),
                     fmt::join(place.invocation, ", "));
}

}  // namespace

std::string findings_text(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& finding : findings) text += to_string(finding) + "\n";
  return text;
}

std::string findings_json(std::span<const Finding> findings) {
  std::vector<std::string> objects;
  for (const Finding& finding : findings) {
    objects.push_back(fmt::format(
        R"({{"kind": "{}", {}, "variable": {}, "element": {}, "count": {}, "message": {}{}}})", to_string(finding.kind),
        members_of(finding.at, ""), json_string(finding.variable), json_string(finding.element), finding.count,
        json_string(finding.message), finding.other ? ", " + members_of(*finding.other, "other_") : ""));
  }
  return fmt::format("[{}]", fmt::join(objects, ", "));
}

}  // namespace spry::cli
