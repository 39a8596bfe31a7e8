// One WebGPU device: what it can do, and the way in which its errors become ours.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "device/webgpu/native/api.hpp"
#include "device/webgpu/wgsl/translate.hpp"

namespace spry::device::webgpu {

struct Pipeline;

class Context {
 public:
  /// Makes a device with every feature that spry can use, and the adapter's own limits.
  static std::shared_ptr<Context> open(const DeviceOptions& options, bool hardware_only);
  Context(Owned<WGPUDevice> device, WGPUAdapter adapter);

  [[nodiscard]] WGPUDevice device() const { return device_.get(); }
  [[nodiscard]] WGPUQueue queue() const { return queue_.get(); }
  /// Takes a standard feature or one of wgpu-native's.
  [[nodiscard]] bool has(std::uint32_t feature) const;

  /// Every call that can fail is made in here: the library aborts on an error that no scope catches. Throws for the
  /// first. `action` completes "WebGPU could not ...". Scopes belong to the device, so this also holds `mutex`.
  void guarded(std::string_view action, const std::function<void()>& calls);
  /// Throws once the device is known to be lost.
  void require_alive() const;

  Owned<WGPUBuffer> create_buffer(std::uint64_t size, WGPUBufferUsage usage);

  std::recursive_mutex mutex;
  DeviceInfo info;
  WGPULimits limits{};
  wgsl::Abilities abilities;
  std::function<void(std::string_view)> log;
  bool is_only_choice = true;

  // Under `mutex`.
  Counters counters;
  std::map<std::string, std::shared_ptr<const Pipeline>> own_pipelines;
  std::map<std::pair<WGPUTextureFormat, std::uint32_t>, WGPUTextureUsage> texture_usages;  // By format and samples.
  std::vector<Owned<WGPUBuffer>> spare_arenas;

 private:
  void describe(WGPUAdapter adapter);

  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
  std::atomic<bool> lost_ = false;
};

}  // namespace spry::device::webgpu
