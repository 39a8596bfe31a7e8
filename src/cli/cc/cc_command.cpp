#include "cli/cc/cc_command.hpp"

#include "support/error.hpp"

namespace spry::cli {

void add_cc(CommandLine& command_line) {
  command_line.add("cc", "Build a CUDA program").action([]() -> ExitStatus { unsupported("CUDA is not supported"); });
}

}  // namespace spry::cli
