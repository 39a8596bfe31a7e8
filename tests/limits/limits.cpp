#include "limits/limits.hpp"
#include "common/tested_devices.hpp"

#include <gmock/gmock.h>

namespace spry::testing {

std::vector<LimitCase> on_device(const char* device, std::span<const LimitCase> cases) {
  std::vector<LimitCase> chosen(cases.begin(), cases.end());
  for (LimitCase& each : chosen) each.device = device;
  return chosen;
}

TEST_P(Limits, EndsAsStated) {
#ifdef SPRY_SANITIZED
  const std::string caps = "ulimit -t 280";  // A sanitizer reserves terabytes of address space.
#else
  const std::string caps = "ulimit -t 120 && ulimit -v 3145728";  // Seconds of processor time, and KiB.
#endif
  // Each thread reserves address space, so their number must not depend on the machine.
  std::string settings = "export SPRY_CACHE=off SPRY_THREADS=2 LP_NUM_THREADS=2";
  const LimitCase& tried = GetParam();
  if (tried.device != nullptr) {
    SPRY_NEEDS_DEVICE(tried.device);
    settings += fmt::format(" SPRY_DEVICE={}", tried.device);
  }
  if (tried.input) scratch.write("in", tried.input());
  const Outcome outcome = shell(fmt::format("{} && {} && {}", caps, settings, tried.line));
  EXPECT_EQ(outcome.status, tried.status) << outcome.err.substr(0, 1000);
  EXPECT_THAT(tried.status == 0 ? outcome.out : outcome.err, ::testing::HasSubstr(tried.text));
}

}  // namespace spry::testing
