#include "support/disk_cache.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace spry {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_length = 32;
constexpr std::string_view entry_extension = ".spry-cache";
// Entries are spread over sixteen folders by their first digit, so that a store lists only one of them.
constexpr std::uint64_t shard_count = 16;

fs::path default_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  if (const std::string chosen = variable("SPRY_CACHE"); !chosen.empty()) return chosen == "off" ? "" : chosen;
  if (const std::string base = variable("XDG_CACHE_HOME"); !base.empty()) return fs::path(base) / "spry";
  if (const std::string home = variable("HOME"); !home.empty()) return fs::path(home) / ".cache/spry";
  return {};
}

/// Tells this build from any other by the file that holds our code. Empty when that file cannot be found.
std::string identify_build() {
  Dl_info library{};
  struct stat status{};
  if (::dladdr(reinterpret_cast<const void*>(&identify_build), &library) == 0) return {};
  if (::stat(library.dli_fname, &status) != 0 && ::stat("/proc/self/exe", &status) != 0) return {};
  return fmt::format("{} {} {} {}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

// Taken as the library loads, since the file may be replaced while a process runs.
const std::string build_identity = identify_build();

/// Covers the name too, so that a copy of another entry does not pass.
std::string checksum(const fs::path& path, std::string_view bytes) {
  return digest(path.filename().string() + digest(bytes));
}

}  // namespace

DiskCache::DiskCache() : DiskCache(default_folder()) {}

DiskCache::DiskCache(fs::path folder, std::uint64_t size_limit) : folder_(std::move(folder)), size_limit_(size_limit) {
  if (build_identity.empty()) folder_.clear();
}

fs::path DiskCache::path_of(std::string_view key) const {
  const std::string name = digest(build_identity + digest(key));
  return folder_ / name.substr(0, 1) / (name + std::string(entry_extension));
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = path_of(key);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    const std::string entry = read_file(path, size_limit_);
    if (entry.size() < digest_length) return std::nullopt;
    std::string bytes = entry.substr(digest_length);
    if (!entry.starts_with(checksum(path, bytes))) return std::nullopt;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);  // Marks it as recently used.
    return bytes;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void DiskCache::store(std::string_view key, std::string_view bytes) const {
  if (folder_.empty()) return;
  const fs::path path = path_of(key);
  try {
    fs::create_directories(path.parent_path());
    PendingFile(path, checksum(path, bytes).append(bytes), /*flush_to_disk=*/false).commit();
    drop_oldest(path.parent_path());
  } catch (const std::runtime_error&) {
    return;  // A full or read-only cache only costs the next start some time.
  }
}

void DiskCache::drop_oldest(const fs::path& shard) const {
  std::vector<std::pair<fs::file_time_type, fs::directory_entry>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(shard)) {
    if (entry.path().extension() == entry_extension) entries.emplace_back(entry.last_write_time(), entry);
  }
  std::sort(entries.rbegin(), entries.rend());
  std::uint64_t total = 0;
  for (const auto& [time, entry] : entries) {
    total += entry.file_size();
    if (total > size_limit_ / shard_count) fs::remove(entry.path());
  }
}

}  // namespace spry
