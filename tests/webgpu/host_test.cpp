// Choosing the device, and living inside an application that has its own.
#include <gmock/gmock.h>
#include <webgpu.h>

#include <cstring>
#include <numeric>

#include "common/errors.hpp"
#include "common/shell.hpp"
#include "common/tested_devices.hpp"
#include "spry/spry.hpp"
#include "spry/webgpu.hpp"

namespace spry::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

constexpr const char* doubling = R"(#version 450
  layout(binding = 0) buffer Data { uint data[]; };
  layout(push_constant) uniform Step { uint added; };
  void main() { data[gl_GlobalInvocationID.x] = data[gl_GlobalInvocationID.x] * 2 + added; })";

/// A device with WebGPU's default limits and no optional feature.
class Host : public ::testing::Test {
 protected:
  void SetUp() override {
    SPRY_NEEDS_DEVICE("webgpu");
    const auto keep = [](auto, auto handle, WGPUStringView, void* into, void*) {
      *static_cast<decltype(handle)*>(into) = handle;
    };
    wgpuInstanceRequestAdapter(instance, nullptr,
                               {nullptr, WGPUCallbackMode_AllowSpontaneous, keep, static_cast<void*>(&adapter)});
    ASSERT_NE(adapter, nullptr) << "WebGPU finds no driver";
    const WGPUDeviceDescriptor descriptor{
        .deviceLostCallbackInfo = {
            .mode = WGPUCallbackMode_AllowSpontaneous,
            .callback = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView, void*, void*) {}}};
    wgpuAdapterRequestDevice(adapter, &descriptor,
                             {nullptr, WGPUCallbackMode_AllowSpontaneous, keep, static_cast<void*>(&device)});
    kept(adapter, wgpuAdapterRelease);
    queue = kept(wgpuDeviceGetQueue(kept(device, wgpuDeviceRelease)), wgpuQueueRelease);
    gpu = webgpu::adopt_device({device, adapter});
  }

  void TearDown() override {
    gpu.reset();
    while (!handles.empty()) handles.pop_back();
  }

  /// The host releases each handle once, so a sanitizer shows if spry releases one too often or too seldom.
  template <class Object>
  Object* kept(Object* handle, void (*release)(Object*)) {
    handles.emplace_back(handle, release);
    return handle;
  }

  [[nodiscard]] WGPUBuffer buffer(const Words& words,
                                  WGPUBufferUsage usage = WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc) {
    const WGPUBufferDescriptor descriptor{.usage = usage | WGPUBufferUsage_CopyDst, .size = 4 * words.size()};
    WGPUBuffer made = kept(wgpuDeviceCreateBuffer(device, &descriptor), wgpuBufferRelease);
    wgpuQueueWriteBuffer(queue, made, 0, words.data(), descriptor.size);
    return made;
  }

  [[nodiscard]] WGPUTexture two_texels() {
    const WGPUTextureDescriptor descriptor{.usage = WGPUTextureUsage_TextureBinding |
                                                    WGPUTextureUsage_RenderAttachment | WGPUTextureUsage_CopySrc |
                                                    WGPUTextureUsage_CopyDst,
                                           .dimension = WGPUTextureDimension_2D,
                                           .size = {2, 1, 1},
                                           .format = WGPUTextureFormat_BGRA8Unorm,
                                           .mipLevelCount = 1,
                                           .sampleCount = 1};
    return kept(wgpuDeviceCreateTexture(device, &descriptor), wgpuTextureRelease);
  }

  static Words words_of(const Resident<>& resident) {
    const std::vector<std::byte> bytes = resident.read_bytes();
    Words words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return words;
  }

  std::vector<std::shared_ptr<void>> handles;
  WGPUInstance instance = kept(wgpuCreateInstance(nullptr), wgpuInstanceRelease);
  WGPUAdapter adapter = nullptr;
  WGPUDevice device = nullptr;
  WGPUQueue queue = nullptr;
  std::optional<Runtime> gpu;
};

TEST_F(Host, RecordsIntoItsEncoderAndLeavesItsObjectsAlive) {
  WGPUBuffer own = buffer({1, 2, 3});
  {
    const Resident<> data = webgpu::adopt_buffer(*gpu, own);
    const ComputePipeline step = gpu->load_source(doubling, "step.comp").compute();
    Frame frame = gpu->frame();
    frame.run(step, {{"data", data}, {"added", 1}}, threads(3));
    WGPUCommandEncoder encoder = kept(wgpuDeviceCreateCommandEncoder(device, nullptr), wgpuCommandEncoderRelease);
    webgpu::record(frame, encoder);
    // This comes first, and its plain values do not replace the recorded ones.
    step.run({{"data", data}, {"added", 10}}, threads(3));
    EXPECT_THAT(words_of(data), ElementsAre(12, 14, 16));
    WGPUCommandBuffer commands = kept(wgpuCommandEncoderFinish(encoder, nullptr), wgpuCommandBufferRelease);
    wgpuQueueSubmit(queue, 1, &commands);
  }
  gpu = webgpu::adopt_device({device});
  EXPECT_THAT(words_of(webgpu::adopt_buffer(*gpu, own)), ElementsAre(25, 29, 33));
}

