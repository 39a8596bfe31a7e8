// The examples draw the same pictures on every device.
#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <vector>

#include "common/shell.hpp"
#include "common/tested_devices.hpp"
#include "spry/runtime.hpp"

namespace spry::testing {
namespace {

std::vector<std::uint8_t> read_png(const std::filesystem::path& path) {
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&image, path.c_str()) == 0) return {};
  image.format = PNG_FORMAT_RGBA;
  std::vector<std::uint8_t> codes(std::size_t{4} * image.width * image.height);
  png_image_finish_read(&image, nullptr, codes.data(), 0, nullptr);
  return codes;
}

/// Vulkan leaves the last bits of filtering and blending open, and the choice of a mip level more than that.
void expect_alike(const std::vector<std::uint8_t>& left, const std::vector<std::uint8_t>& right) {
  constexpr int slight = 8;
  ASSERT_FALSE(left.empty());
  ASSERT_EQ(left.size(), right.size());
  std::size_t total = 0;
  std::size_t visible = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    total += std::abs(left[i] - right[i]);
    visible += std::abs(left[i] - right[i]) > slight ? 1 : 0;
  }
  EXPECT_LT(total, left.size() / 2);
  EXPECT_LT(visible, left.size() / 500);
}

class Examples : public InShell {
 protected:
  void SetUp() override {
    SPRY_NEEDS_DEVICE("cpu");
    SPRY_NEEDS_DEVICE("vulkan");
    devices_ = list_devices().available;
  }

  [[nodiscard]] std::vector<std::uint8_t> picture(const std::string& example, const std::string& device) const {
    ::setenv("SPRY_SOURCES", SPRY_SOURCES, 1);
    EXPECT_EQ(
        result_of(fmt::format(R"(cd "$SPRY_SOURCES/examples/{0}" && SPRY_DEVICE={1} example_{0} "$SCRATCH/{1}.png")",
                              example, device)),
        "");
    return read_png(scratch.folder() / (device + ".png"));
  }

  void expect_alike_elsewhere(const std::string& example, const std::vector<std::uint8_t>& drawn) const {
    for (const DeviceInfo& device : devices_) {
      SCOPED_TRACE(device.id);
      if (device.kind != DeviceKind::cpu) expect_alike(drawn, picture(example, device.id));
    }
  }

 private:
  std::vector<DeviceInfo> devices_;
};

TEST_F(Examples, ShadowsAreAsTheManualShowsThem) {
  const std::vector<std::uint8_t> drawn = picture("shadows", "cpu");
  expect_alike_elsewhere("shadows", drawn);
  expect_alike(drawn, read_png(SPRY_SOURCES "/docs/images/shadows.png"));
}

TEST_F(Examples, TheFountainRises) {
  const std::vector<std::uint8_t> drawn = picture("fountain", "cpu");
  expect_alike_elsewhere("fountain", drawn);
  std::size_t lit = 0;
  for (std::size_t red = 0; red < drawn.size() / 2; red += 4) lit += drawn[red] > 32 ? 1 : 0;
  EXPECT_GT(lit, 5000) << "pixels of the upper half";
}

}  // namespace
}  // namespace spry::testing
