#include "support/disk_cache.hpp"

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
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

/// Entries hold machine code, and anyone can compute a checksum, so another user's are not read.
bool is_trusted_file(const fs::path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return false;
  return S_ISREG(status.st_mode) && (status.st_uid == ::geteuid() || status.st_uid == 0);
}

/// A write past `ulimit -f` would end the host's process with a signal.
bool may_write(std::uint64_t size) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

/// An entry, or what a killed writer left of one.
bool is_ours(const fs::path& path) {
  return path.extension() == entry_extension ||
         (path.extension() == ".tmp" && path.filename().string().starts_with(".spry-"));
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
  if (!is_trusted_file(path)) return std::nullopt;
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
  const std::uint64_t size = digest_length + bytes.size();
  if (folder_.empty() || size > size_limit_ / shard_count || !may_write(size)) return;
  const fs::path path = path_of(key);
  try {
    fs::create_directories(path.parent_path());
    fs::remove(path);  // A link or a pipe in its place must not be written through.
    PendingFile(path, checksum(path, bytes).append(bytes), /*flush_to_disk=*/false).commit();
    drop_oldest(path.parent_path());
  } catch (const std::runtime_error&) {
    return;  // A full or read-only cache only costs the next start some time.
  }
}

void DiskCache::drop_oldest(const fs::path& shard) const {
  std::vector<std::tuple<fs::file_time_type, std::uint64_t, fs::path>> entries;
  // Another process may remove any of them meanwhile.
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(shard)) {
    if (!is_ours(entry.path())) continue;
    const std::uint64_t size = entry.file_size(gone);
    if (!gone) entries.emplace_back(entry.last_write_time(gone), size, entry.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  std::uint64_t total = 0;
  for (const auto& [time, size, path] : entries) {
    total += size;
    if (total > size_limit_ / shard_count) fs::remove(path, gone);
  }
}

}  // namespace spry
