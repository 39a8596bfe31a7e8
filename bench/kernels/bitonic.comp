#version 450
// Each workgroup sorts its 256 keys.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
shared uint row[256];

void main() {
  uint l = gl_LocalInvocationID.x;
  row[l] = keys[gl_GlobalInvocationID.x];
  barrier();
  for (uint k = 2; k <= 256; k *= 2) {
    for (uint j = k / 2; j > 0; j /= 2) {
      uint partner = l ^ j;
      if (partner > l) {
        uint a = row[l], b = row[partner];
        if ((a > b) == ((l & k) == 0)) {
          row[l] = b;
          row[partner] = a;
        }
      }
      barrier();
    }
  }
  result[gl_GlobalInvocationID.x] = row[l];
}
