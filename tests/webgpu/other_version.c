// Stands for a wgpu-native whose structs differ from those in spry's headers.
#include <stdint.h>

__attribute__((visibility("default"))) uint32_t wgpuGetVersion(void) { return 0x19000201; }
