// Which device a runtime gets. A GPU's library is opened only when a preference calls for it.
#include "runtime/device_choice.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <set>

#include "device/vulkan/vulkan_device.hpp"
#include "device/webgpu/webgpu_device.hpp"
#include "runtime/runtime_state.hpp"
#include "support/error.hpp"

#ifdef SPRY_HAS_CPU
#include "device/cpu/cpu_device.hpp"
#endif

namespace spry {
namespace {

using DevicePtr = std::shared_ptr<device::Device>;

constexpr std::uint32_t most_threads = 4096;

#ifdef SPRY_HAS_CPU
DevicePtr open_cpu(const device::DeviceOptions& options) { return device::cpu::create_device(options); }
void list_cpu(DeviceList& list) { list.available.push_back(device::cpu::describe_device()); }
#else
constexpr std::string_view not_built = "this build of spry leaves it out";
DevicePtr open_cpu(const device::DeviceOptions&) { unsupported("{}", not_built); }
void list_cpu(DeviceList& list) { list.unavailable.push_back({"cpu", std::string(not_built)}); }
#endif

std::optional<std::uint32_t> whole_number(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::string_view environment(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

std::optional<std::uint32_t> vulkan_index(std::string_view name) {
  constexpr std::string_view prefix = "vulkan:";
  return name.starts_with(prefix) ? whole_number(name.substr(prefix.size())) : std::nullopt;
}

std::uint32_t thread_count(const RuntimeOptions& options) {
  if (options.cpu_threads > most_threads) {
    bad_request("the CPU device takes at most {} threads, not {}", most_threads, options.cpu_threads);
  }
  const std::string_view text = environment("SPRY_THREADS");
  if (options.cpu_threads != 0 || text.empty()) return options.cpu_threads;
  const auto count = whole_number(text);
  if (!count || *count > most_threads) {
    bad_request("SPRY_THREADS must be a whole number up to {}, not \"{}\"", most_threads, text);
  }
  return *count;
}

/// Tries devices until one will do, and keeps the reason against each of the others.
class Search {
 public:
  explicit Search(const RuntimeOptions& options)
      : programs_(options.programs),
        options_{.log = options.log,
                 .threads = thread_count(options),
                 .force_staging = options.force_staging,
                 .print = options.print,
                 .flat_addresses = options.flat_addresses,
                 .find_host_memory = options.find_host_memory},
        preferences_(preferred_devices(options)) {
    options_.is_only_choice = preferences_.size() == 1 && preferences_.front() != "gpu";
  }

  /// On the first device that this search has not opened yet. The runtime keeps the search, for its fallback.
  std::optional<Runtime> next() {
    for (const std::string& name : preferences_) {
      std::optional<Runtime> runtime = try_preference(name);
      if (!runtime) continue;
      RuntimeState::of(*runtime)->open_fallback = [rest = *this] { return Search(rest).next(); };
      return runtime;
    }
    return std::nullopt;
  }

  [[noreturn]] void give_up() const {
    if (reasons_.size() == 1) unsupported("cannot use {}", reasons_.front());
    unsupported("no device will do:\n  {}", fmt::join(reasons_, "\n  "));
  }

 private:
  std::optional<Runtime> try_preference(const std::string& name) {
    if (name == "cpu") return try_device(name, [&] { return open_cpu(options_); });
    if (const auto index = vulkan_index(name))
      return try_device(name, [&] { return device::vulkan::create_device(*index, options_); });
    if (name == "webgpu") return try_webgpu(false);
    if (name == "vulkan") return try_vulkan(false);
    if (!device::vulkan::may_have_gpu()) return pass_over(name, "this machine has none");
    if (auto runtime = try_vulkan(true)) return runtime;
    return try_webgpu(true);
  }

  std::nullopt_t pass_over(std::string_view name, std::string_view reason) {
    reasons_.push_back(fmt::format("{}: {}", name, reason));
    return std::nullopt;
  }

  std::optional<Runtime> try_vulkan(bool hardware_only) {
    const device::vulkan::Listing listing = device::vulkan::list_devices();
    if (listing.devices.empty()) return pass_over("vulkan", listing.reason);
    for (const DeviceInfo& info : listing.devices) {
      if (hardware_only && !info.hardware_gpu) {
        pass_over(info.id, "it is a software driver, which is used only when asked for by name");
      } else if (auto runtime = try_preference(info.id)) {
        return runtime;
      }
    }
    return std::nullopt;
  }

  std::optional<Runtime> try_webgpu(bool hardware_only) {
    return try_device("webgpu", [&] { return device::webgpu::create_device(options_, hardware_only); });
  }

  template <class Open>
  std::optional<Runtime> try_device(std::string_view name, Open open) {
    if (opened_.contains(name)) return std::nullopt;
    std::optional<Runtime> runtime;
    try {
      runtime = RuntimeState::wrap(open());
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::internal) throw;
      return pass_over(name, error.what());
    }
    opened_.emplace(name);
    for (const Module& program : programs_) {
      const std::vector<std::string> lacking = runtime->lacks(program);
      if (lacking.empty()) continue;
      return pass_over(name, fmt::format("it lacks {}, which {} needs", fmt::join(lacking, ", "), program.name()));
    }
    return runtime;
  }

  std::vector<Module> programs_;
  device::DeviceOptions options_;
  std::vector<std::string> preferences_;
  std::set<std::string, std::less<>> opened_;
  std::vector<std::string> reasons_;
};

}  // namespace

std::vector<std::string> preferred_devices(const RuntimeOptions& options) {
  std::vector<std::string> names = options.devices;
  if (names.empty()) {
    for (const auto part : std::views::split(environment("SPRY_DEVICE"), ',')) {
      std::string name(part.begin(), part.end());
      std::erase(name, ' ');
      if (!name.empty()) names.push_back(std::move(name));
    }
  }
  if (names.empty()) return {"gpu", "cpu"};
  const std::vector<std::string> known{"cpu", "gpu", "vulkan", "webgpu"};
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) != known.end() || vulkan_index(name)) continue;
    bad_request("there is no device \"{}\"{}; choose cpu, gpu, vulkan, vulkan:N or webgpu", name,
                options.devices.empty() ? ", which SPRY_DEVICE asks for" : "");
  }
  return names;
}

std::string device_that_has(const spirv::Module& module, DeviceKind refusing) {
  // The CPU device's own refusals stay quick: they load no driver.
  if (refusing == DeviceKind::cpu) return "";
  for (const DeviceKind kind : {DeviceKind::cpu, DeviceKind::vulkan}) {
    if (kind == refusing) continue;
    try {
      const DevicePtr other = kind == DeviceKind::cpu ? open_cpu({.threads = 1}) : device::vulkan::create_device(0, {});
      if (other->lacks(module).empty()) return fmt::format("; {} has it", other->info().id);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::internal) throw;
    }
  }
  return "";
}

Runtime create_runtime(const RuntimeOptions& options) {
  Search search(options);
  if (auto runtime = search.next()) return *runtime;
  search.give_up();
}

DeviceList list_devices() {
  DeviceList list;
  list_cpu(list);
  const device::vulkan::Listing vulkan = device::vulkan::list_devices();
  list.available.insert(list.available.end(), vulkan.devices.begin(), vulkan.devices.end());
  if (vulkan.devices.empty()) list.unavailable.push_back({"vulkan", vulkan.reason});
  try {
    list.available.push_back(device::webgpu::create_device({}, false)->info());
  } catch (const Error& error) {
    list.unavailable.push_back({"webgpu", error.what()});
  }
  return list;
}

}  // namespace spry
