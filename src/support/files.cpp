#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <random>
#include <system_error>

#include "support/error.hpp"

namespace spry {
namespace {

namespace fs = std::filesystem;

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags) : number_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

[[noreturn]] void fail(std::string_view verb, const fs::path& path, int error) {
  bad_request("cannot {} {}: {}", verb, path.string(), std::generic_category().message(error));
}

bool write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

/// With the permissions of the file that it will replace, if any.
bool fill(const Descriptor& file, std::string_view bytes, const struct stat* old, bool flush_to_disk) {
  if (old != nullptr) ::fchmod(file.number(), old->st_mode & 0777);
  return write_all(file, bytes) && (!flush_to_disk || ::fsync(file.number()) == 0 || errno == EINVAL);
}

/// Makes a new file, and gives zero or an `errno`. Where the system allows, the file gets its name only once it is
/// whole, so that a kill during a long write leaves nothing behind.
int create(const fs::path& path, std::string_view bytes, const struct stat* old, bool flush_to_disk) {
#ifdef O_TMPFILE
  if (const Descriptor file(path.parent_path() / ".", O_WRONLY | O_TMPFILE); file.number() >= 0) {
    if (!fill(file, bytes, old, flush_to_disk)) return errno;
    const std::string handle = fmt::format("/proc/self/fd/{}", file.number());
    if (::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0) return 0;
  }
#endif
  const Descriptor file(path, O_WRONLY | O_CREAT | O_EXCL);
  if (file.number() < 0) return errno;
  if (fill(file, bytes, old, flush_to_disk)) return 0;
  const int error = errno;
  ::unlink(path.c_str());
  return error;
}

}  // namespace

std::string read_file(const fs::path& path, std::uint64_t limit) {
  const Descriptor file(path, O_RDONLY);
  struct stat status{};
  if (file.number() < 0 || ::fstat(file.number(), &status) != 0) fail("read", path, errno);
  const auto require_within_limit = [&](std::uint64_t size) {
    if (size > limit) bad_request("{} is larger than the limit of {} MiB", path.string(), limit >> 20);
  };
  require_within_limit(status.st_size);

  // One byte more than the size, so that the end of a regular file is met without growing.
  std::string bytes(std::max<std::size_t>(status.st_size + 1, 4096), '\0');
  std::size_t filled = 0;
  while (true) {
    if (filled == bytes.size()) bytes.resize(2 * filled);
    const ssize_t got = ::read(file.number(), bytes.data() + filled, bytes.size() - filled);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail("read", path, errno);
    if (got > 0) filled += got;
    require_within_limit(filled);
  }
  bytes.resize(filled);
  return bytes;
}

PendingFile::PendingFile(const fs::path& path, std::string_view bytes, bool flush_to_disk) : path_(path) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && S_ISDIR(old.st_mode)) fail("write", path, EISDIR);
  if (exists && !S_ISREG(old.st_mode)) {
    stream_bytes_ = bytes;
    return;
  }
  if (exists && ::access(path.c_str(), W_OK) != 0) fail("write", path, errno);
  std::error_code unresolved;
  if (fs::path target = fs::canonical(path, unresolved); !unresolved) path_ = std::move(target);  // Keeps a link.

  deferred_.emplace();
  std::random_device random;
  const fs::path temporary = path_.parent_path() / fmt::format(".spry-{:08x}{:08x}.tmp", random(), random());
  if (const int error = create(temporary, bytes, exists ? &old : nullptr, flush_to_disk)) fail("write", path, error);
  temporary_ = temporary;
}

PendingFile::PendingFile(PendingFile&& other) noexcept
    : deferred_(std::move(other.deferred_)),
      path_(std::move(other.path_)),
      temporary_(std::exchange(other.temporary_, {})),
      stream_bytes_(std::move(other.stream_bytes_)) {}

PendingFile::~PendingFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void PendingFile::commit() {
  if (temporary_.empty()) {
    const Descriptor stream(path_, O_WRONLY);
    if (stream.number() < 0 || !write_all(stream, stream_bytes_)) fail("write", path_, errno);
    return;
  }
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) fail("write", path_, errno);
  temporary_.clear();
}

void write_file(const fs::path& path, std::string_view bytes) { PendingFile(path, bytes).commit(); }

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

}  // namespace spry
