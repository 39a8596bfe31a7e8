// The innermost loops of packing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "spry/manifest.hpp"

namespace spry::manifest {

/// So many items, this far apart in the source and in the target.
struct Run {
  std::uint64_t count = 1;
  std::uint64_t from_stride = 0;
  std::uint64_t to_stride = 0;
};

/// Converts numbers up to the first that does not fit, and gives how many it converted.
using Converter = std::uint64_t (*)(const std::byte* from, std::byte* to, Run run);

/// Floats round to nearest, but may not overflow. An integer or a boolean must hold the number exactly, which one
/// without a sign may do either way. Null where copying the bytes will do.
Converter converter(const Layout& from, const Layout& to);

/// Copies `size` bytes for each item.
void copy_run(const std::byte* from, std::byte* to, std::uint64_t size, Run run);

std::string number_text(ScalarType type, const std::byte* number);

}  // namespace spry::manifest
