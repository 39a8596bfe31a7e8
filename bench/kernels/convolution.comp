#version 450
// A 3x3 convolution layer with zero padding and ReLU.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Image { float image[]; };
layout(binding = 1) readonly buffer Weights { float weights[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { int size; int channels; };

void main() {
  ivec3 p = ivec3(gl_GlobalInvocationID);
  float sum = -30.0;
  for (int c = 0; c < channels; ++c) {
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        ivec2 q = p.xy + ivec2(dx, dy);
        if (q.x < 0 || q.y < 0 || q.x >= size || q.y >= size) continue;
        sum += image[(c * size + q.y) * size + q.x] * weights[(p.z * channels + c) * 9 + (dy + 1) * 3 + dx + 1];
      }
    }
  }
  result[(p.z * size + p.y) * size + p.x] = max(sum, 0.0);
}
