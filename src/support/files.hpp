#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/interrupts.hpp"

namespace spry {

/// All bytes of a file or pipe. One longer than `limit` is refused.
std::string read_file(const std::filesystem::path& path, std::uint64_t limit = std::uint64_t{1} << 36);

/// A file's new contents, written beside it and moved into place by `commit`. Until then the old file is untouched,
/// so several outputs can all be prepared before any is replaced. Interrupts wait until it is gone.
class PendingFile {
 public:
  PendingFile(const std::filesystem::path& path, std::string_view bytes, bool flush_to_disk = true);
  PendingFile(PendingFile&& other) noexcept;
  PendingFile& operator=(PendingFile&&) = delete;
  ~PendingFile();

  void commit();

 private:
  std::optional<DeferredInterrupts> deferred_;  // Not for a device or pipe, which may block.
  std::filesystem::path path_;
  std::filesystem::path temporary_;  // Empty once committed, and for a device or pipe.
  std::string stream_bytes_;         // What `commit` writes to a device or pipe, which cannot be replaced.
};

/// Replaces a file atomically.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The last extension with its dot, in lower case.
std::string extension_of(const std::filesystem::path& path);

}  // namespace spry
