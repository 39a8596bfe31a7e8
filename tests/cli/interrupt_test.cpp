// Ctrl-C and SIGTERM while another program compiles, which is when the command has temporary files.
#include <filesystem>

#include "common/shell.hpp"

namespace spry::testing {
namespace {

class Interrupt : public InShell, public ::testing::WithParamInterface<std::string> {};

TEST_P(Interrupt, LeavesNothingBehind) {
  // It answers a question about its version, and then makes a file of its own, signals spry and never ends.
  scratch.write("bin/clang", R"(#!/bin/sh
case "$*" in *-dumpversion*) echo 22.1.0; exit;; esac
mktemp && kill -$SIGNAL $PPID && exec sleep 600
)");
  scratch.write("work/k.cl", "kernel void k(global int* o) { o[0] = 1; }");
  scratch.write("work/k.cu", "int main() {}");
  for (const std::string signal : {"INT", "TERM"}) {
    const Outcome outcome = shell("chmod +x bin/clang && mkdir -p tmp && cd work && SIGNAL=" + signal +
                                  " TMPDIR=$SCRATCH/tmp SPRY_CLANG=$SCRATCH/bin/clang spry " + GetParam());
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(outcome.err.ends_with(" was interrupted\n")) << outcome.err;
    EXPECT_EQ(result_of("ls -A tmp work"), "tmp:\n\nwork:\nk.cl\nk.cu\n");
  }
}

INSTANTIATE_TEST_SUITE_P(, Interrupt,
                         ::testing::Values("run k.cl o=zeros:1 --threads 1 --save o=o.npy", "compile k.cl -o k.spv",
                                           "validate k.cl --device cpu", "info k.cl",
                                           "compare k.cl o=zeros:1 --threads 1 --subgroup-sizes 4,8", "cc k.cu -o k",
                                           "cc -c k.cu"));

}  // namespace
}  // namespace spry::testing
