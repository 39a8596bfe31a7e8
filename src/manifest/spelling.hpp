// What the manifest's two printed forms share. The public `to_string` functions are defined beside these.
#pragma once

#include <string_view>

#include "spry/manifest.hpp"

namespace spry::manifest {

std::string_view dimension_name(ImageDimension dimension);

bool is_written(Access access);

/// The MatrixStride of a matrix: bytes between its columns, or its rows if it is row-major.
std::uint64_t matrix_stride(const Layout& matrix);

/// Layouts are shared in a manifest but written out at each use. Refuses a manifest that would grow absurdly by that.
void require_printable(const Manifest& manifest);

}  // namespace spry::manifest
