// Which devices the tests run on. A test is skipped only because its device is not listed, never because the device
// failed to open: one that should be there and is not fails the run.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

namespace spry::testing {

/// Those of `SPRY_TEST_DEVICES`, or else all that the build has.
inline bool is_tested(const std::string& device) {
  const char* chosen = std::getenv("SPRY_TEST_DEVICES");
  const std::string listed = chosen != nullptr ? chosen : SPRY_BUILT_DEVICES;
  return ("," + listed + ",").find("," + device + ",") != std::string::npos;
}

}  // namespace spry::testing

#define SPRY_NEEDS_DEVICE(device) \
  if (!::spry::testing::is_tested(device)) GTEST_SKIP() << (device) << " is not among SPRY_TEST_DEVICES"
