#version 450
#extension GL_ARB_gpu_shader_int64 : require
// A Monte Carlo estimate from a 64-bit generator.
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Params { uint samples; };

void main() {
  uint64_t state = gl_GlobalInvocationID.x;
  uint hits = 0;
  for (uint s = 0; s < samples; ++s) {
    uint64_t z = state += 0x9E3779B97F4A7C15ul;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ul;
    z = (z ^ z >> 27) * 0x94D049BB133111EBul;
    uvec2 point = unpackUint2x32(z ^ z >> 31) >> 17;
    if (point.x * point.x + point.y * point.y < 1u << 30) ++hits;
  }
  result[gl_GlobalInvocationID.x] = hits;
}
