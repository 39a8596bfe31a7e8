#include <gmock/gmock.h>

#include <cmath>

#include "common/errors.hpp"
#include "common/scratch.hpp"
#include "support/disk_cache.hpp"
#include "support/files.hpp"
#include "support/half.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace spry::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;
using ::testing::HasSubstr;

TEST(Files, AnUncommittedFileLeavesTheOldOneAndNoLitter) {
  const Scratch scratch;
  const fs::path path = scratch.write("out.txt", "old");
  {
    const PendingFile dropped(path, "new");
  }
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.folder()), {}), 1);
  write_file(path, "new");
  EXPECT_EQ(read_file(path), "new");
}

TEST(Files, AMissingFileIsNamed) {
  EXPECT_THAT(message_of(ErrorKind::request, [] { read_file("no such.npy"); }), HasSubstr("no such.npy"));
}

TEST(Text, MarksAndLineEndsGo) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFx\r\ny\rz", "t"), "x\ny\nz");
  EXPECT_EQ(decode_text("\xFF\xFEx\0\r\0\n\0\xE9\0"sv, "t"), "x\n\xC3\xA9");
  EXPECT_EQ(decode_text("\xFE\xFF\0x\xD8\x3D\xDE\x00"sv, "t"), "x\U0001F600");
  EXPECT_EQ(decode_text("\xFF\xFE\0\0x\0\0\0"sv, "t"), "x");
  EXPECT_EQ(decode_text("\xFF\xFE", "t"), "");
  EXPECT_EQ(decode_text({}, "t"), "");
}

TEST(Text, BytesWithoutAMarkAreKept) { EXPECT_EQ(decode_text("// caf\xE9\r\nx\r", "t"), "// caf\xE9\nx\n"); }

TEST(InterruptDeathTest, ASignalEndsTheProgramAndRemovesTheFolderBeforeItEndsTheProcess) {
  const Scratch scratch;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto compile = [&] {
      ::setenv("TMPDIR", scratch.folder().c_str(), 1);
      std::signal(signal, SIG_DFL);
      try {
        const TemporaryFolder folder;
        const PendingFile output(scratch.folder() / "out", "new");
        run_program({"sh", "-c", "mktemp && kill -" + std::to_string(signal) + " $PPID && exec sleep 600"},
                    folder.path() / "log");
      } catch (const Error&) {
        std::_Exit(0);
      }
    };
    EXPECT_EXIT(compile(), ::testing::KilledBySignal(signal), "");
    EXPECT_TRUE(fs::is_empty(scratch.folder()));
  }
}

TEST(InterruptDeathTest, AnIgnoredSignalStopsNothing) {
  const auto compile = [] {
    std::signal(SIGINT, SIG_IGN);
    const TemporaryFolder folder;
    return *run_program({"sh", "-c", "kill -INT $PPID"});
  };
  EXPECT_EXIT(std::_Exit(compile()), ::testing::ExitedWithCode(0), "");
}

TEST(Text, SuggestsOnlyNearWords) {
  const std::vector<std::string> words{"alpha", "factor"};
  EXPECT_EQ(nearest_word("alpah", words), "alpha");
  EXPECT_EQ(nearest_word("zzzzzzzz", words), "");
}

TEST(Half, EveryNumberSurvivesARoundTrip) {
  for (unsigned bits = 0; bits <= 0xFFFF; ++bits) {
    if (!std::isnan(from_half(bits))) {
      ASSERT_EQ(to_half(from_half(bits)), bits);
    }
  }
  EXPECT_EQ(from_half(0x3C00), 1.0F);
  EXPECT_EQ(to_half(2049), to_half(2048));  // A tie goes to the even neighbour.
  EXPECT_EQ(to_half(65520), 0x7C00);
}

TEST(DiskCache, ADamagedEntryIsAMiss) {
  const Scratch scratch;
  const DiskCache cache(scratch.folder());
  cache.store("key", "bytes");
  EXPECT_EQ(cache.find("key"), "bytes");
  EXPECT_EQ(cache.find("other"), std::nullopt);
  for (const auto& entry : fs::recursive_directory_iterator(scratch.folder())) {
    if (entry.is_regular_file()) fs::resize_file(entry.path(), entry.file_size() - 1);
  }
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST(DiskCache, StaysWithinItsSize) {
  const Scratch scratch;
  const DiskCache cache(scratch.folder(), 64000);
  for (int i = 0; i < 300; ++i) cache.store(std::to_string(i), std::string(1000, 'x'));
  std::uintmax_t total = 0;
  for (const auto& entry : fs::recursive_directory_iterator(scratch.folder())) {
    total += entry.is_regular_file() ? entry.file_size() : 0;
  }
  EXPECT_GT(total, 0U);
  EXPECT_LE(total, 64000U);
}

}  // namespace
}  // namespace spry::testing