TEST_F(Host, DrawsItsTextureToItsViewWithItsSampler) {
  Texture source = webgpu::adopt_texture(*gpu, two_texels());
  source.write(std::vector<float>{1, 0, 0, 1, 0, 0, 1, 1});
  const WGPUSamplerDescriptor repeating{.addressModeU = WGPUAddressMode_Repeat, .lodMaxClamp = 1, .maxAnisotropy = 1};
  const Sampler sampler =
      webgpu::adopt_sampler(*gpu, kept(wgpuDeviceCreateSampler(device, &repeating), wgpuSamplerRelease));
  WGPUTexture target = two_texels();
  const Texture view = webgpu::adopt_view(*gpu, kept(wgpuTextureCreateView(target, nullptr), wgpuTextureViewRelease),
                                          {.width = 2, .format = "bgra8unorm"});
  const Program shift = gpu->load_source(R"(#version 450
    layout(binding = 0) uniform sampler2D picture;
    layout(location = 0) out vec4 color;
    void main() { color = texture(picture, gl_FragCoord.xy / vec2(2, 1) + vec2(0.5, 0)); })",
                                         "shift.frag");
  Frame frame = gpu->frame();
  frame.pass({.colors = {{view}}})
      .draw(shift.render({.targets = {{"bgra8unorm"}}}), {{"picture", sampled(source, sampler)}});
  frame.submit();
  EXPECT_THAT(webgpu::adopt_texture(*gpu, target).read(), ElementsAre(0, 0, 1, 1, 1, 0, 0, 1));
  EXPECT_THAT(message_of(ErrorKind::request, [&] { return view.read(); }), HasSubstr("adopt its texture instead"));
}

// WebGPU itself refuses a copy within one buffer.
TEST_F(Host, ABufferThatIsAdoptedTwiceMayBeCopiedOntoItself) {
  Words words(300'000);  // More than one piece of the copying shader.
  std::iota(words.begin(), words.end(), 0U);
  WGPUBuffer own = buffer(words);
  Resident<> target = webgpu::adopt_buffer(*gpu, own);
  target.copy_from(webgpu::adopt_buffer(*gpu, own));
  EXPECT_EQ(words_of(target), words);
}

TEST_F(Host, MistakesAreErrors) {
  const ComputePipeline step = gpu->load_source(doubling, "step.comp").compute();
  const auto run_on = [&](WGPUBuffer own) {
    step.run({{"data", webgpu::adopt_buffer(*gpu, own)}, {"added", 0}}, threads(1));
  };
  EXPECT_THAT(message_of(ErrorKind::request, [&] { run_on(nullptr); }), HasSubstr("null"));
  EXPECT_THAT(message_of(ErrorKind::request, [&] { run_on(buffer({1}, WGPUBufferUsage_Vertex)); }),
              HasSubstr("WGPUBufferUsage_Storage"));
  WGPUBuffer destroyed = buffer({1});
  run_on(destroyed);
  gpu->wait();
  wgpuBufferDestroy(destroyed);
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { run_on(destroyed); }), HasSubstr("destroyed"));
  EXPECT_THAT(message_of(ErrorKind::request,
                         [&] { return webgpu::adopt_buffer(create_runtime({.devices = {"webgpu"}}), destroyed); }),
              HasSubstr("adopted their device"));
  EXPECT_THAT(message_of(ErrorKind::unsupported,
                         [&] {
                           return gpu->load_source(
                               "#version 450\nlayout(binding = 0) buffer B { double x; };\nvoid main() { x = 1; }",
                               "a.comp");
                         }),
              HasSubstr("Float64"));
}

TEST_F(Host, ABufferThatIsStillMappedIsRefusedAtItsFirstUse) {
  const ComputePipeline step = gpu->load_source(doubling, "step.comp").compute();
  const WGPUBufferDescriptor mapped{
      .usage = WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc, .size = 4, .mappedAtCreation = 1};
  const auto run_on = [&](const Resident<>& data) { step.run({{"data", data}, {"added", 1}}, threads(1)); };
  const auto forgotten = [&] {
    return webgpu::adopt_buffer(*gpu, kept(wgpuDeviceCreateBuffer(device, &mapped), wgpuBufferRelease));
  };
  EXPECT_THAT(message_of(ErrorKind::request, [&] { run_on(forgotten()); }), HasSubstr("still mapped"));
  EXPECT_THAT(message_of(ErrorKind::request, [&] { return words_of(forgotten()); }), HasSubstr("still mapped"));

  WGPUBuffer own = kept(wgpuDeviceCreateBuffer(device, &mapped), wgpuBufferRelease);
  const Resident<> filled_later = webgpu::adopt_buffer(*gpu, own);
  *static_cast<std::uint32_t*>(wgpuBufferGetMappedRange(own, 0, 4)) = 20;
  wgpuBufferUnmap(own);
  run_on(filled_later);
  EXPECT_THAT(words_of(filled_later), ElementsAre(41));
}

TEST_F(Host, ALostDeviceIsAnError) {
  const ComputePipeline step = gpu->load_source(doubling, "step.comp").compute();
  const auto data = resident(Words{1});
  step.run({{"data", data}, {"added", 0}}, threads(1));
  wgpuDeviceDestroy(device);
  EXPECT_THAT(message_of(ErrorKind::stopped, [&] { step.run({{"data", data}, {"added", 0}}, threads(1)); }),
              HasSubstr("lost"));
  EXPECT_THAT(message_of(ErrorKind::stopped, [&] { return data.read(); }), HasSubstr("lost"));
  EXPECT_THAT(message_of(ErrorKind::stopped, [&] { return gpu->texture({}); }), HasSubstr("lost"));
}

using Library = InShell;

TEST_F(Library, OfAnotherVersionOrMissingIsRefused) {
  ::setenv("OTHER", OTHER_WGPU, 1);
  EXPECT_THAT(result_of("SPRY_WEBGPU_LIBRARY=\"$OTHER\" spry devices"),
              HasSubstr("wgpu-native 25.0.2, but spry was built with the headers of 27"));
  EXPECT_THAT(result_of("SPRY_WEBGPU_LIBRARY=./none.so spry devices"),
              HasSubstr("SPRY_WEBGPU_LIBRARY names cannot be opened"));
}

}  // namespace
}  // namespace spry::testing
