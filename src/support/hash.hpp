#pragma once

#include <string>
#include <string_view>

namespace spry {

/// A 128-bit digest as 32 hexadecimal digits. It finds accidents, not forgeries.
std::string digest(std::string_view bytes);

}  // namespace spry
