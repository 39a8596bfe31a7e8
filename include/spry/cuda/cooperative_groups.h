// Cooperative groups within a block: the block, its tiles of up to a warp, and the active threads of a warp.
#pragma once

#include "cuda_runtime.h"

#ifdef __CUDACC__
#define SPRY_MEMBER __device__ SPRY_INLINE

namespace cooperative_groups {

/// The block, or some lanes of a warp.
class thread_group {
 public:
  SPRY_MEMBER unsigned int size() const { return size_; }
  SPRY_MEMBER unsigned int num_threads() const { return size_; }
  SPRY_MEMBER unsigned int thread_rank() const { return rank_; }
  SPRY_MEMBER void sync() const { is_block_ ? __syncthreads() : __syncwarp(); }

  SPRY_MEMBER thread_group(unsigned int size, unsigned int rank, bool is_block)
      : size_(size), rank_(rank), is_block_(is_block) {}

 private:
  unsigned int size_, rank_;
  bool is_block_;
};

class thread_block : public thread_group {
 public:
  SPRY_MEMBER thread_block()
      : thread_group(blockDim.x * blockDim.y * blockDim.z,
                     (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, true) {}

  static SPRY_MEMBER void sync() { __syncthreads(); }
  static SPRY_MEMBER unsigned int size() { return thread_block().thread_group::size(); }
  static SPRY_MEMBER unsigned int num_threads() { return size(); }
  static SPRY_MEMBER unsigned int thread_rank() { return thread_block().thread_group::thread_rank(); }
  static SPRY_MEMBER dim3 group_index() { return blockIdx; }
  static SPRY_MEMBER dim3 thread_index() { return threadIdx; }
  static SPRY_MEMBER dim3 group_dim() { return blockDim; }
  static SPRY_MEMBER dim3 dim_threads() { return blockDim; }
};

SPRY_MEMBER thread_block this_thread_block() { return {}; }

/// Blocks do not all run at once, so they cannot wait for each other.
class grid_group {
 public:
  static SPRY_MEMBER unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static SPRY_MEMBER unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static SPRY_MEMBER unsigned long long size() { return num_blocks() * thread_block().size(); }
  static SPRY_MEMBER unsigned long long num_threads() { return size(); }
  static SPRY_MEMBER unsigned long long thread_rank() {
    return block_rank() * thread_block().size() + thread_block().thread_rank();
  }
  static SPRY_MEMBER dim3 group_dim() { return gridDim; }
  __device__ void sync() const __attribute__((unavailable("spry does not support a barrier across the grid")));
};

SPRY_MEMBER grid_group this_grid() { return {}; }

template <unsigned int Size, class Parent = void>
class thread_block_tile : public thread_group {
  static_assert(Size != 0 && 32 % Size == 0, "spry supports tiles of 1, 2, 4, 8, 16 and 32 threads");

 public:
  SPRY_MEMBER thread_block_tile(unsigned int parent_size, unsigned int parent_rank)
      : thread_group(Size, parent_rank % Size, false),
        tiles_((parent_size + Size - 1) / Size),
        tile_(parent_rank / Size) {}
  template <class Other>
  SPRY_MEMBER thread_block_tile(const thread_block_tile<Size, Other>& other)
      : thread_group(other), tiles_(other.meta_group_size()), tile_(other.meta_group_rank()) {}

  static SPRY_MEMBER constexpr unsigned int size() { return Size; }
  static SPRY_MEMBER constexpr unsigned int num_threads() { return Size; }
  static SPRY_MEMBER void sync() { __syncwarp(); }
  SPRY_MEMBER unsigned int meta_group_size() const { return tiles_; }
  SPRY_MEMBER unsigned int meta_group_rank() const { return tile_; }

  template <class T>
  SPRY_MEMBER T shfl(T value, int rank) const {
    return __shfl(value, rank, Size);
  }
  template <class T>
  SPRY_MEMBER T shfl_up(T value, unsigned int delta) const {
    return __shfl_up(value, delta, Size);
  }
  template <class T>
  SPRY_MEMBER T shfl_down(T value, unsigned int delta) const {
    return __shfl_down(value, delta, Size);
  }
  template <class T>
  SPRY_MEMBER T shfl_xor(T value, int mask) const {
    return __shfl_xor(value, mask, Size);
  }
  SPRY_MEMBER unsigned int ballot(int predicate) const {
    return __ballot(predicate) >> (spry_cuda::lane() & -Size) & ~0U >> (32 - Size);
  }
  SPRY_MEMBER int any(int predicate) const { return ballot(predicate) != 0; }
  SPRY_MEMBER int all(int predicate) const { return !any(!predicate); }
  template <class T>
  SPRY_MEMBER unsigned int match_any(T value) const {
    return __match_any_sync(lanes(), value) >> (spry_cuda::lane() & -Size);
  }

