#include "cli/devices_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cli/console.hpp"
#include "cli/data/json.hpp"
#include "spry/error.hpp"
#include "spry/runtime.hpp"

namespace spry::cli {
namespace {

/// Empty where the preferences cannot be met.
std::string default_device() {
  try {
    return create_runtime().device().id;
  } catch (const Error& error) {
    print_message(fmt::format("warning: there is no default device: {}\n", error.what()));
    return "";
  }
}

std::string_view kind_name(DeviceKind kind) {
  return kind == DeviceKind::cpu ? "cpu" : kind == DeviceKind::vulkan ? "vulkan" : "webgpu";
}

std::string limits_json(const DeviceLimits& limits) {
  return fmt::format(
      R"({{"workgroup_size": [{}], "workgroup_invocations": {}, "workgroup_count": [{}], "shared_memory_bytes": {}, )"
      R"("storage_buffer_bytes": {}, "uniform_buffer_bytes": {}, "push_constant_bytes": {}, )"
      R"("buffer_offset_alignment": {}, "subgroup_size": {}, "min_subgroup_size": {}, "max_subgroup_size": {}, )"
      R"("texture_size": {}, "texture_layers": {}}})",
      fmt::join(limits.workgroup_size, ", "), limits.workgroup_invocations, fmt::join(limits.workgroup_count, ", "),
      limits.shared_memory_bytes, limits.storage_buffer_bytes, limits.uniform_buffer_bytes, limits.push_constant_bytes,
      limits.buffer_offset_alignment, limits.subgroup_size, limits.min_subgroup_size, limits.max_subgroup_size,
      limits.texture_size, limits.texture_layers);
}

std::string as_json(const DeviceList& list, const std::string& chosen) {
  std::vector<std::string> devices;
  for (const DeviceInfo& device : list.available) {
    std::vector<std::string> features(device.features.size());
    std::ranges::transform(device.features, features.begin(), json_string);
    devices.push_back(fmt::format(
        R"({{"id": {}, "kind": "{}", "name": {}, "available": true, "default": {}, "hardware_gpu": {}, "limits": {}, )"
        R"("features": [{}]}})",
        json_string(device.id), kind_name(device.kind), json_string(device.name), device.id == chosen,
        device.hardware_gpu, limits_json(device.limits), fmt::join(features, ", ")));
  }
  for (const auto& [id, reason] : list.unavailable) {
    devices.push_back(
        fmt::format(R"({{"id": {}, "available": false, "reason": {}}})", json_string(id), json_string(reason)));
  }
  return fmt::format("{{\"devices\": [{}]}}\n", fmt::join(devices, ", "));
}

std::string as_table(const DeviceList& list, const std::string& chosen) {
  std::string text;
  for (const DeviceInfo& device : list.available) {
    const DeviceLimits& limits = device.limits;
    const bool software = device.kind != DeviceKind::cpu && !device.hardware_gpu;
    const std::string sizes = limits.min_subgroup_size == limits.max_subgroup_size
                                  ? ""
                                  : fmt::format(" ({} to {})", limits.min_subgroup_size, limits.max_subgroup_size);
    text += fmt::format("{:<10}{}{}\n", device.id, device.name,
                        device.id == chosen ? " (default)"
                        : software          ? " (software; used when asked for)"
                                            : "");
    text += fmt::format("{:<10}groups of up to {} invocations, {} KiB of shared memory, subgroups of {}{}\n", "",
                        limits.workgroup_invocations, limits.shared_memory_bytes >> 10, limits.subgroup_size, sizes);
  }
  for (const auto& [id, reason] : list.unavailable) text += fmt::format("{:<10}unavailable: {}\n", id, reason);
  return text;
}

}  // namespace

void add_devices(CommandLine& command_line) {
  const auto json = std::make_shared<bool>(false);
  command_line.add("devices", "List the devices, and say why any is unavailable")
      .flag("--json", *json, "Print one JSON object, with limits and features")
      .examples("Examples:\n  spry devices\n  SPRY_DEVICE=vulkan spry devices --json")
      .action([json] {
        print_result((*json ? as_json : as_table)(list_devices(), default_device()));
        return ExitStatus::success;
      });
}

}  // namespace spry::cli
