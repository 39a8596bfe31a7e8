#version 450
// The nearest of 32 centres to points of 16 dimensions.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Points { float points[]; };
layout(binding = 1) readonly buffer Centres { float centres[]; };
layout(binding = 2) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Params { uint dimensions; uint count; };

void main() {
  uint i = gl_GlobalInvocationID.x, nearest = 0;
  float least = 1e30;
  for (uint c = 0; c < count; ++c) {
    float sum = 0.0;
    for (uint d = 0; d < dimensions; ++d) {
      float difference = points[i * dimensions + d] - centres[c * dimensions + d];
      sum += difference * difference;
    }
    if (sum < least) least = sum, nearest = c;
  }
  result[i] = nearest;
}
