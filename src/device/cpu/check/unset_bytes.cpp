#include "device/cpu/check/unset_bytes.hpp"

#include <algorithm>
#include <bit>
#include <new>

namespace spry::device::cpu {
namespace {

constexpr std::uint64_t word_bits = 64;

/// Calls `visit` with the index of each word that a range of bits touches, and the range's bits in it.
template <class Visit>
void for_each_word(std::uint64_t start, std::uint64_t end, const Visit& visit) {
  while (start < end) {
    const std::uint64_t count = std::min(end - start, word_bits - start % word_bits);
    visit(start / word_bits, ~0ULL >> (word_bits - count) << start % word_bits);
    start += count;
  }
}

}  // namespace

bool UnsetBytes::are_all_unset(std::uint64_t offset, std::uint64_t count) const {
  if (!any() || offset + count > size_) return false;
  bool all = true;
  if (set_bits_)
    for_each_word(offset, offset + count,
                  [&](std::uint64_t word, std::uint64_t bits) { all &= (set_bits_[word] & bits) == 0; });
  return all;
}

void UnsetBytes::set(std::uint64_t offset, std::uint64_t count) {
  if (!any()) return;
  if (count >= size_) {
    unset_count_ = 0;
  } else {
    if (!set_bits_)
      set_bits_.reset(static_cast<std::uint64_t*>(std::calloc(size_ / word_bits + 1, sizeof(std::uint64_t))));
    if (!set_bits_) throw std::bad_alloc();
    for_each_word(offset, std::min(offset + count, size_), [&](std::uint64_t word, std::uint64_t bits) {
      unset_count_ -= std::popcount(bits & ~set_bits_[word]);
      set_bits_[word] |= bits;
    });
  }
  if (unset_count_ == 0) set_bits_.reset();
}

void UnsetBytes::copy(std::uint64_t offset, const UnsetBytes& from, std::uint64_t from_offset, std::uint64_t count) {
  if (!from.any() || &from == this) return set(offset, count);
  constexpr std::uint64_t piece = 4;
  if (!any() || from.are_all_unset(from_offset, count)) return;
  for (std::uint64_t done = 0; done < count; done += piece) {
    const std::uint64_t bytes = std::min(piece, count - done);
    if (!from.are_all_unset(from_offset + done, bytes)) set(offset + done, bytes);
  }
}

}  // namespace spry::device::cpu
