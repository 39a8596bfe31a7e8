#include "cli/run/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/data/json.hpp"
#include "cli/options.hpp"
#include "cli/run/differences.hpp"
#include "cli/run/result_files.hpp"
#include "cli/signals.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli {
namespace {

namespace fs = std::filesystem;

/// Empty where they agree.
std::string compare(const std::string& name, const Result& actual, const Result& expected, double tolerance) {
  if (!are_comparable(actual, expected)) {
    return fmt::format("{} has {}; expected {}\n", name, size_text(actual), size_text(expected));
  }
  const Differences found = find_differences(actual, expected, {tolerance});
  if (found.count == 0) return "";
  return found.report(name, [](const Difference& difference) {
    return fmt::format("is {}, but {} was expected", difference.left, difference.right);
  });
}

}  // namespace

void OutputOptions::add_to(Command& command) {
  command.option("--print", "NAME", prints, "Print a binding or a member")
      .option("--save", "NAME=FILE", saves, "Save one as .npy, .csv, .json, .bin, .png, .jpg or .hdr")
      .option("--expect", "NAME=VALUE", expectations, "Fail unless it equals a value or a file")
      .option("--tolerance", "T", tolerance, "How far each number may be from the expected one (default 0)");
}

Outputs::Outputs(const OutputOptions& options, const Workspace& workspace)
    : workspace_(workspace),
      tolerance_(parse_amount(options.tolerance, "--tolerance")),
      shows_written_(options.shows_written) {
  for (const std::string& name : options.prints) {
    std::ignore = workspace.shape_of(name);
    if (std::ranges::find(prints_, name) == prints_.end()) prints_.push_back(name);
  }
  for (const std::string& save : options.saves) {
    const auto [name, text] = split_assignment(save, "--save NAME=FILE");
    const SaveRequest request = SaveRequest::parse(text);
    const std::string& file = request.file;
    require_savable(workspace.shape_of(name), name, file);
    for (const Save& earlier : saves_) {
      if (fs::weakly_canonical(fs::absolute(earlier.request.file)) != fs::weakly_canonical(fs::absolute(file)))
        continue;
      bad_request("{} and {} cannot both be saved as {}", earlier.name, name, file);
    }
    saves_.push_back({name, request});
  }
  for (const std::string& expectation : options.expectations) {
    const auto [name, text] = split_assignment(expectation, "--expect NAME=VALUE");
    expectations_.push_back({name, workspace.interpret(name, text)});
  }
}

void Outputs::save() const {
  std::vector<std::string> contents;
  contents.reserve(saves_.size());
  for (const auto& [name, request] : saves_) contents.push_back(encode_file(workspace_, name, request));

  const HeldInterrupts held;
  std::vector<PendingFile> files;
  files.reserve(saves_.size());
  for (std::size_t i = 0; i < saves_.size(); ++i) files.emplace_back(saves_[i].request.file, contents[i]);
  for (PendingFile& file : files) file.commit();
}

std::vector<std::string> Outputs::differences() const {
  std::vector<std::string> reports;
  for (const auto& [name, expected] : expectations_) {
    std::string report = compare(name, workspace_.read(name), expected, tolerance_);
    if (!report.empty()) reports.push_back(std::move(report));
  }
  return reports;
}

std::string Outputs::text() const {
  std::string text;
  for (const std::string& name : prints_)
    text += fmt::format("{} = {}\n", name, write_json(workspace_.read(name).plain()));
  if (!prints_.empty() || !saves_.empty() || !shows_written_) return text;
  for (const std::string& name : workspace_.written()) {
    const Result result = workspace_.read(name);
    const std::string view = write_short_view(result.shaped());
    const bool cut = view.find("...") != std::string::npos && !result.shape.empty();
    text += fmt::format("{} = {}{}\n", name, view, cut ? fmt::format(" ({})", size_text(result)) : "");
  }
  return text;
}

std::string Outputs::json() const {
  std::vector<std::string> members;
  members.reserve(prints_.size());
  for (const std::string& name : prints_)
    members.push_back(json_string(name) + ": " + write_json(workspace_.read(name).plain()));
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

}  // namespace spry::cli
