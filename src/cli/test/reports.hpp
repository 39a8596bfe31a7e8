// The results of `spry test` for people, as JSON and as JUnit XML.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "amber/amber.hpp"

namespace spry::cli {

struct TestResult {
  std::string path;
  std::string device;  // The id of the one that gave the result.
  amber::Result result;
  double seconds = 0;
  std::vector<Finding> findings;
};

std::size_t count_of(std::span<const TestResult> results, amber::Status status);

// `device` is the first choice.
std::string text_report(const TestResult& test, const DeviceInfo& device);
std::string text_summary(std::span<const TestResult> results, const DeviceInfo& device);
std::string json_report(std::span<const TestResult> results, const DeviceInfo& device);
std::string junit_report(std::span<const TestResult> results, const DeviceInfo& device);

}  // namespace spry::cli
