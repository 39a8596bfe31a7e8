spry_fuzzer(hlsl modules_alone)
