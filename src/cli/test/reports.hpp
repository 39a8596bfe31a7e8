// The results of `spry test` for people, as JSON and as JUnit XML.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "amber/amber.hpp"

namespace spry::cli {

struct TestResult {
  std::string path;
  amber::Result result;
  double seconds = 0;
  std::vector<Finding> findings;
};

std::size_t count_of(std::span<const TestResult> results, amber::Status status);

std::string text_report(const TestResult& test);
std::string text_summary(std::span<const TestResult> results, const DeviceInfo& device);
std::string json_report(std::span<const TestResult> results, const DeviceInfo& device);
std::string junit_report(std::span<const TestResult> results, const DeviceInfo& device);

}  // namespace spry::cli
