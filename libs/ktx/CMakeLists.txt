find_package(zstd CONFIG REQUIRED)
find_package(zlib-ng CONFIG REQUIRED)

galley_module(ktx USES core)
target_link_libraries(galley_ktx PRIVATE zstd::libzstd zlib-ng::zlib)
galley_tests(ktx LIBRARIES zstd::libzstd)
