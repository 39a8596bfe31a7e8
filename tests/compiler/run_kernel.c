// Runs the kernel that it is linked with, for an emulator. It repeats the layout of src/compiler/abi.hpp.
// Arguments: scratch bytes, workgroups, calls of the kernel's x, then a file for each range, which is written back.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { most_ranges = 16, most_bytes = 1 << 20 };

struct Range {
  void* base;
  uint64_t size;
};

struct Launch {
  struct Range* ranges;
  uint32_t* stop;
  uint32_t group_count[3];
};

void spry_kernel(const struct Launch*, void* scratch, uint32_t x_first, uint32_t x_last, uint32_t y, uint32_t z);

int main(int count, char** arguments) {
  struct Range ranges[most_ranges];
  for (int i = 4; i < count; ++i) {
    FILE* file = fopen(arguments[i], "rb");
    ranges[i - 4].base = calloc(most_bytes, 1);
    ranges[i - 4].size = fread(ranges[i - 4].base, 1, most_bytes, file);
    fclose(file);
  }
  uint32_t stop = 0;
  const struct Launch launch = {ranges, &stop, {atoi(arguments[2]), 1, 1}};
  spry_kernel(&launch, calloc(atoi(arguments[1]) + 64, 1), 0, atoi(arguments[3]), 0, 0);
  for (int i = 4; i < count; ++i) {
    FILE* file = fopen(arguments[i], "wb");
    fwrite(ranges[i - 4].base, 1, ranges[i - 4].size, file);
    fclose(file);
  }
  return 0;
}
