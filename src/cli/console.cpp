#include "cli/console.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "support/error.hpp"

namespace spry::cli {

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno != EPIPE) bad_request("cannot write the result: {}", std::generic_category().message(errno));
}

void print_message(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace spry::cli
