find_package(glm CONFIG REQUIRED GLOBAL)
find_package(utf8proc CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

galley_module(core)
target_link_libraries(galley_core PUBLIC glm::glm-header-only
                                  PRIVATE $<BUILD_LOCAL_INTERFACE:$<COMPILE_ONLY:PkgConfig::xxhash>> utf8proc::utf8proc ${CMAKE_DL_LIBS})
# Optimised in every build: GCC cannot inline xxHash as it asks at -Og.
set_source_files_properties(src/hash.cpp src/xxh3_avx2.cpp PROPERTIES COMPILE_OPTIONS -O2)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set_property(SOURCE src/xxh3_avx2.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx2)
endif()
galley_tests(core)
