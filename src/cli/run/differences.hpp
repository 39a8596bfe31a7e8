// Where two results differ, for --expect and for `spry compare`.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cli/run/workspace.hpp"

namespace spry::cli {

struct Difference {
  std::string path;  // After the binding's name: `[3].velocity[1]`.
  std::string left;
  std::string right;
  double size = 0;
  std::uint64_t index = 0;  // Among the numbers.
};

struct Differences {
  std::uint64_t count = 0;
  std::uint64_t numbers = 0;
  Difference first;
  Difference largest;

  /// For people. `describe` says what the two sides hold at one place.
  [[nodiscard]] std::string report(const std::string& name,
                                   const std::function<std::string(const Difference&)>& describe) const;
};

struct Comparison {
  double tolerance = 0;
  bool ignores_addresses = false;                     // Those that buffer references hold.
  std::function<void(std::uint64_t, double)> notify;  // Takes the index and size of each difference.
};

/// Whether two results have the same count of numbers, and as images the same size.
bool are_comparable(const Result& left, const Result& right);
/// `640x480 texels` or `3 elements`.
std::string size_text(const Result& result);

/// Integers are compared exactly. A NaN is equal to another, and infinitely far from anything else.
Differences find_differences(const Result& left, const Result& right, const Comparison& comparison);

}  // namespace spry::cli
