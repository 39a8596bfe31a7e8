find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
spry_layer(support USES fmt::fmt ICU::uc Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(spry_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
