find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc data)
spry_layer(support USES fmt::fmt ICU::uc Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(spry_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# ICU's library has no run path of its own, so it finds a carried copy of its data only if that is already loaded.
target_link_options(spry_support INTERFACE LINKER:--push-state,--no-as-needed,${ICU_DATA_LIBRARY},--pop-state)
