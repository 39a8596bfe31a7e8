#pragma once

#include "cli/command_line.hpp"

namespace spry::cli {

void add_render(CommandLine& command_line);

}  // namespace spry::cli
