#include "cli/test/reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/run/findings_report.hpp"

namespace spry::cli {
namespace {

using amber::Status;
using Json = nlohmann::ordered_json;

std::string_view name_of(Status status) {
  constexpr std::array names{"pass", "fail", "skip"};
  return names[static_cast<std::size_t>(status)];
}

/// Bytes that are not UTF-8 are replaced.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// For an attribute or an element's text. What XML cannot hold is replaced.
std::string xml_text(const std::string& text) {
  constexpr std::string_view replacement = "\uFFFD";
  const auto valid = Json::parse(dump(text)).get<std::string>();
  std::string escaped;
  for (std::string_view rest = valid; !rest.empty();) {
    const char letter = rest.front();
    const bool non_character = rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF");
    if (std::string_view("<>&\"\t\n\r").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", int{letter});
    } else if (non_character || static_cast<unsigned char>(letter) < ' ') {
      escaped += replacement;
    } else {
      escaped += letter;
    }
    rest.remove_prefix(non_character ? replacement.size() : 1);
  }
  return escaped;
}

std::string junit_case(const TestResult& test) {
  const std::string folder = std::filesystem::path(test.path).parent_path().string();
  const std::string start = fmt::format(R"(    <testcase name="{}" classname="{}" time="{:.3f}")", xml_text(test.path),
                                        xml_text(folder.empty() ? "." : folder), test.seconds);
  if (test.result.status == Status::pass) return start + "/>\n";
  const std::string& message = test.result.message;
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", start,
                     test.result.status == Status::fail ? "failure" : "skipped",
                     xml_text(message.substr(0, message.find('\n'))), xml_text(message));
}

}  // namespace

std::size_t count_of(std::span<const TestResult> results, Status status) {
  return std::ranges::count_if(results, [&](const TestResult& test) { return test.result.status == status; });
}

std::string text_report(const TestResult& test, const DeviceInfo& device) {
  const amber::Result& result = test.result;
  return fmt::format("{} {}{}\n{}{}", result.status == Status::fail ? "FAIL" : name_of(result.status), test.path,
                     test.device == device.id ? "" : " (on " + test.device + ")", result.message,
                     result.message.empty() ? "" : "\n");
}

std::string text_summary(std::span<const TestResult> results, const DeviceInfo& device) {
  return fmt::format("{} passed, {} failed, {} skipped on {}\n", count_of(results, Status::pass),
                     count_of(results, Status::fail), count_of(results, Status::skip), device.id);
}

std::string json_report(std::span<const TestResult> results, const DeviceInfo& device) {
  Json list = Json::array();
  for (const auto& [path, ran_on, result, seconds, findings] : results) {
    list.push_back({{"path", path},
                    {"device", ran_on},
                    {"status", name_of(result.status)},
                    {"message", result.message},
                    {"seconds", seconds},
                    {"findings", Json::parse(findings_json(findings))}});
  }
  return dump({{"device", device.id},
               {"passed", count_of(results, Status::pass)},
               {"failed", count_of(results, Status::fail)},
               {"skipped", count_of(results, Status::skip)},
               {"results", list}}) +
         "\n";
}

std::string junit_report(std::span<const TestResult> results, const DeviceInfo& device) {
  std::string cases;
  double seconds = 0;
  for (const TestResult& test : results) {
    cases += junit_case(test);
    seconds += test.seconds;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"spry test on {}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" "
      "time=\"{:.3f}\">\n"
      "{}  </testsuite>\n</testsuites>\n",
      xml_text(device.id), results.size(), count_of(results, Status::fail), count_of(results, Status::skip), seconds,
      cases);
}

}  // namespace spry::cli
