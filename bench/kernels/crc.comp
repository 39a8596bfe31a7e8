#version 450
// CRC-32 of a 64-byte message, through a table that the group builds.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
shared uint table[256];

void main() {
  uint entry = gl_LocalInvocationID.x;
  for (int bit = 0; bit < 8; ++bit) entry = entry >> 1 ^ ((entry & 1) != 0 ? 0xEDB88320u : 0u);
  table[gl_LocalInvocationID.x] = entry;
  barrier();
  uint crc = ~0u;
  for (uint i = 0; i < 64; ++i) {
    uint value = words[gl_GlobalInvocationID.x * 16 + i / 4] >> (i % 4 * 8);
    crc = crc >> 8 ^ table[(crc ^ value) & 255];
  }
  result[gl_GlobalInvocationID.x] = ~crc;
}
