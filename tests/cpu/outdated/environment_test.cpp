#include <gmock/gmock.h>

#include "common/errors.hpp"
#include "cpu/cpu.hpp"

namespace spry::testing {
namespace {

TEST(OutdatedTools, Vulkan14IsRefusedWithTheWayToIt) {
  const auto load = [](const char* target) {
    return Module::from_source("#version 450\nvoid main() {}", "a.comp", {.target = target});
  };
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { load("vulkan1.4"); }), ::testing::HasSubstr("a current build"));
  EXPECT_EQ(load("vulkan").manifest().version, "1.6");
}

}  // namespace
}  // namespace spry::testing
