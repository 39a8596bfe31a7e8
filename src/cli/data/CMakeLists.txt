# The values that a command line gives, and the files that hold them. It uses nothing else of the command.
find_package(PNG REQUIRED)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV csv REQUIRED)
find_path(EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
find_library(LIBEXIF exif REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(spry_data STATIC ${sources} stb.c)
target_link_libraries(spry_data PUBLIC spry::spry spry_support
                      PRIVATE nlohmann_json::nlohmann_json PNG::PNG ICU::uc ${LIBCSV} ${LIBEXIF})
target_include_directories(spry_data SYSTEM PRIVATE ${STB_INCLUDE_DIR} ${CSV_INCLUDE_DIR} ${EXIF_INCLUDE_DIR})
# Its JPEG writer shifts bits out of an int on purpose.
set_source_files_properties(stb.c PROPERTIES COMPILE_OPTIONS "-w;$<$<BOOL:${SPRY_SANITIZE}>:-fno-sanitize=shift-base>")
