#version 450
// One SHA-1 block for each invocation, with its schedule in a private array.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };

uint rotate(uint x, uint n) { return x << n | x >> (32 - n); }

void main() {
  uint w[80];
  for (uint i = 0; i < 16; ++i) w[i] = words[gl_GlobalInvocationID.x * 16 + i];
  for (uint i = 16; i < 80; ++i) w[i] = rotate(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
  uint a = 0x67452301u, b = 0xEFCDAB89u, c = 0x98BADCFEu, d = 0x10325476u, e = 0xC3D2E1F0u;
  for (uint i = 0; i < 80; ++i) {
    uint f;
    if (i < 20) f = (b & c | ~b & d) + 0x5A827999u;
    else if (i < 40) f = (b ^ c ^ d) + 0x6ED9EBA1u;
    else if (i < 60) f = (b & c | b & d | c & d) + 0x8F1BBCDCu;
    else f = (b ^ c ^ d) + 0xCA62C1D6u;
    uint next = rotate(a, 5) + f + e + w[i];
    e = d, d = c, c = rotate(b, 30), b = a, a = next;
  }
  result[gl_GlobalInvocationID.x] = a ^ b ^ c ^ d ^ e;
}
