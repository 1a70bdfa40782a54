find_package(zstd CONFIG REQUIRED)
find_package(zlib-ng CONFIG REQUIRED)

galley_module(ktx USES core)
target_link_libraries(galley_ktx PRIVATE zstd::libzstd zlib-ng::zlib)
galley_use_highway(galley_ktx)
# Their short loops must be unrolled.
set_source_files_properties(src/basis/etc1s_to_bc7.cpp src/basis/etc1s_transcoder.cpp src/basis/palette_fit.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
galley_tests(ktx LIBRARIES zstd::libzstd)
if(GALLEY_TESTS)
    galley_use_highway(ktx_tests)
endif()
