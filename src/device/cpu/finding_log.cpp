#include "device/cpu/finding_log.hpp"

#include <utility>

namespace spry::device::cpu {

void FindingLog::add(Finding finding) {
  const Occurrence& at = finding.at;
  const Key key{at.file, at.line != 0 ? at.line : at.instruction, finding.kind, finding.variable};
  const std::scoped_lock lock(mutex_);
  Finding& known = findings_[key];
  const std::uint64_t count = known.count + finding.count;
  if (known.count == 0 || is_before(at.invocation, known.at.invocation)) known = std::move(finding);
  known.count = count;
}

std::vector<Finding> FindingLog::take() {
  const std::scoped_lock lock(mutex_);
  std::vector<Finding> findings;
  for (auto& [key, finding] : std::exchange(findings_, {})) findings.push_back(std::move(finding));
  return findings;
}

void FindingLog::report_new() {
  std::vector<std::string> texts;
  std::unique_lock lock(mutex_);
  for (const auto& [key, finding] : findings_) {
    if (reported_.insert(key).second) texts.push_back(to_string(finding));
  }
  lock.unlock();
  for (const std::string& text : texts) sink_.report(text);
}

}  // namespace spry::device::cpu
