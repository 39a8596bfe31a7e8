#include "cli/data/value_file.hpp"

#include <map>
#include <mutex>

#include "support/files.hpp"

namespace spry::cli {

std::string read_value_file(const std::string& file, std::uint64_t limit) {
  if (std::error_code ignored; !std::filesystem::is_other(file, ignored)) return read_file(file, limit);
  static std::mutex mutex;
  static std::map<std::string, std::string> streams;
  const std::scoped_lock lock(mutex);
  if (!streams.contains(file)) streams.emplace(file, read_file(file, limit));
  return streams.at(file);
}

}  // namespace spry::cli
