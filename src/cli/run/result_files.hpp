// A result as a file, in the format that the file's extension names.
#pragma once

#include <string>

#include "cli/run/result_picture.hpp"
#include "cli/run/workspace.hpp"

namespace spry::cli {

/// Refuses what can be known to fail before there is a result.
void require_savable(const Shape& shape, const std::string& name, const std::string& file);

std::string encode_file(const Workspace& workspace, const std::string& name, const SaveRequest& request);

}  // namespace spry::cli
