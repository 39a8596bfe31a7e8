#define SQUARE(x) ((x) * (x))
#if defined(SQUARE) && __HLSL_VERSION >= 2018
static const uint width = 4;
#endif
struct Body {
  float3 place;
  int2x2 marks;
  uint hits;
  float energy() { return SQUARE(place.x) + marks._m01; }
  void hit() { InterlockedAdd(hits, 1); }
};
cbuffer Settings : register(b0) { row_major float3x3 turn; bool flags[2] : packoffset(c4); };
RWStructuredBuffer<Body> bodies : register(u0);
AppendStructuredBuffer<float2> found;
RWByteAddressBuffer raw;
Texture2D<float4> photo;
RWTexture2D<float2> marks;
SamplerState nearest;
groupshared uint total;
namespace tools {
enum Mode { plain, twice = 4 };
typedef vector<float, 2> Pair;
Pair split(float x, out int whole, float scale = 2) { return Pair(modf(x, whole), scale).yx; }
}
void add(inout uint sum, uint n) { InterlockedMax(sum, n); }
float4 look(Texture2D<float4> t, float2 at) { return t.SampleLevel(nearest, at, 0, int2(1, 0)); }

[numthreads(width, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
  static int calls = lane;
  float table[] = {1, 2.5h, float2(3, 4)};
  int whole;
  Body b = (Body)0;
  b.place = mul(turn, bodies[id.x].place);
  [unroll] for (int i = 0; i < 2; ++i) {
    switch (lane % 3) {
      case tools::plain: continue;
      case 1: b.marks[i][lane & 1] <<= 2;
      default: add(total, WavePrefixSum(lane)); break;
    }
  }
  GroupMemoryBarrierWithGroupSync();
  do { bodies[id.x].hit(); } while (flags[1] && table[calls++] < b.energy());
  found.Append(lane > 1 ? tools::split(table[lane], whole) : look(photo, b.place.zx).rg);
  marks[id.xy].y += raw.Load<float>(4 * total);
  raw.Store2(0, f32tof16(b.place.xy));
}
