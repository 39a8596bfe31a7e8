#version 450
// A walk of a binary tree with a private stack, pruned by the data.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Nodes { float nodes[]; };
layout(binding = 1) readonly buffer Queries { float queries[]; };
layout(binding = 2) writeonly buffer Result { uint result[]; };

void main() {
  float query = queries[gl_GlobalInvocationID.x];
  uint stack[16], depth = 1, visited = 0;
  stack[0] = 1;
  while (depth > 0) {
    uint node = stack[--depth];
    ++visited;
    if (node >= 4096 || (node > 7 && abs(nodes[node] - query) > 0.3)) continue;
    stack[depth++] = 2 * node;
    stack[depth++] = 2 * node + 1;
  }
  result[gl_GlobalInvocationID.x] = visited;
}
