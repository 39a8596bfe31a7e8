#version 450
// A seven-point stencil in three dimensions, with small cubic groups.
layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;
layout(binding = 0) readonly buffer Field { float field[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { uint side; uint depth; };

void main() {
  uvec3 p = gl_GlobalInvocationID;
  uint plane = side * side, i = p.z * plane + p.y * side + p.x;
  if (any(equal(p, uvec3(0))) || any(equal(p + 1, uvec3(side, side, depth)))) {
    result[i] = field[i];
    return;
  }
  float around = field[i - 1] + field[i + 1] + field[i - side] + field[i + side] + field[i - plane] + field[i + plane];
  result[i] = mix(field[i], around / 6.0, 0.4);
}
