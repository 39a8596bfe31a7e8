// What the library writes and device code reads. A program and its library must come from the same version of spry.
#pragma once

enum spryChannelType { spry_raw32, spry_signed8, spry_unsigned8, spry_signed16, spry_unsigned16, spry_half };

/// A texture or surface. All zeros is one that is unbound, and reads as zero.
struct spryTextureState {
  char* texels;
  unsigned long row_bytes, slice_bytes;
  int size[3];  ///< In texels. Layers and cube faces count as slices.
  int texel_bytes;
  int channels;
  int channel_type;   ///< A `spryChannelType`.
  int is_linear;      ///< The filter.
  int is_normalised;  ///< The coordinates.
  int address_modes[3];
  float border[4];
};

#define SPRY_HEAP_CLASSES 32

/// The start of the heap for device code's `malloc`. Offsets from here count units of 16 bytes.
struct spryHeap {
  unsigned long long used, size;
  /// A stack for each power of two: the first free block's offset, under 32 bits that count the changes.
  unsigned long long free_blocks[SPRY_HEAP_CLASSES];
};

/// One for each module whose code refers to it, as `__spry_module`.
struct spryModuleState {
  struct spryHeap* heap;
  int fault;  ///< The `cudaError_t` of a failed assertion or a trap.
};

/// A printed line that starts with this goes to the standard error.
#define SPRY_ERROR_LINE "\x15"
