#version 450
// A work-efficient prefix sum, whose stride doubles and then halves.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
shared uint tree[256];

void main() {
  uint l = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 256, step = 1;
  tree[2 * l] = values[first + 2 * l];
  tree[2 * l + 1] = values[first + 2 * l + 1];
  for (uint count = 128; count > 0; count >>= 1, step *= 2) {
    barrier();
    if (l < count) tree[step * (2 * l + 2) - 1] += tree[step * (2 * l + 1) - 1];
  }
  if (l == 0) tree[255] = 0;
  for (uint count = 1; count < 256; count *= 2) {
    step >>= 1;
    barrier();
    if (l < count) {
      uint left = step * (2 * l + 1) - 1, right = left + step, moved = tree[left];
      tree[left] = tree[right];
      tree[right] += moved;
    }
  }
  barrier();
  result[first + 2 * l] = tree[2 * l];
  result[first + 2 * l + 1] = tree[2 * l + 1];
}
