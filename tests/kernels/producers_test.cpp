// OpenCL C as other devices take it, and modules that clang made without spry.
#include <gmock/gmock.h>

#include "common/shell.hpp"

namespace spry::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Producers = InShell;

TEST_F(Producers, ClangsOwnModulesTakeTheElementsThatTheyUse) {
  scratch.write("k.cl", R"(
    kernel void sum(global float* out, global const short* in, constant double* scale, global uint* count,
                    global const uchar* bytes) {
      int i = get_global_id(0);
      out[i + 1] = in[i + 1] * scale[1] + bytes[i] + ((global const uint*)bytes)[i + 1];
      atomic_inc(count + 1);
    })");
  for (const std::string level : {"-O0", "-O2"}) {
    EXPECT_EQ(
        result_of("\"${SPRY_CLANG:-clang-22}\" --target=spirv64 -fno-discard-value-names -c k.cl -o k.spv " + level +
                  " && spry run k.spv out=zeros:2 in=[0,300] scale=[0,0.5] count=[0,999] "
                  "bytes=[1,0,0,0,0,1,0,0] --threads 1 --print out --print count"),
        "out = [0.0, 407.0]\ncount = [0, 1000]\n")
        << level;
  }
}

TEST_F(Producers, LiteralsAreFloatsInASourceThatCompilesOnlySo) {
  scratch.write("old.cl", "kernel void k(global float2* v) { *v = *v * 0.5 + pow(v->y, 2.0); }");
  EXPECT_EQ(result_of("spry run old.cl v=[[2,4]] --threads 1 --print v"), "v = [[17.0, 18.0]]\n");
  scratch.write("bad.cl", "kernel void k(global double* v) { *v = missing; }");
  EXPECT_THAT(result_of("spry info bad.cl"), ::testing::AllOf(HasSubstr("'missing'"), Not(HasSubstr("cl_khr_fp64"))));
}

}  // namespace
}  // namespace spry::testing
