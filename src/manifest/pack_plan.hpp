// Copies numbers from one layout to another. The same plan packs, unpacks and repacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "manifest/pack_layouts.hpp"
#include "manifest/pack_numbers.hpp"

namespace spry::manifest {

/// How many elements an array of `element` gets from the sequence `from`: its own, those of its rows, or as many as a
/// flat list of numbers fills.
std::uint64_t element_count(const Layout& from, const Layout& element);

class CopyPlan {
 public:
  /// A copy of bytes, a conversion of one number, or a loop over other steps.
  struct Step {
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    std::uint64_t size = 0;
    Converter convert = nullptr;
    ScalarType from_type;
    Run loop;
    std::vector<Step> body;
  };

  /// Refuses shapes that do not match. Every length is taken as it stands, so zero means an empty array. The plan
  /// refers to `to` and `path`.
  CopyPlan(const Layout& from, const Layout& to, const Path& path);

  /// Whether each number has the same type and offset in both layouts.
  [[nodiscard]] bool changes_nothing() const { return changes_nothing_; }

  /// Refuses a number that does not fit.
  void run(const std::byte* from, std::byte* to) const;

 private:
  void run(const Step& step, const std::byte* from, std::byte* to, Run outer, const std::byte* start) const;

  const Layout& to_;
  const Path& path_;
  std::vector<Step> steps_;
  bool changes_nothing_ = false;
};

}  // namespace spry::manifest
