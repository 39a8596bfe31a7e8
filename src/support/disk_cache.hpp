#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace spry {

/// A disposable store of bytes by key. An entry is written atomically, carries a checksum, and belongs to one build
/// of spry. A missing, damaged or unwritable cache only makes `find` miss.
class DiskCache {
 public:
  /// In `$SPRY_CACHE`, else `$XDG_CACHE_HOME/spry`, else `~/.cache/spry`. `SPRY_CACHE=off` keeps nothing.
  DiskCache();
  /// An empty folder name keeps nothing.
  explicit DiskCache(std::filesystem::path folder, std::uint64_t size_limit = default_size_limit);

  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view bytes) const;

 private:
  static constexpr std::uint64_t default_size_limit = std::uint64_t{256} << 20;

  [[nodiscard]] std::filesystem::path path_of(std::string_view key) const;
  void drop_oldest(const std::filesystem::path& shard) const;

  std::filesystem::path folder_;
  std::uint64_t size_limit_;
};

}  // namespace spry