  static SPRY_MEMBER unsigned int lanes() { return ~0U >> (32 - Size) << (spry_cuda::lane() & -Size); }

 private:
  unsigned int tiles_, tile_;
};

template <unsigned int Size, class Parent>
SPRY_MEMBER thread_block_tile<Size> tiled_partition(const Parent& parent) {
  return {parent.size(), parent.thread_rank()};
}

SPRY_MEMBER thread_group tiled_partition(const thread_group& parent, unsigned int size) {
  if (size == 0 || 32 % size != 0) __trap();
  return {size, parent.thread_rank() % size, false};
}

SPRY_MEMBER thread_block_tile<1> this_thread() { return tiled_partition<1>(thread_block()); }

class coalesced_group : public thread_group {
 public:
  SPRY_MEMBER explicit coalesced_group(unsigned int lanes)
      : thread_group(__popc(lanes), __popc(lanes & ((1U << spry_cuda::lane()) - 1)), false), lanes_(lanes) {}

  static SPRY_MEMBER void sync() { __syncwarp(); }

  template <class T>
  SPRY_MEMBER T shfl(T value, unsigned int rank) const {
    unsigned int rest = lanes_;
    for (rank %= size(); rank != 0; --rank) rest &= rest - 1;
    return spry_cuda::read_lane(value, __ffs(rest) - 1);
  }
  template <class T>
  SPRY_MEMBER T shfl_up(T value, unsigned int delta) const {
    return shfl(value, thread_rank() >= delta ? thread_rank() - delta : thread_rank());
  }
  template <class T>
  SPRY_MEMBER T shfl_down(T value, unsigned int delta) const {
    return shfl(value, delta < size() - thread_rank() ? thread_rank() + delta : thread_rank());
  }
  /// A bit for each rank.
  SPRY_MEMBER unsigned int ballot(int predicate) const {
    return __reduce_or_sync(lanes_, (unsigned int)(predicate != 0) << thread_rank());
  }
  SPRY_MEMBER int any(int predicate) const { return __any_sync(lanes_, predicate); }
  SPRY_MEMBER int all(int predicate) const { return __all_sync(lanes_, predicate); }

  SPRY_MEMBER unsigned int lanes() const { return lanes_; }

 private:
  unsigned int lanes_;
};

SPRY_MEMBER coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <class Group, class Label>
SPRY_MEMBER coalesced_group labeled_partition(const Group& group, Label label) {
  return coalesced_group(__match_any_sync(group.lanes(), label));
}

template <class Group>
SPRY_MEMBER coalesced_group binary_partition(const Group& group, bool predicate) {
  const unsigned int yes = __ballot_sync(group.lanes(), predicate), no = __ballot_sync(group.lanes(), !predicate);
  return coalesced_group(predicate ? yes : no);
}

template <class Group>
SPRY_MEMBER void sync(const Group& group) {
  group.sync();
}

template <class Group>
SPRY_MEMBER void synchronize(const Group& group) {
  group.sync();
}

#define SPRY_OPERATION(name, expression)                            \
  template <class T>                                                \
  struct name {                                                     \
    SPRY_MEMBER T operator()(T x, T y) const { return expression; } \
  };
SPRY_OPERATION(plus, x + y)
SPRY_OPERATION(less, y < x ? y : x)
SPRY_OPERATION(greater, x < y ? y : x)
SPRY_OPERATION(bit_and, (x & y))
SPRY_OPERATION(bit_or, x | y)
SPRY_OPERATION(bit_xor, x ^ y)
#undef SPRY_OPERATION

template <class Group, class T, class Operation = plus<T>>
SPRY_MEMBER T inclusive_scan(const Group& group, T value, Operation operation = {}) {
  for (unsigned int step = 1; step < group.size(); step *= 2) {
    const T earlier = group.shfl_up(value, step);
    if (group.thread_rank() >= step) value = operation(earlier, value);
  }
  return value;
}

template <class Group, class T, class Operation = plus<T>>
SPRY_MEMBER T exclusive_scan(const Group& group, T value, Operation operation = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, value, operation), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

template <class Group, class T, class Operation>
SPRY_MEMBER T reduce(const Group& group, T value, Operation operation) {
  return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
}

}  // namespace cooperative_groups

#undef SPRY_MEMBER
#endif
