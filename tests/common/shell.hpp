// Runs shell lines in a scratch folder, with the command on the path. The test's target must define SPRY_FOLDER.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "common/scratch.hpp"

namespace spry::testing {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class InShell : public ::testing::Test {
 protected:
  [[nodiscard]] Outcome shell(const std::string& line) const {
    ::setenv("SPRY_FOLDER", SPRY_FOLDER, 1);
    ::setenv("SCRATCH", scratch.folder().c_str(), 1);
    ::setenv("SPRY_DEVICE", "cpu,vulkan", 1);
    const std::string script = R"(cd "$SCRATCH" && PATH="$SPRY_FOLDER:$PATH" && ()" + line + ") >.out 2>.err";
    const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor): users type these lines.
    return {WEXITSTATUS(status), scratch.read(".out"), scratch.read(".err")};
  }

  /// Stdout where the line succeeds, else its status and stderr.
  [[nodiscard]] std::string result_of(const std::string& line) const {
    const Outcome outcome = shell(line);
    return outcome.status == 0 ? outcome.out : std::to_string(outcome.status) + " " + outcome.err;
  }

  Scratch scratch;
};

}  // namespace spry::testing
