galley_module(interchange USES core ktx)

# Models.
find_package(draco CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
target_link_libraries(galley_interchange PRIVATE draco::draco_static meshoptimizer::meshoptimizer simdjson::simdjson)
# The loops that convert accessors are vectorised only at -O3.
set_source_files_properties(src/gltf/accessors.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

# Images. OpenEXRCore is loaded on first use, so only its headers and its name are taken here.
find_package(zlib-ng CONFIG REQUIRED)
find_package(libjpeg-turbo CONFIG REQUIRED)
find_package(OpenEXR CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(webpdecoder REQUIRED IMPORTED_TARGET libwebpdecoder)
galley_use_highway(galley_interchange)
target_link_libraries(galley_interchange PRIVATE zlib-ng::zlib libjpeg-turbo::jpeg PkgConfig::webpdecoder
                                                 $<COMPILE_ONLY:OpenEXR::OpenEXRCore>)
set_source_files_properties(src/image/exr_reader.cpp PROPERTIES COMPILE_DEFINITIONS
                            GALLEY_OPENEXR_CORE="$<TARGET_SONAME_FILE_NAME:OpenEXR::OpenEXRCore>")

galley_tests(interchange LIBRARIES draco::draco_static meshoptimizer::meshoptimizer)
