// C++ in device code. Most functions run on both sides, and the host's result is the expected one.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <utility>

#include "check.cuh"

#define BOTH __host__ __device__
#define EXPECT_SAME(function)                                                        \
  EXPECT_VALUES(on_device<double>(50, [] __device__(int i) { return function(i); }), \
                on_host<double>(50, [](int i) { return function(i); }))

struct Vector {
  float x, y, z;
  BOTH Vector operator+(const Vector& other) const { return {x + other.x, y + other.y, z + other.z}; }
  BOTH float& operator[](int axis) { return (&x)[axis]; }
};

BOTH __noinline__ Vector twice(Vector vector) { return vector + vector; }

BOTH double classes(int i) {
  Vector vectors[4] = {{1, 2, 3}, {4, 5, 6}, {float(i), 0, 0}};
  vectors[i % 4][i % 3] += 7;
  Vector& chosen = i % 2 ? vectors[0] : vectors[2];
  std::array<short, 5> sorted{short(i * 7 % 11), 3, short(-i), 9, 1};
  for (int pass = 0; pass < 4; ++pass) {
    for (short* each = &sorted[0]; each != &sorted[4]; ++each) {
      const auto [low, high] = std::make_pair(std::min(each[0], each[1]), std::max(each[0], each[1]));
      each[0] = low, each[1] = high;
    }
  }
  return twice(chosen)[i % 3] + sorted[1] * 100 + std::numeric_limits<int8_t>::max();
}

struct Fields {
  unsigned low : 3;
  int middle : 20;
  uint64_t high : 17;
};
struct Pixel {
  unsigned char red, green, blue;
};
struct __attribute__((packed)) Packed {
  char tag;
  int value;
  short rest;
};

BOTH __noinline__ Pixel brighten(Pixel pixel) { return {pixel.blue, pixel.red, (unsigned char)(pixel.green + 1)}; }

BOTH double odd_sizes(int i) {
  Fields fields[3] = {};
  fields[i % 3] = {unsigned(i), -i * 999, uint64_t(i) * 5000};
  fields[1].middle += 5;
  Pixel pixels[4] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}};
  pixels[i % 3] = brighten(pixels[i % 4]);
  Packed packed[2] = {{1, i, 2}, {3, -i, 4}};
  packed[i % 2].value *= 3;
  union {
    float real;
    unsigned char bytes[4];
  } pun{float(i)};
  return fields[1].low + fields[1].middle + fields[2].high + pixels[1].red * 3 + pixels[2].blue + pixels[3].red +
         packed[1].value + packed[0].rest + pun.bytes[i % 4];
}

BOTH int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

BOTH double control(int i) {
  int total = 0, n = i;
  if (i % 5 == 0) goto inside;
  while (n > 1) {
    total += 2;
  inside:
    switch (n & 3) {
      case 0: total += 10;
      case 1: n -= 3; break;
      case 2: n /= 2; continue;
      default: total ^= 5, --n;
    }
    if (total > 90) break;
  }
  for (int k = 0; k < i; ++k) total += k * k;
  return total + factorial(i % 9);
}

BOTH double integers(int i) {
  uint64_t state = i * 0x9E3779B97F4A7C15ULL;
  state = (state << 13 | state >> 51) % 1'000'000'007;
  const uint32_t swapped = __builtin_bswap32(state), rotated = swapped << i % 32 | swapped >> (32 - i % 32) % 32;
  const uint32_t count = i % 32, low = i * 77 + 5,
                 funnel = count == 0 ? swapped : swapped << count | low >> (32 - count);
  const int8_t narrow = i * 37;
  const uint8_t clipped = std::min(i * 9, 255), less = clipped > 100 ? clipped - 100 : 0;
  const bool overflows = i != 0 && rotated * unsigned(i) / unsigned(i) != rotated;
  const int order = (i > 20) - (i < 20);
  return double(state) + rotated + funnel + narrow / 3 + less + overflows + order + (int64_t(-i) >> 2) + -i % 7;
}

BOTH double tables(int i) {
  static const int primes[] = {2, 3, 5, 7, 11};
  const char* const words[] = {"one", "three", "seventeen"};
  int length = 0;
  for (const char* letter = words[i % 3]; *letter != '\0'; ++letter) length += *letter;
  char buffer[40];
  memset(buffer, i, sizeof buffer);
  memcpy(buffer + i % 7, words[2], i % 9);
  return primes[i % 5] + length + buffer[i % 13];
}

BOTH double complex_numbers(int i) {
  const std::complex<double> z(i, 2);
  return (z * z / std::complex<double>(0, 2)).imag() + std::norm(z);
}

struct Node {
  Node* next;
  int value;
};
struct Matrix {
  int width;
  float* elements;
};
struct Empty {
  __device__ int operator()(int i) const { return -i; }
};

__device__ int numbers[3] = {7, 8, 9};
__device__ int* first = numbers;
__constant__ Matrix constant_matrix;
__device__ union {
  short small;
  char large[6];
} partly_set = {1};

__global__ void __launch_bounds__(64, 2)
    pointers(int* out, Node* list, Matrix matrix, Empty empty, float4 quad, int** rows, Pixel pixel, Packed packed) {
  __shared__ int shared[2];
  extern __shared__ char dynamic[];
  extern __shared__ int aliased[];
  const dim3 place = threadIdx;
  int own = 100;
  shared[place.x % 2] = 200;
  aliased[0] = 0x01020304;
  __syncthreads();
  for (const Node* node = list; node != nullptr; node = node->next) own += node->value;
  int* const choices[] = {&own, shared, first, rows[1]};
  out[place.x] = *choices[place.x] + matrix.elements[matrix.width] + constant_matrix.elements[0] + empty(place.x) +
                 quad.w + dynamic[place.x] + pixel.blue + packed.value * partly_set.small;
}

struct __attribute__((packed)) Five {
  int64_t value : 40;
};

void memory() {
  // The last one ends with its allocation.
  Five* fives = upload<Five>({{-1}, {1LL << 36}});
  EXPECT_VALUES(on_device<int64_t>(2, [=] __device__(int i) { return int64_t(--fives[1 - i].value); }),
                {(1LL << 36) - 1, -2});

  Node* list = upload<Node>({{upload<Node>({{nullptr, 20}}), 3}});
  const Matrix matrix{1, upload<float>({1000, 2000})};
  int* out = zeros<int>(4);
  EXPECT_OK(cudaMemcpyToSymbol(constant_matrix, &matrix, sizeof matrix));
  pointers<<<1, 4, 4>>>(out, list, matrix, {}, make_float4(0, 0, 0, 10000), upload<int*>({nullptr, upload<int>({55})}),
                        {0, 0, 1}, {0, -1, 0});
  EXPECT_VALUES(out, {13127, 13202, 13007, 13053});
}

// Programs bring their own versions of these.
template <class T>
__device__ T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}
__device__ double atomicAdd(double* address, double value) { return *address += value; }

int main() {
  EXPECT_SAME(classes);
  EXPECT_SAME(odd_sizes);
  EXPECT_SAME(control);
  EXPECT_SAME(integers);
  EXPECT_SAME(tables);
  EXPECT_SAME(complex_numbers);
  memory();
  double* sum = zeros<double>(1);
  EXPECT_VALUES(on_device<double>(1, [=] __device__(int i) { return atomicAdd(sum, clamp(i, 2, 3)); }), {2});
  return failures != 0;
}
