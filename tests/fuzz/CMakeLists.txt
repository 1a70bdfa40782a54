# The fuzz targets. Every build runs them briefly as tests; the fuzz preset links them to libFuzzer.
find_package(TBB CONFIG REQUIRED)
find_package(zlib-ng CONFIG REQUIRED)

set(fbx_sources bake.cpp blend_channels.cpp fbx_curve.cpp fbx_objects.cpp fbx_records.cpp fbx_take.cpp)
list(TRANSFORM fbx_sources PREPEND ${PROJECT_SOURCE_DIR}/libs/interchange/assimp_worker/)
add_library(galley_fuzz_targets STATIC targets.cpp mutate.cpp read_cooked.cpp read_images.cpp read_models.cpp
            read_project.cpp ${fbx_sources})
foreach(module IN ITEMS cook format interchange ktx)
    target_include_directories(galley_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/libs/${module}/src)
endforeach()
target_link_libraries(galley_fuzz_targets PUBLIC galley::cook $<COMPILE_ONLY:galley_testing>
                                          PRIVATE galley_records zlib-ng::zlib)

add_library(galley_fuzz_entry OBJECT entry.cpp)
target_link_libraries(galley_fuzz_entry PUBLIC galley_fuzz_targets TBB::tbb)

if(GALLEY_SANITIZE MATCHES fuzzer)
    # What a mutator covers says nothing about an input.
    set_source_files_properties(mutate.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link,undefined)
    add_executable(galley-fuzz)
    target_link_libraries(galley-fuzz PRIVATE galley_fuzz_entry)
    target_link_options(galley-fuzz PRIVATE -fsanitize=fuzzer)
    return()
endif()

find_package(draco CONFIG REQUIRED)
add_library(galley_fuzz_seeds STATIC gltf_seeds.cpp project_seeds.cpp seeds.cpp)
target_include_directories(galley_fuzz_seeds PRIVATE ${PROJECT_SOURCE_DIR}/libs/cook/src)
target_link_libraries(galley_fuzz_seeds PUBLIC galley_fuzz_targets galley_testing
                                        PRIVATE galley::texture draco::draco_static zlib-ng::zlib)

add_executable(galley-fuzz-seeds write_seeds.cpp)
target_link_libraries(galley-fuzz-seeds PRIVATE galley_fuzz_seeds)

galley_tests(fuzz LIBRARIES galley_fuzz_seeds galley_records)
target_include_directories(fuzz_tests PRIVATE ${PROJECT_SOURCE_DIR}/libs/ktx/src)
foreach(target IN ITEMS galley_fuzz_targets galley_fuzz_entry galley_fuzz_seeds galley-fuzz-seeds)
    target_compile_options(${target} PRIVATE -O0)
endforeach()
