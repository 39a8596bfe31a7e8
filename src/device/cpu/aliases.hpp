// A shader's usual code takes it that a store through one binding changes nothing that another reads.
#pragma once

#include <vector>

#include "device/device.hpp"

namespace spry::device::cpu {

/// Tells the calls of one entry for which that is not so.
class AliasTest {
 public:
  explicit AliasTest(const Shader& shader);

  /// Whether memory that the entry may write is also bound elsewhere.
  [[nodiscard]] bool finds_aliases(const Arguments& arguments) const;

 private:
  struct Use {
    std::uint32_t set;
    std::uint32_t binding;
    bool writes;
  };

  std::vector<Use> uses_;
};

}  // namespace spry::device::cpu
