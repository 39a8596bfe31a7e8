RWStructuredBuffer<float3> points;
float period;

[numthreads(2, 1, 1)]
void main(uint i : SV_DispatchThreadID) {
  points[i] = fmod(points[i], period);
}
