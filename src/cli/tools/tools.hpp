#pragma once

#include "cli/command_line.hpp"

namespace spry::cli {

/// The subcommands that look at modules and change them: info, validate, compile, as, dis, opt, link and cross.
void add_module_tools(CommandLine& command_line);

void add_info(CommandLine& command_line);
void add_validate(CommandLine& command_line);

}  // namespace spry::cli
