find_package(TBB CONFIG REQUIRED GLOBAL)
find_package(zstd CONFIG REQUIRED)

galley_module(texture USES core ktx)
target_link_libraries(galley_texture PRIVATE TBB::tbb zstd::libzstd)
galley_use_highway(galley_texture)
# Their short loops over vectors must be unrolled for the vectors to stay in registers.
set_source_files_properties(src/bc4_encoder.cpp src/bc7_encoder.cpp src/uastc_encoder.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_source_files_properties(src/etc1s/band_coder.cpp src/etc1s/block_fit.cpp src/etc1s/endpoints.cpp
                            src/etc1s/selectors.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
galley_tests(texture LIBRARIES TBB::tbb)
galley_benchmarks(texture LIBRARIES galley::interchange PNG::PNG TBB::tbb zstd::libzstd)
if(GALLEY_TESTS)
    galley_use_highway(texture_tests)
    galley_use_highway(texture_bench)
endif()
