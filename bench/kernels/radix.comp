#version 450
// One pass of a radix sort inside each group: a prefix sum of one bit, then a scatter.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Params { uint bit; };
shared uint ones[128];

void main() {
  uint l = gl_LocalInvocationID.x, key = keys[gl_GlobalInvocationID.x], set = key >> bit & 1;
  ones[l] = set;
  barrier();
  for (uint step = 1; step < 128; step *= 2) {
    uint earlier = l >= step ? ones[l - step] : 0;
    barrier();
    ones[l] += earlier;
    barrier();
  }
  uint place = set == 1 ? 128 - ones[127] + ones[l] - 1 : l - ones[l];
  result[gl_WorkGroupID.x * 128 + place] = key;
}
