#version 450
// The game of life on a torus, wrapped by integer division.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Cells { uint cells[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Params { int size; };

uint alive(int x, int y) { return cells[(y + size) % size * size + (x + size) % size] & 1u; }

void main() {
  int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
  uint around = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      if (dx != 0 || dy != 0) around += alive(x + dx, y + dy);
  result[y * size + x] = around == 3 || (around == 2 && alive(x, y) == 1) ? 1 : 0;
}
