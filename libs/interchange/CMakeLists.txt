galley_module(interchange USES core ktx)

# Models.
find_package(draco CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)
target_link_libraries(galley_interchange PRIVATE draco::draco_static meshoptimizer::meshoptimizer simdjson::simdjson
                                                 nlohmann_json::nlohmann_json TBB::tbb)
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
get_target_property(configurations OpenEXR::OpenEXRCore IMPORTED_CONFIGURATIONS)
list(GET configurations 0 configuration)
get_target_property(openexr_core OpenEXR::OpenEXRCore IMPORTED_SONAME_${configuration})
galley_loads(${openexr_core})

# Assimp runs in a program of its own: src/classic/classic_model.hpp says why.
find_package(assimp CONFIG REQUIRED)
file(GLOB worker_sources CONFIGURE_DEPENDS assimp_worker/*.cpp)
galley_program(galley-assimp ${worker_sources} src/classic/classic_model.cpp src/finish_model.cpp src/import_context.cpp
                             src/ledger.cpp)
target_include_directories(galley-assimp PRIVATE include src)
target_link_libraries(galley-assimp PRIVATE galley::core assimp::assimp nlohmann_json::nlohmann_json zlib-ng::zlib)
# No fuzz target runs it.
if(NOT GALLEY_SANITIZE MATCHES fuzzer)
    add_dependencies(galley_interchange galley-assimp)
endif()
set_source_files_properties(src/classic/reader.cpp PROPERTIES
                            COMPILE_DEFINITIONS GALLEY_ASSIMP_WORKER="$<TARGET_FILE:galley-assimp>")

galley_tests(interchange LIBRARIES draco::draco_static meshoptimizer::meshoptimizer TBB::tbb)
galley_benchmarks(interchange LIBRARIES simdjson::simdjson)
if(GALLEY_TESTS)
    # Other people's encoders make the test images.
    pkg_check_modules(webp REQUIRED IMPORTED_TARGET libwebp)
    target_link_libraries(interchange_tests PRIVATE PNG::PNG libjpeg-turbo::turbojpeg PkgConfig::webp OpenEXR::OpenEXR)
    galley_use_highway(interchange_tests)
endif()
