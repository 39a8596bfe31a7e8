// What checked code and the device's checker agree on.
//
// The code tests bounds and follows undefined values by itself, in vectors, and calls the host only to report. Races
// need memory of all earlier accesses, so for those it calls the host once for each access of a gang.
#pragma once

#include <bit>
#include <cstdint>

#include "compiler/abi.hpp"

namespace spry::compiler::check {

/// What a call of `HostFunction::check` means, with the operands after its request and its gang's index.
enum class Event : std::uint8_t {
  begin,          // An id's three parts, the sites, the gang's width, and the workgroup's size or zero for a draw.
  helpers,        // One in the lanes that only serve their neighbours. Nothing that they do is reported.
  shared_object,  // A base that a computed pointer may have.
  access,         // A base and an offset, within bounds.
  is_unset,       // Likewise. Gives a bit for each lane whose bytes nothing has written since they were allocated.
  outside,        // A base, an offset and a size.
  bad_index,      // The index of each of the site's steps.
  use,            // An `Origin` that is being used.
  arrive,         // Before a workgroup's barrier.
  resume,         // After it.
  subgroup_barrier,
  fence,

  // These are only marks in the IR, which `add_checks` replaces.
  guard,      // Whether an index is bad, then as for `bad_index`. It comes before the site's accesses.
  read,       // A value and its offset. Gives the value; if that was never set, the site becomes its origin.
  undefined,  // A value, and whether the site's arithmetic left it undefined. Gives the value.
  clear,      // The base of a shadow, to be filled with `unset`.
};

namespace trait {
constexpr unsigned reads = 1;
constexpr unsigned writes = 2;
constexpr unsigned atomic = 4;
constexpr unsigned coherent = 8;  // Needs no acquire of its own.
constexpr unsigned shared = 16;
constexpr unsigned any_space = 32;  // Only the address can tell whether it is shared, private or in a buffer.
constexpr unsigned acquire = 64;
constexpr unsigned release = 128;
constexpr unsigned device = 256;  // The acquire or release reaches other workgroups.
constexpr unsigned narrow = 512;  // It is atomic only within its workgroup.
}  // namespace trait

enum class Use : std::uint8_t { branch, address, update, store, output };

/// A call's first operand.
struct Request {
  Event event : 8;
  std::uint64_t site : 24;
  std::uint64_t traits : 16;
  std::uint64_t detail : 16;  // The bytes of an access, or a `Use`.
};
static_assert(sizeof(Request) == sizeof(std::uint64_t));

constexpr unsigned site_bits = 18;

/// Follows each value that may be undefined. From `first_origin` on, its upper bits hold one more than the site that
/// made it, and its lower bits which element that site read. The greater of two is the one to keep.
using Origin = std::uint32_t;
constexpr Origin defined = 0;
constexpr Origin unset = 1;  // Never written, and not yet read by the source.
constexpr Origin first_origin = 2;

/// An `Argument` of the kind `checker` asks about another: its binding is that one's index, and its set is one if the
/// code writes there. The answer is in the size of its range.
namespace question {
constexpr std::uint32_t computed_pointers = ~0U;  // As a binding: all that computed pointers can reach.
constexpr std::uint64_t may_race = 1;
constexpr std::uint64_t may_be_unset = 2;
}  // namespace question

/// The words that the host is given.
class GangCall {
 public:
  explicit GangCall(const std::uint64_t* words) : words_(words) {}

  /// One operand in all lanes.
  struct Lanes {
    const std::uint64_t* values;
    unsigned index_mask;  // Zero where all have the same.

    std::uint64_t operator[](unsigned lane) const { return values[lane & index_mask]; }
  };

  [[nodiscard]] std::uint64_t active() const { return words_[0]; }
  [[nodiscard]] Request request() const { return std::bit_cast<Request>(words_[2]); }
  [[nodiscard]] std::uint32_t gang() const { return static_cast<std::uint32_t>(words_[3]); }
  [[nodiscard]] Lanes operand(unsigned index) const {
    const std::uint64_t* word = &words_[4 + index];
    const bool is_varying = (words_[1] >> (2 + index) & 1) != 0;
    return is_varying ? Lanes{reinterpret_cast<const std::uint64_t*>(*word), ~0U} : Lanes{word, 0};
  }

 private:
  const std::uint64_t* words_;
};

}  // namespace spry::compiler::check
