#pragma once

#include <cstdint>
#include <string>

namespace spry::cli {

/// The bytes of a file that a VALUE names. A job that goes to several devices reads its values for each, so what a pipe
/// gave the first time is kept and given again.
std::string read_value_file(const std::string& file, std::uint64_t limit = std::uint64_t{1} << 36);

}  // namespace spry::cli
