#include "device/webgpu/native/api.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "support/error.hpp"

namespace spry::device::webgpu {
namespace {

constexpr std::uint32_t header_version = 27;

/// Where spry's library is, with the final slash. A relative path is of no use, as the working folder may have changed.
std::string own_folder() {
  Dl_info own{};
  if (::dladdr(&header_version, &own) == 0 || own.dli_fname == nullptr || own.dli_fname[0] != '/') return "";
  const std::string file = own.dli_fname;
  return file.substr(0, file.rfind('/') + 1);
}

/// The one that is asked for; else the one that the process already has, the one beside spry's, or the system's.
void* open_library() {
  constexpr int flags = RTLD_NOW | RTLD_LOCAL;
  if (const char* chosen = std::getenv("SPRY_WEBGPU_LIBRARY"); chosen != nullptr && *chosen != '\0') {
    if (void* library = ::dlopen(chosen, flags)) return library;
    unsupported("the library that SPRY_WEBGPU_LIBRARY names cannot be opened: {}", ::dlerror());
  }
  if (::dlsym(RTLD_DEFAULT, "wgpuGetVersion") != nullptr) return RTLD_DEFAULT;
  for (const std::string& folder : {own_folder(), std::string()}) {
    for (const char* name : {"libwgpu_native.so", "libwgpu_native.dylib"}) {
      if (void* library = ::dlopen((folder + name).c_str(), flags)) return library;
    }
  }
  unsupported(
      "libwgpu_native cannot be opened. Install wgpu-native {} from conda-forge, as ./dev build does, and name the "
      "library in SPRY_WEBGPU_LIBRARY",
      header_version);
}

Api load() {
  void* library = open_library();
  const auto find = [&](const char* name) {
    void* function = ::dlsym(library, name);
    if (function == nullptr)
      unsupported("the WebGPU library is not wgpu-native {}: it has no {}", header_version, name);
    return function;
  };
  const std::uint32_t version = reinterpret_cast<decltype(&wgpuGetVersion)>(find("wgpuGetVersion"))();
  if (version >> 24 != header_version) {
    unsupported("the WebGPU library is wgpu-native {}.{}.{}, but spry was built with the headers of {}", version >> 24,
                version >> 16 & 0xFF, version >> 8 & 0xFF, header_version);
  }
  Api table;
#define SPRY_WEBGPU_LOAD(name) table.name = reinterpret_cast<decltype(table.name)>(find("wgpu" #name));
#define SPRY_WEBGPU_LOAD_COUNTING(name) SPRY_WEBGPU_LOAD(name##AddRef) SPRY_WEBGPU_LOAD(name##Release)
  SPRY_WEBGPU_FUNCTIONS(SPRY_WEBGPU_LOAD)
  SPRY_WEBGPU_OBJECTS(SPRY_WEBGPU_LOAD_COUNTING)
#undef SPRY_WEBGPU_LOAD_COUNTING
#undef SPRY_WEBGPU_LOAD
  return table;
}

}  // namespace

const Api& api() {
  static const Api table = load();
  return table;
}

void require_same_library_as_host() {
  void* hosts = ::dlsym(RTLD_DEFAULT, "wgpuDeviceCreateBuffer");
  if (hosts != reinterpret_cast<void*>(api().DeviceCreateBuffer) && hosts != nullptr) {
    unsupported("the host's WebGPU library is not the wgpu-native {} that spry opened", header_version);
  }
}

std::string text_of(WGPUStringView view) {
  if (view.data == nullptr) return "";
  return view.length == WGPU_STRLEN ? std::string(view.data) : std::string(view.data, view.length);
}

}  // namespace spry::device::webgpu
