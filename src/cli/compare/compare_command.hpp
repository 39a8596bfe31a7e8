#pragma once

#include "cli/command_line.hpp"

namespace spry::cli {

void add_compare(CommandLine& command_line);

}  // namespace spry::cli
