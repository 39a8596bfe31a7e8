// Saving and caching on a disk that is full, damaged, read-only or shared.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <vector>

#include "common/shell.hpp"
#include "support/disk_cache.hpp"
#include "support/files.hpp"

namespace spry::testing {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) files.push_back(entry.path());
  }
  return files;
}

class OnDisk : public InShell {
 protected:
  void SetUp() override {
    scratch.write("square.comp", R"(#version 450
layout(binding = 0) buffer V { uint v[]; };
layout(binding = 1) buffer W { uint w[]; };
void main() { v[gl_GlobalInvocationID.x] *= v[gl_GlobalInvocationID.x] + w[0]; })");
  }

  static constexpr const char* run = "SPRY_CACHE=cache spry run square.comp v=[2,3] w=[0] --threads 2 --expect v=[4,9]";

  [[nodiscard]] int status_of(const std::string& line) const {
    const Outcome outcome = shell(line);
    EXPECT_EQ(outcome.err, "") << line;
    return outcome.status;
  }
  [[nodiscard]] std::vector<fs::path> cached() const { return files_in(scratch.folder() / "cache"); }
};

// A limit on the size of files makes a write fail part of the way through, as a full disk does.
TEST_F(OnDisk, AFailedSaveKeepsEveryOldFileAndLeavesNothingElse) {
  for (const char* name : {"out/small.npy", "out/large.npy", "out/module.spv"}) scratch.write(name, "old");
  const std::pair<std::string, std::string> cases[] = {
      {"spry run square.comp v=[2] w=zeros:9999 --threads 1 --save v=out/small.npy --save w=out/large.npy",
       "out/large.npy"},
      {"spry compile square.comp -o out/module.spv", "out/module.spv"}};
  for (const auto& [line, file] : cases) {
    const Outcome outcome = shell("ulimit -f 1; " + line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_TRUE(outcome.err.ends_with(fmt::format("cannot write {}: File too large\n", file))) << outcome.err;
  }
  EXPECT_EQ(files_in(scratch.folder() / "out").size(), 3U);
  for (const fs::path& file : files_in(scratch.folder() / "out")) EXPECT_EQ(read_file(file), "old") << file;
}

TEST_F(OnDisk, AFullDeviceIsAnError) {
  for (const std::string line : {"spry compile square.comp -o /dev/full", "spry dis square.comp >/dev/full"}) {
    const Outcome outcome = shell(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_TRUE(outcome.err.ends_with("No space left on device\n")) << outcome.err;
  }
}

/// From here on, the system kills the process in the middle of any write that passes this size.
void kill_at_byte(rlim_t size) {
  const rlimit no_core{};
  const rlimit limit{size, size};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, SIG_DFL);
}

TEST(DiskDeathTest, AKillWhileSavingKeepsTheOldFile) {
  const Scratch scratch;
  const fs::path path = scratch.write("out.npy", "old");
  EXPECT_EXIT((kill_at_byte(4096), write_file(path, std::string(9999, 'x'))), ::testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_EQ(read_file(path), "old");
  const int unnamed = ::open(scratch.folder().c_str(), O_WRONLY | O_TMPFILE, 0600);
  if (unnamed < 0) GTEST_SKIP() << "on this file system a kill leaves a temporary file";
  ::close(unnamed);
  EXPECT_EQ(files_in(scratch.folder()).size(), 1U);
}

TEST(DiskDeathTest, TheCacheKeepsToTheHostsLimitOnFiles) {
  const Scratch scratch;
  const DiskCache cache(scratch.folder());
  EXPECT_EXIT((kill_at_byte(4096), cache.store("key", std::string(9999, 'x')), std::_Exit(0)),
              ::testing::ExitedWithCode(0), "");
}

TEST_F(OnDisk, ADamagedCacheChangesNoResultAndIsMended) {
  ASSERT_EQ(status_of(run), 0);
  const std::vector<fs::path> entries = cached();
  ASSERT_GE(entries.size(), 2U);
  scratch.write("precious", "kept");
  for (const char* damage :
       {"truncate -s 0 $f", "truncate -s -9 $f", "printf 12345678 | dd of=$f bs=1 seek=99 conv=notrunc status=none",
        "rm $f; mkfifo $f", "rm $f; mkdir $f", R"(ln -sf "$PWD/precious" $f)"}) {
    EXPECT_EQ(status_of(fmt::format("for f in cache/*/*; do {}; done; {}", damage, run)), 0) << damage;
    for (const fs::path& entry : entries) {
      ASSERT_TRUE(fs::is_regular_file(fs::symlink_status(entry)) && fs::file_size(entry) > 99) << damage;
    }
  }
  EXPECT_EQ(scratch.read("precious"), "kept");
}

TEST_F(OnDisk, ACacheThatCannotBeWrittenChangesNoResult) {
  EXPECT_EQ(status_of(fmt::format("touch cache; {} && rm cache", run)), 0);
  // Root obeys permissions only without this capability.
  const std::string obeying = ::geteuid() == 0 ? "setpriv --bounding-set=-dac_override env" : "env";
  if (shell(fmt::format("mkdir -m 555 cache && {0} true && ! {0} touch cache/file", obeying)).status != 0) {
    GTEST_SKIP() << "no folder can be made read-only here";
  }
  EXPECT_EQ(status_of(fmt::format("{} {}", obeying, run)), 0);
  EXPECT_TRUE(cached().empty());
  EXPECT_EQ(status_of(fmt::format("chmod u+w cache && {0} && chmod -R a-w cache && {1} {0} && chmod -R u+w cache", run,
                                  obeying)),
            0);
}

TEST_F(OnDisk, EightProcessesShareAColdCache) {
  EXPECT_EQ(result_of(fmt::format("for i in $(seq 8); do ({} >/dev/null && printf +) & done; wait", run)), "++++++++");
  for (const fs::path& file : cached()) EXPECT_EQ(file.extension(), ".spry-cache");
}

TEST(SharedCache, AnotherUsersEntryIsNotRead) {
  const Scratch scratch;
  const DiskCache cache(scratch.folder());
  cache.store("key", "code");
  if (::chown(files_in(scratch.folder()).at(0).c_str(), ::geteuid() + 1, -1) != 0) GTEST_SKIP() << "needs root";
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST(CacheBound, CoversLeftoversAndSparesOtherFiles) {
  const Scratch scratch;
  const DiskCache cache(scratch.folder(), 16000);
  cache.store("key", "bytes");
  const fs::path shard = files_in(scratch.folder()).at(0).parent_path();
  const fs::path leftover = scratch.write(shard / ".spry-0123456789abcdef.tmp", std::string(2000, 'x'));
  const fs::path foreign = scratch.write(shard / "notes.txt", std::string(2000, 'x'));
  fs::last_write_time(leftover, fs::last_write_time(leftover) - std::chrono::hours(1));
  cache.store("key", "bytes");
  EXPECT_FALSE(fs::exists(leftover));
  EXPECT_TRUE(fs::exists(foreign));
  // One that could never fit must not push the others out.
  for (int i = 0; i < 200; ++i) cache.store(std::to_string(i), std::string(2000, 'x'));
  EXPECT_EQ(cache.find("key"), "bytes");
}

}  // namespace
}  // namespace spry::testing
